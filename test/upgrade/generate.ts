// Writes released.sql and released.json: a database and a queue as release 0.1.0 leaves them when it is stopped at work.
// Only that release's own code writes to the database.
//
//   git worktree add ../released 887e7ea && (cd ../released && npm ci)
//   npx tsx test/upgrade/generate.ts ../released
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import pg from "pg";
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import { startPostgres } from "../../lib/local/postgres-cluster.js";

const checkout = process.argv[2];
if (!checkout) throw new Error("Give the path of a built checkout of commit 887e7ea.");
const load = (module) => import(pathToFileURL(resolve(checkout, "dist", module, "index.js")).href);
const [core, { createAdmin }, lambda] = await Promise.all(["", "admin", "lambda"].map(load));

const BY = { actor: "ada", reason: "before the upgrade" };
const OWNER = "released_owner";

async function fill(pool) {
  const tenant = core.tenantTransactions(pool);
  const ledger = core.createLedger({ pool });
  const admin = createAdmin({ pool });
  const messages: any[] = [];
  const client = {
    async send({ input }) {
      messages.push(...input.Entries.map((entry) => ({ group: entry.MessageGroupId, body: entry.MessageBody })));
      return { Successful: input.Entries.map(({ Id }) => ({ Id })) };
    },
  };
  const sender = lambda.createSqsSender({ client, queueUrl: "http://127.0.0.1/000000000000/facts.fifo" });

  async function apply(tx, { tenantId, streamId, version, payload }, consumerId) {
    if (payload.reject) throw new core.FactRejected("BAD_AMOUNT", "The amount is negative.");
    if (payload.fail) throw new Error("The handler has a fault.");
    const row = [tenantId, consumerId, streamId, version];
    await tx.query("insert into effects (tenant, consumer, stream, version) values ($1, $2, $3, $4)", row);
  }
  const inbox = ({ tenantId = "acme", consumerId = "balances", ...more } = {} as any) =>
    new core.FactInbox({
      tenantId,
      consumerId,
      tenant,
      trustedLookup: ledger.reader(tenantId, consumerId),
      apply: (tx, fact) => apply(tx, fact, consumerId),
      backoff: () => 0,
      ...more,
    });
  function append(streamId, facts, tenantId = "acme") {
    const usual = { tenantId, streamId, sourceDomain: "billing", factType: "credited", payload: { cents: 500 } };
    const intents = facts.map((more) => ({ ...usual, ...more }));
    return tenant(tenantId, (tx) => core.appendFactIntents(tx, intents));
  }
  const relay = (tenantId, publisher = ledger.publisher(tenantId)) =>
    core.relayFactIntents({ tenantId, tenant, publisher });
  async function publish(streamId, facts, tenantId = "acme") {
    const references = await append(streamId, facts, tenantId);
    await relay(tenantId);
    return references;
  }
  async function deadLetter(streamId) {
    const references = await publish(streamId, [{ payload: { reject: true } }, {}]);
    for (let attempt = 0; attempt < 3; attempt++) await inbox().handleBatch(references);
  }
  const erase = (streamId) => admin.erase({ tenantId: "acme", sourceDomain: "billing", streamId }, BY);
  /** Starts work that never ends, as in a process that is about to be killed. */
  const cutShort = (start) => new Promise((reached) => start(() => new Promise(() => reached(undefined))));

  await ledger.register({
    tenants: ["acme", "globex", "initech"],
    sources: { billing: ["credited"], shipping: ["packed", "sent"] },
    consumers: [
      { consumerId: "balances", sourceDomain: "billing", factTypes: "*", start: "beginning", replayAllowed: true },
      { consumerId: "mail", sourceDomain: "shipping", factTypes: ["sent"], start: "beginning" },
      { consumerId: "archive", sourceDomain: "shipping", factTypes: "*", start: "beginning" },
    ],
    readers: [{ tenantId: "*", appId: "reports", subject: "balances", consumerId: "balances" }],
    producers: [{ tenantId: "acme", appId: "shop", subject: "relay", sourceDomains: ["billing"], eraseAllowed: true }],
  });

  await inbox().handleBatch(await publish("applied", [{}, { payload: { note: "Grüße, 世界, it's \\ \n" } }, {}]));
  await inbox().handleBatch(await publish("erased", [{}, {}]));
  await erase("erased");
  await deadLetter("skipped-and-swept");
  await admin.failures.skip({ streamId: "skipped-and-swept" }, BY);
  await inbox().sweep();
  await ledger.dispatch({ tenantId: "acme", sender });
  await inbox().catchUp();

  await deadLetter("skipped");
  await admin.failures.skip({ streamId: "skipped" }, BY);
  await deadLetter("dead");
  await inbox({ backoff: () => 600_000 }).handleBatch(await publish("parked", [{}, { payload: { fail: true } }, {}]));
  await inbox().handleBatch((await publish("buffered", [{}, {}, {}])).slice(1));
  await publish("erased-unseen", [{}, {}]);
  await erase("erased-unseen");
  await publish("erased-unseen", [{}]);
  await publish("voided", [{ factType: "mistaken" }, {}]);
  await admin.failures.void({ streamId: "voided" }, BY);
  await publish("rejected", [{ factId: "order-1042-paid", factType: "paid" }, {}]);
  // These messages are lost. Those of the applied facts stay, as repeats.
  await ledger.dispatch({ tenantId: "acme", sender: { send: async ({ references }) => references.length } });

  await admin.consumers.pause({ consumerId: "archive" }, BY);
  const shipping = ["packed", "sent"].map((factType) => ({ sourceDomain: "shipping", factType }));
  await publish("scoped", shipping);
  await admin.consumers.scope({ consumerId: "mail", factTypes: ["packed"] }, BY);
  await publish("scoped", shipping);

  const attempted = await publish("attempted", [{}, {}]);
  await publish("queued", [{}, {}, {}]);
  await ledger.dispatch({ tenantId: "acme", sender });
  await sender.checkpoint({ tenantId: "acme", consumerId: "mail" });
  await publish("undispatched", [{}, {}]);
  await append("deferred", [{}, {}]);
  await relay("acme", { publish: () => Promise.reject(new Error("The ledger is down.")) });
  await append("unexported", [{}, {}]);

  await inbox({ tenantId: "globex" }).handleBatch(await publish("paused", [{}], "globex"));
  await admin.consumers.pause({ consumerId: "balances", tenantId: "globex" }, BY);
  await publish("paused", [{}, {}], "globex");

  const silent = { debug() {}, info() {}, warn() {}, error() {}, addMetric() {}, publishStoredMetrics() {} };
  const runtime = lambda.createRuntime({ env: {}, pool, sqs: client, logger: silent, metrics: silent });
  const handler = lambda.createInboxHandler({ runtime, consumers: [{ consumerId: "balances", apply() {} }] });
  const junk = {
    messageId: "junk",
    body: "not JSON",
    attributes: {},
    eventSourceARN: "arn:aws:sqs:local:0:facts.fifo",
  };
  await handler({ Records: [junk] }, { getRemainingTimeInMillis: () => 60_000 });

  await append("leased", [{}, {}], "initech");
  await cutShort((hang) => relay("initech", { publish: hang }));
  await cutShort((hang) => inbox({ apply: hang, applyTimeoutMs: 600_000 }).handleBatch(attempted));
  return messages;
}

