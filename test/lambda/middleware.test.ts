import { once } from "node:events";
import { createServer } from "node:http";
import middy from "@middy/core";
import { appendFactIntent } from "factline";
import { sendWakeUp, tenantContext, wakeRelay } from "factline/lambda";
import { expect, onTestFinished, test, vi } from "vitest";
import { deploy, intent, intercepting, lambdaContext, WAKE_UP } from "./deployment.js";

function usersFunction(runtime, work) {
  const handler = middy()
    .use(tenantContext({ runtime, tenants: (event: any) => event.tenant }))
    .use(wakeRelay({ runtime }))
    .handler((_event, context: any) => work(context.tenants));
  return (tenant: any = "acme") => handler({ tenant }, lambdaContext());
}
const append = ([scope]) => scope.transaction((tx) => appendFactIntent(tx, intent()));

test("each tenant gets one scope, which sees that tenant's rows alone", async () => {
  const world = await deploy();
  await world.append([{}, {}]);
  await world.append([{}], "globex");
  const countRows = async (scope) => {
    scope.logger.info("counting");
    return (await scope.transaction((tx) => tx.query("select from factline.platform_client_fact_outbox"))).rows.length;
  };

  const counts = await usersFunction(world.runtime, (scopes) => Promise.all(scopes.map(countRows)))([
    "acme",
    "globex",
    "acme",
    "new",
  ]);

  expect(counts).toEqual([2, 1, 0]);
  expect(world.lines[1]).toEqual({
    level: "info",
    message: "counting",
    tenantId: "globex",
    requestId: expect.any(String),
  });
  expect(await world.wakeUps()).toBe(0);
});

test("the handler does not run without a proper tenant", async () => {
  const world = await deploy();
  const call = usersFunction(world.runtime, () => expect.unreachable());
  for (const tenant of [null, "", "*", 7, ["acme", "a\nb"]])
    await expect(call(tenant)).rejects.toMatchObject({ code: "INVALID_ID" });
});

test("one wake-up follows the commits, and is enough to deliver them", async () => {
  const world = await deploy();

  await usersFunction(world.runtime, (scopes) => append(scopes).then(() => append(scopes)))();

  expect(await world.wakeUps()).toBe(1);
  await world.wake();
  await world.drain();
  expect(await world.effects()).toEqual({ s: [1, 2] });
});

test("a handler that throws after its commit still wakes the relay", async () => {
  const world = await deploy();

  await expect(
    usersFunction(world.runtime, (scopes) => append(scopes).then(() => Promise.reject(new Error("late"))))(),
  ).rejects.toThrow("late");

  expect(await world.wakeUps()).toBe(1);
});

test("an invocation that commits after an overlapping one has ended sends its own wake-up", async () => {
  const world = await deploy();
  const other = usersFunction(world.runtime, () => {});
  const slow = usersFunction(world.runtime, ([scope]) =>
    scope.transaction((tx) => appendFactIntent(tx, intent()).then(() => other())),
  );

  await slow();

  expect(await world.wakeUps()).toBe(1);
});

test.each([
  ["is refused", (world) => ({ env: { FACT_WAKE_QUEUE_URL: `${world.env.FACT_WAKE_QUEUE_URL}-gone` } })],
  [
    "throws",
    (world) => ({ sqs: intercepting(world.sqs.client, "SendMessage", () => Promise.reject(new Error("down"))) }),
  ],
])("a wake-up that %s is logged, and the handler's result stands", async (_name, broken) => {
  const world = await deploy();

  expect(await usersFunction(world.runtimeWith(broken(world)), append)()).toMatchObject({ version: 1 });

  expect(world.lines).toMatchObject([{ level: "warn", message: "Wake-up failed" }]);
});

test("the plain function needs a wake queue and no database", async () => {
  const world = await deploy();

  expect(await sendWakeUp({ runtime: world.runtimeWith({ env: { FACT_WAKE_QUEUE_URL: "" } }) })).toBe(false);
  expect(await sendWakeUp({ runtime: world.runtimeWith({ env: { DATABASE_URL: "" } }) })).toBe(true);

  expect(await world.wakeUps()).toBe(1);
});

test("the runtime's own client reaches SQS, and gives up on one that never answers", async () => {
  const world = await deploy();
  const silent = createServer(() => {}).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void (silent.close(), vi.unstubAllEnvs()));

  vi.stubEnv("AWS_ENDPOINT_URL_SQS", `http://127.0.0.1:${(silent.address() as any).port}`);
  expect(await sendWakeUp({ runtime: world.runtimeWith({ sqs: undefined }) })).toBe(false);
  expect(world.lines).toMatchObject([{ message: "Wake-up failed", code: "AbortError" }]);

  vi.stubEnv("AWS_ENDPOINT_URL_SQS", world.sqs.endpoint);
  await world.append([{}]);
  await world.relay({ runtime: world.runtimeWith({ sqs: undefined }) })(WAKE_UP, lambdaContext());
  expect(await world.receive()).toHaveLength(1);
});
