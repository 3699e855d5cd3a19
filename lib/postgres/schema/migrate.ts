import { setTimeout as sleep } from "node:timers/promises";
import { FactError } from "../../fact/errors.js";
import { run } from "../run.js";
import { sqlStateOf, translated } from "../sql-errors.js";
import { sql } from "../sql.js";
import { type FactTransaction, OWN_SETTINGS } from "../transaction.js";
import { packagedFiles, type SchemaFiles, type SqlFile, versionOf } from "./files.js";
import { type RoutineFault, routineFaults } from "./routines.js";
import { assertNotTooNew, readVersion } from "./version.js";

export interface MigrateResult {
  /** The numbered files that it ran. */
  applied: string[];
  /** What it put right in a database that had no file to run. */
  repaired: string[];
  /** The schema's version. It is above the package's where a newer release has migrated. */
  version: number;
}

/** In one text, so that a host's idle time-out finds no gap before it is replaced. */
const BEGIN = `begin isolation level read committed;
  select ${OWN_SETTINGS}, set_config('search_path', 'pg_catalog, pg_temp', true)`;
const ROLES_FILE = "005_roles.sql";
/**
 * A statement that waits for a table makes every append wait behind it. So the migration gives up soon, and well before
 * Postgres would end a business transaction as a deadlock's victim, and starts again.
 */
const LOCK_WAIT_MS = 200;
const PATIENCE_MS = 120_000;
/** The order in which transactions lock these. In another, a migration would never get two of them under load. */
const LOCK_ORDER = ["watermark", "relay", "stream", "outbox"].map((name) => `factline.platform_client_fact_${name}`);
const LOCK_TROUBLE = ["55P03", "40P01"];
/** CREATE OR REPLACE cannot change a routine's result, its arguments or its owner. */
const CANNOT_REPLACE = ["42P13", "42725", "42809", "42501"];

async function assertOwner(client: FactTransaction): Promise<void> {
  const [schema] = await run<{ owner: string }>(
    client,
    sql`select nspowner::regrole::text as owner from pg_namespace where nspname = 'factline' and not pg_has_role(nspowner, 'usage')`,
  );
  if (schema)
    throw new FactError("OWNER_REQUIRED", `The schema factline belongs to ${schema.owner}. Migrate as that role.`);
}

async function applyMigrations(client: FactTransaction, pending: readonly SqlFile[]): Promise<void> {
  for (const table of LOCK_ORDER.filter((name) => pending.some(({ text }) => text.includes(name)))) {
    const [found] = await run(client, sql`select 1 as one where to_regclass(${table}) is not null`);
    if (found) await client.query(`lock table ${table}`);
  }
  for (const { text } of pending) await client.query(text);
}

/** In place if that can be done: a call that is under way fails if its routine is dropped. */
async function replaceRoutine(client: FactTransaction, { file, name }: RoutineFault): Promise<void> {
  const own = sql`from pg_proc where pronamespace = 'factline'::regnamespace and proname = ${name}`;
  const [old] = await run<{ names: string | null }>(
    client,
    sql`select string_agg(oid::regprocedure::text, ', ') as names ${own}`,
  );
  if (old!.names === null) return void (await client.query(file.text));
  try {
    await client.query(
      `savepoint routine; revoke all on routine ${old!.names} from factline_tenant, factline_system cascade`,
    );
    await client.query(`${file.text}; release routine`);
  } catch (error) {
    if (!CANNOT_REPLACE.includes(sqlStateOf(error) ?? "")) throw error;
    await client.query(`rollback to routine; drop routine ${old!.names}; ${file.text}; release routine`);
  }
}

async function bringUpToDate(client: FactTransaction, { migrations, routines }: SchemaFiles): Promise<MigrateResult> {
  await client.query("select pg_advisory_xact_lock(hashtextextended('platform_fact_migration', 0))");
  await client.query(`set local lock_timeout = ${LOCK_WAIT_MS}`);
  await assertOwner(client);
  const found = await readVersion(client);
  const version = versionOf(migrations.at(-1)!);
  assertNotTooNew(found, version);
  // A deploy that was rolled back must not put its older routines under the newer tables.
  if (found.version > version) return { applied: [], repaired: [], version: found.version };

  const pending = migrations.filter((file) => versionOf(file) > found.version);
  await client.query(migrations.find(({ name }) => name === ROLES_FILE)!.text);
  await applyMigrations(client, pending);
  const faults = await routineFaults(client, routines);
  for (const fault of faults) await replaceRoutine(client, fault);
  const access = await run<{ problem: string }>(client, sql`select problem from factline.repair_access() problem`);
  const repaired = pending.length ? [] : [...faults, ...access].map(({ problem }) => problem);
  return { applied: pending.map(({ name }) => name), repaired, version };
}

/** `migrate`, with the files of any release. */
export async function migrateTo(
  client: FactTransaction,
  files: SchemaFiles,
  patienceMs = PATIENCE_MS,
): Promise<MigrateResult> {
  if ("idleCount" in client) {
    throw new FactError("INVALID_OPTION", "migrate needs one connection, not a pool: pass `await pool.connect()`.");
  }
  for (const deadline = Date.now() + patienceMs; ; await sleep(LOCK_WAIT_MS * (1 + 3 * Math.random()))) {
    try {
      await client.query(BEGIN);
      const result = await bringUpToDate(client, files);
      await client.query("commit");
      return result;
    } catch (error) {
      await client.query("rollback").catch(() => {});
      if (!LOCK_TROUBLE.includes(sqlStateOf(error) ?? ""))
        throw sqlStateOf(error) === "FL000" ? translated(error) : error;
      if (Date.now() < deadline) continue;
      throw new FactError(
        "MIGRATION_BLOCKED",
        "A long transaction, such as a backup's, holds a table that the migration needs. Nothing was changed. Run it again when that has ended.",
        { cause: error },
      );
    }
  }
}

/**
 * Brings the schema up to date in one transaction, and repairs its routines, owners, grants and policies. `client` is a
 * connected `pg` or Neon client of the schema's owner. Runs that overlap take turns, behind a pooler too.
 */
export function migrate(client: FactTransaction): Promise<MigrateResult> {
  return migrateTo(client, packagedFiles());
}
