import { prune, type PruneOptions } from "../postgres/prune.js";
import { sql } from "../postgres/sql.js";

/** Deletes outbox rows that were exported long ago, in every tenant. Stream heads and dead letters stay. */
export function pruneOutbox(options: PruneOptions): Promise<number> {
  return prune(
    { name: "outbox", column: "exported_at", table: sql`factline.platform_client_fact_outbox`, at: sql`exported_at` },
    options,
  );
}
