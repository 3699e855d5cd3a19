import { DeleteMessageBatchCommand, ReceiveMessageCommand } from "@aws-sdk/client-sqs";
import {
  appendFactIntents,
  createFactPublisher,
  createFactReader,
  createLedger,
  createTokenSigner,
  FactInbox,
} from "factline";
import { createAdmin } from "factline/admin";
import {
  createInboxHandler,
  createLedgerApiHandler,
  createRelayHandler,
  createRuntime,
  createSweepHandler,
} from "factline/lambda";
import { createSigningKey, ledgerTrust } from "../../lib/http/client/signing-key.js";
import { startGateway } from "../http/gateway.js";
import { lambdaContext, NOW, recorder, SCHEDULE, WAKE_UP } from "../lambda/deployment.js";
import { closeLater, createTestDatabase, startTestSqs } from "../support/index.js";

export const SHAPES = ["one database", "a ledger database", "a ledger over HTTP"] as const;
const PATIENCE_MS = 100_000;

/** Owner, ledger and consumer, each with the real handlers. The shapes differ in their variables and in nothing else. */
async function deploy(shape: (typeof SHAPES)[number]) {
  const [ownerDb, sqs] = await Promise.all([createTestDatabase(), startTestSqs()]);
  const apart = async () => (shape === "one database" ? ownerDb : createTestDatabase());
  const [ledgerDb, consumerDb] = [await apart(), await apart()];
  const queueUrl = await sqs.fifoQueue({ VisibilityTimeout: "600" });
  const { logger, metrics } = recorder();

  function runtimeOn(db, more = {}) {
    const env = { DATABASE_URL: db.directUrl, NEON_WS_PROXY: db.bridge.address, FACT_QUEUE_URL: queueUrl, ...more };
    const runtime = createRuntime({ env, sqs: sqs.client, logger, metrics });
    closeLater(() => runtime.close());
    return runtime;
  }

  const ledger = createLedger({ pool: ledgerDb.pool });
  const pools = { pool: ownerDb.pool, inboxPool: consumerDb.pool };
  const common = { ownerDb, ledgerDb, consumerDb, sqs, queueUrl, ledger };
  if (shape !== "a ledger over HTTP") {
    const settings = shape === "one database" ? {} : { DATABASE_URL_FACT: ledgerDb.directUrl };
    const owner = runtimeOn(ownerDb, settings);
    const admin = createAdmin({ ...pools, ledgerPool: ledgerDb.pool });
    return { ...common, owner, dispatcher: owner, consumer: runtimeOn(consumerDb, settings), clients: ledger, admin };
  }

  const [ownerKey, consumerKey] = [await createSigningKey("owner"), await createSigningKey("consumer")];
  const dispatcher = runtimeOn(ledgerDb, {
    ...ledgerTrust([ownerKey.publicKey, consumerKey.publicKey]),
    PLATFORM_FACT_INTAKE_ENABLED: "1",
    PLATFORM_FACT_READ_ENABLED: "1",
  });
  const gateway = await startGateway(createLedgerApiHandler({ runtime: dispatcher }));
  closeLater(gateway.close);
  const { baseUrl, refused } = gateway;
  const settings = (key) => ({
    FACT_BASE_URL: baseUrl,
    FACT_SIGNING_KEY: key.signingKey,
    FACT_HTTP_TIMEOUT_MS: String(PATIENCE_MS),
  });
  const as = (key, tenantId, subject) => {
    const sign = createTokenSigner({ key: key.signingKey });
    return { baseUrl, tenantId, timeoutMs: PATIENCE_MS, token: () => sign({ tenantId, subject }) };
  };
  const clients = {
    publisher: (tenantId) => createFactPublisher(as(ownerKey, tenantId, "relay")),
    reader: (tenantId, consumerId) => createFactReader(as(consumerKey, tenantId, consumerId)),
  };
  return {
    ...common,
    owner: runtimeOn(ownerDb, { ...settings(ownerKey), FACT_QUEUE_URL: "" }),
    dispatcher,
    consumer: runtimeOn(consumerDb, settings(consumerKey)),
    clients,
    admin: createAdmin({ ...pools, remoteLedger: clients }),
    refused,
  };
}

