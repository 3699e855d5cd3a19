import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { createTestDatabase } from "../support/index.js";
import { createSite } from "./site.js";

const faults = async (admin) =>
  (await admin.doctor()).filter(({ result }) => result === "problem" || result === "warning");

test("a sound database passes every check", async () => {
  const checks = await (await createSite()).admin.doctor();
  expect(checks.map(({ name, result }) => `${name} ${result}`)).toEqual(
    [
      "connection",
      "schema",
      "role",
      "routines",
      "owners",
      "grants",
      "policies",
      "path",
      "types",
      "tenants",
      "consumers",
      "spellings",
    ].map((name) => `${name} ok`),
  );
});

test.for([
  ["update factline.platform_fact_migration set version = 3", "schema", /version 3/],
  [
    "revoke delete on factline.platform_client_fact_gap from factline_tenant",
    "grants",
    /^factline_tenant lacks delete on table factline.platform_client_fact_gap$/,
  ],
  [
    "revoke execute on function factline.gauges from factline_system",
    "routines",
    /factline.gauges is granted to the owner alone/,
  ],
  ["alter table factline.platform_fact no force row level security", "policies", /platform_fact does not force/],
  ["drop policy tenant_isolation on factline.platform_fact_log", "policies", /platform_fact_log lacks the policy/],
  ["create policy peek on factline.platform_fact to factline_system using (true)", "policies", /stray policy peek/],
  ["drop policy owner_access on factline.platform_client_fact_outbox", "policies", /lacks the policy owner_access/],
  ["update factline.platform_fact_consumer set active = false", "consumers", /"balances" is paused/],
] as const)("it finds, with a remedy: %s", async ([damage, name, found]) => {
  const { db, admin } = await createSite();
  await db.owner.query(damage);
  expect(await faults(admin)).toMatchObject([
    { name, found: expect.stringMatching(found), remedy: expect.any(String) },
  ]);
});

test("it checks every table that holds tenants' data", async () => {
  const { db, admin } = await createSite();
  const { rows } = await db.owner.query(
    "select distinct polrelid::regclass::text as name from pg_policy where polname = 'tenant_isolation'",
  );
  for (const { name } of rows) await db.owner.query(`alter table ${name} disable row level security`);
  expect(await faults(admin)).toMatchObject([{ found: expect.stringMatching(`and ${rows.length - 10} more$`) }]);
});

test("it names unregistered types and tenants before the relay meets them", async () => {
  const site = await createSite({ registry: { tenants: ["acme"] } });
  await site.append([{ factType: "refunded" }]);
  await site.append([{ tenantId: "new" }]);
  expect(await faults(site.admin)).toMatchObject([
    { name: "types", found: expect.stringContaining('"refunded"') },
    { name: "tenants", found: expect.stringContaining('"new"') },
  ]);
});

test("it names a missing schema and an unsafe role, where other calls refuse to run", async () => {
  const [empty, db] = await Promise.all([createTestDatabase({ migrated: false }), createTestDatabase()]);
  expect(await faults(createAdmin({ pool: empty.pool }))).toMatchObject([
    { name: "schema", remedy: "Run `factline migrate`." },
  ]);
  expect(await faults(createAdmin({ pool: db.owner }))).toMatchObject([
    { name: "role", remedy: expect.stringContaining("role create") },
  ]);
});
