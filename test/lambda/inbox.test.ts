import { setTimeout as sleep } from "node:timers/promises";
import { appendFactIntent, FactReadUnavailable, FactRejected, tenantTransactions } from "factline";
import { expect, test } from "vitest";
import { encodeFacts } from "../../lib/sqs/message.js";
import {
  balances,
  counting,
  deploy,
  failuresOf,
  intent,
  intercepting,
  lambdaContext,
  NOW,
  OPERATOR,
  range,
  record,
  times,
  writeEffects,
} from "./deployment.js";

const body = (references, tenantId = "acme") => encodeFacts({ tenantId, consumerId: "balances" }, references);
const inGroup = (MessageGroupId, more = {}) => ({ MessageGroupId, ...more });

/** An inbox for built events. It notes the visibility that it asks for, and its ledger fails for the tenants in `down`. */
function watched(world, { down = {}, ...options } = {} as any) {
  const delays = {} as any;
  const sqs = intercepting(world.sqs.client, "ChangeMessageVisibilityBatch", async ({ Entries }) => {
    for (const entry of Entries) delays[entry.ReceiptHandle.replace("handle-", "")] = entry.VisibilityTimeout;
    return {};
  });
  const reader = (tenantId, consumerId) => ({
    ...world.ledger.reader(tenantId, consumerId),
    ...(down[tenantId] && { lookupPage: () => Promise.reject(down[tenantId]) }),
  });
  const handler = world.inbox({ runtime: world.runtimeWith({ sqs, ledger: { reader } }), ...options });
  return {
    delays,
    handle: async (Records, context = lambdaContext()) => failuresOf(await handler({ Records }, context)),
  };
}

test("an outage returns a message and the later ones of its FIFO group, and no other", async () => {
  const world = await deploy();
  const [a1, a2] = await world.append(times(2));
  const [b1, b2] = await world.append(times(2), "globex");
  await world.wake();
  const { handle, delays } = watched(world, { down: { acme: new Error("down") }, backoff: () => 7000 });

  const failed = await handle([
    record("A1", body([a1]), inGroup("A")),
    record("B1", body([b1], "globex"), inGroup("B")),
    record("A2", body([a2]), inGroup("A")),
    record("A3", "unreadable", inGroup("A")),
    record("A4", body([b2], "globex"), inGroup("A")),
  ]);

  expect(failed).toEqual(["A1", "A2", "A3", "A4"]);
  expect(delays).toEqual({ A1: 7, A2: 7, A3: 7, A4: 7 });
  expect(await world.effects("globex")).toEqual({ s: [1] });
  expect(world.published.Outages).toBe(1);
});

test("on a standard queue only the messages that met the outage return, however many they are", async () => {
  const world = await deploy({ queue: "standard" });
  const references = await world.append(times(25));
  const [other] = await world.append([{}], "globex");
  await world.wake();
  const { handle, delays } = watched(world, { down: { acme: new Error("down") } });
  const records = references.map((reference, n) => record(`A${n}`, body([reference])));

  const failed = await handle([...records, record("B", body([other], "globex"))]);

  expect(failed).toEqual(records.map((each) => each.messageId));
  expect(Object.keys(delays)).toEqual(failed);
  expect(await world.effects("globex")).toEqual({ s: [1] });
});

test("the back-off grows with the receive count, honours the ledger's wish, and stops at five minutes", async () => {
  const world = await deploy();
  const [reference] = await world.append([{}]);
  const asking = (retryAfterMs) => new FactReadUnavailable("busy", { retryAfterMs });
  const down = { acme: new Error("down"), busy: asking(42_000), away: asking(86_400_000) };
  const { handle, delays } = watched(world, { down, backoff: (receipts) => receipts * 1000 });

  await handle([
    record("first", body([reference]), inGroup("1")),
    record("ninth", body([reference]), inGroup("2", { ApproximateReceiveCount: "9" })),
    record("busy", body([reference], "busy"), inGroup("3")),
    record("away", body([reference], "away"), inGroup("4")),
  ]);

  expect(delays).toEqual({ first: 1, ninth: 9, busy: 42, away: 300 });
});

test("a message that is first seen with a receive count of 20 applies, with nothing counted", async () => {
  const world = await deploy();
  const references = await world.append([{}]);
  await world.wake();

  expect(
    await watched(world).handle([record("m", body(references), inGroup("A", { ApproximateReceiveCount: "20" }))]),
  ).toEqual([]);

  expect(await world.effects()).toEqual({ s: [1] });
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
});

test("the tiny messages of one group cost no more transactions than one message", async () => {
  const world = await deploy();
  const references = await world.append(times(11));
  await world.wake();
  const pool = counting(world.db.pool);
  const runtime = world.runtimeWith({ pool });
  await runtime.database();
  async function cost(some) {
    const before = pool.transactions;
    await world.inbox({ runtime })(
      { Records: some.map((each) => record(each.factId, body([each]), inGroup("A"))) },
      lambdaContext(),
    );
    return pool.transactions - before;
  }

  const one = await cost(references.slice(0, 1));

  expect(await cost(references.slice(1))).toBe(one);
  expect(await world.effects()).toEqual({ s: range(11) });
});

