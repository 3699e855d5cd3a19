import { inboxesToSweep, pruneInbox, pruneOutbox, systemQueries } from "factline";
import { describe, expect, test } from "vitest";
import { createWorld, outcomes, range, times } from "./world.js";

const batching = (world, more = {}) =>
  world.inbox({ applyBatch: (tx, facts) => world.write(tx, facts, more["consumerId"]), ...more });

test("the sweep fetches a fact that was lost, and then has nothing to look at", async () => {
  const world = await createWorld();
  const [first, , third] = await world.publish(times(3));
  await world.inbox().handleBatch([first, third]);
  expect(await inboxesToSweep(world.pool, ["balances"])).toEqual([{ tenantId: "acme", consumerId: "balances" }]);
  expect(await inboxesToSweep(world.pool, ["another"])).toEqual([]);
  await world.inbox().sweep();
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
  expect(await inboxesToSweep(world.pool, ["balances"])).toEqual([]);
});

test("catch-up brings lost last facts, looks up nothing that is held, and ends the checkpoints", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(6000, (n) => ({ streamId: `s${n % 3}` })));
  await batching(world).handleBatch(facts.slice(0, 5990));
  expect(await world.ledger.dueCheckpoints()).toEqual([{ tenantId: "acme", consumerId: "balances", queue: null }]);
  expect(await world.inbox().progress()).toMatchObject({ caughtUp: false });
  expect(await batching(world).catchUp()).toMatchObject({ APPLIED: 10, DUPLICATE: 0 });
  expect(await world.effects()).toEqual({ s0: range(2000), s1: range(2000), s2: range(2000) });
  expect(await world.inbox().progress()).toEqual({ head: 6000, confirmed: 6000, blockedStreams: 0, caughtUp: true });
  expect(await world.ledger.dueCheckpoints()).toEqual([]);
  expect(await world.ledger.dueCheckpoints({ idleMs: 0 })).toHaveLength(1);
});

test("catch-up for a tenant that does not exist writes nothing", async () => {
  const world = await createWorld();
  await world.inbox({ tenantId: "made-up" }).catchUp();
  for (const table of ["factline.platform_client_fact_confirmation", "factline.platform_fact_subscription"])
    expect(await world.rows(table)).toEqual([]);
});

test("a parked fact counts as held, but not as caught up", async () => {
  const world = await createWorld();
  await world.publish(times(2));
  await world.inbox({ apply: () => Promise.reject(new Error("no")) }).catchUp();
  expect(await world.inbox().progress()).toEqual({ head: 2, confirmed: 2, blockedStreams: 1, caughtUp: false });
});

test("behind a blocked fact 10,000 wait at the cost of one look-up, and apply in order after the fix", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(10_001));
  const broken = world.inbox({ applyBatch: (_tx, batch) => batch[0].version === 1 && Promise.reject(new Error("no")) });
  await broken.handleBatch(facts);
  expect(await broken.sweep()).toMatchObject({ RETRYING: 1, GAP: 0 });
  expect(await batching(world).sweep()).toMatchObject({ APPLIED: 10_001, DUPLICATE: 0 });
  expect(await world.effects()).toEqual({ s: range(10_001) });
});

describe("bootstrap", () => {
  const at = (version) => [{ sourceDomain: "billing", streamId: "s", version }];

  test("sets watermarks with the snapshot, and what follows applies", async () => {
    const world = await createWorld();
    const facts = await world.publish(times(4));
    await world.inbox().handleBatch([facts[1], facts[3]]);
    await world.inbox().bootstrap(at(3), (tx) => tx.query("insert into uniques values (2)"));
    await world.inbox().sweep();
    expect(await world.inbox().handle(facts[0])).toBe("STALE");
    expect(await world.effects()).toEqual({ s: [4] });
    expect(await world.rows("uniques")).toHaveLength(2);
  });

  test("changes nothing if the snapshot fails, is too old, or is ahead of the ledger", async () => {
    const world = await createWorld();
    await world.inbox().handleBatch((await world.publish([{}, {}, { version: 9 }])).slice(0, 2));
    const load = (tx) => tx.query("insert into uniques values (2)");
    await expect(world.inbox().bootstrap(at(9), () => Promise.reject(new Error("no")))).rejects.toThrow("no");
    await expect(world.inbox().bootstrap(at(1), load)).rejects.toMatchObject({ code: "SNAPSHOT_TOO_OLD" });
    for (const version of [5, 10])
      await expect(world.inbox().bootstrap(at(version), load)).rejects.toMatchObject({ code: "VERSION_NOT_IN_LEDGER" });
    expect(await world.rows("factline.platform_client_fact_watermark")).toMatchObject([{ version: "2" }]);
    expect(await world.rows("uniques")).toHaveLength(1);
  });
});

test("two sweeps prune in bounded steps while facts flow; a pruned fact is stale, and versions go on", async () => {
  const world = await createWorld();
  const old = await world.publish(times(12_000));
  await batching(world).handleBatch(old);
  await world.append([{ streamId: "dead", factType: "unknown" }]);
  await world.relay();
  await world.db.superuser.query(`
    update factline.platform_client_fact_outbox set exported_at = exported_at - interval '36 days', created_at = now() - interval '36 days';
    update factline.platform_client_fact_processed set processed_at = now() - interval '36 days'`);
  const steps = [];
  const tenant = (tenantId, work) => world.tenant(tenantId, work).then((rows) => (steps.push(rows[0].deleted), rows));
  const options = { system: systemQueries(world.pool), tenant };
  const flow = async () => {
    for (const _ of range(10)) await world.inbox().handleBatch(await world.publish([{}]));
  };
  const [a, b, c, d] = await Promise.all([
    pruneInbox(options),
    pruneInbox(options),
    pruneOutbox(options),
    pruneOutbox(options),
    flow(),
  ]);
  expect([a + b, c + d]).toEqual([12_000, 12_000]);
  expect(Math.max(...steps)).toBeLessThanOrEqual(5000);
  expect(await world.rows("factline.platform_client_fact_outbox")).toHaveLength(11);
  expect(outcomes(await world.inbox().handleBatch([old[0]]))).toEqual(["STALE"]);
  expect(await world.effects()).toEqual({ s: range(12_010) });
});
