import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { createRuntimeRole, migrate } from "factline";
import pg from "pg";
import { changeUrl, withClient } from "../../../lib/local/database-url.js";
import { startPostgres } from "../../../lib/local/postgres-cluster.js";
import type { Part, Shape } from "../plan/cast.js";

export interface Database {
  name: string;
  /** The runtime login, which owns nothing and bypasses nothing. */
  url: string;
  /** The runtime login, for the operator. */
  pool: pg.Pool;
  /** A superuser who only looks. */
  observer: pg.Pool;
}

export interface Queryable {
  query(text: string, values?: unknown[]): Promise<{ rows: any[] }>;
}

const SETTINGS = {
  // The server crashes and the machine does not, so what has been written lasts without fsync. What a commit has not
  // waited to write is lost in earnest.
  fsync: "off",
  full_page_writes: "off",
  synchronous_commit: "on",
  max_connections: 300,
  // Recovery has little to replay.
  max_wal_size: "64MB",
  deadlock_timeout: "100ms",
  timezone: "Asia/Shanghai",
};

const READ_ONLY = `?options=${encodeURIComponent("-c default_transaction_read_only=on")}`;

function poolOf(connectionString: string): pg.Pool {
  const pool = new pg.Pool({ connectionString, max: 3 });
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** A private Postgres that serves one run at a time. */
export async function startCluster() {
  const postgres = await startPostgres({ settings: SETTINGS });
  const administer = (text: string) => withClient(postgres.superuserUrl, (client) => client.query(text));
  const owner = { name: "schema_owner", password: randomBytes(16).toString("hex") };
  await administer(`create role ${owner.name} login createrole password '${owner.password}'`);
  await administer(`create database migrated owner ${owner.name}`);
  const login = await withClient(
    changeUrl(postgres.superuserUrl, { ...owner, database: "migrated" }),
    async (client) => {
      await migrate(client);
      await client.query(await readFile(new URL("schema.sql", import.meta.url), "utf8"));
      return createRuntimeRole(client);
    },
  );

  const clone = (name: string, from: string) =>
    administer(`create database ${name} owner ${owner.name} template ${from}`);

  async function create(name: string): Promise<Database> {
    await clone(name, "migrated");
    const superuserUrl = changeUrl(postgres.superuserUrl, { database: name });
    const url = changeUrl(superuserUrl, login);
    return { name, url, pool: poolOf(url), observer: poolOf(superuserUrl + READ_ONLY) };
  }

  return {
    postgres,
    administer,
    /** Makes a database that is the same as another, to which nobody may be connected. */
    clone,
    /** Reads a database that has no pool, as a superuser. */
    read: <T>(database: string, work: (client: Queryable) => Promise<T>) =>
      withClient(changeUrl(postgres.superuserUrl, { database }) + READ_ONLY, work),
    async createDatabases(shape: Shape): Promise<Record<Part, Database>> {
      const first = await create("owner");
      // In every shape some consumers have a database of their own, so that they can be ahead of the ledger.
      const ledger = shape === "one-database" ? first : await create("ledger");
      return { owner: first, ledger, consumer: await create("consumer") };
    },
    async dropDatabases(databases: Record<Part, Database>): Promise<void> {
      for (const { pool, observer } of new Set(Object.values(databases))) {
        void Promise.allSettled([pool.end(), observer.end()]);
      }
      // Their copies too.
      const { rows } = await administer("select datname from pg_database where datname ~ '^(owner|ledger|consumer)'");
      for (const { datname } of rows) await administer(`drop database ${datname} with (force)`);
    },
  };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
