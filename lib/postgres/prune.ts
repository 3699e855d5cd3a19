import { run, runAlone } from "./run.js";
import { type Sql, sql } from "./sql.js";
import type { SystemQueries, TenantTransaction } from "./transaction.js";

export interface PruneOptions {
  system: SystemQueries;
  tenant: TenantTransaction;
  /** How long rows stay: 35 days by default, which is longer than any restore window. */
  retentionMs?: number;
  /** Stops between steps. */
  signal?: AbortSignal;
}

/** A table whose rows expire: its name without the prefix and its time column, both as text and as SQL. */
export interface Expiring {
  name: string;
  column: string;
  table: Sql;
  at: Sql;
  /** A statement that keeps something of the rows in `deleted`. */
  keep?: Sql;
}

export const DEFAULT_RETENTION_MS = 35 * 86_400_000;
export const PRUNE_STEP_ROWS = 5000;
const WINDOW_ROWS = 10 * PRUNE_STEP_ROWS;

/** Deletes expired rows, oldest first, in steps of one tenant and `PRUNE_STEP_ROWS` rows. Gives how many. */
export async function prune({ name, column, table, at, keep }: Expiring, options: PruneOptions): Promise<number> {
  const { system, tenant, signal, retentionMs = DEFAULT_RETENTION_MS } = options;
  let total = 0;
  for (let before = -1; total > before && !signal?.aborted;) {
    before = total;
    const spans = await run<{ tenant_id: string; oldest: string; newest: string }>(
      system,
      sql`select tenant_id, oldest, newest
          from factline.expired_rows(${name}, ${column}, ${retentionMs}::float8 * interval '1 ms', ${WINDOW_ROWS}::int)`,
    );
    for (const { tenant_id: tenantId, oldest, newest } of spans) {
      for (let deleted = PRUNE_STEP_ROWS; deleted === PRUNE_STEP_ROWS && !signal?.aborted; total += deleted) {
        // SKIP LOCKED: sweeps that overlap share the rows out, and never wait for one another.
        const [row] = await runAlone<{ deleted: number }>(
          { tenantId, tenant },
          sql`
            with deleted as (
              delete from ${table} where ctid = any (array(
                select ctid from ${table}
                where tenant_id = ${tenantId} and ${at} between ${oldest}::timestamptz and ${newest}::timestamptz
                limit ${PRUNE_STEP_ROWS}::int for update skip locked))
              returning *)${keep ? sql`, kept as (${keep})` : sql``}
            select count(*)::int as deleted from deleted`,
        );
        deleted = row!.deleted;
      }
    }
  }
  return total;
}
