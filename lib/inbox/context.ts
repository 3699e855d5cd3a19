import type { Backoff } from "../fact/backoff.js";
import type { TrustedFact } from "../fact/fact.js";
import type { FactReader } from "../fact/reader.js";
import type { ConsumerHandlers } from "./consumer.js";
import type { InboxScope } from "./scope.js";

/** An inbox's options, checked and with their defaults. */
export interface InboxContext extends InboxScope {
  handlers: ConsumerHandlers;
  /** Answers for the first ids, at least one. Throws `FactReadUnavailable` alone. */
  lookupPage(factIds: string[]): Promise<(TrustedFact | null)[]>;
  reader: FactReader | undefined;
  timeoutMs: number;
  backoff: Backoff;
}

export const GAP_BUFFER_FACTS = 1000;
export const MAX_REJECTIONS = 3;
/** A transaction starts no further call after this long, so that every invocation commits progress. */
export const TRANSACTION_MS = 1000;
