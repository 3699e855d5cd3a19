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
