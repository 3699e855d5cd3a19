import { FactRejected, RetryLater } from "factline";
import { expect, test } from "vitest";
import { createWorld, outcomes, times } from "../core/world.js";

const HOUR = 3_600_000;

test("prepare runs in stream order, after the fact before has committed, while the inbox holds no transaction", async () => {
  const world = await createWorld();
  const references = await world.publish(times(3));
  const open = "select from pg_stat_activity where datname = current_database() and state like 'idle in transaction%'";
  const seen = [];
  const prepare = async (fact) =>
    seen.push([fact.version, (await world.effects()).s ?? [], (await world.db.superuser.query(open)).rowCount]);
  const inbox = world.inbox({ prepare });
  await inbox.handleBatch([references[2]]);
  await inbox.handleBatch([references[1], references[0]]);
  await inbox.handleBatch(references);
  expect(seen).toEqual([
    [1, [], 0],
    [2, [1], 0],
    [3, [1, 2], 0],
  ]);
});

test("the idempotency key is the same at each attempt, and differs by tenant, consumer and fact", async () => {
  const consumers = ["balances", "mail"].map((consumerId) => ({ consumerId, sourceDomain: "billing", factTypes: "*" }));
  const world = await createWorld({ registry: { consumers } });
  const calls = [];
  const prepare = (_, { idempotencyKey, attempt }) => {
    calls.push({ idempotencyKey, attempt });
    if (calls.length < 3) throw new Error("the API is down");
  };
  const [first, second] = await world.publish([{ factId: "1" }, { factId: "2" }]);
  for (let attempt = 0; attempt < 3; attempt++) await world.inbox({ prepare }).handleBatch([first]);
  expect(calls).toEqual([1, 2, 3].map((attempt) => ({ attempt, idempotencyKey: calls[0].idempotencyKey })));

  await world.inbox({ prepare }).handle(second);
  await world.inbox({ prepare, consumerId: "mail" }).handle(first);
  await world
    .inbox({ prepare, tenantId: "other" })
    .handleBatch(await world.publish([{ tenantId: "other", factId: "1" }]));
  expect(new Set(calls.map((call) => call.idempotencyKey)).size).toBe(4);
});

test.each(["apply", "applyBatch"])(
  "with %s, each result reaches its own fact, and no neighbour's failure repeats an effect",
  async (form) => {
    const world = await createWorld();
    const references = await world.publish(times(60, (n) => ({ streamId: `s${n % 20}` })));
    const prepared = [];
    const prepare = ({ factId, streamId }) => {
      prepared.push(factId);
      if (streamId === "s3") throw new Error("declined");
      return factId;
    };
    const apply = async (tx, fact, result) => {
      if (result !== fact.factId) throw new FactRejected("WRONG_RESULT");
      await world.write(tx, [fact]);
      if (fact.streamId === "s7") await tx.query("insert into uniques values (1)");
      if (fact.streamId === "s11") await tx.query("insert into deferred values (1)");
    };
    const applyBatch = async (tx, facts, results) => {
      for (const [index, fact] of facts.entries()) await apply(tx, fact, results[index]);
    };
    const handler = form === "apply" ? { apply } : { applyBatch };
    const results = await world.inbox({ prepare, ...handler, backoff: () => HOUR }).handleBatch(references);
    expect(results.flatMap((result) => result.code ?? [])).toEqual(["APPLY_FAILED", "23505", "23505"]);
    expect(Object.values(await world.effects())).toEqual(times(17, () => [1, 2, 3]));
    expect([prepared.length, new Set(prepared).size]).toEqual([17 * 3 + 3, 17 * 3 + 3]);
  },
);

test("a prepare that hangs has its signal aborted, and is parked alone", async () => {
  const world = await createWorld();
  const references = await world.publish([{ streamId: "hangs" }, { streamId: "fine" }]);
  const signals = {};
  const prepare = ({ streamId }, { signal }) => {
    signals[streamId] = signal;
    return streamId === "hangs" ? new Promise(() => {}) : undefined;
  };
  const results = await world.inbox({ prepare, applyTimeoutMs: 1500 }).handleBatch(references);
  expect(results).toMatchObject([{ outcome: "RETRYING", code: "PREPARE_TIMEOUT" }, { outcome: "APPLIED" }]);
  expect(signals).toMatchObject({ hangs: { aborted: true }, fine: { aborted: false } });
});

test.each(["prepare", "apply"])("RetryLater from %s chooses the time, and never makes a dead letter", async (step) => {
  const world = await createWorld();
  const references = await world.publish(times(2));
  let calls = 0;
  const inbox = world.inbox({ [step]: () => Promise.reject(new RetryLater(++calls < 5 ? 0 : 24 * HOUR)) });
  for (let delivery = 0; delivery < 7; delivery++)
    expect(outcomes(await inbox.handleBatch(references))).toEqual(["RETRYING", "GAP"]);
  await inbox.sweep();
  const [row] = await world.rows("factline.platform_client_fact_dead_letter");
  expect(row).toMatchObject({ last_error_code: "RETRY_LATER", dead_lettered_at: null });
  expect([calls, Math.round((row.next_attempt_at - Date.now()) / HOUR)]).toEqual([5, 24]);

  await world.db.superuser.query("update factline.platform_client_fact_dead_letter set next_attempt_at = now()");
  await world.inbox().sweep();
  expect(await world.effects()).toEqual({ s: [1, 2] });
});

test("a rejection from prepare makes a dead letter, and then no more calls", async () => {
  const world = await createWorld();
  const references = await world.publish(times(1));
  let calls = 0;
  const inbox = world.inbox({ prepare: () => Promise.reject(new FactRejected("CARD_EXPIRED", `call ${++calls}`)) });
  const seen = [];
  for (let delivery = 0; delivery < 4; delivery++) seen.push(...outcomes(await inbox.handleBatch(references)));
  expect([seen, calls]).toEqual([["RETRYING", "RETRYING", "DEAD_LETTERED", "DEAD_LETTERED"], 3]);
});

test("what apply and prepare do to their fact is not seen by the other", async () => {
  const world = await createWorld();
  const [reference] = await world.publish([{ payload: { n: 1 } }]);
  const seen = [];
  await world
    .inbox({ prepare: (fact) => fact.payload.n++, apply: (_, fact) => seen.push(fact.payload) })
    .handle(reference);
  expect(seen).toEqual([{ n: 1 }]);
});
