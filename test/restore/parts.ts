import { appendFactIntents, checkReceipts, relayFactIntents, systemQueries } from "factline";
import { createAdmin } from "factline/admin";
import { createWorld, OPERATOR } from "../core/world.js";

export { OPERATOR, range, times } from "../core/world.js";

let copies = 0;

/** Copies every table of these databases now, and gives the function that puts them back as they were. */
export async function backUp(...worlds) {
  const schema = `backup_${++copies}`;
  const restores = await Promise.all(
    worlds.map(async ({ db }) => {
      const { rows } = await db.superuser.query(
        `select schemaname || '.' || tablename as name, '${schema}.' || tablename as copy from pg_tables where schemaname in ('public', 'factline')`,
      );
      await db.superuser.query(
        `create schema ${schema}; ${rows.map(({ name, copy }) => `create table ${copy} as table ${name};`).join("")}`,
      );
      const copyBack = rows
        .map(({ name, copy }) => `insert into ${name} overriding system value table ${copy};`)
        .join("");
      return () =>
        db.superuser.query(
          `set local session_replication_role = replica; truncate ${rows.map((row) => row.name)}; ${copyBack}`,
        );
    }),
  );
  return () => Promise.all(restores.map((restore) => restore()));
}

/** Owner, ledger and consumer on three databases. A fact's id is its name, and a projection keeps the order of the names. */
export async function threeParts({ registry = {}, lookupOnly = false } = {} as any) {
  const [owner, hub, consumer] = await Promise.all([createWorld(), createWorld({ registry }), createWorld()]);
  await consumer.db.owner.query(
    "create table names (n bigint generated always as identity, name text); grant select, insert on names to factline_tenant",
  );
  const reader = hub.ledger.reader("acme", "balances");
  const note = (tx, fact) => tx.query("insert into names (name) values ($1)", [fact.factId]);
  const inboxWith = (more = {}) => consumer.inbox({ trustedLookup: reader, apply: note, ...more });
  const inbox = inboxWith();
  const admin = createAdmin({ pool: owner.pool, ledgerPool: hub.pool, inboxPool: consumer.pool });

  const intentOf = (fact) => owner.intent(typeof fact === "string" ? { factId: fact } : fact);
  const append = (facts) => owner.tenant("acme", (tx) => appendFactIntents(tx, facts.map(intentOf)));
  const relay = (from = owner) =>
    relayFactIntents({
      tenantId: "acme",
      tenant: from.tenant,
      publisher: hub.ledger.publisher("acme"),
      backoff: () => 0,
    });
  /** What the queue and the schedules would do. */
  async function deliver(through = inbox) {
    const references = (await hub.dispatch()).balances ?? [];
    await (lookupOnly ? inboxWith({ trustedLookup: reader.lookup }) : through).handleBatch(references);
    await through.catchUp();
    await through.sweep();
  }

  return {
    ...{ owner, hub, consumer, admin, inbox, inboxWith, note, append, relay, deliver },
    async flow(facts) {
      await append(facts);
      const result = await relay();
      await deliver();
      return result;
    },
    checkReceipts: (more = {}) =>
      checkReceipts({
        system: systemQueries(owner.pool),
        tenant: owner.tenant,
        publisher: hub.ledger.publisher,
        ...more,
      }),
    reconcile: (more = {}, through = admin) => through.reconcile({ tenantId: "acme", ...more }, OPERATOR),
    applied: async () => (await consumer.rows("names")).map((row) => row.name),
    /** Each failure's fact and code. */
    failures: async () =>
      Object.fromEntries((await admin.failures.list()).items.map((each) => [each.factId, each.code])),
    /** Whether every view says that all is well. They must agree. */
    async verdicts() {
      const [{ attention }, { items }, progress] = await Promise.all([
        admin.status(),
        admin.consumers.list(),
        inbox.progress(),
      ]);
      return {
        attention,
        caughtUp: items.find((each) => each.consumerId === "balances")!.caughtUp,
        inbox: progress.caughtUp,
      };
    },
  };
}

export const ALL_WELL = { attention: [], caughtUp: true, inbox: true };
