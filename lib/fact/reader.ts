import type { Authority, FactHeader, FactReference, StreamVersion, TrustedFact, Vouched } from "./fact.js";

/** One fact in a ledger's answer, not yet verified: its submission, or a tombstone's header. */
export type LedgerEntry = Vouched & {
  /** The digest of the fact at `after`, if the ledger has it and says. */
  afterDigest?: string;
} & ({ submission: string } | { tombstone: FactHeader });

export type StreamReference = FactReference & StreamVersion;

/** The consumer's facts among the positions `(from, through]` of its tenant's log. */
export interface LogPage {
  from: number;
  through: number;
  /** No fact of this consumer lies beyond it. */
  head: number;
  references: FactReference[];
}

/** Where one consumer stands in one tenant's log. */
export interface LogProgress {
  head: number;
  dispatched: number;
  confirmed: number;
}

export interface ReplayRequest extends Authority {
  /** Facts beyond this position are sent again. By default, all that the consumer can see. */
  afterPosition?: number;
}

/** What healing asks of the ledger, for one consumer in one tenant. A list holds at most `MAX_BATCH_FACTS` items. */
export interface HealingReads {
  /** The first `limit` visible facts beyond each given version; `MAX_LOG_PAGE` in all at most. */
  readStreams(streams: readonly StreamVersion[], limit: number): Promise<StreamReference[]>;
  /** Whether the ledger has each version, in the consumer's source domain, whatever the consumer's fact types. */
  hasVersions(versions: readonly StreamVersion[]): Promise<boolean[]>;
  /** Whether each stream has, beyond the version, a fact of the consumer's types that came before its start or scope. */
  hidesBeyond(versions: readonly StreamVersion[]): Promise<boolean[]>;
  /** The next page after the lower of `confirmed` and what the ledger has on record as confirmed. */
  readLog(confirmed: number): Promise<LogPage>;
  /** Records that the consumer holds every fact of a page. */
  confirm(page: Pick<LogPage, "from" | "through">): Promise<void>;
  progress(): Promise<LogProgress>;
  /** Rewinds dispatch. The consumer must be registered with `replayAllowed`. */
  replay(request: ReplayRequest): Promise<void>;
}

/** A transport to the ledger. Nothing that it says is believed until `verifiedReader` has checked it. */
export interface LedgerSource extends HealingReads {
  /** Answers for the first ids, at least one, as many as fit `MAX_BATCH_BYTES`. Null is "not known to this consumer". */
  lookup(factIds: readonly string[]): Promise<(LedgerEntry | null)[]>;
  /** Abandons requests that are under way. */
  close?(): void;
}

/** One consumer's view of one tenant's facts. Every failure is a `FactReadUnavailable`. */
export interface FactReader extends HealingReads {
  /** The calls of one tick share a request. Nothing is cached. It needs no `this`. */
  lookup: (factId: string) => Promise<TrustedFact | null>;
  /** Answers for the first ids, at least one, as many as fit one batch. Ask again for the rest. */
  lookupPage(factIds: readonly string[]): Promise<(TrustedFact | null)[]>;
  /** Call it after delivery has stopped: running look-ups fail, and later ones are refused. */
  close(): void;
}
