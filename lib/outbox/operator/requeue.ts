import { defaultBackoff } from "../../fact/backoff.js";
import { inBatches, MAX_BATCH_FACTS } from "../../fact/limits.js";
import type { Publisher } from "../../fact/publisher.js";
import { changeAudited, type Order, type Selection } from "../../postgres/operator-sql.js";
import { run, runAlone, type TenantScope } from "../../postgres/run.js";
import { list, type Sql, sql } from "../../postgres/sql.js";
import { publishBatch } from "../publish-batch.js";
import { type DueRow, relayStep } from "../relay-step.js";
import { deadLetters, deferred } from "./failures.js";

export interface Requeued {
  factId: string;
  bytes: number;
}

export interface RequeueOutcome {
  exported: number;
  /** Left to the relay: the ledger did not answer, or is not at hand. */
  pending: number;
  /** New dead letters, by code. */
  rejected: Record<string, number>;
}

/** Makes failed rows due. Their ids, bytes, digests and attempts stay. */
export function requeue(scope: TenantScope, selection: Selection, order: Order): Promise<Requeued[]> {
  const makeDue = (condition: Sql): Sql => sql`
    update factline.platform_client_fact_outbox
    set dead_lettered_at = null, last_error_code = null, next_attempt_at = least(next_attempt_at, now())
    where ${condition} returning fact_id as "factId", coalesce(octet_length(submission), 0) as bytes, version`;
  return changeAudited(scope, "outbox.requeue", order, (tx) =>
    run<Requeued>(
      tx,
      sql`
        with dead as (${makeDue(deadLetters(scope.tenantId, selection))}), late as (${makeDue(deferred(scope.tenantId, selection))})
        select "factId", bytes from (table dead union all table late) requeued order by version`,
    ),
  );
}

/**
 * Offers requeued facts to the ledger and records its answers, as the relay would. It leaves the tenant's other facts
 * alone, and needs no lease: a relay that sends the same fact gets the same receipt.
 */
export async function follow(
  scope: TenantScope,
  publisher: Publisher,
  facts: readonly Requeued[],
  outcome: RequeueOutcome,
): Promise<void> {
  let answering = true;
  for (const batch of inBatches(facts, MAX_BATCH_FACTS, (fact) => fact.bytes)) {
    if (!answering) {
      outcome.pending += batch.length;
      continue;
    }
    const rows = await runAlone<DueRow>(
      scope,
      sql`
        select found.*, receipt.position::float8 as "lastPosition", receipt.fact_id as "lastFactId"
        from factline.held_streams(${scope.tenantId}) held
          left join factline.platform_client_fact_receipt receipt on tenant_id = ${scope.tenantId},
          unnest(${list(batch.map((fact) => fact.factId))}) id,
          lateral (
            select fact_id as "factId", digest, attempts, submission,
              (version > (held ->> (source_domain || chr(9) || stream_id))::bigint) is true as held
            from factline.platform_client_fact_outbox
            where tenant_id = ${scope.tenantId} and fact_id = id and submission is not null offset 0
          ) found`,
    );
    const answers = await publishBatch(publisher, rows, defaultBackoff, undefined);
    await relayStep(scope, { holder: "operator", ms: 0 }, answers, 0);
    const rejections = answers.failures.filter((failure) => failure.deadLettered);
    for (const { code } of rejections) outcome.rejected[code] = (outcome.rejected[code] ?? 0) + 1;
    const late = answers.failures.length - rejections.length;
    // A row without content has been erased meanwhile, and its tombstone exported.
    outcome.exported += batch.length - answers.failures.length;
    outcome.pending += late;
    answering = late < batch.length;
  }
}
