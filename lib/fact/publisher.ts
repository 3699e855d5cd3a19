import type { Authority, FactHeader, FactReference, StreamKey } from "./fact.js";
import type { Submission } from "./submission.js";

/** The ledger's word that it holds a fact, at this position of the tenant's log. */
export interface Receipt extends FactReference {
  position: number;
}

/** Why one fact got no receipt. Only the codes of `PERMANENT_REJECTIONS` are final; any other is tried again. */
export interface Refusal {
  factId: string;
  code: string;
  message: string;
  retryAfterMs?: number;
}

export type IntakeResult = Receipt | Refusal;

export const PERMANENT_REJECTIONS: ReadonlySet<string> = new Set([
  "TENANT_NOT_REGISTERED",
  "FACT_TYPE_NOT_REGISTERED",
  "FACT_ID_CONFLICT",
  "STREAM_VERSION_CONFLICT",
  "INVALID_FACT",
  "FACT_TOO_LARGE",
]);

export type VoidedFact = FactHeader & FactReference;

export type LastReceipt = Pick<Receipt, "factId" | "position">;

export interface PublishOptions {
  signal?: AbortSignal;
  /**
   * Given by a relay: the highest receipt that its outbox has, or null. A ledger that lacks that fact throws
   * `LEDGER_RESTORED`. It also treats the facts as an outbox's, whose versions are used up whatever the answer: a repeat
   * under a new version gets a receipt, and the facts behind a `STREAM_VERSION_CONFLICT` get `STREAM_HELD`.
   */
  lastReceipt?: LastReceipt | null;
}

export const STREAM_HELD = {
  code: "STREAM_HELD",
  message: "The ledger holds another fact at an earlier version of this stream. Run `factline reconcile`.",
};

/** One tenant's way into the ledger. */
export interface Publisher {
  /** Answers for each submission, in order. Whatever it throws is an outage, never a verdict on a fact. */
  publish(submissions: readonly Submission[], options?: PublishOptions): Promise<IntakeResult[]>;
}

/** A publisher that also carries an operator's tombstones. */
export interface LedgerPublisher extends Publisher {
  /** Fills whatever the ledger lacks of these facts' version ranges with tombstones, so that their streams go on. */
  void(facts: readonly VoidedFact[], by: Authority): Promise<void>;
  /** Turns a stream's facts, or with `"tenant"` all the tenant's, into tombstones. Gives how many lost their content. */
  erase(target: StreamKey | "tenant", by: Authority): Promise<number>;
}