/** The routines keep their signatures, settings and grants. Their bodies never run again, so they are left out. */
function portable(dump) {
  const body = dump
    .replace(/^( {4})(AS (\$\w*\$)[^]*?\3|RETURN .*);$/gm, "$1AS '';")
    .replaceAll(`TO ${OWNER}`, "TO CURRENT_USER")
    .replace(/^(--|\\(un)?restrict ).*\n/gm, "")
    .replace(/\n{3,}/g, "\n\n");
  return `-- Made by generate.ts. Do not edit.\n${body.trimEnd()}\n`;
}

const postgres = await startPostgres({ settings: { timezone: "UTC" } });
try {
  const owner = { name: OWNER, password: randomUUID(), database: "released" };
  await withClient(postgres.superuserUrl, async (client) => {
    await client.query(`create role ${OWNER} login createrole password '${owner.password}'`);
    await client.query(`create database released owner ${OWNER}`);
  });
  const ownerUrl = changeUrl(postgres.superuserUrl, owner);
  const login = await withClient(ownerUrl, async (client) => {
    await core.migrate(client);
    await client.query(`
      create table effects (n bigint generated always as identity, tenant text, consumer text, stream text, version int);
      grant select, insert on effects to factline_tenant`);
    return core.createRuntimeRole(client);
  });
  const messages = await fill(new pg.Pool({ connectionString: changeUrl(ownerUrl, login) }));
  const flags = ["--no-owner", "--rows-per-insert=1000", changeUrl(postgres.superuserUrl, { database: "released" })];
  const dump = execFileSync(join(postgres.bin, "pg_dump"), flags, { encoding: "utf8" });
  const write = (name, text) => writeFileSync(join(import.meta.dirname, name), text);
  write("released.sql", portable(dump));
  write("released.json", `${JSON.stringify({ stoppedAt: new Date(), messages }, null, 2)}\n`);
} finally {
  await postgres.stop();
}
process.exit();
