// What one part remembers and another has forgotten. No queue of open work shows that, so the parts are compared.
import pMap from "p-map";
import { confirmations } from "../inbox/operator/counts.js";
import { subscriptions } from "../ledger/operator/counts.js";
import { readIntake } from "../ledger/operator/registry.js";
import { newestFacts } from "../ledger/restore.js";
import { lastReceipts, ownedDomains } from "../outbox/operator/counts.js";
import { outboxHeads } from "../outbox/operator/trace.js";
import type { Visit } from "./reach.js";
import type { Narrowing, Restore } from "./types.js";

/** A restore of the owner shows at the end of the log, in the tenants that were at work. This many are looked at. */
const OWNER_TENANTS = 32;
const OWNER_FACTS = 100;

export interface Comparison {
  restores: Restore[];
  /** The ledger has facts, and the outbox at hand has never had one. */
  outboxEmpty: boolean;
}

/** The tenants in which the ledger has versions that their owner has not handed out. */
async function ownersBehind(
  visit: Visit,
  ahead: { tenantId: string; beyond: number }[],
  domains: string[],
): Promise<Restore[]> {
  async function check({ tenantId, beyond }: (typeof ahead)[number]): Promise<Restore[]> {
    const newest = await visit.askIn(tenantId, "ledger", (scope) => newestFacts(scope, OWNER_FACTS, { beyond }));
    const owned = newest?.filter((fact) => domains.includes(fact.sourceDomain)) ?? [];
    const heads = owned.length ? await visit.askIn(tenantId, "outbox", (scope) => outboxHeads(scope, owned)) : [];
    return heads?.some((head, at) => head < owned[at]!.version) ? [{ part: "outbox", tenantId, consumerId: null }] : [];
  }
  const sample = ahead.sort((a, b) => Math.sign(b.beyond) - Math.sign(a.beyond)).slice(0, OWNER_TENANTS);
  return (await pMap(sample, check, { concurrency: visit.site.options.concurrency })).flat();
}

/** Each comparison reads the part that must be behind first, so that facts in flight do not look like a restore. */
export async function compareParts(visit: Visit, narrowing: Narrowing): Promise<Comparison> {
  const wanted = (row: { tenantId: string; consumerId?: string }): boolean =>
    row.tenantId === (narrowing.tenantId ?? row.tenantId) &&
    (row.consumerId === undefined || row.consumerId === (narrowing.consumerId ?? row.consumerId));
  const cursors = (await visit.ask("ledger", ({ system }) => subscriptions(system))) ?? [];
  const [receipts, inboxes = []] = await Promise.all([
    visit.ask("outbox", ({ system }) => lastReceipts(system)),
    visit.ask("inbox", ({ system }) => confirmations(system)),
  ]);
  const ends = (await visit.ask("ledger", ({ system }) => readIntake(system)))?.facts;
  const beyondEnd = (row: { tenantId: string; position: number }): boolean =>
    ends !== undefined && row.position > (ends.get(row.tenantId) ?? 0);

  const restores: Restore[] = [];
  for (const { tenantId } of receipts?.filter((row) => wanted(row) && (row.lost || beyondEnd(row))) ?? []) {
    restores.push({ part: "ledger", tenantId, consumerId: null });
  }
  for (const { tenantId, consumerId } of inboxes.filter((row) => wanted(row) && (row.restored || beyondEnd(row)))) {
    restores.push({ part: "ledger", tenantId, consumerId });
  }
  const residents = new Set(inboxes.map((row) => row.consumerId));
  const positions = new Map(inboxes.map((row) => [`${row.tenantId}\t${row.consumerId}`, row.position]));
  for (const { tenantId, consumerId, confirmed } of cursors.filter(
    (row) => wanted(row) && residents.has(row.consumerId),
  )) {
    if ((positions.get(`${tenantId}\t${consumerId}`) ?? 0) < confirmed)
      restores.push({ part: "inbox", tenantId, consumerId });
  }

  const receipted = new Map(receipts?.map((row) => [row.tenantId, row.position]));
  const ahead = [...(ends ?? [])]
    .map(([tenantId, end]) => ({ tenantId, end, beyond: receipted.get(tenantId) ?? 0 }))
    .filter((row) => wanted(row) && row.end > row.beyond);
  const domains = ahead.length ? await visit.ask("outbox", ({ system }) => ownedDomains(system)) : undefined;
  if (domains?.length) restores.push(...(await ownersBehind(visit, ahead, domains)));
  return { restores, outboxEmpty: domains?.length === 0 };
}
