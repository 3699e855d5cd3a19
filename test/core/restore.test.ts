import { appendFactIntents, relayFactIntents, systemQueries } from "factline";
import { expect, test } from "vitest";
import { erase } from "../../lib/admin/erase.js";
import { reconcile } from "../../lib/admin/reconcile/index.js";
import { createWorld, OPERATOR, range, times } from "./world.js";

/** Copies every table now, and gives the function that puts the database back as it was. */
async function backUp({ db }) {
  const { rows } = await db.superuser.query(
    "select schemaname || '.' || tablename as name, 'backup.' || tablename as copy from pg_tables where schemaname in ('public', 'factline')",
  );
  const tables = rows.map((row) => row.name);
  await db.superuser.query(
    `create schema backup; ${rows.map(({ name, copy }) => `create table ${copy} as table ${name};`).join("")}`,
  );
  const copyBack = rows.map(({ name, copy }) => `insert into ${name} overriding system value table ${copy};`).join("");
  return () => db.superuser.query(`set local session_replication_role = replica; truncate ${tables}; ${copyBack}`);
}

/** Owner, ledger and consumer on three databases. */
async function threeParts() {
  const [owner, hub, consumer] = [await createWorld(), await createWorld(), await createWorld()];
  const database = (world) => ({ tenant: world.tenant, system: systemQueries(world.pool) });
  const parts = {
    outbox: database(owner),
    ledger: database(hub),
    inbox: database(consumer),
    publisher: hub.ledger.publisher,
  };
  const inbox = consumer.inbox({ trustedLookup: hub.ledger.reader("acme", "balances") });
  return {
    ...{ owner, hub, consumer, parts, inbox },
    reconcile: (more = {}) => reconcile(parts, { tenantId: "acme", ...more }, OPERATOR),
    async flow(intents) {
      await owner.tenant("acme", (tx) => appendFactIntents(tx, intents.map(owner.intent)));
      const result = await relayFactIntents({
        tenantId: "acme",
        tenant: owner.tenant,
        publisher: hub.ledger.publisher("acme"),
      });
      await inbox.handleBatch((await hub.dispatch()).balances ?? []);
      await inbox.catchUp();
      return result;
    },
  };
}

test("reconciling a healthy system changes nothing", async () => {
  const world = await threeParts();
  await world.flow([{}, { version: 5 }, { streamId: "t" }]);
  await world.owner.append([{}]);
  const untouched = {
    exportedAgain: 0,
    headsRaised: 0,
    positionsReset: 0,
    rangesVoided: 0,
    findings: [],
    unreached: [],
  };
  expect(await world.reconcile()).toEqual({ tenantId: "acme", ...untouched });
});

test("a restored consumer heals itself", async () => {
  const world = await threeParts();
  await world.flow(times(2));
  const restore = await backUp(world.consumer);
  await world.flow([{}, { streamId: "t" }]);
  await restore();
  expect(await world.consumer.effects()).toEqual({ s: [1, 2] });
  await world.inbox.catchUp();
  expect(await world.consumer.effects()).toEqual({ s: [1, 2, 3], t: [1] });
});

test("a restored ledger gets its facts again, and positions that are used again skip nothing", async () => {
  const world = await threeParts();
  await world.flow(times(2));
  const restore = await backUp(world.hub);
  await world.flow(times(3));
  await restore();
  expect(await world.reconcile()).toMatchObject({ exportedAgain: 3, positionsReset: 1, findings: [] });
  await world.flow([{}, { streamId: "t" }]);
  expect(await world.consumer.effects()).toEqual({ s: range(6), t: [1] });
  expect(await world.hub.rows("factline.platform_fact")).toHaveLength(7);
});

test("a restored owner gets its heads raised, and what it lost or doubled is listed", async () => {
  const world = await threeParts();
  await world.flow([{}]);
  const restore = await backUp(world.owner);
  await world.flow([{}, {}, { streamId: "t" }]);
  await restore();
  expect(await world.flow([{ factId: "too soon" }])).toMatchObject({ deadLettered: 1 });
  expect(await world.reconcile()).toMatchObject({
    headsRaised: 2,
    findings: [
      { code: "FACT_CONFLICT", factId: "too soon" },
      { code: "OWNER_LOST_FACTS", streamId: "s", previousVersion: 2, version: 3 },
      { code: "OWNER_LOST_FACTS", streamId: "t", previousVersion: 0, version: 1 },
    ],
  });
  await world.flow([{}, { streamId: "t" }]);
  expect(await world.consumer.effects()).toEqual({ s: range(4), t: [1, 2] });
});

test("when owner and ledger both lose facts, new ones are not taken for stale, and the hole can be given up", async () => {
  const world = await threeParts();
  await world.flow([{}]);
  const restores = [await backUp(world.owner), await backUp(world.hub)];
  await world.flow(times(2));
  for (const restore of restores) await restore();
  const hole = { streamId: "s", previousVersion: 1, version: 3 };
  expect((await world.reconcile()).findings).toMatchObject([
    { code: "OWNER_LOST_FACTS", ...hole },
    { code: "MISSING_FROM_LEDGER", ...hole },
  ]);
  expect(await world.reconcile({ voidMissing: true })).toMatchObject({ rangesVoided: 1, findings: [] });
  await world.flow([{}]);
  expect(await world.consumer.effects()).toEqual({ s: range(4) });
  await world.hub.inbox().catchUp();
  expect(await world.hub.effects()).toEqual({ s: [1, 4] });
});

test("an erasure that a restore has undone is listed", async () => {
  const world = await threeParts();
  await world.flow([{ factId: "f" }]);
  const restore = await backUp(world.hub);
  await erase(world.parts, { tenantId: "acme", wholeTenant: true }, OPERATOR);
  await restore();
  expect((await world.reconcile()).findings).toMatchObject([{ code: "ERASURE_UNDONE", factId: "f" }]);
});
