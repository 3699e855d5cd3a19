import { describe, expect, test } from "vitest";
import { packagedFiles, versionOf } from "../../lib/postgres/schema/files.js";
import { migrateTo } from "../../lib/postgres/schema/migrate.js";
import { withClient } from "../../lib/local/database-url.js";
import { OPERATOR } from "../lambda/deployment.js";
import {
  createLogin,
  dumpOf,
  migrateAs,
  migratedDatabase,
  nextRelease,
  NOTHING_TO_DO,
  poolOn,
  query,
} from "../schema/postgres.js";
import { EFFECTS_TABLE, effectsIn, faultsOf, recording, serve } from "../schema/service.js";
import { loadRelease, QUEUED, releasedDatabase } from "./released.js";

const LATER_FILES = packagedFiles()
  .migrations.filter((file) => versionOf(file) > 11)
  .map(({ name }) => name);

// Each stream is named for the state that generate.ts left it in.
const BEFORE = {
  "acme balances applied": [1, 2, 3],
  "acme balances erased": [1, 2],
  "acme balances skipped-and-swept": [2],
  "acme balances parked": [1],
  "globex balances paused": [1],
};
const BY_ITSELF = {
  ...BEFORE,
  "acme balances skipped": [2],
  "acme balances parked": [1, 2, 3],
  "acme balances buffered": [1, 2, 3],
  "acme balances erased-unseen": [3],
  "acme balances voided": [2],
  "acme balances attempted": [1, 2],
  "acme balances queued": [1, 2, 3],
  "acme balances undispatched": [1, 2],
  "acme balances deferred": [1, 2],
  "acme balances unexported": [1, 2],
  "acme mail scoped": [2, 3],
  "initech balances leased": [1, 2],
};
const WITH_AN_OPERATOR = {
  ...BY_ITSELF,
  "acme balances dead": [1, 2],
  "acme balances rejected": [1, 2],
  "acme archive scoped": [1, 2, 3, 4],
  "globex balances paused": [1, 2, 3],
};

const fresh = await migratedDatabase();
await fresh.owner.query(EFFECTS_TABLE);
const schemaOf = (db, ...flags) => dumpOf(db.superuserUrl, "--schema-only", ...flags);
const NEW_SCHEMA = await schemaOf(fresh, "--schema=factline");

async function serveReleased(url, schema = "public") {
  const consumers = ["balances", "mail", "archive"].map((id) => recording(id, `${schema}.effects`));
  const service = await serve(poolOn(url), consumers);
  for (const message of QUEUED) await service.send(message);
  return service;
}

test("the released data has rows in every table, and migrate changes and rewrites none of them", async () => {
  const db = await releasedDatabase();
  const before = await db.contents("public");
  expect(Object.keys(before)).toHaveLength(21);
  expect(Object.keys(before).filter((table) => before[table].rows.length === 0)).toEqual([]);

  expect((await migrateAs(db.ownerUrl)).applied).toEqual(LATER_FILES);
  const after = await db.contents("factline");
  for (const table of Object.keys(before)) expect(after[table].rows, table).toEqual(before[table].rows);
  expect(after.platform_fact.file).toBe(before.platform_fact.file);
  expect(await migrateAs(db.ownerUrl)).toEqual(NOTHING_TO_DO);
});

test("an upgraded database has the schema dump of a new one", async () => {
  const db = await releasedDatabase();
  await migrateAs(db.ownerUrl);
  expect(await schemaOf(db)).toBe(await schemaOf(fresh));
});

test("the open work finishes once and in order, as the login that the release made", async () => {
  const db = await releasedDatabase();
  const login = await db.releasedLogin();
  expect(await effectsIn(db.owner)).toEqual(BEFORE);
  await migrateAs(db.ownerUrl);
  expect(await faultsOf(poolOn(login.url))).toEqual([]);

  const service = await serveReleased(login.url);
  const { admin } = service;
  await service.drain();
  expect(await effectsIn(db.owner)).toEqual({
    ...BEFORE,
    "acme balances attempted": [1, 2],
    "acme balances queued": [1, 2, 3],
    "acme mail scoped": [2, 3],
  });
  await service.run();
  await service.run();
  expect(await effectsIn(db.owner)).toEqual(BY_ITSELF);
  const failures = (await admin.failures.list()).items.map(({ streamId, code }) => `${streamId} ${code}`);
  expect(failures.sort()).toEqual(["dead BAD_AMOUNT", "rejected FACT_TYPE_NOT_REGISTERED"]);
  expect((await admin.quarantine.list()).items).toMatchObject([{ body: "not JSON" }]);
  expect((await admin.audit()).items.map(({ action }) => action)).toEqual(
    expect.arrayContaining(["ledger.erase", "inbox.skip", "consumer.deactivate"]),
  );

  await service.register({ sources: { billing: ["paid"] } });
  await admin.failures.retry({}, OPERATOR);
  await admin.consumers.resume({ consumerId: "archive" }, OPERATOR);
  await admin.consumers.resume({ consumerId: "balances", tenantId: "globex" }, OPERATOR);
  await service.run();
  await service.run();
  expect(await effectsIn(db.owner)).toEqual(WITH_AN_OPERATOR);
  expect([(await admin.failures.list()).total, (await admin.blockedStreams()).total]).toEqual([0, 0]);

  await admin.consumers.replay({ consumerId: "balances" }, OPERATOR);
  expect(await service.append({ streamId: "applied" })).toMatchObject({ version: 4 });
  await service.run();
  expect(await effectsIn(db.owner)).toEqual({ ...WITH_AN_OPERATOR, "acme balances applied": [1, 2, 3, 4] });
});

