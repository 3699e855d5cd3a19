import { appendFactIntent } from "factline";
import { expect, test } from "vitest";
import { withClient } from "../../lib/local/database-url.js";
import { SCHEMA_VERSION } from "../../lib/postgres/schema/files.js";
import { migrateTo } from "../../lib/postgres/schema/migrate.js";
import { intent, range } from "../lambda/deployment.js";
import { dumpOf, migrateAs, migratedDatabase, nextRelease, NOTHING_TO_DO, query } from "./postgres.js";
import { EFFECTS_TABLE, effectsIn, expectDelivery, faultsOf, serve } from "./service.js";

const MORE_COLUMNS = `
  alter table factline.platform_client_fact_outbox add column next_release text;
  alter table factline.platform_client_fact_stream add column next_release text`;

const COMPATIBLE = nextRelease(MORE_COLUMNS, {
  edit: ({ name, text }) =>
    name === "append.sql" ? text.replace("\nbegin\n", "\nbegin -- of the next release\n") : text,
});
const upgrade = (db, files = COMPATIBLE, patienceMs?) =>
  withClient(db.ownerUrl, (client) => migrateTo(client, files, patienceMs));
const hasNewAppend = async (db) =>
  (await query(db.ownerUrl, "select pg_get_functiondef('factline.append'::regproc) ~ 'next release' as has"))[0].has;

test("a compatible migration under load fails no append, and every fact takes effect once and in order", async () => {
  const db = await migratedDatabase();
  await db.owner.query(EFFECTS_TABLE);
  const service = await serve(db.pgPool({ max: 20 }));
  await service.register();

  let working = true;
  const failures: unknown[] = [];
  async function repeat(step) {
    while (working) await step().catch((error) => failures.push(error));
  }
  const appended = Object.fromEntries(range(6).map((n) => [`writer-${n}`, 0]));
  const load = Promise.all([
    ...Object.keys(appended).map((streamId) =>
      repeat(() => service.append({ streamId }).then(() => appended[streamId]++)),
    ),
    repeat(service.relay),
    repeat(service.drain),
    repeat(service.sweep),
  ]);
  async function untilMoreIsDelivered() {
    const from = { ...appended };
    const isAhead = (effects) => Object.keys(from).every((id) => effects[`acme balances ${id}`]?.length > from[id] + 5);
    await expect.poll(async () => failures.length > 0 || isAhead(await effectsIn(db.owner))).toBe(true);
  }

  try {
    await untilMoreIsDelivered();
    expect((await upgrade(db)).version).toBe(SCHEMA_VERSION + 1);
    await untilMoreIsDelivered();
  } finally {
    working = false;
    await load;
  }
  expect([failures, service.complaints(), await hasNewAppend(db)]).toEqual([[], [], true]);
  await service.run();
  expect(await effectsIn(db.owner)).toEqual(
    Object.fromEntries(Object.entries(appended).map(([id, count]) => [`acme balances ${id}`, range(count)])),
  );
});

test("behind a long transaction, appends go on, and the migration gives up or gets through after it", async () => {
  const db = await migratedDatabase();
  const append = (tx, streamId) => appendFactIntent(tx, intent({ streamId }));
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  let patient;
  await db.tenant("acme", async (long) => {
    await append(long, "long");
    await expect(upgrade(db, COMPATIBLE, 0)).rejects.toMatchObject({ code: "MIGRATION_BLOCKED" });
    expect(await migrateAs(db.ownerUrl)).toEqual(NOTHING_TO_DO);

    patient = upgrade(db);
    await expect.poll(async () => (await db.superuser.query(waiting)).rowCount).toBe(1);
    for (const version of range(3)) {
      expect(await db.tenant("acme", (tx) => append(tx, "short"))).toMatchObject({ version });
    }
    expect(await append(long, "long")).toMatchObject({ version: 2 });
    expect(await hasNewAppend(db)).toBe(false);
  });
  expect((await patient).version).toBe(SCHEMA_VERSION + 1);
  expect(await hasNewAppend(db)).toBe(true);
});

test("this release starts on the next one's compatible schema, and its migrate changes nothing there", async () => {
  const db = await migratedDatabase();
  await upgrade(db);
  const before = await dumpOf(db.superuserUrl);
  expect(await migrateAs(db.ownerUrl)).toEqual({ ...NOTHING_TO_DO, version: SCHEMA_VERSION + 1 });
  expect(await dumpOf(db.superuserUrl)).toBe(before);
  expect(await faultsOf(db.pool)).toMatchObject([{ name: "routines", result: "skipped" }]);
  await expectDelivery(db.owner, db.pool);
});

test("this release stops on a migration that is marked as breaking", async () => {
  const db = await migratedDatabase();
  await upgrade(db, nextRelease(MORE_COLUMNS, { breaking: true }));
  const service = await serve(db.pool);
  for (const call of [service.relay, service.admin.status, () => migrateAs(db.ownerUrl)]) {
    await expect(call()).rejects.toMatchObject({ code: "SCHEMA_TOO_NEW" });
  }
});

test("a table that a migration adds is closed, also when a superuser migrates", async () => {
  const db = await migratedDatabase();
  const files = nextRelease("create table factline.platform_fact_next (tenant_id text)");
  await withClient(db.superuserUrl, (client) => migrateTo(client, files));
  const { rows } = await db.owner.query(`
    select relowner = current_user::regrole as owned, relforcerowsecurity as forced,
      array(select polname::text from pg_policy where polrelid = c.oid order by 1) as policies
    from pg_class c where relname = 'platform_fact_next'`);
  expect(rows).toEqual([{ owned: true, forced: true, policies: ["owner_access", "tenant_isolation"] }]);
});

test("a backfill that first lifts forced row-level security reaches every row, and migrate forces it again", async () => {
  const db = await migratedDatabase();
  await db.tenant("acme", (tx) => appendFactIntent(tx, intent()));
  const table = "factline.platform_client_fact_stream";
  // As after a restore under another owner: the policies are repaired only after the numbered files.
  await db.owner.query(`drop policy owner_access on ${table}`);
  const backfill = `alter table ${table} no force row level security; update ${table} set next_release = 'filled'`;
  await upgrade(db, nextRelease(`${MORE_COLUMNS}; ${backfill}`));
  expect(await query(db.superuserUrl, `select next_release from ${table}`)).toEqual([{ next_release: "filled" }]);
  expect(await faultsOf(db.pool)).toMatchObject([{ name: "routines", result: "skipped" }]);
});
