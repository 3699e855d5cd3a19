import type { FactReference } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { runAlone } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { InboxContext } from "./context.js";
import { deliver, type DeliveryOptions } from "./deliver.js";

/** Tries each parked fact that is due, once: one that fails again is due only after this pass began. */
export async function retryDue(context: InboxContext, options: DeliveryOptions): Promise<void> {
  let began: string | undefined;
  while (!options.signal?.aborted) {
    // Under row-level security a bare coalesce cannot bound an index scan.
    const until = sql`(select coalesce(${began}::timestamptz, now()))`;
    const due = await runAlone<FactReference & { began: string }>(
      context,
      sql`
        select fact_id as "factId", digest, to_json(${until}) #>> '{}' as began from factline.platform_client_fact_dead_letter
        where tenant_id = ${context.tenantId} and consumer_id = ${context.consumerId} and dead_lettered_at is null
          and next_attempt_at <= ${until}
        order by next_attempt_at limit ${MAX_BATCH_FACTS}::int`,
    );
    began = due[0]?.began;
    await deliver(context, due, options);
    if (due.length < MAX_BATCH_FACTS) return;
  }
}