test("before migrate, the new functions refuse the released schema", async () => {
  const db = await releasedDatabase();
  const service = await serve(db.pool);
  await expect(service.relay()).rejects.toMatchObject({ code: "SCHEMA_TOO_OLD" });
  await expect(service.append()).rejects.toMatchObject({ message: expect.stringContaining("`factline migrate`") });
});

const anon = await createLogin(fresh.superuserUrl);
const OPEN_TO_ANON = ["tables", "sequences", "functions", "schemas"]
  .map((kind) => `alter default privileges grant all on ${kind} to ${anon.name}`)
  .join(";");

test.for([
  ["whose tables are in another schema than public", { schema: "shop" }],
  ["that the team's own tool made", { after: "drop table platform_fact_migration" }],
  ["whose default privileges open everything to another role", { before: OPEN_TO_ANON }],
  ["with a policy of the team's on the ledger", { after: "create policy peek on platform_fact using (true)" }],
  ["as a superuser", { as: "superuserUrl" }],
] as any)("migrate upgrades a database %s", async ([, { as = "ownerUrl", ...options }]: any) => {
  const db = await releasedDatabase(options);
  await migrateAs(db[as]);
  const schema = await schemaOf(db, "--schema=factline");
  expect(schema).toBe(NEW_SCHEMA);
  expect(await schemaOf(db, "--exclude-schema=factline")).not.toContain("platform_");

  const service = await serveReleased(db.url, options.schema);
  await service.run();
  await service.run();
  expect(await effectsIn(db.owner, `${options.schema ?? "public"}.effects`)).toEqual(BY_ITSELF);
});

test("the team's own tables, routines and views stay, whatever their names", async () => {
  const db = await releasedDatabase({
    after: `
      create table platform_fact_notes (note text);
      create function platform_fact_report() returns int language sql return 7;
      create view waiting as select fact_id from platform_client_fact_outbox where exported_at is null`,
  });
  const look =
    "select public.platform_fact_report(), (select count(*) from public.platform_fact_notes), count(*) as n from waiting";
  const before = await query(db.ownerUrl, look);
  await migrateAs(db.ownerUrl);
  expect(await query(db.ownerUrl, look)).toEqual(before);
});

describe("an upgrade that fails leaves everything as it was", () => {
  async function expectRefusal(db, upgrade, error) {
    const before = await dumpOf(db.superuserUrl);
    await expect(upgrade()).rejects.toMatchObject(error);
    expect(await dumpOf(db.superuserUrl)).toBe(before);
  }

  test("at its last migration", async () => {
    const db = await releasedDatabase();
    const upgrade = () => withClient(db.ownerUrl, (client) => migrateTo(client, nextRelease("select 1 / 0")));
    await expectRefusal(db, upgrade, { code: "22012" });
  });

  test("where a view of the team's calls a released routine", async () => {
    const db = await releasedDatabase({ after: "create view due as select * from platform_client_fact_due_tenants()" });
    const message = expect.stringContaining("view public.due depends on");
    await expectRefusal(db, () => migrateAs(db.ownerUrl), { code: "SCHEMA_CONFLICT", message });
  });

  test("where the team has a schema named factline", async () => {
    const db = await releasedDatabase({ after: "create schema factline; create table factline.orders ()" });
    const message = expect.stringContaining("factline.orders");
    await expectRefusal(db, () => migrateAs(db.ownerUrl), { code: "SCHEMA_CONFLICT", message });
  });

  test("where two schemas hold the released tables", async () => {
    const db = await releasedDatabase();
    await loadRelease(db.ownerUrl, "staging");
    const message = expect.stringContaining("staging");
    await expectRefusal(db, () => migrateAs(db.ownerUrl), { code: "SCHEMA_CONFLICT", message });
  });

  test("where the release's last migration never ran", async () => {
    const db = await releasedDatabase({ after: "drop function platform_fact_schema_version" });
    await expectRefusal(db, () => migrateAs(db.ownerUrl), { code: "SCHEMA_CONFLICT" });
  });

  test("as the runtime login", async () => {
    const db = await releasedDatabase();
    await expectRefusal(db, () => migrateAs(db.url), { code: "42501" });
  });
});
