import { type Backoff, MAX_BACKOFF_MS } from "../fact/backoff.js";
import { errorCode } from "../fact/errors.js";
import {
  type IntakeResult,
  PERMANENT_REJECTIONS,
  type Publisher,
  type Refusal,
  STREAM_HELD,
} from "../fact/publisher.js";
import { isReceiptFor } from "../fact/verify.js";
import type { DueRow, Settlement } from "./relay-step.js";

/** What `onFailure` hears, once the row has it. */
export interface RelayFailure {
  tenantId: string;
  factId: string;
  code: string;
  attempts: number;
  /** True for a permanent rejection; otherwise the fact is tried again by itself. */
  deadLettered: boolean;
  /** What the publisher threw or answered. */
  error: unknown;
}

export interface PublishedBatch extends Settlement {
  failures: Omit<RelayFailure, "tenantId">[];
}

async function offer(
  publisher: Publisher,
  rows: readonly DueRow[],
  signal: AbortSignal | undefined,
): Promise<(IntakeResult | undefined)[]> {
  const free = rows.filter((row) => !row.held);
  const { lastPosition: position = null, lastFactId: factId } = rows[0] ?? {};
  const lastReceipt = position === null ? null : { position, factId: factId! };
  const answers = free.length ? await publisher.publish(free, { signal, lastReceipt }) : [];
  let next = 0;
  return rows.map((row) => (row.held ? { factId: row.factId, ...STREAM_HELD } : answers?.[next++]));
}

/** Offers a batch to the ledger, and sorts its rows into exported, deferred and rejected. */
export async function publishBatch(
  publisher: Publisher,
  rows: readonly DueRow[],
  backoff: Backoff,
  signal: AbortSignal | undefined,
): Promise<PublishedBatch> {
  const batch: PublishedBatch = { exported: [], failed: [], failures: [] };
  let answers: (IntakeResult | undefined)[] = [];
  let thrown: { error: unknown } | undefined;
  try {
    answers = await offer(publisher, rows, signal);
  } catch (error) {
    // Running out of time is not the ledger's failure: the rows stay due as they were.
    if (signal?.aborted) return batch;
    thrown = { error };
  }

  rows.forEach((row, index) => {
    const answer = answers[index];
    if (isReceiptFor(row, answer)) {
      if (answer.position > (batch.lastReceipt?.position ?? 0)) batch.lastReceipt = answer;
      return void batch.exported.push(row.factId);
    }
    const { factId } = row;
    const refusal = answer?.factId === factId ? answer : undefined;
    const error = thrown ? thrown.error : refusal;
    const code = errorCode(error, thrown ? "PUBLISH_FAILED" : "BAD_LEDGER_ANSWER");
    const deadLettered = !thrown && PERMANENT_REJECTIONS.has(code);
    const attempts = row.attempts + 1;
    const askedMs = Number((error as Partial<Refusal> | undefined)?.retryAfterMs) || 0;
    const delayMs = Math.round(Math.min(MAX_BACKOFF_MS, Math.max(backoff(attempts), askedMs)));
    batch.failed.push({ factId, code, delayMs: deadLettered ? undefined : delayMs });
    batch.failures.push({ factId, code, attempts, deadLettered, error });
  });
  keepOrder(batch, rows);
  return batch;
}

/** Deals the jittered delays out again in rising order, so that facts which failed together come back in their order. */
function keepOrder({ failed, failures }: PublishedBatch, rows: readonly DueRow[]): void {
  const deferred = failed.filter(
    (row, index) => row.delayMs !== undefined && failures[index]!.attempts === rows[0]!.attempts + 1,
  );
  const delays = deferred.map((row) => row.delayMs!).sort((a, b) => a - b);
  deferred.forEach((row, index) => (row.delayMs = delays[index]));
}
