import { setTimeout as sleep } from "node:timers/promises";
import { appendFactIntent } from "factline";
import { expect, test } from "vitest";
import { encodeFacts } from "../../lib/sqs/message.js";
import { deploy, intent, lambdaContext, NOW, OPERATOR, range, SCHEDULE, times, writeEffects } from "./deployment.js";

const consumers = (apply) => [{ consumerId: "balances", apply, backoff: NOW }];

async function park(world) {
  await world.wake();
  await world.drain(
    world.inbox({
      consumers: [{ consumerId: "balances", backoff: NOW, apply: () => Promise.reject(new Error("bug")) }],
    }),
  );
}

test("it retries what is parked, and wakes the relay for what apply appends", async () => {
  const world = await deploy();
  await world.append(times(2));
  await park(world);
  const apply = (tx, fact) => writeEffects(tx, [fact]).then(() => appendFactIntent(tx, intent({ streamId: "next" })));

  await world.sweep({ consumers: consumers(apply) })(SCHEDULE, lambdaContext());

  expect(await world.effects()).toEqual({ s: [1, 2] });
  expect(await world.wakeUps()).toBe(1);
});

test("it fetches the facts that a gap lacks", async () => {
  const world = await deploy();
  const references = await world.append(times(3));
  await world.wake();
  await world.remove(await world.receive());
  await world.send(encodeFacts({ tenantId: "acme", consumerId: "balances" }, references.slice(2)));
  await world.drain();
  expect(await world.effects()).toEqual({});
  await world.db.superuser.query("update factline.platform_client_fact_watermark set repair_at = now()");

  await world.sweep()(SCHEDULE, lambdaContext());

  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

test("a tenant with much to retry gives way to the next", async () => {
  const world = await deploy();
  await world.append(times(2500), "big");
  await park(world);
  await world.append([{}], "small");
  await park(world);
  const order: string[] = [];
  async function applyBatch(_tx, [{ tenantId }]) {
    if (order.push(tenantId) === 1) await sleep(2100);
  }

  await world.sweep({ consumers: [{ consumerId: "balances", applyBatch }], concurrency: 1 })(SCHEDULE, lambdaContext());

  expect(order.slice(0, 3)).toEqual(["big", "small", "big"]);
  expect(world.published.FactsApplied).toBe(2501);
});

test("a paused tenant does not stop the others, and raises no alarm", async () => {
  const world = await deploy();
  for (const tenantId of ["paused", "acme"]) await world.append([{}], tenantId);
  await park(world);
  await world.ledger.deactivate({ consumerId: "balances", tenantId: "paused" }, OPERATOR);

  await world.sweep({ concurrency: 1 })(SCHEDULE, lambdaContext());

  expect(await world.rows("effects")).toMatchObject([{ tenant: "acme" }]);
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toMatchObject([
    { tenant_id: "paused", attempts: 1 },
  ]);
  expect(world.published.Outages).toBeUndefined();
});

test("it deletes the rows that are older than FACT_RETENTION_DAYS", async () => {
  const world = await deploy();
  await world.append(times(3));
  await world.wake();
  await world.drain();
  await world.db.superuser.query(`
    update factline.platform_client_fact_outbox set exported_at = now() - interval '3 days';
    update factline.platform_client_fact_processed set processed_at = now() - interval '3 days'`);
  const counts = () =>
    Promise.all(["outbox", "processed"].map((name) => world.count(`factline.platform_client_fact_${name}`)));

  await world.sweep()(SCHEDULE, lambdaContext());
  expect(await counts()).toEqual([3, 3]);
  await world.sweep({ runtime: world.runtimeWith({ env: { FACT_RETENTION_DAYS: "2" } }) })(SCHEDULE, lambdaContext());

  expect(await counts()).toEqual([0, 0]);
  expect(await world.effects()).toEqual({ s: range(3) });
});
