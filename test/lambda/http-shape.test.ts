import { expect, test } from "vitest";
import { startService } from "../http/service.js";
import { deploy, lambdaContext, OPERATOR, range, SCHEDULE, times, WAKE_UP } from "./deployment.js";

/** An owner and a consumer whose settings point at a ledger service. The service sends to the consumer's queue. */
async function deployApart() {
  const [world, service] = await Promise.all([deploy(), startService()]);
  const { baseUrl } = await service.serve({ FACT_QUEUE_URL: world.queueUrl }, { sqs: world.sqs.client });
  const settings = { FACT_BASE_URL: baseUrl, FACT_SIGNING_KEY: service.key.signingKey, FACT_HTTP_TIMEOUT_MS: "60000" };
  const runtime = world.runtimeWith({ env: settings });
  return { world, service, settings, inbox: world.inbox({ runtime }) };
}

test("with FACT_BASE_URL and a signing key, facts go through the ledger service", async () => {
  const { world, service, settings, inbox } = await deployApart();
  await world.append(times(20));

  await world.relay({ runtime: world.runtimeWith({ env: { ...settings, FACT_QUEUE_URL: "" } }) })(
    SCHEDULE,
    lambdaContext(),
  );
  await world.drain(inbox);

  expect(await world.effects()).toEqual({ s: range(20) });
  expect([await service.count(), await world.count("factline.platform_fact")]).toEqual([20, 0]);
  expect(world.lines).toEqual([]);
});

test("a token function stands in for the signing key, and a paused consumer is no outage", async () => {
  const { world, service, settings } = await deployApart();
  const runtime = world.runtimeWith({
    env: { ...settings, FACT_SIGNING_KEY: "" },
    token: ({ tenantId, subject }) => service.token(subject, tenantId),
  });
  const inbox = world.inbox({ runtime });
  await world.append([{}]);
  await world.relay({ runtime })(WAKE_UP, lambdaContext());

  await service.ledger.deactivate({ consumerId: "balances" }, OPERATOR);
  expect(await world.deliver(inbox)).toEqual({ received: 1, failed: 1 });
  await service.ledger.activate({ consumerId: "balances" }, OPERATOR);
  await world.drain(inbox);

  expect(await world.effects()).toEqual({ s: [1] });
  expect(world.published.Outages).toBeUndefined();
});

test.each([
  [
    "a URL without /api",
    ({ FACT_BASE_URL }) => ({ FACT_BASE_URL: FACT_BASE_URL.replace(/\/api$/, "") }),
    "does not end in /api",
  ],
  ["a key that is none", () => ({ FACT_SIGNING_KEY: "s3cret" }), "factline keys create"],
])("with %s the facts wait, and the log names the cause", async (_name, mistake, words) => {
  const { world, settings } = await deployApart();
  await world.append([{}]);

  await world.relay({ runtime: world.runtimeWith({ env: { ...settings, ...mistake(settings) } }) })(
    WAKE_UP,
    lambdaContext(),
  );

  expect(await world.rows("factline.platform_client_fact_outbox")).toMatchObject([
    { attempts: 1, dead_lettered_at: null },
  ]);
  expect(world.lines).toContainEqual(
    expect.objectContaining({ message: "Outage", reason: expect.stringContaining(words) }),
  );
  expect(JSON.stringify(world.lines)).not.toContain("s3cret");
});
