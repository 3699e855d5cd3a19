import { randomUUID } from "node:crypto";
import { DeleteMessageBatchCommand, ReceiveMessageCommand, SendMessageCommand } from "@aws-sdk/client-sqs";
import { appendFactIntent, createLedger, tenantTransactions } from "factline";
import { createAdmin } from "factline/admin";
import { createInboxHandler, createRelayHandler, createRuntime, createSweepHandler } from "factline/lambda";
import { expect } from "vitest";
import { intent, lambdaContext, NOW, recorder, SCHEDULE } from "../lambda/deployment.js";
import { closeLater, startTestSqs } from "../support/index.js";

export const EFFECTS_TABLE = `
  create table public.effects (n bigint generated always as identity, tenant text, consumer text, stream text, version int);
  grant select, insert on public.effects to factline_tenant`;

export const REGISTRY: any = {
  tenants: "*",
  sources: { billing: ["credited"] },
  consumers: [{ consumerId: "balances", sourceDomain: "billing", factTypes: "*", start: "beginning" }],
};

/** A consumer that writes each fact's place to the table of effects. */
export function recording(consumerId = "balances", table = "public.effects") {
  const insert = `insert into ${table} (tenant, consumer, stream, version) values ($1, $2, $3, $4::text::int)`;
  return {
    consumerId,
    backoff: NOW,
    apply: (tx, fact) => tx.query(insert, [fact.tenantId, consumerId, fact.streamId, String(fact.version)]),
  };
}

/** What `doctor` finds wrong with the database itself. */
export async function faultsOf(pool) {
  const checks = await createAdmin({ pool }).doctor();
  return checks.filter(({ subject, result }) => subject !== "registry" && result !== "ok");
}

/** The real relay, inbox and sweep with a local SQS, on a database that the test has prepared in its own way. */
export async function serve(pool, consumers: any[] = [recording()]) {
  const sqs = await startTestSqs();
  const QueueUrl = await sqs.fifoQueue({ VisibilityTimeout: "600" });
  const { logger, metrics, lines } = recorder();
  const env = { FACT_QUEUE_URL: QueueUrl, FACT_WAKE_QUEUE_URL: await sqs.standardQueue() };
  const runtime = createRuntime({ env, pool, sqs: sqs.client, logger, metrics });
  closeLater(() => runtime.close());
  const relay = createRelayHandler({ runtime, backoff: NOW });
  const inbox = createInboxHandler({ runtime, consumers, backoff: NOW });
  const sweep = createSweepHandler({ runtime, consumers });

  async function drain() {
    for (;;) {
      const { Messages = [] } = await sqs.client.send(
        new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, MessageSystemAttributeNames: ["All"] }),
      );
      if (Messages.length === 0) return;
      const Records: any[] = Messages.map((message) => ({
        messageId: message.MessageId,
        receiptHandle: message.ReceiptHandle,
        body: message.Body,
        attributes: message.Attributes,
        eventSourceARN: `arn:aws:sqs:us-east-1:${QueueUrl.split("/").slice(-2).join(":")}`,
      }));
      expect(await inbox({ Records }, lambdaContext()), JSON.stringify(lines)).toEqual({ batchItemFailures: [] });
      const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
      await sqs.client.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
    }
  }

  const service = {
    admin: createAdmin({ pool }),
    register: (registry = REGISTRY) => createLedger({ pool }).register(registry),
    append: ({ tenantId = "acme", ...more } = {} as any) =>
      tenantTransactions(pool)(tenantId, (tx) => appendFactIntent(tx, intent({ tenantId, ...more }))),
    send: ({ group, body }) =>
      sqs.client.send(
        new SendMessageCommand({
          QueueUrl,
          MessageBody: body,
          MessageGroupId: group,
          MessageDeduplicationId: randomUUID(),
        }),
      ),
    relay: () => relay(SCHEDULE, lambdaContext()),
    sweep: () => sweep(SCHEDULE, lambdaContext()),
    drain,
    /** One period of the schedule. */
    async run() {
      await service.relay();
      await drain();
      await service.sweep();
    },
    /** What the functions have logged as a warning or an error. */
    complaints: () => lines.filter(({ level }) => level === "warn" || level === "error"),
  };
  return service;
}

/** The versions that took effect, in their order, by "tenant consumer stream". */
export async function effectsIn(pool, table = "public.effects") {
  const { rows } = await pool.query(
    `select concat_ws(' ', tenant, consumer, stream) as key, array_agg(version order by n) as versions from ${table} group by 1`,
  );
  return Object.fromEntries(rows.map(({ key, versions }) => [key, versions]));
}

/** Takes one fact all the way, in a migrated database that is otherwise untouched. */
export async function expectDelivery(owner, pool) {
  await owner.query(EFFECTS_TABLE);
  const service = await serve(pool);
  await service.register();
  await service.append();
  await service.run();
  expect(await effectsIn(owner)).toEqual({ "acme balances s": [1] });
  expect(service.complaints()).toEqual([]);
  return service;
}
