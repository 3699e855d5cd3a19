import { secondsSince } from "../../postgres/operator-sql.js";
import { run } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import type { SystemQueries } from "../../postgres/transaction.js";

export interface BlockedCount {
  tenantId: string;
  consumerId: string;
  streams: number;
  versions: number;
  seconds: number;
}

export function blockedCounts(system: SystemQueries): Promise<BlockedCount[]> {
  return run(
    system,
    sql`
      select tenant_id as "tenantId", consumer_id as "consumerId", streams::int, versions::float8,
        ${secondsSince(sql`since`)} as seconds
      from factline.blocked_counts()`,
  );
}

/** The consumers whose inboxes are known to be in this database. */
export async function residentConsumers(system: SystemQueries): Promise<string[]> {
  const rows = await run<{ id: string }>(system, sql`select consumer_id as id from factline.resident_consumers()`);
  return rows.map((row) => row.id);
}

/** `window` is the function's arguments. The newest step comes first. */
export function applyActivity(
  system: SystemQueries,
  window: Sql,
): Promise<{ facts: number; failed: number; lag: number | null }[]> {
  return run(system, sql`select facts, failed, lag from factline.apply_activity(${window}) order by step`);
}

/** Where each consumer of this database stands in each tenant's log, and whether it has noticed a restore of the ledger. */
export function confirmations(
  system: SystemQueries,
): Promise<{ tenantId: string; consumerId: string; position: number; restored: boolean }[]> {
  return run(
    system,
    sql`select tenant_id as "tenantId", consumer_id as "consumerId", confirmed::float8 as position, restored from factline.confirmations()`,
  );
}
