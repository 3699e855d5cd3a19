import { pruneInbox, pruneOutbox, systemQueries, tenantTransactions } from "factline";
import type { Stream } from "../checker/history.js";
import { SERVICES } from "../plan/cast.js";
import type { World } from "../world/world.js";
import { BY, type Desk } from "./desk.js";

/** Erases one of the owner's streams in every database. Gives the ids whose content is now gone from its outbox. */
export async function erase(desk: Desk, stream: Stream): Promise<string[]> {
  const { tenantId, sourceDomain, streamId } = stream;
  for (const service of SERVICES) {
    await desk.insist(() => desk.admin("owner", service).erase({ tenantId, sourceDomain, streamId }, BY));
  }
  const read = (part: "owner" | "ledger", table: string) =>
    desk.look<{ id: string; blank: boolean }>(
      part,
      `select fact_id as id, submission is null as blank from factline.${table}
       where (tenant_id, source_domain, stream_id) = ($1, $2, $3)`,
      [tenantId, sourceDomain, streamId],
    );
  const inOutbox = await read("owner", "platform_client_fact_outbox");
  const rows = [...inOutbox, ...(await read("ledger", "platform_fact"))];
  const factIds = [...new Set(rows.filter((row) => row.blank).map((row) => row.id))];
  const kept = new Set(rows.filter((row) => !row.blank).map((row) => row.id));
  const goneFromBoth = factIds.filter((id) => !kept.has(id));
  desk.recorder.actions.erasures.push({ tenantId, factIds, goneFromBoth, ...desk.now("owner") });
  return inOutbox.filter((row) => row.blank).map((row) => row.id);
}

/**
 * Runs retention as if every row had expired, and gives how many went. Rows must outlast the oldest copy that may be
 * restored, so this does nothing once there is a copy.
 */
export async function prune({ desk, backups }: World): Promise<number> {
  let total = 0;
  for (const service of backups.exist ? [] : SERVICES) {
    const { pool } = desk.databases[service];
    const options = { tenant: tenantTransactions(pool), system: systemQueries(pool), retentionMs: 1 };
    total += await desk.insist(() => pruneInbox(options));
    total += await desk.insist(() => pruneOutbox(options));
  }
  return total;
}
