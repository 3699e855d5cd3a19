import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { appendFactIntent, createRuntimeRole, migrate, tenantsWithDueFacts } from "factline";
import { expect, test } from "vitest";
import { changeUrl, withClient } from "../../lib/local/index.js";
import { checkRuntime } from "../../lib/postgres/schema/check-runtime.js";
import { SCHEMA_VERSION } from "../../lib/postgres/schema/files.js";
import { createTestDatabase } from "../support/index.js";

const FOLDER = new URL("../../migrations/", import.meta.url);
const FILES = readdirSync(FOLDER)
  .filter((name) => name.endsWith(".sql"))
  .sort();
const ROUTINES = readdirSync(new URL("functions/", FOLDER))
  .sort()
  .map((name) => `functions/${name}`);
const intent = { tenantId: "acme", sourceDomain: "billing", streamId: "s", factType: "credited", payload: {} };

test("runs that overlap apply each migration once, through pg and Neon", async () => {
  const db = await createTestDatabase({ migrated: false, pgbouncer: false });
  await expect(db.tenant("acme", (tx) => appendFactIntent(tx, intent))).rejects.toMatchObject({
    code: "SCHEMA_MISSING",
  });
  const neon = await db.neonPool({ connectionString: db.ownerUrl }).connect();
  const runs = await Promise.all([withClient(db.ownerUrl, migrate), migrate(neon), withClient(db.ownerUrl, migrate)]);
  neon.release();
  expect(runs.flatMap((run) => run.applied)).toEqual(FILES);
  expect(runs.map((run) => run.version)).toEqual([SCHEMA_VERSION, SCHEMA_VERSION, SCHEMA_VERSION]);
  await checkRuntime(db.pool);
});

test("a host's own tool can run the files, as an owner that bypasses row-level security", async () => {
  const db = await createTestDatabase({ migrated: false });
  const owner = { name: `bypassing_${randomUUID().slice(0, 8)}`, password: randomUUID() };
  await db.superuser.query(
    `create role ${owner.name} login bypassrls password '${owner.password}'; alter database "${db.name}" owner to ${owner.name}`,
  );
  await withClient(changeUrl(db.ownerUrl, owner), async (client) => {
    for (const file of [...FILES, ...ROUTINES]) await client.query(readFileSync(new URL(file, FOLDER), "utf8"));
  });
  await checkRuntime(db.pool);
  await db.tenant("acme", (tx) => appendFactIntent(tx, intent));
  expect(await tenantsWithDueFacts(db.pool)).toEqual(["acme"]);
});

test("old code stops on a newer schema", async () => {
  const db = await createTestDatabase();
  await db.owner.query("insert into factline.platform_fact_migration (version, breaking) values (999, true)");
  await expect(withClient(db.ownerUrl, migrate)).rejects.toMatchObject({ code: "SCHEMA_TOO_NEW" });
  await expect(checkRuntime(db.pool)).rejects.toMatchObject({ code: "SCHEMA_TOO_NEW" });
});

test("the runtime role's name stays text, and an existing role is left alone", async () => {
  const db = await createTestDatabase();
  const name = `it's "${randomUUID()}"`;
  const role = await createRuntimeRole(db.owner, { name });
  await expect(createRuntimeRole(db.owner, { name })).rejects.toMatchObject({ code: "ROLE_EXISTS" });
  await withClient(changeUrl(db.directUrl, role), checkRuntime);
});
