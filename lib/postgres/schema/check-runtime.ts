import { FactError } from "../../fact/errors.js";
import { run } from "../run.js";
import { schemaMissing } from "../sql-errors.js";
import { Sql, sql } from "../sql.js";
import type { SystemQueries } from "../transaction.js";
import { assertReadable, SAMPLES } from "../values.js";
import { SCHEMA_VERSION } from "./files.js";
import { assertNotTooNew, readVersion, type SchemaVersion } from "./version.js";

const REMEDY = "Run `factline role create` and use the URL that it prints.";

/** Refuses a role that can see across tenants, or could make itself one that can, and one that lacks the grants. */
export async function checkRole(db: SystemQueries): Promise<void> {
  const [role] = await run<{ name: string; bypasses: boolean; owns: boolean | null; granted: boolean }>(
    db,
    sql`
      select current_user::text as name, ${new Sql([SAMPLES], [])},
        exists (select from pg_roles where (rolsuper or rolbypassrls) and pg_has_role(session_user, oid, 'member')) as bypasses,
        (select bool_or(pg_has_role(session_user, relowner, 'member') or pg_has_role(session_user, nspowner, 'member'))
          from pg_class join pg_namespace n on n.oid = relnamespace
          where nspname = 'factline' and relname >= 'platform_' and relname < 'platform_g') as owns,
        (select count(*) = 2 from pg_roles
          where rolname in ('factline_tenant', 'factline_system') and pg_has_role(oid, 'usage')) as granted`,
  );
  assertReadable(role);
  const { bypasses, owns, granted } = role!;
  const name = JSON.stringify(role!.name);
  if (bypasses || owns) {
    const why = bypasses ? "can bypass row-level security" : "owns the schema, or is a member of its owner";
    throw new FactError("UNSAFE_ROLE", `The role ${name} ${why}, so it sees every tenant. ${REMEDY}`);
  }
  // Where there is no schema, the remedy is to migrate, as the check of its version says.
  if (!granted && owns !== null) {
    throw new FactError(
      "ROLE_LACKS_GRANTS",
      `The role ${name} is not in factline_tenant and factline_system. ${REMEDY}`,
    );
  }
}

/** Refuses a schema that this code cannot run on. */
export async function checkSchema(db: SystemQueries): Promise<SchemaVersion> {
  const found = await readVersion(db);
  if (found.version === 0) throw schemaMissing();
  assertNotTooNew(found, SCHEMA_VERSION);
  if (found.version >= SCHEMA_VERSION) return found;
  throw new FactError(
    "SCHEMA_TOO_OLD",
    `The database's schema is at version ${found.version}, and this factline needs ${SCHEMA_VERSION}. Run \`factline migrate\`.`,
  );
}

/** Refuses policies under which rows could be invisible, since that would pass for having no work. */
async function checkPolicies(db: SystemQueries): Promise<void> {
  const [fault] = await run<{ problem: string }>(db, sql`select problem from factline.policy_faults() where hides`);
  if (!fault) return;
  throw new FactError(
    "SCHEMA_DAMAGED",
    `Rows may be hidden, as after a restore under another owner: ${fault.problem}. Run \`factline migrate\` as the schema's owner.`,
  );
}

/** What a handler checks before it touches a database. */
export async function checkRuntime(db: SystemQueries): Promise<void> {
  await checkRole(db);
  await checkSchema(db);
  await checkPolicies(db);
}
