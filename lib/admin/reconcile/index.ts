import { FactError } from "../../fact/errors.js";
import type { Authority } from "../../fact/fact.js";
import { assertId, assertTenantId } from "../../fact/ids.js";
import { assertKnownKeys } from "../../fact/options.js";
import { resetConfirmation } from "../../inbox/confirmation.js";
import { residentConsumers } from "../../inbox/operator/counts.js";
import { inboxesOf } from "../../inbox/operator/trace.js";
import {
  deletedConsumers,
  hasRegistry,
  type RegisteredConsumer,
  registeredConsumers,
} from "../../ledger/operator/registry.js";
import { askToCatchUp, cursors } from "../../ledger/restore.js";
import { ownedDomains } from "../../outbox/operator/counts.js";
import { audit, checkedAuthority } from "../../postgres/audit.js";
import { ownTransaction, type TenantScope } from "../../postgres/run.js";
import type { SystemQueries } from "../../postgres/transaction.js";
import type { Database, Parts } from "../parts.js";
import { reconcilePosition, reconcileStreams } from "./consumer.js";
import { findUndoneErasures } from "./erasures.js";
import { findHoles, reconcileOwner } from "./owner.js";
import { leaveUnchecked, type ReconcileOptions, type Reconciliation, type Run } from "./report.js";

/** Reading these takes a look at every tenant, and reconciling goes tenant by tenant. So a database is asked once a minute. */
function remembered(read: (system: SystemQueries) => Promise<string[]>): (database: Database) => Promise<string[]> {
  const answers = new WeakMap<Database, { names: string[]; until: number }>();
  return async (database) => {
    const known = answers.get(database);
    if (known?.names.length && known.until > Date.now()) return known.names;
    const names = await read(database.system);
    answers.set(database, { names, until: Date.now() + 60_000 });
    return names;
  };
}

const domainsOf = remembered(ownedDomains);
const consumersOf = remembered(residentConsumers);

/** The registered consumers that keep their inbox in this database. */
async function consumersHere(ledger: Database, database: Database, inbox: TenantScope): Promise<RegisteredConsumer[]> {
  const inTenant = (await inboxesOf(inbox)).map((each) => each.consumerId);
  const registered = await registeredConsumers(ledger.system);
  const unknown = inTenant.filter((id) => registered.every((consumer) => consumer.consumerId !== id));
  const deleted = unknown.length ? await deletedConsumers(ledger.system) : [];
  for (const consumerId of unknown) {
    // Facts that were exported again before its registration could come too early for it.
    if (!deleted.includes(consumerId)) {
      throw new FactError(
        "CONSUMER_NOT_REGISTERED",
        `The consumer ${JSON.stringify(consumerId)} has an inbox, and the ledger does not know it. Run \`factline register\` first.`,
      );
    }
    await resetConfirmation({ ...inbox, consumerId }, 0, null);
  }
  const here = new Set([...inTenant, ...(await consumersOf(database))]);
  return registered.filter((consumer) => here.has(consumer.consumerId));
}

/** Every database has the inbox's tables, so finding no rows of a consumer says nothing of its health. */
async function reportConsumersElsewhere(run: Run, here: readonly RegisteredConsumer[]): Promise<void> {
  for (const { consumerId, served } of await cursors(run.ledger)) {
    if (!served || here.some((consumer) => consumer.consumerId === consumerId)) continue;
    await askToCatchUp(run.ledger, consumerId);
    leaveUnchecked(
      run,
      `The consumer ${JSON.stringify(consumerId)} has no rows here. Reconcile again with its database as DATABASE_URL_INBOX.`,
    );
  }
}

/**
 * The step after any database was restored, for one tenant. It repairs what the parts can still tell each other, and lists
 * the rest. It is safe to run again, and while facts flow.
 */
export async function reconcile(
  parts: Parts,
  options: ReconcileOptions,
  authority: Authority,
): Promise<Reconciliation> {
  assertKnownKeys(options, ["tenantId", "sourceDomains", "voidMissing"], "The options of reconcile");
  const { tenantId, sourceDomains } = options;
  assertTenantId(tenantId);
  for (const domain of sourceDomains ?? []) assertId(domain, "A source domain");
  const by = checkedAuthority(authority);
  const [outbox, ledger, inbox] = [parts.outbox, parts.ledger, parts.inbox].map(
    (part) => part && { tenantId, tenant: part.tenant },
  );
  if (!ledger || !parts.publisher) {
    throw new FactError("PART_UNREACHABLE", "Reconciling reads the ledger's database itself. Set DATABASE_URL_FACT.");
  }
  if (!(await hasRegistry(parts.ledger!.system))) {
    throw new FactError(
      "PART_UNREACHABLE",
      "Nothing is registered in the ledger's database. If it is the right one, run `factline register` first.",
    );
  }

  const counts = { exportedAgain: 0, renumbered: 0, headsRaised: 0, positionsReset: 0, rangesVoided: 0 };
  const unreached = (["outbox", "inbox"] as const).filter((name) => !parts[name]);
  const report: Reconciliation = { tenantId, ...counts, findings: [], unreached, unchecked: [] };
  const domains = !parts.outbox ? [] : (sourceDomains ?? (await domainsOf(parts.outbox)));
  function owns(domain: string): boolean {
    if (domains.includes(domain)) return true;
    const why = `This outbox has never appended to the domain ${JSON.stringify(domain)}. Reconcile again with its owner's database, or name the domains of this one.`;
    if (outbox && !sourceDomains) leaveUnchecked({ report }, why);
    return false;
  }
  const run: Run = { options, by, ledger, outbox, publisher: parts.publisher(tenantId), owns, report };
  const consumers = inbox ? await consumersHere(parts.ledger!, parts.inbox!, inbox) : [];

  if (outbox) await reconcileOwner({ ...run, outbox });
  for (const { consumerId, sourceDomain } of consumers) {
    const scope = { ...inbox!, consumerId };
    // Without its owner, a fact that the ledger lacks may yet be exported again.
    const whole = outbox && domains.includes(sourceDomain);
    if (whole) await reconcileStreams({ ...run, outbox }, scope);
    await reconcilePosition(run, scope, whole === true);
  }
  await reportConsumersElsewhere(run, consumers);
  if (outbox) await findHoles({ ...run, outbox });
  await findUndoneErasures(
    run,
    [outbox, ledger, inbox].filter((part) => part !== undefined),
  );

  const { findings, unchecked } = report;
  const changes = Object.keys(counts).map((name) => [name, report[name as keyof typeof counts]] as const);
  const target = { ...Object.fromEntries(changes), findings: findings.length, unchecked: unchecked.length };
  const affected = changes.reduce((total, [, count]) => total + count, 0);
  await ownTransaction(ledger, (tx) => audit(tx, { ...by, tenantId, action: "reconcile", target, affected }));
  return report;
}
