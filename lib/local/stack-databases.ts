import pg from "pg";
import { migrate } from "../postgres/schema/migrate.js";
import { createRuntimeRole, type RuntimeRole } from "../postgres/schema/runtime-role.js";
import { changeUrl, withClient } from "./database-url.js";
import { LocalStackError } from "./errors.js";
import type { Upstream } from "./neon-bridge.js";

export interface StackDatabase {
  /** The runtime login, which the functions use. */
  url: string;
  /** The schema's owner. */
  ownerUrl: string;
  /** Of the runtime login. */
  pool: pg.Pool;
}

const OWNER = "factline_owner";
const DATABASE = "factline";

/** Makes a private cluster look like a hosted one: a database, and an owner who is no superuser. Gives the owner's URL. */
export async function createOwner(superuserUrl: string, password: string): Promise<string> {
  await withClient(superuserUrl, async (client) => {
    if (!(await hasRole(client, OWNER))) await client.query(`create role ${OWNER} login createrole createdb`);
    await client.query(`alter role ${OWNER} password ${pg.escapeLiteral(password)}`);
  });
  return createDatabase(changeUrl(superuserUrl, { name: OWNER, password }), DATABASE);
}

/** Migrates the owner's database or, given a suffix, one beside it, and makes the runtime login if it is missing. */
export async function prepareDatabase(serverUrl: string, suffix: string, runtime: RuntimeRole): Promise<StackDatabase> {
  const name = decodeURIComponent(new URL(serverUrl).pathname.slice(1)) + suffix;
  const ownerUrl = suffix ? await createDatabase(serverUrl, name) : serverUrl;
  await withClient(ownerUrl, async (client) => {
    await migrate(client);
    if (!(await hasRole(client, runtime.name))) await createRuntimeRole(client, runtime);
  });
  const url = changeUrl(ownerUrl, runtime);
  // The pool replaces an idle connection that fails, but an unheard event would end the process.
  return { url, ownerUrl, pool: new pg.Pool({ connectionString: url }).on("error", () => {}) };
}

/** Where the bridge must lead for this URL. Neon speaks WebSocket itself, and needs none. */
export function bridgeUpstream(databaseUrl: string): Upstream | undefined {
  const url = URL.parse(databaseUrl);
  if (!url?.hostname || !/^postgres(ql)?:$/.test(url.protocol)) {
    throw new LocalStackError(
      "DATABASE_UNUSABLE",
      "DATABASE_URL must look like postgres://owner:password@host/database.",
    );
  }
  if (url.hostname.endsWith(".neon.tech")) return undefined;
  if (/^(require|verify)/.test(url.searchParams.get("sslmode") ?? "")) {
    throw new LocalStackError(
      "DATABASE_UNUSABLE",
      "DATABASE_URL asks for TLS, which the local stack has only for Neon. Use a Postgres on this machine, or unset it.",
    );
  }
  return { host: url.hostname.replace(/^\[|\]$/g, ""), port: Number(url.port || 5432) };
}

async function createDatabase(serverUrl: string, database: string): Promise<string> {
  await withClient(serverUrl, async (client) => {
    const { rowCount } = await client.query("select from pg_database where datname = $1", [database]);
    if (rowCount === 0) await client.query(`create database ${pg.escapeIdentifier(database)}`);
  });
  return changeUrl(serverUrl, { database });
}

async function hasRole(client: pg.Client, name: string): Promise<boolean> {
  return (await client.query("select from pg_roles where rolname = $1", [name])).rowCount === 1;
}
