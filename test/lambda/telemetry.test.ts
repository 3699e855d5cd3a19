import { FactRejected } from "factline";
import { expect, onTestFinished, test, vi } from "vitest";
import { LINES_PER_MESSAGE } from "../../lib/lambda/report.js";
import { changeUrl } from "../../lib/local/database-url.js";
import { deploy, lambdaContext, NOW, range, recorder, SCHEDULE, times } from "./deployment.js";

/** What the real Powertools logger and metrics write. */
function captureOutput() {
  const lines: string[] = [];
  for (const stream of [process.stdout, process.stderr]) {
    const spy = vi.spyOn(stream, "write").mockImplementation((chunk) => lines.push(String(chunk)) > 0);
    onTestFinished(() => spy.mockRestore());
  }
  return lines;
}
const POWERTOOLS = { logger: undefined, metrics: undefined };

test("logs name the tenant, consumer and fact, and hold no payload, message body or password", async () => {
  const world = await deploy({ pgbouncer: false });
  const output = captureOutput();
  const runtime = world.runtimeWith(POWERTOOLS);
  const failures = {
    thrown: (_tx, fact) => Promise.reject(new Error(fact.payload)),
    rejected: (_tx, fact) => Promise.reject(new FactRejected(`no ${fact.payload}`, fact.payload)),
    sql: (tx, fact) => tx.query("select $1::int", [fact.payload]),
  };
  const consumers = [{ consumerId: "balances", backoff: NOW, apply: (tx, fact) => failures[fact.streamId](tx, fact) }];
  const references = await world.append([
    ...Object.keys(failures).map((streamId) => ({ streamId, payload: "s3cret" })),
    { streamId: "other", factType: "unknown", payload: "s3cret" },
  ]);
  await world.send("s3cret");

  await world.relay({ runtime })(SCHEDULE, lambdaContext());
  await world.drain(world.inbox({ runtime, consumers }));
  for (let n = 0; n < 2; n++) await world.sweep({ runtime, consumers })(SCHEDULE, lambdaContext());
  const env = { DATABASE_URL_FACT: changeUrl(world.db.directUrl, { password: "s3cret" }) };
  await world.relay({ runtime: world.runtimeWith({ ...POWERTOOLS, env }) })(SCHEDULE, lambdaContext());

  expect(output.join("")).not.toContain("s3cret");
  const lines = output.map((line) => JSON.parse(line));
  const inbox = { tenantId: "acme", consumerId: "balances" };
  for (const line of [
    { message: "Fact failed", ...inbox, factId: references[0].factId, code: "APPLY_FAILED" },
    { message: "Inbox dead letter", ...inbox, factId: references[1].factId, code: "REJECTED", attempts: 3 },
    { message: "Fact failed", ...inbox, factId: references[2].factId, code: "22P02" },
    { message: "Outbox dead letter", tenantId: "acme", factId: references[3].factId },
    { message: "Message quarantined", code: "NOT_JSON" },
    { message: "Outage", code: "28P01" },
  ]) {
    expect(lines).toContainEqual(expect.objectContaining(line));
  }
});

test("metrics are in CloudWatch's embedded format, with the service as their one dimension", async () => {
  const world = await deploy();
  await world.append(times(2));
  const output = captureOutput();

  await world.relay({ runtime: world.runtimeWith({ ...POWERTOOLS, env: { POWERTOOLS_SERVICE_NAME: "shop-prod" } }) })(
    SCHEDULE,
    lambdaContext(),
  );

  expect(output.map((line) => JSON.parse(line))).toMatchObject([
    {
      _aws: { CloudWatchMetrics: [{ Namespace: "factline", Dimensions: [["service"]] }] },
      service: "shop-prod",
      RelayRuns: 1,
      FactsExported: 2,
      OutboxDeadLetters: 0,
    },
  ]);
});

test("however many facts fail, and with however many codes, an invocation writes a few lines", async () => {
  const world = await deploy();
  for (const n of range(3))
    await world.append(
      times(50, (at) => ({ streamId: `s${at}` })),
      `t${n}`,
    );
  await world.wake();
  const apply = (_tx, fact) => Promise.reject(new FactRejected(`CODE_${fact.streamId}`));
  const Records = [...(await world.receive()), ...(await world.receive())];

  await world.inbox({ consumers: [{ consumerId: "balances", apply }] })({ Records }, lambdaContext());

  expect(world.published.FactsFailed).toBe(150);
  expect(world.lines).toHaveLength(LINES_PER_MESSAGE + 1);
  const counts: number[] = Object.values(world.lines.at(-1).countsByCode);
  expect(counts.length).toBeLessThanOrEqual(21);
  expect(counts.reduce((a, b) => a + b)).toBe(150 - LINES_PER_MESSAGE);
});

test.each(["one-database", "ledger-database"])(
  "in the %s shape the gauges stay up for as long as their causes stand",
  async (shape) => {
    const world = await deploy({ shape });
    const consumers = [{ consumerId: "balances", backoff: NOW, apply: () => Promise.reject(new FactRejected("NO")) }];
    async function gauges() {
      const { metrics, published } = recorder();
      const runtime = world.runtimeWith({ metrics });
      await world.relay({ runtime })(SCHEDULE, lambdaContext());
      await world.sweep({ runtime, consumers })(SCHEDULE, lambdaContext());
      return published;
    }
    expect(await gauges()).toEqual({
      RelayRuns: 1,
      SweepRuns: 1,
      OutboxDeadLetters: 0,
      InboxDeadLetters: 0,
      QuarantinedMessages: 0,
      TenantsToReconcile: 0,
      OldestUnexportedSeconds: 0,
      OldestUndispatchedSeconds: 0,
      OldestUnappliedSeconds: 0,
    });

    await world.append([{}, { factType: "unknown", streamId: "other" }]);
    await world.send("hello");
    await world.wake();
    await world.drain(world.inbox({ consumers }));
    for (let n = 0; n < 2; n++) await gauges();

    for (let n = 0; n < 2; n++)
      expect(await gauges()).toMatchObject({ OutboxDeadLetters: 1, InboxDeadLetters: 1, QuarantinedMessages: 1 });
  },
);
