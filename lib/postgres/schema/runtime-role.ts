import { randomBytes } from "node:crypto";
import { FactError } from "../../fact/errors.js";
import { run } from "../run.js";
import { schemaMissing, sqlStateOf } from "../sql-errors.js";
import { sql } from "../sql.js";
import type { FactTransaction } from "../transaction.js";
import { checkSchema } from "./check-runtime.js";

export interface RuntimeRole {
  name: string;
  password: string;
}

export const DEFAULT_RUNTIME_ROLE = "factline_runtime";

interface Creator {
  name: string;
  owns: boolean;
  createsRoles: boolean;
  grantsGroups: boolean;
}

/** Names the right that is missing. Before Postgres 16, CREATEROLE was enough to grant any ordinary role. */
async function assertMayCreate(client: FactTransaction): Promise<void> {
  // A dump brings the schema, and no roles.
  const lacking = await run(
    client,
    sql`select 1 as one where to_regrole('factline_tenant') is null or to_regrole('factline_system') is null`,
  );
  if (lacking.length > 0) throw schemaMissing();
  const [creator] = await run<Creator>(
    client,
    sql`
      select quote_ident(rolname) as name, pg_has_role(nspowner, 'usage') as owns, rolsuper or rolcreaterole as "createsRoles",
        current_setting('server_version_num')::int < 160000
          or pg_has_role('factline_tenant', 'member with admin option')
          and pg_has_role('factline_system', 'member with admin option') as "grantsGroups"
      from pg_roles, pg_namespace where rolname = current_user and nspname = 'factline'`,
  );
  const { name, owns, createsRoles, grantsGroups } = creator!;
  if (!owns) throw new FactError("OWNER_REQUIRED", `${name} does not own the schema factline. Connect as its owner.`);
  if (!createsRoles) {
    throw new FactError(
      "OWNER_LACKS_RIGHT",
      `${name} may not create roles. Have an administrator run: alter role ${name} createrole`,
    );
  }
  if (grantsGroups) return;
  throw new FactError(
    "OWNER_LACKS_RIGHT",
    `${name} lacks the ADMIN OPTION on the group roles, which another owner on this server made. As that owner, run: grant factline_tenant, factline_system to ${name} with admin option`,
  );
}

/** The names of the logins that the functions could run as. `client` belongs to the schema's owner. */
export async function runtimeLogins(client: FactTransaction): Promise<string[]> {
  return (await run<{ name: string }>(client, sql`select name from factline.runtime_logins()`)).map((row) => row.name);
}

/**
 * Makes the login that the handlers run as: in both group roles, owning nothing. It is made in SQL because roles made in
 * Neon's console or API bypass row-level security. `client` belongs to the schema's owner.
 */
export async function createRuntimeRole(
  client: FactTransaction,
  { name = DEFAULT_RUNTIME_ROLE, password = randomBytes(24).toString("base64url") }: Partial<RuntimeRole> = {},
): Promise<RuntimeRole> {
  if (name === "" || Buffer.byteLength(name) > 63) {
    throw new FactError("INVALID_OPTION", "A role's name has 1 to 63 bytes.");
  }
  await checkSchema(client);
  await assertMayCreate(client);
  // Two statements in one text are one transaction.
  const [command] = await run<{ text: string }>(
    client,
    sql`
      select format('create role %I login password %L in role factline_tenant, factline_system; select factline.extend_path(%L, true)',
        ${name}, ${password}, quote_ident(${name})) as text`,
  );
  try {
    await client.query(command!.text);
  } catch (error) {
    if (sqlStateOf(error) !== "42710") throw error;
    throw new FactError("ROLE_EXISTS", `The role ${JSON.stringify(name)} exists. Choose another name.`);
  }
  return { name, password };
}
