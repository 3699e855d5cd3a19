import { expect, test } from "vitest";
import { packagedFiles } from "../../lib/postgres/schema/files.js";
import { createLogin, dumpOf, migrateAs, migratedDatabase, NOTHING_TO_DO } from "./postgres.js";
import { faultsOf } from "./service.js";

const sound = await migratedDatabase();
const schemaOf = (db) => dumpOf(db.superuserUrl, "--schema-only");
/** A grant that is made again moves to the end of its list. */
const linesOf = (dump) => dump.split("\n").sort();
const SOUND = linesOf(await schemaOf(sound));
const { name: other } = await createLogin(sound.superuserUrl);

const fileOf = (name) => packagedFiles().routines.find((file) => file.name === `${name}.sql`)!.text;
const OUTBOX = "factline.platform_client_fact_outbox";
const DUE = "factline.due_tenants";

// What changed, its SQL, the check that sees it, and what the check says.
const DRIFT = [
  [
    "a routine's text",
    fileOf("due_tenants").replace("<= now()", "< now()"),
    "routines",
    /due_tenants has another text/,
  ],
  [
    "a routine that was replaced without its search_path",
    fileOf("due_tenants").replace(/^set search_path.*\n/m, ""),
    "routines",
    /due_tenants has other arguments or settings/,
  ],
  ["a routine's setting", `alter function ${DUE} set work_mem = '64kB'`, "routines", /due_tenants has other/],
  ["a routine that lost security definer", `alter function ${DUE} security invoker`, "routines", /due_tenants/],
  ["a routine that gained it", "alter function factline.append security definer", "routines", /append has other/],
  ["a routine's volatility", `alter function ${DUE} immutable`, "routines", /due_tenants has other/],
  ["a missing routine", `drop function ${DUE}`, "routines", /due_tenants is missing/],
  ["a missing routine that doctor calls", "drop function factline.expected_policies", "routines", /is missing/],
  ["an overload", `create function ${DUE}(int) returns int language sql return 1`, "routines", /several lists/],
  [
    "a routine's arguments",
    `drop function ${DUE}; create function ${DUE}(int) returns int language sql as 'select 1'`,
    "routines",
    /due_tenants has other/,
  ],
  [
    "a routine's result",
    `drop function ${DUE}; create function ${DUE}() returns int language sql as 'select 1'`,
    "routines",
    /due_tenants has other/,
  ],
  [
    "a procedure in a function's place",
    `drop function ${DUE}; create procedure ${DUE}() language sql as 'select 1'`,
    "routines",
    /due_tenants/,
  ],
  ["a routine for the other group", `grant execute on function ${DUE} to factline_tenant`, "routines", /is granted to/],
  ["a routine for everyone", `grant execute on function ${DUE} to public`, "grants", /public has the stray grant/],
  [
    "a grant option on a routine",
    `grant execute on function ${DUE} to factline_system with grant option`,
    "grants",
    /factline_system has the stray grant of execute/,
  ],
  ["a missing grant", `revoke insert on ${OUTBOX} from factline_tenant`, "grants", /factline_tenant lacks insert/],
  ["a stray grant", "grant delete on factline.platform_fact to factline_tenant", "grants", /stray grant of delete/],
  ["a grant on a column", `grant select (submission) on ${OUTBOX} to ${other}`, "grants", /select \(submission\)/],
  [
    "a grant on a table in place of one on a column",
    "grant update on factline.platform_fact to factline_tenant",
    "grants",
    /stray grant of update on/,
  ],
  [
    "a missing grant on a column",
    "revoke update (submission) on factline.platform_fact from factline_tenant",
    "grants",
    /lacks update \(submission\)/,
  ],
  [
    "a grant option that was used",
    `grant select on ${OUTBOX} to factline_tenant with grant option;
     set role factline_tenant; grant select on ${OUTBOX} to ${other}; reset role`,
    "grants",
    new RegExp(`${other} has the stray grant`),
  ],
  ["a grant on a sequence", `grant usage on all sequences in schema factline to ${other}`, "grants", /on sequence/],
  ["the right to create", "grant create on schema factline to factline_tenant", "grants", /create on schema factline/],
  ["a right that the owner gave up", `revoke select on ${OUTBOX} from test_owner`, "grants", /test_owner lacks select/],
  ["a missing policy", `drop policy tenant_isolation on ${OUTBOX}`, "policies", /lacks the policy tenant_isolation/],
  ["a policy's condition", `alter policy tenant_isolation on ${OUTBOX} using (true)`, "policies", /has changed/],
  ["a policy's check", `alter policy tenant_isolation on ${OUTBOX} with check (true)`, "policies", /has changed/],
  ["a policy's role", `alter policy owner_access on ${OUTBOX} to public`, "policies", /owner_access .* has changed/],
  ["a stray policy", `create policy more on ${OUTBOX} for insert with check (true)`, "policies", /stray policy more/],
  ["a policy that hides", `create policy less on ${OUTBOX} as restrictive using (false)`, "policies", /stray policy/],
  ["disabled row-level security", `alter table ${OUTBOX} disable row level security`, "policies", /does not enable/],
  ["an unforced table", `alter table ${OUTBOX} no force row level security`, "policies", /does not force/],
  ["a version that is hidden", "drop policy shared on factline.platform_fact_migration", "schema", /shows no version/],
  ["a closed schema", "revoke usage on schema factline from factline_tenant, factline_system", "schema", /denied/],
] as const;

