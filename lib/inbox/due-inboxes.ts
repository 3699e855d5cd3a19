import { run } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

/** The tenants in which one of these consumers has a retry due or a blocked stream, longest waiting first. */
export function inboxesToSweep(
  system: SystemQueries,
  consumerIds: readonly string[],
): Promise<{ tenantId: string; consumerId: string }[]> {
  return run(
    system,
    sql`select tenant_id as "tenantId", consumer_id as "consumerId" from factline.due_inboxes(${list(consumerIds)})`,
  );
}
