import type { PoolLike } from "../postgres/flight.js";
import { run } from "../postgres/run.js";
import { checkRole, checkSchema } from "../postgres/schema/check-runtime.js";
import { packagedFiles, SCHEMA_VERSION } from "../postgres/schema/files.js";
import { routineFaults } from "../postgres/schema/routines.js";
import { sql } from "../postgres/sql.js";
import { systemQueries } from "../postgres/tenant-transactions.js";
import type { SystemQueries } from "../postgres/transaction.js";
import { attempt, checkOf } from "./checks.js";
import type { Check } from "./types.js";

const MIGRATE = "Run `factline migrate` as the schema's owner.";
const ACCESS = {
  owners: "the schema's owner owns all that is in it",
  grants: "the group roles have what they need, and nobody else has any right",
  policies: "every table has its row-level security, and no other policy",
};

async function checkRoutines(subject: string, system: SystemQueries, version: number): Promise<Check> {
  if (version > SCHEMA_VERSION) {
    return { name: "routines", subject, result: "skipped", found: "They are a newer release's. Use its `doctor`." };
  }
  const { routines } = packagedFiles();
  const faults = (await routineFaults(system, routines)).map((fault) => fault.problem);
  return checkOf("routines", subject, faults, { ok: `all ${routines.length} are as released`, remedy: MIGRATE });
}

async function checkAccess(subject: string, system: SystemQueries): Promise<Check[]> {
  const faults = await run<{ kind: string; problem: string }>(
    system,
    sql`select kind, problem from factline.grant_faults() union all select 'policies', problem from factline.policy_faults()`,
  );
  return Object.entries(ACCESS).map(([name, ok]) => {
    const problems = faults.filter(({ kind }) => kind === name).map((fault) => fault.problem);
    return checkOf(name, subject, problems, { ok, remedy: MIGRATE });
  });
}

async function checkPath(subject: string, system: SystemQueries): Promise<Check> {
  const lacking = await run<{ login: string }>(
    system,
    sql`select quote_ident(current_user) as login where 'factline' <> all (current_schemas(false))`,
  );
  const problems = lacking.map(
    ({ login }) => `${login} lacks factline on its search_path, so hand-typed SQL must name the schema`,
  );
  return checkOf("path", subject, problems, {
    ok: "hand-typed SQL finds factline's tables",
    remedy: `${MIGRATE} If it may not alter this login, add factline to the login's search_path yourself.`,
    result: "warning",
  });
}

/** Compares one database with what `migrate` would make of it. */
export async function checkDatabase(subject: string, pool: PoolLike): Promise<Check[]> {
  const system = systemQueries(pool);
  const connection = await attempt("connection", subject, "Check the URL, and that the database is up.", async () => {
    const { rows } = await system.query("select current_setting('server_version') as version", []);
    return `Postgres ${rows[0].version}`;
  });
  if (connection.result !== "ok") return [connection];
  const role = await attempt("role", subject, "Run `factline role create`.", async () => {
    await checkRole(system);
    return "owns nothing and bypasses nothing";
  });
  if (role.result !== "ok") return [connection, role];
  let version = 0;
  const schema = await attempt("schema", subject, MIGRATE, async () => {
    ({ version } = await checkSchema(system));
    return `version ${version}`;
  });
  if (schema.result !== "ok") return [connection, schema, role];

  const routines = await checkRoutines(subject, system, version);
  const access = await checkAccess(subject, system).catch((error: unknown): Check[] => {
    // These checks are routines themselves.
    if (routines.result !== "problem") throw error;
    return Object.keys(ACCESS).map((name) => ({
      name,
      subject,
      result: "skipped",
      found: "Repair the routines first.",
    }));
  });
  return [connection, schema, role, routines, ...access, await checkPath(subject, system)];
}