/** Deploys a shape once. Each call of the result gives a test its own tenant, domain and consumers in it. */
export async function scenesIn(shape: (typeof SHAPES)[number]) {
  const site = await deploy(shape);
  const { ownerDb, consumerDb, ledger, sqs, queueUrl: QueueUrl } = site;
  await consumerDb.owner.query(`
    create table effects (n bigint generated always as identity, tenant text, consumer text, stream text, version int, payload text);
    grant select, insert on effects to factline_tenant`);
  const relay = createRelayHandler({ runtime: site.owner, backoff: NOW });
  const dispatcher = createRelayHandler({ runtime: site.dispatcher, backoff: NOW });
  const run = (handler, event) => handler(event, lambdaContext(900_000));
  let scenes = 0;

  /** Hands one batch of messages to `handle`, and deletes those that it does not give back. */
  async function poll(handle) {
    const { Messages = [] } = await sqs.client.send(
      new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, MessageSystemAttributeNames: ["All"] }),
    );
    if (Messages.length === 0) return { received: 0, returned: 0 };
    const Records = Messages.map((message) => ({
      messageId: message.MessageId,
      receiptHandle: message.ReceiptHandle,
      body: message.Body,
      attributes: message.Attributes,
      eventSourceARN: `arn:aws:sqs:us-east-1:${QueueUrl.split("/").slice(-2).join(":")}`,
    }));
    const returned = (await handle(Records)).batchItemFailures.map((failure) => failure.itemIdentifier);
    const done = Records.filter((record) => !returned.includes(record.messageId));
    const Entries = done.map((record, index) => ({ Id: String(index), ReceiptHandle: record.receiptHandle }));
    if (Entries.length) await sqs.client.send(new DeleteMessageBatchCommand({ QueueUrl, Entries }));
    return { received: Records.length, returned: returned.length };
  }

  return async function scene(scopes: Record<string, "*" | string[]> = { all: "*" }) {
    const n = ++scenes;
    const [tenantId, sourceDomain] = [`株式会社 ${n}`, `billing-${n}`];
    const idOf = (name) => `${name}-${n}`;
    const entryOf = (name, factTypes) => ({ consumerId: idOf(name), sourceDomain, factTypes, replayAllowed: true });
    const names = Object.keys(scopes);
    const tenants = [tenantId, `${tenantId} bis`];
    await ledger.register({
      tenants,
      sources: { [sourceDomain]: ["credited", "closed"] },
      consumers: names.map((name) => entryOf(name, scopes[name])),
      readers: names.map(idOf).map((id) => ({ tenantId: "*", appId: "consumer", subject: id, consumerId: id })),
      producers: tenants.map((id) => ({
        tenantId: id,
        appId: "owner",
        subject: "relay",
        sourceDomains: [sourceDomain],
        eraseAllowed: true,
      })),
    });

    const consumers = names.map(idOf).map((consumerId) => ({
      consumerId,
      backoff: NOW,
      applyTimeoutMs: PATIENCE_MS,
      applyBatch: (tx, facts) =>
        tx.query(
          `insert into effects (tenant, consumer, stream, version, payload)
           select $1, $2, * from unnest($3::text[], $4::int[], $5::text[])`,
          [
            facts[0].tenantId,
            consumerId,
            facts.map((fact) => fact.streamId),
            facts.map((fact) => fact.version),
            facts.map((fact) => JSON.stringify(fact.payload)),
          ],
        ),
    }));
    const inboxHandler = createInboxHandler({ runtime: site.consumer, consumers, backoff: NOW });
    const sweepHandler = createSweepHandler({ runtime: site.consumer, consumers });
    const deliver = () => poll((Records) => run(inboxHandler, { Records }));
    const reader = (name = "all") => site.clients.reader(tenantId, idOf(name));
    const rowsOf = async (db, table) =>
      (await db.superuser.query(`select * from ${table} where tenant_id = $1`, [tenantId])).rows;

    async function applied(name, tenant) {
      const query = "select * from effects where tenant = $1 and consumer = $2 order by n";
      return (await consumerDb.superuser.query(query, [tenant, idOf(name)])).rows;
    }
    async function append(intents, tenant = tenantId) {
      const usual = { tenantId: tenant, sourceDomain, streamId: "s", factType: "credited", payload: {} };
      const whole = intents.map((intent) => ({ ...usual, ...intent }));
      const appended = await ownerDb.tenant(tenant, (tx) => appendFactIntents(tx, whole));
      return appended.map(({ factId, digest }) => ({ factId, digest }));
    }
    async function send() {
      await run(relay, WAKE_UP);
      await run(dispatcher, WAKE_UP);
    }
    async function drain() {
      for (let batch; (batch = await deliver()).received > 0;) {
        if (batch.returned > 0) throw new Error("The inbox gave a message back.");
      }
    }

    return {
      ...site,
      tenantId,
      otherTenantId: tenants[1],
      sourceDomain,
      idOf,
      append,
      send,
      deliver,
      drain,
      reader,
      rowsOf,
      /** From the business transaction to the projection. */
      async flow(intents, tenant = tenantId) {
        const references = await append(intents, tenant);
        await send();
        await drain();
        return references;
      },
      /** From the business transaction to the ledger; the queue then loses all that it has. */
      async lose(intents) {
        const references = await append(intents);
        await send();
        while ((await poll(() => ({ batchItemFailures: [] }))).received > 0);
        return references;
      },
      sweep: () => run(sweepHandler, SCHEDULE),
      checkpoint: () => run(dispatcher, SCHEDULE),
      rescope: (name, factTypes) =>
        createAdmin({ pool: site.ledgerDb.pool }).consumers.scope(
          { consumerId: entryOf(name, factTypes).consumerId, factTypes },
          { actor: "test", reason: "a test" },
        ),
      inbox: (name = "all") =>
        new FactInbox({
          ...consumers[names.indexOf(name)],
          tenantId,
          tenant: consumerDb.tenant,
          trustedLookup: reader(name),
        }),
      /** Each stream's versions, in the order of their effects. */
      async effects(name = "all", tenant = tenantId) {
        const streams = {};
        for (const row of await applied(name, tenant)) (streams[row.stream] ??= []).push(row.version);
        return streams;
      },
      payloads: async (name = "all", tenant = tenantId) =>
        (await applied(name, tenant)).map((row) => JSON.parse(row.payload)),
      /** The codes of the rows that tell of a failure, on either side. */
      async failures() {
        const outbox = await rowsOf(ownerDb, "factline.platform_client_fact_outbox");
        const rows = [...outbox, ...(await rowsOf(consumerDb, "factline.platform_client_fact_dead_letter"))];
        return rows.map((row) => row.last_error_code).filter(Boolean);
      },
    };
  };
}
