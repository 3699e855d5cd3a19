import { appendFactIntent, appendFactIntents, createLedger, FactInbox, tenantTransactions } from "factline";
import { describe, expect, test } from "vitest";
import { createWorld, range, times } from "./world.js";

/** Counts the statements that the server completes for a pool, however they were sent. */
function counted(pool) {
  const counter = { statements: 0, roundTrips: 0 };
  pool.on("connect", (client) => {
    client.connection.on("commandComplete", () => counter.statements++);
    client.connection.on("readyForQuery", () => counter.roundTrips++);
  });
  return async (work) => {
    Object.assign(counter, { statements: 0, roundTrips: 0 });
    await work();
    return { ...counter };
  };
}

describe("statements", () => {
  test("an append adds one, for one fact or many", async () => {
    const world = await createWorld();
    const pool = world.db.pgPool();
    const count = counted(pool);
    const business = (more) =>
      count(() => tenantTransactions(pool)("acme", (tx) => tx.query("select $1::int", [1]).then(() => more(tx))));
    const bare = (await business(() => {})).statements;
    expect(bare).toBeGreaterThan(0);
    expect((await business((tx) => appendFactIntent(tx, world.intent()))).statements).toBe(bare + 1);
    expect(
      (
        await business((tx) =>
          appendFactIntents(
            tx,
            times(500, () => world.intent()),
          ),
        )
      ).statements,
    ).toBe(bare + 1);
  });

  test.each(["reader", "lookup"])("a batch of 500 takes at most 12, look-up included (%s)", async (way) => {
    const world = await createWorld();
    const facts = await world.publish(times(500, (n) => ({ streamId: `s${n % 50}` })));
    const pool = world.db.pgPool();
    const count = counted(pool);
    const reader = createLedger({ pool }).reader("acme", "balances");
    const inbox = new FactInbox({
      tenantId: "acme",
      consumerId: "balances",
      tenant: tenantTransactions(pool),
      trustedLookup: way === "reader" ? reader : reader.lookup,
      applyBatch: (tx, batch) => world.write(tx, batch),
    });
    const { statements, roundTrips } = await count(() => inbox.handleBatch(facts));
    expect(await world.rows("effects")).toHaveLength(500);
    expect(statements).toBeLessThanOrEqual(12);
    expect(roundTrips).toBeLessThanOrEqual(5);
  });
});

test("a large tenant that the statistics do not know is still read by key", async () => {
  const world = await createWorld({ pgbouncer: false });
  // The plans are made while every tenant has one fact.
  for (const n of range(40))
    await world.inbox({ tenantId: `small-${n}` }).handleBatch(await world.publish([{ tenantId: `small-${n}` }]));
  await world.db.superuser.query("analyze");
  const deliver = async (count) => {
    await world.append(times(count, (n) => ({ streamId: `s${n % 500}` })));
    await world.relay();
    const inbox = world.inbox({ applyBatch: (tx, batch) => world.write(tx, batch) });
    await inbox.handleBatch((await world.dispatch()).balances);
    await inbox.catchUp();
  };
  await deliver(4000);
  await world.pool.end();

  // Backends report their counts as they end.
  const read = () =>
    world.db.superuser.query(`
      select relname, (seq_tup_read + coalesce(idx_tup_fetch, 0))::int as fetched, n_tup_ins::int as inserted from pg_stat_user_tables
      where relname in ('platform_fact', 'platform_client_fact_outbox', 'platform_client_fact_processed', 'platform_client_fact_watermark')`);
  const others =
    "select from pg_stat_activity where datname = current_database() and usename <> current_user and state = 'idle' and query like '%factline%'";
  await expect.poll(async () => (await world.db.superuser.query(others)).rowCount).toBe(0);
  await expect.poll(async () => (await read()).rows.filter((row) => row.inserted >= 4040).length).toBe(3);
  for (const row of (await read()).rows) expect(row.fetched, row.relname).toBeLessThan(4040 * 6);
});
