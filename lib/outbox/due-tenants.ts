import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

/** The tenants that have facts to export, the one that has waited longest first. */
export async function tenantsWithDueFacts(system: SystemQueries): Promise<string[]> {
  const rows = await run<{ tenant_id: string }>(system, sql`select tenant_id from factline.due_tenants()`);
  return rows.map((row) => row.tenant_id);
}
