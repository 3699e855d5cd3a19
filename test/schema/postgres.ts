import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { promisify } from "node:util";
import { migrate } from "factline";
import pg from "pg";
import { inject } from "vitest";
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import { startPostgres } from "../../lib/local/postgres-cluster.js";
import { packagedFiles, SCHEMA_VERSION } from "../../lib/postgres/schema/files.js";
import { closeLater, createTestDatabase } from "../support/index.js";

export const NOTHING_TO_DO = { applied: [], repaired: [], version: SCHEMA_VERSION };

export const emptyDatabase = () => createTestDatabase({ migrated: false, pgbouncer: false });
export const migratedDatabase = () => createTestDatabase({ pgbouncer: false });
export const migrateAs = (url) => withClient(url, migrate);
export const uniqueName = (prefix) => `${prefix}_${randomUUID().slice(0, 8)}`;

/** Runs SQL on a connection of its own, and gives the rows of the last statement. */
export async function query(url, text, values?) {
  return [await withClient(url, (client) => client.query(text, values))].flat().at(-1)!.rows;
}

export function poolOn(connectionString, config = {}) {
  const pool = new pg.Pool({ connectionString, ...config }).on("error", () => {});
  closeLater(() => pool.end());
  return pool;
}

/** Roles belong to the cluster, which the test files share, so each gets a name of its own. */
export async function createLogin(creatorUrl, attributes = "") {
  const login = { name: uniqueName("login"), password: randomUUID() };
  await query(creatorUrl, `create role ${login.name} login password '${login.password}' ${attributes}`);
  return { name: login.name, url: changeUrl(creatorUrl, login) };
}

/** A new database of a new owner, who is no superuser. */
export async function databaseOfNewOwner(superuserUrl, attributes = "createrole") {
  const { name, url } = await createLogin(superuserUrl, attributes);
  await query(superuserUrl, `create database ${name} owner ${name}`);
  const database = { database: name };
  return { name, ownerUrl: changeUrl(url, database), superuserUrl: changeUrl(superuserUrl, database) };
}

/** The same on a server of its own, which has none of factline's roles. */
export async function databaseOnNewServer() {
  const server = await startPostgres({ settings: { fsync: "off" } });
  closeLater(server.stop);
  return databaseOfNewOwner(server.superuserUrl);
}

/** Runs `psql`, `pg_dump` or `pg_restore` of the server's version, and gives its output. */
export async function pgProgram(name, ...args) {
  return (await promisify(execFile)(join(inject("cluster").bin, name), args, { maxBuffer: 2 ** 26 })).stdout;
}

/** Without the lines that hold a random key. */
export async function dumpOf(url, ...flags) {
  return (await pgProgram("pg_dump", ...flags, url)).replace(/^\\(un)?restrict .*\n/gm, "");
}

/** The files of a later release: this one's, one more migration, and `edit` applied to each routine's file. */
export function nextRelease(statements, { breaking = false, edit = ({ text }) => text } = {} as any) {
  const { migrations, routines } = packagedFiles();
  const version = SCHEMA_VERSION + 1;
  const name = `${String(version).padStart(3, "0")}_next.sql`;
  const text = `${statements};
    insert into factline.platform_fact_migration (version, name, breaking) values (${version}, '${name}', ${breaking})`;
  return {
    migrations: [...migrations, { name, text }],
    routines: routines.map((file) => ({ ...file, text: edit(file) })),
  };
}
