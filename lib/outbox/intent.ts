import { v7 as uuidv7 } from "uuid";
import { assertContext, assertNames, assertVersion } from "../fact/envelope.js";
import type { FactMetadata, StreamKey } from "../fact/fact.js";
import { type Cause, followUpId, withLineage } from "../fact/lineage.js";
import { assertKnownKeys } from "../fact/options.js";
import { assertFits, submissionParts, type SubmissionParts } from "../fact/submission.js";

/** A fact as its owner states it. */
export interface FactIntent<Payload = unknown> extends StreamKey {
  tenantId: string;
  factType: string;
  payload: Payload;
  /** By default a UUIDv7 or, in a handler, a UUID that follows from the cause. Give one to make the append safe to repeat. */
  factId?: string;
  /** By default the stream's next. It must be above the stream's last, and may skip. */
  version?: number;
  /** By default now. */
  occurredAt?: string | Date;
  metadata?: FactMetadata;
  /** The fact that this one follows from. Inside `apply` it is known already; give it in `applyBatch`. */
  causedBy?: Cause;
}

export interface CheckedIntent extends StreamKey, SubmissionParts {
  tenantId: string;
  factId: string;
  factType: string;
  version: number | undefined;
  idGiven: boolean;
}

const KEYS = [
  "tenantId",
  "sourceDomain",
  "streamId",
  "factType",
  "payload",
  "factId",
  "version",
  "occurredAt",
  "metadata",
  "causedBy",
];

/** Fills in the defaults and canonicalises. Throws `INVALID_FACT` or `FACT_TOO_LARGE`. */
export function checkIntent(intent: FactIntent, limit: number): CheckedIntent {
  assertKnownKeys(intent, KEYS, "A fact", "INVALID_FACT");
  const { tenantId, sourceDomain, streamId, factType, payload, version, metadata } = intent;
  const { factId = followUpId(intent) ?? uuidv7(), occurredAt: time = new Date() } = intent;
  const occurredAt = time instanceof Date ? time.toJSON() : time;
  const fact = { tenantId, factId, sourceDomain, streamId, factType, occurredAt, payload, metadata };
  assertNames(fact);
  assertContext(fact);
  if (version !== undefined) assertVersion(version);
  fact.metadata = withLineage(metadata, intent.causedBy);
  const { opening, content, closing } = submissionParts(fact, limit);
  // With the shortest versions there are. The database measures again once it knows them.
  assertFits(`${opening}${content}0${closing}1}`, limit);
  return {
    tenantId,
    factId,
    sourceDomain,
    streamId,
    factType,
    version,
    idGiven: intent.factId !== undefined,
    opening,
    content,
    closing,
  };
}
