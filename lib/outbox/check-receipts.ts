import pMap from "p-map";
import { errorCode } from "../fact/errors.js";
import type { LastReceipt, Publisher } from "../fact/publisher.js";
import { run, runAlone, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries, TenantTransaction } from "../postgres/transaction.js";

export interface ReceiptCheckOptions {
  system: SystemQueries;
  tenant: TenantTransaction;
  publisher(tenantId: string): Publisher | Promise<Publisher>;
  /** A tenant is checked again after this long: 6 hours by default. */
  idleMs?: number;
  /** Stops between tenants. */
  signal?: AbortSignal;
}

const TENANTS_PER_PASS = 100;
const TENANTS_AT_ONCE = 4;

/** Gives whether the ledger has lost the tenant's last receipt. */
async function checkReceipt(scope: TenantScope, { publisher, signal }: ReceiptCheckOptions): Promise<boolean> {
  const own = sql`tenant_id = ${scope.tenantId}`;
  // Marked first, so that a tenant whose check always fails cannot crowd out the rest.
  const [lastReceipt] = await runAlone<LastReceipt & { lost: boolean }>(
    scope,
    sql`update factline.platform_client_fact_receipt set checked_at = now() where ${own}
        returning fact_id as "factId", position::float8, lost_at is not null as lost`,
  );
  if (!lastReceipt) return false;
  let lost = false;
  try {
    await (await publisher(scope.tenantId)).publish([], { lastReceipt, signal });
  } catch (error) {
    if (errorCode(error, "") !== "LEDGER_RESTORED") throw error;
    lost = true;
  }
  if (lost === lastReceipt.lost) return lost;
  await runAlone(
    scope,
    sql`update factline.platform_client_fact_receipt set lost_at = case when ${lost}::boolean then now() end
        where ${own} and fact_id = ${lastReceipt.factId} and position = ${lastReceipt.position}::bigint`,
  );
  return lost;
}

/**
 * Notices a restore of the ledger in tenants that have nothing to export; the others notice it with their next fact.
 * Gives the tenants that it checked and found to have lost facts.
 */
export async function checkReceipts(options: ReceiptCheckOptions): Promise<string[]> {
  const { system, tenant, signal, idleMs = 6 * 3_600_000 } = options;
  const due = await run<{ tenantId: string }>(
    system,
    sql`select tenant_id as "tenantId" from factline.due_receipts(${idleMs}::float8 * interval '1 ms', ${TENANTS_PER_PASS}::int)`,
  );
  const lost = await pMap(due, ({ tenantId }) => !signal?.aborted && checkReceipt({ tenantId, tenant }, options), {
    concurrency: TENANTS_AT_ONCE,
  });
  return due.filter((_, index) => lost[index]).map(({ tenantId }) => tenantId);
}
