import {
  compareStreams,
  type DeliveredFact,
  type FactHeader,
  type FactReference,
  streamKeyOf,
  type TrustedFact,
} from "../fact/fact.js";
import { afterDigestOf, copiesOf } from "../fact/verify.js";
import type { Outcome } from "./decide.js";

export type BatchOutcome = Outcome | "RETRYING" | "DEAD_LETTERED";

export interface BatchResult {
  factId: string;
  outcome: BatchOutcome;
  /** The code of a parked fact's error, or `GAP_BUFFER_FULL`. */
  code?: string;
  /** How many attempts at a parked fact have failed. */
  attempts?: number;
  /** What this call's attempt threw. Absent for a parked fact that was left alone. */
  error?: unknown;
}

/** A distinct reference of one call, with what has become of it so far. */
export interface Ticket extends FactReference {
  result: BatchResult | undefined;
}

/** The inbox's own notes on a fact, out of reach of the handlers. */
export interface Known extends Omit<FactHeader, "tenantId" | "factId"> {
  streamKey: string;
  digest: string;
  after: number;
  afterDigest: string | undefined;
  /** When the ledger answered. */
  seenAt: number;
  /** Absent for a tombstone. */
  copy: (() => DeliveredFact) | undefined;
}

/** One reference on its way through the inbox. It outlives the transactions that roll back. */
export interface Entry extends FactReference {
  ticket: Ticket;
  /** Null unless the ledger vouches for this id with this digest. */
  fact: Known | null;
  /** Tried even if it is parked and not yet due. */
  forced: boolean;
  /** It may hang or kill the process, so it gets a transaction of its own. */
  suspect: boolean;
  /** Failures on record. */
  attempts: number;
  prepared: { value: unknown } | undefined;
  /** It has failed in this call. The next transaction records that instead of trying it again. */
  failure: { error: unknown } | undefined;
  result: BatchResult | undefined;
}

export type KnownEntry = Entry & { fact: Known };

export function referenceKey({ factId, digest }: FactReference): string {
  return `${factId}\t${digest}`;
}

function knownOf(fact: TrustedFact, seenAt: number): Known {
  const { sourceDomain, streamId, factType, version, previousVersion, digest, after } = fact;
  const copy = fact.tombstone ? undefined : copiesOf(fact);
  return {
    sourceDomain,
    streamId,
    streamKey: streamKeyOf(fact),
    factType,
    version,
    previousVersion,
    digest,
    after,
    afterDigest: afterDigestOf(fact),
    seenAt,
    copy,
  };
}

export function entryOf(ticket: Ticket, found: TrustedFact | null, forced: boolean, seenAt: number): Entry {
  const { factId, digest } = ticket;
  const fact = found?.digest === digest ? knownOf(found, seenAt) : null;
  return {
    factId,
    digest,
    ticket,
    fact,
    forced,
    suspect: false,
    attempts: 0,
    prepared: undefined,
    failure: undefined,
    result: undefined,
  };
}

/** By stream, in lock order, then by version. References that nobody vouches for come last. */
export function inStreamOrder(entries: readonly Entry[]): Entry[] {
  const known = entries.filter((entry): entry is KnownEntry => entry.fact !== null);
  const streams = byStream(known).sort((a, b) => compareStreams(a[0]!.fact, b[0]!.fact));
  const sorted: Entry[] = [];
  for (const stream of streams) sorted.push(...stream.sort((a, b) => a.fact.version - b.fact.version));
  return known.length === entries.length ? sorted : sorted.concat(entries.filter((entry) => entry.fact === null));
}

export function byStream(entries: readonly KnownEntry[]): KnownEntry[][] {
  const streams = new Map<string, KnownEntry[]>();
  for (const entry of entries) {
    const stream = streams.get(entry.fact.streamKey);
    if (stream) stream.push(entry);
    else streams.set(entry.fact.streamKey, [entry]);
  }
  return [...streams.values()];
}
