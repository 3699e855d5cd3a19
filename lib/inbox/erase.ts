import type { Authority, StreamKey } from "../fact/fact.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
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

const TENANT_MEMBER = /"tenantId"\s*:\s*("(?:[^"\\]|\\.)*")/;
const WORD_CHARACTER = /[\p{L}\p{N}_-]/u;

/** As plain text or in a JSON string, and not as part of a longer name. */
function mentions(body: string, id: string): boolean {
  return [id, JSON.stringify(id).slice(1, -1)].some((spelt) => {
    for (let at = body.indexOf(spelt); at >= 0; at = body.indexOf(spelt, at + 1)) {
      if (!WORD_CHARACTER.test(body.charAt(at - 1) + body.charAt(at + spelt.length))) return true;
    }
    return false;
  });
}

function isOwn(body: string, tenantId: string): boolean {
  const named = TENANT_MEMBER.exec(body)?.[1];
  if (named === undefined) return mentions(body, tenantId);
  try {
    return JSON.parse(named) === tenantId;
  } catch {
    return false;
  }
}

/**
 * Drops a tenant's quarantined messages: all, or those that mention a stream. Nobody could read them, so nobody knows what
 * else they hold. A message is the tenant's if its `tenantId` says so or, without one, if it mentions the tenant.
 */
export async function eraseQuarantined(
  system: SystemQueries,
  tenantId: string,
  target: StreamKey | "tenant",
): Promise<number> {
  const messages = await run<{ id: string; body: string }>(
    system,
    sql`select id::text, body from factline.platform_fact_quarantine`,
  );
  const ids = messages
    .filter(({ body }) => isOwn(body, tenantId) && (target === "tenant" || mentions(body, target.streamId)))
    .map((message) => message.id);
  const dropped = await run(
    system,
    sql`delete from factline.platform_fact_quarantine where id = any (${list(ids)}::bigint[]) returning 1 as one`,
  );
  return dropped.length;
}
