import type { Authority, StreamKey } from "../fact/fact.js";
import type { LedgerPublisher } from "../fact/publisher.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { inStream } from "../postgres/streams.js";
import { outboxRows, voidedFactOf } from "./rows.js";

/** Takes the content out of a stream's or a tenant's outbox rows, and gives how many. */
export async function eraseOutbox(
  scope: TenantScope,
  publisher: LedgerPublisher,
  target: StreamKey | "tenant",
  by: Authority,
): Promise<number> {
  const { tenantId } = scope;
  const within = target === "tenant" ? sql`true` : inStream(target);
  const entry = { ...by, tenantId, action: "outbox.erase", target: { erased: target } };
  let total = 0;
  for await (const rows of outboxRows(scope, sql`submission is not null and ${within}`)) {
    // Tombstones first: they keep the stream whole, and a relay that has read the content already gets their receipts.
    const unsent = rows.filter((row) => !row.exported);
    if (unsent.length) await publisher.void(unsent.map(voidedFactOf), by);
    await ownTransaction(scope, async (tx) => {
      await run(
        tx,
        sql`
          update factline.platform_client_fact_outbox
          set submission = null, content_digest = null,
            exported_at = coalesce(exported_at, now()), dead_lettered_at = null, last_error_code = null
          where tenant_id = ${tenantId} and fact_id = any (${list(rows.map((row) => row.factId))})`,
      );
      await audit(tx, { ...entry, affected: rows.length });
    });
    total += rows.length;
  }
  await ownTransaction(scope, async (tx) => {
    // A payload's digest would let whoever can guess the payload confirm the guess.
    await run(
      tx,
      sql`update factline.platform_client_fact_pruned set content_digest = null
          where tenant_id = ${tenantId} and ${within} and content_digest is not null`,
    );
    // Even with no row left, the entry tells `reconcile` of the erasure, should the ledger forget it.
    if (total === 0) await audit(tx, { ...entry, affected: 0 });
  });
  return total;
}
