import { FactRejected, systemQueries } from "factline";
import { expect, test } from "vitest";
import { erase } from "../../lib/admin/erase.js";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { createWorld, OPERATOR, range, times } from "./world.js";

const STREAM = { tenantId: "acme", sourceDomain: "billing", streamId: "person" };

function partsOf(world) {
  const database = { tenant: world.tenant, system: systemQueries(world.pool) };
  return { outbox: database, ledger: database, inbox: database, publisher: world.ledger.publisher };
}

async function tablesHolding(world, text) {
  const { rows } = await world.db.superuser.query(
    "select 'factline.' || tablename as tablename from pg_tables where schemaname = 'factline' order by 1",
  );
  const holding = [];
  for (const { tablename } of rows) {
    if ((await world.db.superuser.query(`select from ${tablename} t where strpos(t::text, $1) > 0`, [text])).rowCount)
      holding.push(tablename);
  }
  return holding;
}

test.each([STREAM, { tenantId: "acme", wholeTenant: true }])(
  "erasing %o leaves no content and blocks no consumer",
  async (target: any) => {
    const world = await createWorld();
    const secret = { streamId: "person", payload: "SECRET" };
    // Applied, dead in the inbox, buffered, dead in the outbox, and not yet relayed.
    const facts = await world.publish([secret, secret, secret, { ...secret, factType: "unknown" }]);
    await world.publish([{ tenantId: "other", streamId: "person", payload: "KEPT" }]);
    const apply = (tx, fact) =>
      fact.version === 2 ? Promise.reject(new FactRejected("BAD", fact.payload)) : world.write(tx, [fact]);
    for (const _ of range(3)) await world.inbox({ apply }).handleBatch(facts.slice(0, 3));
    await world.append([secret]);
    await quarantine(world.pool, [{ messageId: "m", reason: "UNREADABLE", body: "acme person SECRET" }]);
    expect(await tablesHolding(world, "SECRET")).toHaveLength(4);

    expect(await erase(partsOf(world), target, OPERATOR)).toEqual({
      outbox: 5,
      ledger: 3,
      inbox: 1,
      quarantine: 1,
      unreached: [],
      twins: [],
    });
    expect(await tablesHolding(world, "SECRET")).toEqual([]);
    expect(await tablesHolding(world, "KEPT")).toEqual([
      "factline.platform_client_fact_outbox",
      "factline.platform_fact",
    ]);
    const audited = await world.rows("factline.platform_fact_audit", "at");
    expect(audited).toMatchObject(
      ["ledger.void", "outbox.erase", "ledger.erase", "inbox.erase"].map((action) => ({ action, ...OPERATOR })),
    );

    await world.publish([{ streamId: "person" }]);
    await world.inbox({ apply }).sweep();
    await world.inbox({ apply }).handleBatch((await world.dispatch()).balances);
    expect(await world.effects()).toEqual({ person: [1, 6] });
    expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
  },
);

test("a relay that has already read the content cannot bring it back", async () => {
  const world = await createWorld();
  await world.append([{ streamId: "person", payload: "SECRET" }]);
  const publish = async (rows) => (
    await erase(partsOf(world), STREAM, OPERATOR),
    world.ledger.publisher("acme").publish(rows)
  );
  await world.relay({ publisher: { publish } });
  expect(await tablesHolding(world, "SECRET")).toEqual([]);
});

test("erasing goes past one page, spares other streams, and needs its target and reason spelt out", async () => {
  const world = await createWorld();
  await world.publish(times(5201, (n) => ({ streamId: n === 7 ? "kept" : "person" })));
  await expect(erase(partsOf(world), { tenantId: "acme" } as any, OPERATOR)).rejects.toThrow("sourceDomain is missing");
  await expect(erase(partsOf(world), STREAM, { actor: "me", reason: " " })).rejects.toThrow("give its reason");
  expect(await erase(partsOf(world), STREAM, OPERATOR)).toMatchObject({ outbox: 5200, ledger: 5200 });
  expect((await world.rows("factline.platform_fact")).filter((row) => row.submission)).toMatchObject([
    { stream_id: "kept" },
  ]);
});

test("voiding a fact whose id and first version are taken fills what is left of its range", async () => {
  const world = await createWorld();
  await world.publish([{ factId: "taken" }]);
  const header = {
    tenantId: "acme",
    sourceDomain: "billing",
    streamId: "s",
    factType: "credited",
    digest: "0".repeat(64),
  };
  for (const _ of range(2))
    await world.ledger
      .publisher("acme")
      .void([{ ...header, factId: "taken", previousVersion: 0, version: 3 }], OPERATOR);
  await world.db.superuser.query("update factline.platform_client_fact_stream set version = 3");
  await world.publish([{}]);
  await world.inbox().handleBatch((await world.dispatch()).balances);
  expect(await world.effects()).toEqual({ s: [1, 4] });
  expect(await world.rows("factline.platform_fact")).toHaveLength(3);
});
