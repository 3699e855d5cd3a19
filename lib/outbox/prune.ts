import { prune, type PruneOptions } from "../postgres/prune.js";
import { sql } from "../postgres/sql.js";

const OUTBOX = {
  name: "outbox",
  column: "exported_at",
  table: sql`factline.platform_client_fact_outbox`,
  at: sql`exported_at`,
  keep: sql`
    insert into factline.platform_client_fact_pruned
    select tenant_id, fact_id, source_domain, stream_id, fact_type, version, digest, content_digest from deleted
    where content_digest is not null or submission is null
    on conflict do nothing`,
};

/** Deletes outbox rows that were exported long ago, in every tenant. Heads, dead letters and the callers' own ids stay. */
export function pruneOutbox(options: PruneOptions): Promise<number> {
  return prune(OUTBOX, options);
}
