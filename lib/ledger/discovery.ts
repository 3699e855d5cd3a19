import type { Subscription } from "../fact/sender.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

export interface CheckpointOptions {
  /** A subscription that is not behind is checked after this long without a word: 6 hours by default. */
  idleMs?: number;
}

const BEHIND_PER_PASS = 5000;
const IDLE_PER_PASS = 200;

export async function tenantsToDispatch(system: SystemQueries): Promise<string[]> {
  const rows = await run<{ tenant_id: string }>(system, sql`select tenant_id from factline.undispatched_tenants()`);
  return rows.map((row) => row.tenant_id);
}

export function dueCheckpoints(
  system: SystemQueries,
  { idleMs = 6 * 3_600_000 }: CheckpointOptions = {},
): Promise<Subscription[]> {
  return run(
    system,
    sql`select tenant_id as "tenantId", consumer_id as "consumerId", queue
        from factline.due_checkpoints(${BEHIND_PER_PASS}::int, ${idleMs}::float8 * interval '1 ms', ${IDLE_PER_PASS}::int)`,
  );
}
