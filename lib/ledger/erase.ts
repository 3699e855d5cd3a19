import type { Authority, StreamKey } from "../fact/fact.js";
import { MAX_LOG_PAGE } from "../fact/limits.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, type TenantScope } from "../postgres/run.js";
import { list, type Sql, sql } from "../postgres/sql.js";
import { inStream } from "../postgres/streams.js";

/** A stream, all of a tenant's facts, or those of some of its domains. */
export type ErasureTarget = StreamKey | "tenant" | { sourceDomains: readonly string[] };

/** The column to page by, and the condition. */
function pagingOf(target: ErasureTarget): [Sql, Sql] {
  if (target === "tenant") return [sql`position`, sql`position > 0`];
  if ("streamId" in target) return [sql`version`, sql`${inStream(target)} and version > 0`];
  return [sql`position`, sql`position > 0 and source_domain = any (${list(target.sourceDomains)})`];
}

/** Turns facts into tombstones a page at a time, and gives how many. Run it again if it was interrupted. */
export async function eraseFacts(
  { tenantId, tenant }: TenantScope,
  target: ErasureTarget,
  by: Authority,
): Promise<number> {
  const [cursor, within] = pagingOf(target);
  let total = 0;
  for (let after: string | null = "0"; after !== null;) {
    const beyond: Sql = sql`tenant_id = ${tenantId} and ${within} and ${cursor} > ${after}::bigint`;
    const first: boolean = after === "0";
    const done = await ownTransaction({ tenantId, tenant }, async (tx) => {
      const [page] = await run<{ last: string | null; erased: number }>(
        tx,
        sql`
          with page as (
            select max(at) as last
            from (select ${cursor} as at from factline.platform_fact where ${beyond} order by 1 limit ${MAX_LOG_PAGE}::int) places
          ), erased as (
            update factline.platform_fact set submission = null
            where ${beyond} and ${cursor} <= (select last from page) and submission is not null returning 1
          )
          select last::text, (select count(*)::int from erased) as erased from page`,
      );
      const affected = page!.erased;
      if (first || affected)
        await audit(tx, { ...by, tenantId, action: "ledger.erase", target: { erased: target }, affected });
      return page!;
    });
    total += done.erased;
    after = done.last;
  }
  return total;
}
