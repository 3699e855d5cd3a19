import { createAdmin } from "factline/admin";
import { PurgeQueueCommand } from "@aws-sdk/client-sqs";
import { describe, expect, test } from "vitest";
import { encodeCheckpoint, encodeFacts } from "../../lib/sqs/message.js";
import { balances, deploy, lambdaContext, NOW, OPERATOR, range, SCHEDULE, times, writeEffects } from "./deployment.js";

const consumer = (more = {}) => ({
  consumerId: "balances",
  sourceDomain: "billing",
  factTypes: "*",
  start: "beginning",
  ...more,
});

describe.each(["one-database", "ledger-database"])("in the %s shape", (shape) => {
  test.each(["fifo", "standard"])(
    "facts of several tenants arrive once and in order through a %s queue",
    async (queue) => {
      const world = await deploy({ shape, queue });
      for (const tenantId of ["acme", "globex"])
        await world.append(
          times(60, (n) => ({ streamId: `s${n % 3}` })),
          tenantId,
        );

      await world.wake();
      await world.drain();

      for (const tenantId of ["acme", "globex"]) {
        expect(await world.effects(tenantId)).toEqual({ s0: range(20), s1: range(20), s2: range(20) });
      }
      expect(world.published).toEqual({ FactsExported: 120, ReferencesDispatched: 120, FactsApplied: 120 });
      expect(await world.count("factline.platform_fact")).toBe(shape === "one-database" ? 120 : 0);
      expect(world.lines).toEqual([]);
    },
  );

  test("300 facts of 119 KiB, full of quotes and backslashes, all apply", async () => {
    const world = await deploy({ shape });
    const payload = '"\\'.repeat((119 * 1024) / 4);
    for (const stream of range(15)) await world.append(times(20, () => ({ streamId: `s${stream}`, payload })));
    let exact = 0;
    const apply = (_tx, fact) => (exact += Number(fact.payload === payload));

    await world.wake();
    await world.drain(world.inbox({ consumers: [{ consumerId: "balances", apply }] }));

    expect(exact).toBe(300);
    expect(await world.count("factline.platform_client_fact_processed")).toBe(300);
  });

  test("everything applies after the queue has lost all its messages", async () => {
    const world = await deploy({ shape });
    await world.append(times(30, (n) => ({ streamId: `s${n % 2}` })));
    await world.wake();
    await world.sqs.client.send(new PurgeQueueCommand({ QueueUrl: world.queueUrl }));
    expect(await world.receive()).toEqual([]);

    await world.tick();
    await world.drain();

    expect(await world.effects()).toEqual({ s0: range(15), s1: range(15) });
    await world.tick();
    expect(await world.receive()).toEqual([]);
  });
});

test("any text survives the queue, in ids as in payloads", async () => {
  const consumerId = "残高 \uFFFE";
  const world = await deploy({ registry: { consumers: [consumer({ consumerId })] } });
  const tenantId = "株式会社 a\uFFFF".padEnd(200, "x");
  const sent = { factId: 'id "\\ \uFFFF\uFFFE😀', streamId: "口座 7", payload: { text: "\0 \uFFFF 😀 שלום" } };
  await world.append([sent], tenantId);
  const seen: any[] = [];

  await world.wake();
  await world.drain(world.inbox({ consumers: [{ consumerId, apply: (_tx, fact) => seen.push(fact) }] }));

  expect(seen).toMatchObject([{ ...sent, tenantId }]);
});

test("draining 20,000 facts takes at most 15 SQS requests per 1,000", async () => {
  const world = await deploy();
  for (const tenant of range(10))
    await world.append(
      times(2000, (n) => ({ streamId: `s${n % 100}` })),
      `t${tenant}`,
    );
  const before = world.sqs.requestCount();

  await world.tick();
  await world.drain();

  expect(await world.count("effects")).toBe(20_000);
  expect(world.sqs.requestCount() - before).toBeLessThanOrEqual(300);
});

test("a replay arrives, though it follows the first send at once", async () => {
  const world = await deploy({ registry: { consumers: [consumer({ replayAllowed: true })] } });
  await world.append(times(3));
  await world.wake();
  const first = await world.receive();
  await world.remove(first);

  await world.ledger.reader("acme", "balances").replay(OPERATOR);
  await world.wake();

  expect(first).toHaveLength(1);
  expect((await world.receive()).map((message) => message.body)).toEqual([first[0].body]);
});

test("a type that is taken out of scope still applies from the queue, and is sent no more", async () => {
  const world = await deploy();
  await world.append([{ factType: "closed" }, { factType: "credited" }]);
  await world.wake();

  await createAdmin({ pool: world.db.pool }).consumers.scope(
    { consumerId: "balances", factTypes: ["credited"] },
    { actor: "test", reason: "a test" },
  );
  await world.append([{ factType: "closed" }, { factType: "credited" }]);
  await world.wake();
  await world.drain();

  expect(await world.effects()).toEqual({ s: [1, 2, 4] });
  expect(world.published.ReferencesDispatched).toBe(3);
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
});

test("forged messages apply nothing, and cannot keep the real facts from applying", async () => {
  const world = await deploy();
  const [early] = await world.append([{}]);
  const acme = { tenantId: "acme", consumerId: "balances" };
  for (let n = 0; n < 3; n++) await world.send(encodeFacts(acme, [early]));
  await world.send(encodeFacts(acme, [{ ...early, digest: "0".repeat(64) }]));
  await world.send(encodeCheckpoint(acme));
  await world.send(encodeCheckpoint({ ...acme, tenantId: "nobody" }));
  await world.send('{"v":1,"kind":"checkpoint","tenantId":"acme","consumerId":"balances","position":99}');
  await world.send("hello");
  await world.drain();
  expect(await world.count("effects")).toBe(0);

  await world.wake();
  await world.send(encodeFacts({ ...acme, tenantId: "globex" }, [early]));
  await world.drain();

  expect(await world.rows("effects")).toMatchObject([{ tenant: "acme", stream: "s", version: 1 }]);
  expect(await world.count("factline.platform_fact_quarantine")).toBe(2);
});

test("a stream that is blocked with 10,000 successors holds back nobody, and applies in order after the fix", async () => {
  const world = await deploy();
  const broken = {
    consumerId: "balances",
    backoff: NOW,
    applyBatch(tx, facts) {
      if (facts.some((fact) => fact.payload.poison)) throw new Error("a bad deploy");
      return writeEffects(tx, facts);
    },
  };
  await world.append([{ payload: { poison: true } }, ...times(10_000)]);
  await world.wake();
  await world.drain(world.inbox({ consumers: [broken] }));

  await world.append([{}], "globex");
  await world.wake();
  await world.deliver(world.inbox({ consumers: [broken] }));
  expect(await world.effects("globex")).toEqual({ s: [1] });
  expect(await world.effects()).toEqual({});

  await world.sweep({ consumers: [balances] })(SCHEDULE, lambdaContext());
  expect(await world.effects()).toEqual({ s: range(10_001) });
});