test("groups are served at once, up to the limit", async () => {
  const world = await deploy();
  for (const n of range(6)) await world.append([{}], `t${n}`);
  await world.wake();
  let running = 0;
  let most = 0;
  async function apply() {
    most = Math.max(most, ++running);
    await expect.poll(() => most).toBeGreaterThanOrEqual(3);
    running--;
  }

  await world.drain(
    world.inbox({ concurrency: 3, consumers: [{ consumerId: "balances", apply, applyTimeoutMs: 60_000 }] }),
  );

  expect(most).toBe(3);
  expect(world.published.FactsApplied).toBe(6);
});

test("what is left at the deadline comes back at once, and is no outage", async () => {
  const world = await deploy();
  const [first] = await world.append([{}]);
  const [second] = await world.append([{}], "globex");
  await world.wake();
  const slow = { consumerId: "balances", apply: (tx, fact) => sleep(600).then(() => writeEffects(tx, [fact])) };
  const { handle, delays } = watched(world, { consumers: [slow], concurrency: 1, backoff: () => 60_000 });

  const failed = await handle(
    [record("A", body([first]), inGroup("A")), record("B", body([second], "globex"), inGroup("B"))],
    lambdaContext(1000),
  );

  expect(failed).toEqual(["B"]);
  expect(delays).toEqual({ B: 0 });
  expect(await world.effects()).toEqual({ s: [1] });
  expect(world.published.Outages).toBeUndefined();
});

test("a message too slow for one invocation is finished by the next ones", async () => {
  const world = await deploy();
  await world.append(times(3));
  await world.wake();
  const slow = { consumerId: "balances", apply: (tx, fact) => sleep(1100).then(() => writeEffects(tx, [fact])) };

  expect(await world.deliver(world.inbox({ consumers: [slow] }), lambdaContext(1000))).toEqual({
    received: 1,
    failed: 1,
  });
  expect(await world.effects()).toEqual({ s: [1] });

  await world.drain();
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

test("a failing fact is parked, and its message acknowledged", async () => {
  const world = await deploy();
  const [bad] = await world.append([{ streamId: "bad" }, { streamId: "good" }]);
  await world.wake();
  const apply = (tx, fact) =>
    fact.streamId === "bad" ? Promise.reject(new FactRejected("NO_ACCOUNT")) : writeEffects(tx, [fact]);

  expect(await world.deliver(world.inbox({ consumers: [{ consumerId: "balances", apply }] }))).toMatchObject({
    failed: 0,
  });

  expect(await world.effects()).toEqual({ good: [1] });
  expect(world.lines).toEqual([
    {
      level: "warn",
      message: "Fact failed",
      requestId: expect.any(String),
      tenantId: "acme",
      consumerId: "balances",
      factId: bad.factId,
      code: "NO_ACCOUNT",
      attempts: 1,
    },
  ]);
});

test("a paused consumer's messages wait, with no dead letter and no alarm", async () => {
  const world = await deploy();
  await world.append(times(2));
  await world.wake();
  await world.ledger.deactivate({ consumerId: "balances" }, OPERATOR);

  for (let n = 0; n < 5; n++) expect(await world.deliver()).toEqual({ received: 1, failed: 1 });
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
  expect(world.published.Outages).toBeUndefined();

  await world.ledger.activate({ consumerId: "balances" }, OPERATOR);
  await world.drain();
  expect(await world.effects()).toEqual({ s: [1, 2] });
});

test("unreadable messages and those of an unknown consumer are quarantined and acknowledged", async () => {
  const world = await deploy();
  const references = await world.append([{}]);
  await world.wake();
  const stranger = encodeFacts({ tenantId: "acme", consumerId: "stranger" }, references);

  const failed = await watched(world).handle([
    record("text", "hello\0", inGroup("A")),
    record("stranger", stranger, inGroup("A")),
    record("real", body(references), inGroup("A")),
  ]);

  expect(failed).toEqual([]);
  expect(await world.effects()).toEqual({ s: [1] });
  expect(await world.rows("factline.platform_fact_quarantine order by id")).toMatchObject([
    { message_id: "text", reason: "NOT_JSON" },
    { message_id: "stranger", reason: "UNKNOWN_CONSUMER", body: stranger },
  ]);
  expect(world.published.MessagesQuarantined).toBe(2);
});

test("facts appended in apply wake the relay, and nothing else does", async () => {
  const world = await deploy();
  const apply = (tx, fact) =>
    fact.factType === "credited" && appendFactIntent(tx, intent({ streamId: "next", factType: "closed" }));
  const inbox = world.inbox({ consumers: [{ consumerId: "balances", apply, backoff: NOW }] });
  await world.append([{}]);

  for (const wakeUps of [1, 0]) {
    await world.wake();
    await world.drain(inbox);
    expect(await world.wakeUps()).toBe(wakeUps);
  }
  expect(world.published.FactsApplied).toBe(2);
});

test("a consumer's own transactions are used, and refused if their role sees every tenant", async () => {
  const world = await deploy();
  await world.append([{}]);
  await world.wake();
  const through = (pool) => world.inbox({ consumers: [{ ...balances, tenant: tenantTransactions(pool) }] });

  await expect(world.deliver(through(world.db.owner))).rejects.toMatchObject({ code: "UNSAFE_ROLE" });
  expect(await world.count("effects")).toBe(0);

  const own = counting(world.db.pool);
  await world.drain(through(own));
  expect(await world.effects()).toEqual({ s: [1] });
  expect(own.transactions).toBeGreaterThan(1);
});

test("an event that is not from SQS is refused", async () => {
  const world = await deploy();
  await expect(world.inbox()({} as any, lambdaContext())).rejects.toMatchObject({ code: "INVALID_EVENT" });
});
