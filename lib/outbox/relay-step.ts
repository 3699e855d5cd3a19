import { MAX_BATCH_BYTES } from "../fact/limits.js";
import type { LastReceipt } from "../fact/publisher.js";
import type { Submission } from "../fact/submission.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";

export interface DueRow extends Submission {
  attempts: number;
  /** It waits behind a fact of its stream whose version the ledger has given to another. */
  held: boolean;
  /** The tenant's highest receipt, the same in every row. */
  lastPosition: number | null;
  lastFactId: string | null;
}

/** What became of a batch. A failure without a delay is a dead letter. */
export interface Settlement {
  exported: string[];
  /** The highest of their receipts. */
  lastReceipt?: LastReceipt;
  failed: { factId: string; code: string; delayMs: number | undefined }[];
}

export interface Lease {
  holder: string;
  ms: number;
}

/** Settles the last batch and takes the next. With `limit` 0 it lets the tenant go, and gives a row if more is due. */
export function relayStep(
  scope: TenantScope,
  lease: Lease,
  { exported, lastReceipt, failed }: Settlement,
  limit: number,
): Promise<DueRow[]> {
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", digest, attempts, submission, held, last_position::float8 as "lastPosition", last_fact as "lastFactId"
      from factline.relay_step(
        ${scope.tenantId}, ${lease.holder}, ${lease.ms}::int, ${limit}::int, ${MAX_BATCH_BYTES}::int, ${list(exported)},
        ${list(failed.map((row) => row.factId))}, ${list(failed.map((row) => row.code))},
        ${list(failed.map((row) => row.delayMs))}::int[], ${lastReceipt?.position}::bigint, ${lastReceipt?.factId})`,
  );
}
