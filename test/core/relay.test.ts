import { appendFactIntent, FactRejected } from "factline";
import { expect, test } from "vitest";
import { createWorld, NOW, range, times } from "./world.js";

const OUTBOX = "factline.platform_client_fact_outbox";
const down = { publish: () => Promise.reject(Object.assign(new Error("down"), { code: "ECONNREFUSED" })) };

test("a fact that commits late is still delivered", async () => {
  const world = await createWorld();
  await world.tenant("acme", async (tx) => {
    await appendFactIntent(tx, world.intent({ streamId: "early" }));
    await world.publish([{ streamId: "late" }]);
    await world.inbox().handleBatch((await world.dispatch()).balances);
  });
  expect(await world.relay()).toEqual({ exported: 1, deferred: 0, deadLettered: 0 });
  await world.inbox().handleBatch((await world.dispatch()).balances);
  expect(await world.effects()).toEqual({ early: [1], late: [1] });
});

test("a rejection makes a dead letter, the relay goes on, and one UPDATE requeues it", async () => {
  const world = await createWorld();
  const [, bad] = await world.append([{}, { factType: "unknown" }, {}]);
  const heard = [];
  const onFailure = (failure) => {
    heard.push(failure);
    throw new Error("a broken listener");
  };
  expect(await world.relay({ onFailure, batchSize: 2 })).toEqual({ exported: 2, deferred: 0, deadLettered: 1 });
  expect(heard).toMatchObject([
    { tenantId: "acme", factId: bad.factId, code: "FACT_TYPE_NOT_REGISTERED", attempts: 1, deadLettered: true },
  ]);
  expect(await world.relay()).toEqual({ exported: 0, deferred: 0, deadLettered: 0 });

  await world.ledger.register({ sources: { billing: ["unknown"] } });
  await world.tenant("acme", (tx) =>
    tx.query(
      `update ${OUTBOX} set dead_lettered_at = null, last_error_code = null, next_attempt_at = now() where fact_id = $1`,
      [bad.factId],
    ),
  );
  expect(await world.relay()).toMatchObject({ exported: 1 });
  expect((await world.rows(OUTBOX, "version"))[1]).toMatchObject({
    attempts: 1,
    digest: bad.digest,
    exported_at: expect.any(Date),
  });
});

test("fifty outages make no dead letter, whatever the publisher throws", async () => {
  const world = await createWorld();
  await world.append(times(2));
  const lying = { publish: () => Promise.reject(new FactRejected("INVALID_FACT")) };
  for (const n of range(50)) {
    expect(await world.relay({ publisher: n % 2 ? down : lying, backoff: NOW })).toEqual({
      exported: 0,
      deferred: 2,
      deadLettered: 0,
    });
  }
  expect(await world.rows(OUTBOX)).toMatchObject(times(2, () => ({ attempts: 50, dead_lettered_at: null })));
  expect(await world.relay()).toMatchObject({ exported: 2 });
});

test("back-off is capped at five minutes, also against Retry-After", async () => {
  const world = await createWorld();
  await world.append([{}]);
  await world.db.superuser.query(`update ${OUTBOX} set attempts = 5000`);
  await world.relay({ publisher: { publish: () => Promise.reject({ retryAfterMs: 86_400_000 }) } });
  const { rows } = await world.db.superuser.query(
    `select extract(epoch from next_attempt_at - now())::int as wait from ${OUTBOX}`,
  );
  expect(rows[0].wait).toBeGreaterThan(200);
  expect(rows[0].wait).toBeLessThanOrEqual(300);
  expect(await world.relay()).toMatchObject({ exported: 0 });
});

test("only a receipt for the bytes that were sent counts as one", async () => {
  const world = await createWorld();
  await world.append(times(3));
  const publish = async ([a, b]) => [
    { factId: a.factId, digest: b.digest, position: 1 },
    { factId: a.factId, code: "INVALID_FACT" },
  ];
  expect(await world.relay({ publisher: { publish } })).toEqual({ exported: 0, deferred: 3, deadLettered: 0 });
});

test("a version that backs off while the next one passes is still applied in order", async () => {
  const world = await createWorld();
  await world.publish([{}]);
  await world.append([{}]);
  await world.relay({ publisher: down, backoff: () => 60_000 });
  await world.publish([{}]);
  await world.inbox().handleBatch((await world.dispatch()).balances);
  expect(await world.effects()).toEqual({ s: [1] });
  await world.db.superuser.query(`update ${OUTBOX} set next_attempt_at = now()`);
  expect(await world.relay()).toEqual({ exported: 1, deferred: 0, deadLettered: 0 });
  await world.inbox().handleBatch((await world.dispatch()).balances);
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
});

test("a run that meets a busy relay leaves its facts to that one", async () => {
  const world = await createWorld();
  await world.append([{}]);
  const real = world.ledger.publisher("acme");
  const others = [];
  const publish = async (submissions) => {
    if (others.length === 0) {
      await world.append([{}]);
      others.push(await world.relay());
    }
    return real.publish(submissions);
  };
  expect(await world.relay({ publisher: { publish } })).toMatchObject({ exported: 2 });
  expect(others).toMatchObject([{ exported: 0 }]);
});

test("a dead relay's lease runs out", async () => {
  const world = await createWorld();
  await world.append([{}]);
  await new Promise(
    (reached) => void world.relay({ leaseMs: 50, publisher: { publish: () => new Promise(() => reached(true)) } }),
  );
  await expect.poll(async () => (await world.relay()).exported).toBe(1);
});

test("a run that is cut short says that more is due, and counts no attempt", async () => {
  const world = await createWorld();
  await world.append(times(5));
  expect(await world.relay({ batchSize: 2, maxBatches: 1 })).toEqual({
    exported: 2,
    deferred: 0,
    deadLettered: 0,
    more: true,
  });
  const deadline = new AbortController();
  const publish = () => (deadline.abort(), Promise.reject(deadline.signal.reason));
  expect(await world.relay({ publisher: { publish }, signal: deadline.signal })).toEqual({
    exported: 0,
    deferred: 0,
    deadLettered: 0,
    more: true,
  });
  expect(await world.relay()).toEqual({ exported: 3, deferred: 0, deadLettered: 0 });
});

test("large facts travel in batches that are bounded in bytes, and all apply", async () => {
  const world = await createWorld();
  const payload = '"\\'.repeat(119 * 256 - 100);
  const facts = await world.append(times(300, () => ({ payload })));
  const real = world.ledger.publisher("acme");
  const sizes = [];
  const publish = (rows) => (sizes.push(rows.reduce((sum, row) => sum + row.submission.length, 0)), real.publish(rows));
  expect(await world.relay({ publisher: { publish } })).toMatchObject({ exported: 300 });
  expect(Math.max(...sizes)).toBeLessThan(3.2 * 1024 * 1024);
  const reader = world.ledger.reader("acme", "balances");
  expect((await reader.lookupPage(facts.map((fact) => fact.factId))).length).toBeLessThan(30);
  const applyBatch = (tx, batch) =>
    world.write(
      tx,
      batch.filter((fact) => fact.payload === payload),
    );
  await world.inbox({ applyBatch }).handleBatch(facts.slice(0, 200));
  await world.inbox({ applyBatch, trustedLookup: reader.lookup }).handleBatch(facts.slice(200));
  expect(await world.effects()).toEqual({ s: range(300) });
});
