import type { LedgerPublisher } from "../../fact/publisher.js";
import { changeAudited, type Order, type Selection } from "../../postgres/operator-sql.js";
import { run, runAlone, type TenantScope } from "../../postgres/run.js";
import { list, sql } from "../../postgres/sql.js";
import { outboxRows, voidedFactOf } from "../rows.js";
import { deadLetters, WAITING } from "./failures.js";

/** Gives up dead letters for good, and gives how many. If it is interrupted, run it again. */
export async function voidDeadLetters(
  scope: TenantScope,
  publisher: LedgerPublisher,
  selection: Selection,
  order: Order,
): Promise<number> {
  const { actor, reason } = order;
  let total = 0;
  for await (const rows of outboxRows(scope, deadLetters(scope.tenantId, selection))) {
    // Tombstones first: until the ledger has them, the row is all that says why the stream waits.
    await publisher.void(rows.map(voidedFactOf), { actor, reason });
    const voided = await changeAudited(scope, "outbox.void", order, (tx) =>
      run<{ factId: string }>(
        tx,
        sql`
          update factline.platform_client_fact_outbox
          set submission = null, content_digest = null, exported_at = now(), dead_lettered_at = null, last_error_code = null
          where tenant_id = ${scope.tenantId} and fact_id = any (${list(rows.map((row) => row.factId))}) and exported_at is null
          returning fact_id as "factId"`,
      ),
    );
    total += voided.length;
  }
  // The facts that were held behind these go on now, and in the order of their appends.
  await runAlone(
    scope,
    sql`update factline.platform_client_fact_outbox set next_attempt_at = least(created_at, now())
        where tenant_id = ${scope.tenantId} and ${WAITING} and last_error_code = 'STREAM_HELD'`,
  );
  return total;
}
