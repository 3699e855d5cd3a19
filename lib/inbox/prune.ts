import { prune, type PruneOptions } from "../postgres/prune.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { pruneQuarantine } from "./quarantine.js";

const PROCESSED = {
  name: "processed",
  column: "processed_at",
  table: sql`factline.platform_client_fact_processed`,
  at: sql`processed_at`,
};
const ATTEMPTS = {
  name: "attempt",
  column: "started_at",
  table: sql`factline.platform_client_fact_attempt`,
  at: sql`started_at`,
};
/** Well past the time in which a dead worker's messages come back. */
const ATTEMPT_MS = 3_600_000;
const UNVOUCHED_ROWS = 1000;

/** Deletes old processed rows in every tenant, and gives how many. A pruned fact that comes again is `STALE`. */
export async function pruneInbox(options: PruneOptions): Promise<number> {
  await pruneQuarantine(options.system);
  await run(
    options.system,
    sql`select 1 as one from factline.prune_unvouched(interval '1 day', ${UNVOUCHED_ROWS}::int)`,
  );
  await prune(ATTEMPTS, { ...options, retentionMs: ATTEMPT_MS });
  return prune(PROCESSED, options);
}
