import { readFileSync } from "node:fs";
import { createLogin, emptyDatabase, query } from "../schema/postgres.js";

const read = (name) => readFileSync(new URL(name, import.meta.url), "utf8");
export const { messages: QUEUED, stoppedAt: STOPPED_AT } = JSON.parse(read("released.json"));

/** Runs the dump as the owner. Its routines have no bodies, so the release's code cannot run on it. */
export function loadRelease(ownerUrl, schema = "public") {
  const dump = read("released.sql").replace(/\bpublic\b/g, schema);
  return query(ownerUrl, schema === "public" ? dump : `create schema ${schema}; ${dump}`);
}

/** A database as release 0.1.0 left it an hour ago. `before` and `after` are the owner's SQL around that. */
export async function releasedDatabase({ schema = "public", before = "", after = "" } = {}) {
  const db = await emptyDatabase();
  await query(db.ownerUrl, before);
  await loadRelease(db.ownerUrl, schema);
  await query(db.ownerUrl, after);

  const { rows: tables } = await db.superuser.query(
    `select relname as name, array_agg(attname::text order by attnum) as columns,
       array_agg(attname::text) filter (where atttypid = 'timestamptz'::regtype) as times
     from pg_class c join pg_attribute on attrelid = c.oid and attnum > 0
     where relnamespace = $1::regnamespace and relkind = 'r' and relname like 'platform%' group by 1 order by 1`,
    [schema],
  );
  // Leases, back-offs and retention go by the clock, so the rows must be as old on every day that this runs.
  const shift = `(now() - interval '1 hour' - timestamptz '${STOPPED_AT}')`;
  const updates = tables
    .filter(({ times }) => times)
    .map(({ name, times }) => `update ${schema}.${name} set ${times.map((time) => `${time} = ${time} + ${shift}`)}`);
  await db.superuser.query(updates.join(";"));

  return {
    ...db,
    /** Each released table's file, and its rows with the released columns. */
    async contents(inSchema) {
      const contents: Record<string, { file: string; rows: string[] }> = {};
      for (const { name, columns } of tables) {
        const table = `${inSchema}.${name}`;
        const released = name === "platform_fact_migration" ? "where version <= 11" : "";
        const { rows } = await db.superuser.query(
          `select pg_relation_filenode('${table}') as file, array(select row(${columns})::text from ${table} ${released} order by 1) as rows`,
        );
        contents[name] = rows[0];
      }
      return contents;
    },
    /** What the release's `role create` ran. */
    releasedLogin: () => createLogin(db.ownerUrl, "in role factline_tenant, factline_system"),
  };
}
