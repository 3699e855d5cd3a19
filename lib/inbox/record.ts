import type { FactReference } from "../fact/fact.js";
import { runLast } from "../postgres/run.js";
import { fieldsOf, list, type Sql, sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type InboxContext, MAX_REJECTIONS } from "./context.js";
import { type BatchResult, type Entry, referenceKey } from "./entry.js";
import { describeFailure } from "./failure.js";
import { writeLastFact } from "./last-fact.js";
import type { InboxState } from "./open.js";
import type { Plan } from "./plan.js";

/** Buffered facts that one transaction hands on. Any beyond that wait for the sweep. */
const MAX_SUCCESSORS = 20_000;

export interface Recorded {
  /** The results of the entries that failed. */
  failed: [Entry, BatchResult][];
  /** Buffered facts whose turn has come. */
  successors: FactReference[];
}

function json(rows: readonly object[]): Sql {
  return sql`${rows.length ? JSON.stringify(rows) : null}::json`;
}

function rowOf({ factId: id, digest, fact }: Entry): object {
  if (!fact) return { id, digest };
  return {
    id,
    digest,
    domain: fact.sourceDomain,
    stream: fact.streamId,
    type: fact.factType,
    version: fact.version,
    after: fact.after,
  };
}

/** The streams whose row is not right as `open` left it. */
function corrections({ streams }: Plan): object[] {
  return streams
    .filter(({ state, watermark }) => state.wasBlocked || watermark < state.highest)
    .map(({ state, watermark, last, parked, added }) => ({
      domain: state.sourceDomain,
      stream: state.streamId,
      version: watermark,
      last: last ? writeLastFact(last, last.fact.seenAt) : state.lastFact,
      blocked: watermark < state.highest,
      parked: parked && watermark < state.highest,
      buffers: state.buffered.size + added > 0,
    }));
}

/** Writes a plan as its transaction's last statement, and ends the given attempts with it. */
export async function record(
  tx: FactTransaction,
  context: InboxContext,
  plan: Plan,
  state: InboxState,
  attempts: readonly string[],
): Promise<Recorded> {
  const processed = plan.pass.length ? [...plan.pass, ...plan.apply] : plan.apply;
  const failures = plan.fail.map(({ entry, error }) => ({
    ...rowOf(entry),
    ...describeFailure(error, (state.failures.get(entry)?.attempts ?? 0) + 1, context.backoff),
  }));
  const [row] = await runLast<{ counted: string | null; successors: string | null }>(
    context.tenant,
    tx,
    sql`
      select counted, successors from factline.record_batch(
        ${context.tenantId}, ${context.consumerId},
        ${list(processed.map((entry) => entry.factId))}, ${list(processed.map((entry) => entry.digest))},
        ${list(plan.pass.map(() => true))}::boolean[], ${list(attempts)},
        ${json(plan.clear.map(rowOf))}, ${json(plan.buffer.map(rowOf))}, ${json(failures)}, ${json(corrections(plan))},
        ${MAX_REJECTIONS}::int, ${MAX_SUCCESSORS}::int)`,
  );

  const counts = new Map(fieldsOf(row!.counted).map(([factId, digest, ...count]) => [`${factId}\t${digest}`, count]));
  return {
    failed: plan.fail.map(({ entry, error }, index) => {
      const [count, dead] = counts.get(referenceKey(entry))!;
      const outcome = dead === "1" ? "DEAD_LETTERED" : "RETRYING";
      return [entry, { factId: entry.factId, outcome, code: failures[index]!.code, attempts: Number(count), error }];
    }),
    successors: fieldsOf(row!.successors).map(([factId, digest]) => ({ factId: factId!, digest: digest! })),
  };
}