async function expectSeenAndRepaired(db, check, found, repairerUrl) {
  expect(await faultsOf(db.pool)).toContainEqual(
    expect.objectContaining({
      name: check,
      result: "problem",
      found: expect.stringMatching(found),
      remedy: expect.stringContaining("`factline migrate`"),
    }),
  );
  const { applied, repaired } = await migrateAs(repairerUrl);
  expect([applied, repaired.length > 0]).toEqual([[], true]);
  expect(await faultsOf(db.pool)).toEqual([]);
  expect(linesOf(await schemaOf(db))).toEqual(SOUND);
}

test("migrate changes nothing in a sound database", async () => {
  const versions = "select oid, xmin from pg_proc union all select oid, xmin from pg_class order by 1";
  const before = await sound.owner.query(versions);
  expect(await migrateAs(sound.ownerUrl)).toEqual(NOTHING_TO_DO);
  expect((await sound.owner.query(versions)).rows).toEqual(before.rows);
});

test.for(DRIFT)("doctor sees and migrate repairs %s", async ([, damage, check, found]) => {
  const db = await migratedDatabase();
  await db.superuser.query(damage);
  await expectSeenAndRepaired(db, check, found, db.ownerUrl);
});

test.for([`table ${OUTBOX}`, `function ${DUE}`])("another owner of %s takes a role that is both", async (object) => {
  const db = await migratedDatabase();
  await db.superuser.query(`alter ${object} owner to ${other}`);
  await expect(migrateAs(db.ownerUrl)).rejects.toMatchObject({ code: "OWNER_REQUIRED" });
  await expectSeenAndRepaired(db, "owners", new RegExp(`belongs to ${other}`), db.superuserUrl);
});

test("everything follows the schema to a new owner", async () => {
  const db = await migratedDatabase();
  await db.superuser.query(`alter schema factline owner to ${other}`);
  await expect(migrateAs(db.ownerUrl)).rejects.toMatchObject({ message: expect.stringContaining(other) });
  await migrateAs(db.superuserUrl);
  expect(await faultsOf(db.pool)).toEqual([]);
  expect(await dumpOf(db.superuserUrl, "--schema-only", "--schema=factline")).not.toContain("test_owner");
});

test.for([`drop table ${OUTBOX}`, "delete from factline.platform_fact_migration"])(
  "migrate does not pass over what only a backup repairs: %s",
  async (damage) => {
    const db = await migratedDatabase();
    await db.owner.query(damage);
    expect(await faultsOf(db.pool)).not.toEqual([]);
    await expect(migrateAs(db.ownerUrl)).rejects.toMatchObject({
      code: "SCHEMA_DAMAGED",
      message: expect.stringContaining("backup"),
    });
  },
);
