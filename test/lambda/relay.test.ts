import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { takeTurns } from "../../lib/lambda/take-turns.js";
import { counting, deploy, lambdaContext, range, SCHEDULE, times, WAKE_UP } from "./deployment.js";

/** A relay that calls `before` ahead of each batch that it hands to the ledger. */
function relayWith(world, before, options = {}) {
  const publisher = (tenantId) => ({
    async publish(submissions) {
      await before(tenantId);
      return world.ledger.publisher(tenantId).publish(submissions);
    },
  });
  return world.relay({ runtime: world.runtimeWith({ ledger: { publisher } }), ...options });
}

test("a new fact of another tenant waits only for the batch that is under way", async () => {
  const world = await deploy();
  for (const tenantId of ["big", "bigger"]) await world.append(times(50), tenantId);
  const batches: string[] = [];
  const relay = relayWith(
    world,
    async (tenantId) => batches.push(tenantId) === 4 && (await world.append([{}], "small")),
    { batchSize: 10, concurrency: 1 },
  );

  await relay(WAKE_UP, lambdaContext());

  expect(batches.slice(0, 7)).toEqual(["big", "bigger", "big", "bigger", "small", "big", "bigger"]);
  expect(world.published).toEqual({ FactsExported: 101, ReferencesDispatched: 101 });
});

test("a backlog keeps getting turns while newcomers keep coming", async () => {
  const served: string[] = [];
  let left = 4;
  const unfinished = await takeTurns({
    waiting: ["backlog"],
    turn: async (party) => (served.push(party), party === "backlog" && --left > 0 ? "more" : "done"),
    discover: async () => ["backlog", "trickle"],
    workers: 1,
    signal: new AbortController().signal,
  });

  expect(served.join(" ")).toBe("backlog trickle backlog trickle backlog trickle backlog");
  expect(unfinished).toBe(false);
});

test("runs that overlap export and send each fact once", async () => {
  const world = await deploy();
  for (const n of range(4))
    await world.append(
      times(200, (at) => ({ streamId: `s${at % 4}` })),
      `t${n}`,
    );

  await Promise.all(
    range(4).map(() => world.relay({ batchSize: 25, runtime: world.runtimeWith() })(WAKE_UP, lambdaContext())),
  );
  expect(world.published).toEqual({ FactsExported: 800, ReferencesDispatched: 800 });

  await world.drain();
  for (const n of range(4)) expect(Object.values(await world.effects(`t${n}`))).toEqual(times(4, () => range(50)));
});

test("a wake-up that meets a busy relay is not lost", async () => {
  const world = await deploy();
  await world.append([{}]);
  let batches = 0;
  const busy = relayWith(world, async () => {
    if (batches++ > 0) return;
    await world.append([{}]);
    await world.wake();
    expect(world.published).toEqual({});
  });

  await busy(WAKE_UP, lambdaContext());

  expect(world.published).toEqual({ FactsExported: 2, ReferencesDispatched: 2 });
});

test("it stops before its deadline, and wakes itself only when work is left", async () => {
  const world = await deploy();
  await world.append(times(50));

  await relayWith(world, () => sleep(300), { batchSize: 10 })(WAKE_UP, lambdaContext(1000));
  expect(world.published.FactsExported ?? 0).toBeLessThan(50);
  expect(await world.wakeUps()).toBe(1);

  await world.wake();
  expect(await world.wakeUps()).toBe(0);
  await world.drain();
  expect(await world.effects()).toEqual({ s: range(50) });
});

test("one tenant's failure does not stop the others, and is not tried over and over", async () => {
  const world = await deploy();
  await world.append(times(30), "broken");
  await world.append(times(30));
  const heard: any[] = [];
  const relay = relayWith(world, (tenantId) => tenantId === "broken" && Promise.reject(new Error("down")), {
    batchSize: 10,
    concurrency: 1,
    onFailure: (failure) => heard.push(failure.tenantId),
  });

  await relay(WAKE_UP, lambdaContext());

  expect(world.published).toEqual({ FactsExported: 30, ReferencesDispatched: 30, FactsDeferred: 10, Outages: 1 });
  expect(heard).toEqual(times(10, () => "broken"));
  expect(await world.wakeUps()).toBe(0);
});

test("a rejected fact is logged and counted as a dead letter, not as an outage", async () => {
  const world = await deploy();
  const [{ factId }] = await world.append([{ factType: "unknown", streamId: "other" }, {}]);

  await world.wake();

  expect(world.published).toEqual({ FactsExported: 1, ReferencesDispatched: 1, FactsDeadLettered: 1 });
  expect(world.lines).toMatchObject([{ level: "error", tenantId: "acme", factId, code: "FACT_TYPE_NOT_REGISTERED" }]);
});

test("only the schedule sends checkpoints, and only until the consumer has confirmed", async () => {
  const world = await deploy();
  await world.append([{}]);
  await world.wake();
  await world.drain();

  await world.wake();
  expect(await world.deliver()).toMatchObject({ received: 0 });
  await world.tick();
  expect(await world.deliver()).toEqual({ received: 1, failed: 0 });
  await world.tick();
  expect(await world.deliver()).toMatchObject({ received: 0 });
  await world.relay({ checkpointIdleMs: 0 })(SCHEDULE, lambdaContext());
  expect(await world.deliver()).toEqual({ received: 1, failed: 0 });
});

test("a pass of relay and sweep costs as much with 10,000 idle tenants as with 10", async () => {
  const world = await deploy();
  await world.append([{}], "idle");
  await world.tick();
  await world.drain();
  const pool = counting(world.db.pool);
  const runtime = world.runtimeWith({ pool });
  await runtime.database();

  async function costWith(from, to) {
    const tables = [
      "client_fact_outbox",
      "client_fact_stream",
      "client_fact_watermark",
      "fact_log",
      "fact_subscription",
    ];
    for (const table of tables.map((name) => `factline.platform_${name}`)) {
      await world.db.superuser.query(`
        insert into ${table} select copy.* from ${table} one, generate_series(${from}, ${to}) n,
          jsonb_populate_record(one, jsonb_build_object('tenant_id', 'idle-' || n)) copy where one.tenant_id = 'idle'`);
    }
    expect(await world.count("factline.platform_fact_subscription")).toBe(to);
    const before = { transactions: pool.transactions, requests: world.sqs.requestCount() };
    await world.relay({ runtime })(SCHEDULE, lambdaContext());
    await world.sweep({ runtime })(SCHEDULE, lambdaContext());
    return [pool.transactions - before.transactions, world.sqs.requestCount() - before.requests];
  }

  const few = await costWith(2, 10);
  expect(await costWith(11, 10_000)).toEqual(few);
  expect(world.published.Outages).toBeUndefined();
});

test("the schedule prunes the outbox, with no sweep deployed", async () => {
  const world = await deploy();
  await world.append(times(2));
  await world.wake();
  await world.db.superuser.query(
    "update factline.platform_client_fact_outbox set exported_at = now() - version * interval '20 days'",
  );

  await world.tick();

  expect(await world.rows("factline.platform_client_fact_outbox")).toMatchObject([{ version: "1" }]);
});
