import { FactError } from "../../fact/errors.js";
import { run } from "../run.js";
import { sql } from "../sql.js";
import type { SystemQueries } from "../transaction.js";

export interface SchemaVersion {
  /** 0 in an empty database. */
  version: number;
  /** Code that was written for an older version than this must not run. */
  oldestCode: number;
}

/** The version of a database that has the tables, and not yet the record of `012_own_schema.sql`. */
const BEFORE_THE_RECORD = 11;

/** It asks the catalog first, so it fails on no database and can be called inside a transaction. */
export async function readVersion(db: SystemQueries): Promise<SchemaVersion> {
  const [found] = await run<{ recorded: boolean; tables: boolean }>(
    db,
    sql`
      select
        exists (
          select from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
            join pg_catalog.pg_attribute on attrelid = c.oid
          where nspname = 'factline' and relname = 'platform_fact_migration' and attname = 'breaking') as recorded,
        exists (select from pg_catalog.pg_class where relname = 'platform_fact_audit' and relkind = 'r') as tables`,
  );
  if (!found!.recorded) return { version: found!.tables ? BEFORE_THE_RECORD : 0, oldestCode: 0 };
  const [row] = await run<SchemaVersion>(
    db,
    sql`select max(version)::int as version, max(version) filter (where breaking)::int as "oldestCode"
        from factline.platform_fact_migration`,
  );
  if (row!.oldestCode !== null) return row!;
  throw new FactError(
    "SCHEMA_DAMAGED",
    "factline.platform_fact_migration shows no version: its policy or its rows are gone. Run `factline migrate` as the schema's owner, and if that says the same, restore the table from a backup.",
  );
}

export function assertNotTooNew({ version, oldestCode }: SchemaVersion, codeVersion: number): void {
  if (oldestCode <= codeVersion) return;
  throw new FactError(
    "SCHEMA_TOO_NEW",
    `The database's schema is at version ${version}, and this factline, of version ${codeVersion}, cannot run on ${oldestCode} or later. Deploy the newer package.`,
  );
}
