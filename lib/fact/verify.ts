import { digestOf, isDigest } from "./digest.js";
import { assertHeader, isCount } from "./envelope.js";
import { FactReadUnavailable } from "./errors.js";
import type { DeliveredFact, FactHeader, FactReference, TrustedFact } from "./fact.js";
import { isId } from "./ids.js";
import type { IntakeResult, Receipt } from "./publisher.js";
import type { LedgerEntry } from "./reader.js";

/** Its constructor returns another object, on which a subclass's private field then lands. */
class Host {
  constructor(fact: object) {
    return fact;
  }
}

/** Ties a fact to the entry it was parsed from: unseen by handlers, and far cheaper than a WeakMap or a hidden property. */
class Sourced extends Host {
  readonly #entry: LedgerEntry;

  constructor(fact: TrustedFact, entry: LedgerEntry) {
    super(fact);
    this.#entry = entry;
  }

  static entryOf(fact: object): LedgerEntry | undefined {
    return #entry in fact ? fact.#entry : undefined;
  }
}

export function demand(condition: unknown, problem: string): asserts condition {
  if (condition) return;
  throw new FactReadUnavailable(`The ledger's answer does not check out: ${problem}.`, { code: "BAD_LEDGER_ANSWER" });
}

export function isReference(value: unknown): value is FactReference {
  const reference = value as Partial<FactReference> | null | undefined;
  return isId(reference?.factId) && isDigest(reference.digest);
}

function isPosition(value: unknown): boolean {
  return isCount(value) && value > 0;
}

/** Whether an answer is a receipt for exactly the bytes that were sent. */
export function isReceiptFor(sent: FactReference, answer: IntakeResult | undefined): answer is Receipt {
  const receipt = answer as Partial<Receipt> | undefined;
  return receipt?.factId === sent.factId && receipt.digest === sent.digest && isPosition(receipt.position);
}

function contentOf(entry: LedgerEntry): FactHeader {
  if ("tombstone" in entry) {
    demand(isDigest(entry.digest), "a tombstone has no digest");
    assertHeader(entry.tombstone);
    const { tenantId, factId, sourceDomain, streamId, factType, version, previousVersion } = entry.tombstone;
    const tombstone = { tenantId, factId, sourceDomain, streamId, factType, version, previousVersion, tombstone: true };
    return tombstone;
  }
  demand(digestOf(entry.submission) === entry.digest, "a digest is not that of its submission");
  const fact: unknown = JSON.parse(entry.submission);
  assertHeader(fact);
  demand("payload" in fact && !("tombstone" in fact), "a submission is not a fact");
  return fact;
}

/** The one check of a look-up's answer, whichever way it came. */
export function verifyEntry(entry: LedgerEntry, tenantId: string, factId: string): TrustedFact {
  let fact: TrustedFact;
  try {
    fact = contentOf(entry) as TrustedFact;
  } catch (error) {
    if (error instanceof FactReadUnavailable) throw error;
    // A parser's message quotes the text it choked on, so it is not passed on.
    demand(false, "a fact is malformed, or its versions are out of order");
  }
  fact.digest = entry.digest;
  fact.position = entry.position;
  fact.after = entry.after;
  demandAsked(fact, tenantId, factId);
  demand(isPosition(entry.position), "a fact's receipt has no position");
  new Sourced(fact, entry);
  return fact;
}

/** What must hold of any look-up's answer, a host's own included. */
export function demandAsked(fact: TrustedFact, tenantId: string, factId: string): void {
  demand(fact.tenantId === tenantId, "a fact belongs to another tenant");
  demand(fact.factId === factId, "a fact is not the one asked for");
  demand(isCount(fact.after) && fact.after <= fact.previousVersion, "a fact's `after` is out of order");
}

/** The digest of the fact that this one comes after, where the ledger's answer had it. */
export function afterDigestOf(fact: TrustedFact): string | undefined {
  return Sourced.entryOf(fact)?.afterDigest;
}

/**
 * Gives the ledger's copy on every call, whatever a handler did to the one before. A verified fact is handed out as it
 * is the first time, and parsed again only if it is needed again.
 */
export function copiesOf(fact: DeliveredFact): () => DeliveredFact {
  const entry = Sourced.entryOf(fact);
  if (!entry || !("submission" in entry)) return () => structuredClone(fact);
  let used = false;
  return () => {
    const { submission, digest, position, after } = entry;
    if (used) return Object.assign(JSON.parse(submission) as DeliveredFact, { digest, position, after });
    used = true;
    return fact;
  };
}
