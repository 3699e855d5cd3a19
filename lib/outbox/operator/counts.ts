import { secondsSince } from "../../postgres/operator-sql.js";
import { run } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import type { SystemQueries } from "../../postgres/transaction.js";

export interface Backlog {
  tenantId: string;
  sourceDomain: string;
  factType: string;
  code: string | null;
  dead: boolean;
  facts: number;
  seconds: number;
}

/** The facts that the ledger does not have, in all tenants. */
export function outboxBacklog(system: SystemQueries): Promise<Backlog[]> {
  return run(
    system,
    sql`
      select tenant_id as "tenantId", source_domain as "sourceDomain", fact_type as "factType", code, dead, facts::int,
        ${secondsSince(sql`first_at`)} as seconds
      from factline.outbox_counts()`,
  );
}

/** `window` is the function's arguments. The newest step comes first. */
export function exportActivity(system: SystemQueries, window: Sql): Promise<{ facts: number; lag: number | null }[]> {
  return run(system, sql`select facts, lag from factline.export_activity(${window}) order by step`);
}

/** The position of each tenant's highest receipt, and whether the relay has found the ledger to lack it. */
export function lastReceipts(system: SystemQueries): Promise<{ tenantId: string; position: number; lost: boolean }[]> {
  return run(
    system,
    sql`select tenant_id as "tenantId", last_position::float8 as position, lost from factline.receipts()`,
  );
}

export async function ownedDomains(system: SystemQueries): Promise<string[]> {
  const rows = await run<{ name: string }>(system, sql`select source_domain as name from factline.owned_domains()`);
  return rows.map((row) => row.name);
}
