import type { Authority, StreamKey } from "../fact/fact.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { inStream } from "../postgres/streams.js";
import type { SystemQueries } from "../postgres/transaction.js";

/**
 * The inbox keeps no payload, but an error's text may quote one. This drops those texts and makes the facts due, dead
 * letters too, so that the next sweep passes their tombstones. Gives how many rows it changed.
 */
export function eraseInbox(
  { tenantId, tenant }: TenantScope,
  target: StreamKey | "tenant",
  by: Authority,
): Promise<number> {
  const within = sql`tenant_id = ${tenantId} and ${target === "tenant" ? sql`true` : sql`version > 0 and ${inStream(target)}`}`;
  return ownTransaction({ tenantId, tenant }, async (tx) => {
    const [row] = await run<{ affected: number }>(
      tx,
      sql`
        with unvouched as (
          delete from factline.platform_client_fact_dead_letter where ${within} and version is null returning 1
        ), parked as (
          update factline.platform_client_fact_dead_letter set last_error = null, dead_lettered_at = null, next_attempt_at = now()
          where ${within} and version is not null returning 1
        )
        select ((select count(*) from unvouched) + (select count(*) from parked))::int as affected`,
    );
    await audit(tx, { ...by, tenantId, action: "inbox.erase", target: { erased: target }, affected: row!.affected });
    return row!.affected;
  });
}

/** Drops the quarantined messages that mention an id. Nobody could read them, so nobody knows what else they hold. */
export async function eraseQuarantined(system: SystemQueries, id: string): Promise<number> {
  const inJson = JSON.stringify(id).slice(1, -1);
  const dropped = await run(
    system,
    sql`delete from factline.platform_fact_quarantine where strpos(body, ${id}) > 0 or strpos(body, ${inJson}) > 0 returning 1 as one`,
  );
  return dropped.length;
}
