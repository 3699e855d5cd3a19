import type { Authority } from "../../fact/fact.js";
import { checkedAuthority } from "../../postgres/audit.js";
import { and, timeOf } from "../../postgres/operator-sql.js";
import { run } from "../../postgres/run.js";
import { sql } from "../../postgres/sql.js";
import type { SystemQueries } from "../../postgres/transaction.js";

export interface QuarantinedMessage {
  id: number;
  messageId: string;
  reason: string;
  body: string;
  receivedAt: string;
}

export async function countQuarantine(system: SystemQueries): Promise<number> {
  const [row] = await run<{ total: number }>(
    system,
    sql`select count(*)::int as total from factline.platform_fact_quarantine`,
  );
  return row!.total;
}

/** Newest first, from an id down. */
export function listQuarantine(
  system: SystemQueries,
  limit: number,
  throughId?: number,
): Promise<QuarantinedMessage[]> {
  return run(
    system,
    sql`
      select id::float8 as id, message_id as "messageId", reason, body, ${timeOf(sql`received_at`)} as "receivedAt"
      from factline.platform_fact_quarantine where true ${and(throughId, (id) => sql`id <= ${id}::bigint`)}
      order by 1 desc limit ${limit}::int`,
  );
}

/** Quarantine is only open to a statement with no tenant, so the audit entry is written by the same statement. */
export async function clearQuarantine(
  system: SystemQueries,
  throughId: number | undefined,
  by: Authority,
): Promise<number> {
  const { actor, reason } = checkedAuthority(by);
  const [entry] = await run<{ affected: number }>(
    system,
    sql`
      with dropped as (
        delete from factline.platform_fact_quarantine where true ${and(throughId, (id) => sql`id <= ${id}::bigint`)} returning 1
      )
      insert into factline.platform_fact_audit (tenant_id, actor, reason, action, target, affected)
      select '*', ${actor}, ${reason}, 'quarantine.clear', ${JSON.stringify({ throughId })}::jsonb, count(*) from dropped
      returning affected`,
  );
  return entry!.affected;
}
