import { errorCode, FactError } from "../fact/errors.js";
import type { Authority } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { blockedCounts, residentConsumers } from "../inbox/operator/counts.js";
import { inboxFailures } from "../inbox/operator/failures.js";
import { abandonWork } from "../inbox/operator/mend.js";
import { subscriptions } from "../ledger/operator/counts.js";
import { consumerNotRegistered, type RegisteredConsumer, registeredConsumers } from "../ledger/operator/registry.js";
import { checkedAuthority } from "../postgres/audit.js";
import { eachTenant } from "./each-tenant.js";
import { checkInput, countOf } from "./input.js";
import { byConsumer, deliveryCounts, readOpenWork } from "./open-work.js";
import { groupBy } from "./paging.js";
import { type Site, Visit } from "./reach.js";
import { compareParts } from "./restores.js";
import type { Admin, ConsumerInfo, Narrowing, RunOptions } from "./types.js";

type Consumers = Admin["consumers"];

function withoutId({ consumerId: _id, ...entry }: RegisteredConsumer): Omit<RegisteredConsumer, "consumerId"> {
  return entry;
}

function reads({ factTypes }: RegisteredConsumer, factType: string): boolean {
  return factTypes === "*" || factTypes.includes(factType);
}

export async function listConsumers(site: Site, options: Narrowing = {}): ReturnType<Consumers["list"]> {
  checkInput(options, ["tenantId", "consumerId"]);
  const visit = new Visit(site);
  const [work, { restores }, all = [], resident = []] = await Promise.all([
    readOpenWork(visit, options),
    compareParts(visit, options),
    visit.ask("ledger", ({ system }) => subscriptions(system)),
    visit.ask("inbox", ({ system }) => residentConsumers(system)),
  ]);
  const wanted = all.filter(({ tenantId }) => tenantId === (options.tenantId ?? tenantId));
  const subscribed = groupBy(wanted, (subscription) => subscription.consumerId);

  const outage = visit.unreached().some(({ code }) => code !== "NOT_CONFIGURED");
  const items = byConsumer(work).map(([consumerId, rows]): ConsumerInfo => {
    const entry = work.registered?.find((consumer) => consumer.consumerId === consumerId);
    const own = subscribed.get(consumerId) ?? [];
    const tenants = own.filter((subscription) => subscription.positions > 0).length;
    const behind = [
      ...rows.filter((row) => row.unconfirmed || row.paused || row.blockedStreams || row.retrying || row.deadLetters),
      ...work.backlog.filter((row) => row.sourceDomain === entry?.sourceDomain && reads(entry, row.factType)),
      ...restores.filter((row) => (row.consumerId ?? consumerId) === consumerId),
    ];
    const tenantsBehind = new Set(behind.map((row) => row.tenantId)).size;
    // A confirmed fact may still be parked, which only the consumer's own database knows.
    const wholePicture = entry && (tenants === 0 || resident.includes(consumerId)) && !outage;
    const pausedTenants = own.filter((subscription) => subscription.paused).length;
    return {
      consumerId,
      registration: entry ? { ...withoutId(entry), tenants, pausedTenants } : null,
      ...deliveryCounts(rows),
      tenantsBehind,
      caughtUp: tenantsBehind > 0 ? false : wholePicture ? true : null,
    };
  });
  return { items, unreached: visit.unreached() };
}

/** The tenants in which a replay has anything to send. */
async function tenantsToReplay(site: Site, consumerId: string): Promise<string[]> {
  const { system } = await site.open("ledger");
  const consumer = (await registeredConsumers(system)).find((each) => each.consumerId === consumerId);
  if (!consumer) throw consumerNotRegistered(consumerId);
  if (!consumer.active) throw new FactError("CONSUMER_INACTIVE", "This consumer is paused. Resume it first.");
  const own = (await subscriptions(system)).filter((each) => each.consumerId === consumerId && each.positions > 0);
  return own.map((subscription) => subscription.tenantId);
}

export async function replay(
  site: Site,
  target: Parameters<Consumers["replay"]>[0],
  options: Authority & RunOptions,
): ReturnType<Consumers["replay"]> {
  checkInput(target, ["tenantId"], ["consumerId", "afterPosition"]);
  checkInput(options, [], ["actor", "reason", "onProgress", "signal"]);
  const { consumerId, tenantId: only } = target;
  assertId(consumerId, "consumerId");
  const request = { ...checkedAuthority(options), afterPosition: countOf(target.afterPosition, "afterPosition") };
  if (request.afterPosition && only === undefined) {
    throw new FactError("INVALID_OPTION", "A position belongs to one tenant's log. Name the tenant.");
  }
  const ledger = (await site.ledgerClient()) ?? (await site.localLedger());
  const jobs = (only === undefined ? await tenantsToReplay(site, consumerId) : [only]).map((id) => ({ id, count: 1 }));

  const result = { tenants: 0, pausedTenants: 0 };
  const stopped = await eachTenant(jobs, site.options.concurrency, options, async ({ id }) => {
    try {
      await ledger.reader(id, consumerId).replay(request);
      result.tenants++;
    } catch (error) {
      if (only !== undefined || errorCode(error, "") !== "CONSUMER_INACTIVE") throw error;
      result.pausedTenants++;
    }
  });
  return { ...result, stopped };
}

export async function deleteConsumer(
  site: Site,
  consumerId: string,
  authority: Authority,
): ReturnType<Consumers["delete"]> {
  assertId(consumerId, "consumerId");
  const by = checkedAuthority(authority);
  const ledger = await site.localLedger();
  const visit = new Visit(site);
  const registered = await visit.ask("ledger", ({ system }) => registeredConsumers(system));
  // Reached first, so that an inbox which is down stops this before anything has changed.
  const inbox = await visit.ask("inbox", async (database) => database);
  visit.demandAnswers();

  const known = registered!.some((consumer) => consumer.consumerId === consumerId);
  if (known) await ledger.deleteConsumer(consumerId, by);
  const open = inbox ? [...(await blockedCounts(inbox.system)), ...(await inboxFailures.countAll(inbox.system))] : [];
  const tenants = new Set(open.filter((row) => row.consumerId === consumerId).map((row) => row.tenantId));
  // One that is gone from the registry may have left rows behind, if its inbox was not at hand at the time.
  if (!known && tenants.size === 0) throw consumerNotRegistered(consumerId);

  let failuresDropped = 0;
  const jobs = [...tenants].map((tenantId) => ({ tenantId, count: 1 }));
  await eachTenant(jobs, site.options.concurrency, {}, async ({ tenantId }) => {
    const dropped = await abandonWork({ tenantId, tenant: inbox!.tenant }, consumerId, by);
    failuresDropped += dropped;
  });
  return { failuresDropped, unreached: visit.unreached() };
}
