import { appendFactIntents, FactInbox, relayFactIntents } from "factline";
import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { changeUrl } from "../../lib/local/database-url.js";
import { createTestDatabase } from "../support/index.js";
import { createSite } from "./site.js";

/** Owner, ledger and consumer in a database each: "done" is applied, "poison" parked, and "rejected" a dead letter of the outbox. */
async function createSplit() {
  const [site, owner, consumer] = await Promise.all([createSite(), createTestDatabase(), createTestDatabase()]);
  const intents = [
    { factId: "done" },
    { factId: "poison" },
    { factId: "rejected", streamId: "t", factType: "refunded" },
  ];
  await owner.tenant("acme", (tx) => appendFactIntents(tx, intents.map(site.intent)));
  await relayFactIntents({ tenantId: "acme", tenant: owner.tenant, publisher: site.ledger.publisher("acme") });
  await new FactInbox({
    tenantId: "acme",
    consumerId: "balances",
    tenant: consumer.tenant,
    trustedLookup: site.ledger.reader("acme", "balances"),
    apply: (_, { factId }) => (factId === "poison" ? Promise.reject(new Error("no")) : undefined),
  }).catchUp();
  return { site, owner, consumer };
}

const poison = { tenantId: "acme", factId: "poison" };
const stream = { tenantId: "acme", sourceDomain: "billing", streamId: "s" };

test("three databases give the whole picture, and each alone says what it cannot show", async () => {
  const { site, owner, consumer } = await createSplit();
  const whole = createAdmin({ pool: owner.pool, ledgerPool: site.pool, inboxPool: consumer.pool });
  expect(await whole.status()).toMatchObject({ outbox: { deadLetters: 1 }, delivery: { retrying: 1 }, unreached: [] });
  expect(await whole.traceFact(poison)).toMatchObject({
    outbox: {},
    receipt: { position: 2 },
    consumers: [{ state: "retrying" }],
  });

  const ledger = createAdmin({ ledgerPool: site.pool });
  expect(await ledger.traceFact(poison)).toMatchObject({
    consumers: [{ state: "confirmed" }],
    unreached: [{ part: "outbox", code: "NOT_CONFIGURED" }, { part: "inbox" }],
  });
  expect((await ledger.consumers.list()).items).toMatchObject([{ caughtUp: null }]);
  await expect(ledger.failures.groups()).rejects.toMatchObject({ code: "PART_UNREACHABLE" });

  const inbox = createAdmin({ inboxPool: consumer.pool });
  for (const id of ["done", "poison", "s"]) expect((await inbox.search(id)).total).toBe(1);
  expect(await inbox.traceFact({ ...poison, factId: "done" })).toMatchObject({
    streamId: null,
    consumers: [{ state: "applied", dispatched: null }],
  });
  expect((await inbox.traceStream(stream)).facts).toMatchObject([{ factId: "poison" }]);
  expect((await inbox.failures.retry({}, site.by)).affected).toBe(1);

  const outbox = createAdmin({ pool: owner.pool, remoteLedger: site.ledger });
  expect((await outbox.traceStream(stream)).facts).toMatchObject([{ factId: "poison" }, { factId: "done" }]);
  expect((await outbox.failures.void({}, site.by)).affected).toBe(1);
  expect((await whole.audit()).items.map((entry) => entry.action)).toEqual([
    "outbox.void",
    "ledger.void",
    "inbox.retry",
  ]);
});

test("with the ledger's setting forgotten, nothing goes to the owner's unused ledger tables", async () => {
  const { site, owner } = await createSplit();
  const admin = createAdmin({ pool: owner.pool });
  expect((await admin.status()).unreached).toMatchObject([
    { part: "ledger", reason: expect.stringContaining("DATABASE_URL_FACT") },
  ]);
  await expect(admin.failures.void({}, site.by)).rejects.toMatchObject({ code: "PART_UNREACHABLE" });
  await expect(admin.erase(stream, site.by)).rejects.toMatchObject({ code: "PART_UNREACHABLE" });
  expect((await admin.failures.retry({}, site.by)).requeued).toEqual({ exported: 0, pending: 1, rejected: {} });
  expect((await owner.superuser.query("select from factline.platform_fact")).rowCount).toBe(0);
});

test("with the inbox's setting forgotten, status names the consumers whose failures it cannot see", async () => {
  const { site, owner, consumer } = await createSplit();
  await site.ledger.register({
    consumers: [{ consumerId: "new", sourceDomain: "billing", factTypes: "*", start: "beginning" }],
  });
  const status = (more) => createAdmin({ pool: owner.pool, ledgerPool: site.pool, ...more }).status();
  expect(await status({})).toMatchObject({ delivery: { retrying: 0 }, elsewhere: ["balances"] });
  expect(await status({ inboxPool: consumer.pool })).toMatchObject({ delivery: { retrying: 1 }, elsewhere: [] });
  const ledgerAlone = createAdmin({ ledgerPool: site.pool });
  await expect(ledgerAlone.failures.groups({ tenantId: "acme" })).rejects.toMatchObject({ code: "PART_UNREACHABLE" });
});

test("a database that is down is named, is no reason to say 'not found', and stops an action before it starts", async () => {
  const { site, owner, consumer } = await createSplit();
  const inboxPool = consumer.pgPool({ connectionString: changeUrl(consumer.url, { database: "no_such_database" }) });
  const admin = createAdmin({ pool: owner.pool, ledgerPool: site.pool, inboxPool });

  const status = await admin.status();
  expect(status).toMatchObject({ outbox: { deadLetters: 1 }, unreached: [{ part: "inbox", code: "3D000" }] });
  expect(status.attention[0]).toContain("The inbox does not answer");
  await expect(admin.traceFact({ ...poison, factId: "other" })).rejects.toMatchObject({ code: "3D000" });
  await expect(admin.failures.retry({}, site.by)).rejects.toMatchObject({ code: "3D000" });
  expect((await admin.audit()).total).toBe(0);
});

test("a role that sees across tenants is refused", async () => {
  const db = await createTestDatabase();
  for (const pool of [db.owner, db.superuser])
    await expect(createAdmin({ pool }).status()).rejects.toMatchObject({ code: "UNSAFE_ROLE" });
});
