import { expect, test } from "vitest";
import { createLogin, emptyDatabase, migrateAs, migratedDatabase, query } from "./postgres.js";
import { expectDelivery, faultsOf } from "./service.js";

/** Everything in the schema factline on which the role has any right. */
async function rightsOf(db, role) {
  const { rows } = await db.superuser.query(
    `select 'schema' as name where has_schema_privilege($1, 'factline', 'usage, create')
     union all
     select relname from pg_class where relnamespace = 'factline'::regnamespace and case relkind
       when 'r' then has_table_privilege($1, oid, 'delete, truncate, trigger')
         or has_any_column_privilege($1, oid, 'select, insert, update, references')
       when 'S' then has_sequence_privilege($1, oid, 'usage, select, update') end
     union all
     select proname from pg_proc where pronamespace = 'factline'::regnamespace and has_function_privilege($1, oid, 'execute')`,
    [role],
  );
  return rows.map(({ name }) => name);
}

test.for(["a role", "public"])("default privileges for %s give no right in the schema", async (grantee) => {
  const db = await emptyDatabase();
  const anon = await createLogin(db.superuserUrl);
  for (const kind of ["tables", "sequences", "functions", "schemas"]) {
    await db.owner.query(
      `alter default privileges grant all on ${kind} to ${grantee === "public" ? grantee : anon.name}`,
    );
  }
  await migrateAs(db.ownerUrl);

  expect(await rightsOf(db, anon.name)).toEqual([]);
  for (const statement of ["select factline.known_tenants()", "delete from factline.platform_fact_migration"]) {
    await expect(query(anon.url, statement)).rejects.toMatchObject({ code: "42501" });
  }
  expect(await faultsOf(db.pool)).toEqual([]);
  await expectDelivery(db.owner, db.pool);
});

test("granting all of public afterwards reaches nothing, and doctor names a grant on the schema itself", async () => {
  const db = await migratedDatabase();
  const anon = await createLogin(db.superuserUrl);
  const grantAllIn = (schema) =>
    db.owner.query(`
      grant usage on schema ${schema} to ${anon.name};
      grant all on all tables in schema ${schema} to ${anon.name};
      grant all on all routines in schema ${schema} to ${anon.name}`);
  await grantAllIn("public");
  expect(await rightsOf(db, anon.name)).toEqual([]);

  await grantAllIn("factline");
  expect(await rightsOf(db, anon.name)).toContain("platform_fact");
  expect(await faultsOf(db.pool)).toMatchObject([
    { name: "grants", found: expect.stringContaining(`${anon.name} has the stray grant`) },
  ]);
  await migrateAs(db.ownerUrl);
  expect(await rightsOf(db, anon.name)).toEqual([]);
});

test("every table has row-level security, and nothing is made outside the schema", async () => {
  const db = await migratedDatabase();
  const { rows } = await db.owner.query(`
    select relnamespace::regnamespace::text as schema, relrowsecurity as secured from pg_class
    where relkind = 'r' and relowner = current_user::regrole
    union select pronamespace::regnamespace::text, true from pg_proc where proowner = current_user::regrole`);
  expect(rows).toEqual([{ schema: "factline", secured: true }]);
});

test("a login that is only in factline_tenant can call nothing that runs as the owner", async () => {
  const db = await migratedDatabase();
  const { rows } = await db.owner.query(`
    select proname, has_function_privilege('factline_tenant', oid, 'execute') as callable
    from pg_proc where pronamespace = 'factline'::regnamespace and prosecdef`);
  expect(rows.length).toBeGreaterThan(0);
  expect(rows.filter(({ callable }) => callable)).toEqual([]);
});

test("a table of the team's in the schema stops migrate, which would take its grants, and not the functions", async () => {
  const db = await migratedDatabase();
  await db.owner.query(`
    create table factline.orders (tenant_id text);
    alter table factline.orders enable row level security;
    grant select on factline.orders to factline_tenant;
    create table factline.platform_fact_copy as table factline.platform_fact`);
  await expectDelivery(db.owner, db.pool);
  expect(await faultsOf(db.pool)).toContainEqual(
    expect.objectContaining({ name: "owners", found: expect.stringContaining("factline.orders") }),
  );
  await expect(migrateAs(db.ownerUrl)).rejects.toMatchObject({
    code: "SCHEMA_CONFLICT",
    message: expect.stringContaining("factline.orders"),
  });
  await db.owner.query("alter table factline.orders set schema public; drop table factline.platform_fact_copy");
  expect((await migrateAs(db.ownerUrl)).repaired).toEqual([]);
  expect(await query(db.url, "select from public.orders")).toEqual([]);
});
