import type { Committed, ConsumerHistory, FactKey, History, Scope, Snapshot, Stored } from "./history.js";
import { idKey, indexBy, markKey, streamKey } from "./keys.js";
import { type Visibility, visibility } from "./scope.js";
import { Timeline } from "./timeline.js";

/** A history's facts, indexed for the checks. */
export class Facts {
  readonly timeline: Timeline;
  readonly commitsOfMark: (key: string) => readonly Committed[];
  readonly commitsOfId: (key: string) => readonly Committed[];
  readonly storedOfMark: (key: string) => readonly Stored[];
  readonly storedOfId: (key: string) => readonly Stored[];
  readonly storedOfStream: (key: string) => readonly Stored[];
  readonly #givenUp: Set<string>;
  readonly #ledgerEnds: number[];

  constructor(history: History) {
    const { committed, stored, erasures, voided } = history;
    this.timeline = new Timeline(history.restores);
    this.commitsOfMark = indexBy(committed, markKey);
    this.commitsOfId = indexBy(committed, idKey);
    this.storedOfMark = indexBy(stored, markKey);
    this.storedOfId = indexBy(stored, idKey);
    this.storedOfStream = indexBy(stored, streamKey);
    const erased = erasures.flatMap(({ tenantId, factIds }) => factIds.map((factId) => ({ tenantId, factId })));
    this.#givenUp = new Set([...erased, ...voided].map(idKey));
    this.#ledgerEnds = this.timeline.endsOf(history.ledgerDatabase);
  }

  /** An operator erased or voided it. Consumers may have passed its tombstone, even if a restore took that back. */
  isGivenUp(fact: FactKey): boolean {
    return this.#givenUp.has(idKey(fact));
  }

  isPlanted(fact: FactKey, consumerId: string, as: "rejection" | "fault"): boolean {
    return this.commitsOfId(idKey(fact)).some(({ planted }) => planted?.as === as && planted.consumerId === consumerId);
  }

  /** The registry as the ledger had it just before this time. */
  scopesAt(consumer: ConsumerHistory, time: number): Scope[] {
    return consumer.scopes.filter((scope) => this.timeline.holds(scope, time));
  }

  /** An answer for each life of the ledger that had both the consumer and the fact. */
  visibilities(consumer: ConsumerHistory, fact: FactKey): Visibility[] {
    const answers: Visibility[] = [];
    for (const row of this.storedOfId(idKey(fact))) {
      if (row.sourceDomain !== consumer.sourceDomain) continue;
      for (const end of this.#ledgerEnds) {
        const scopes = this.timeline.holds(row, end) ? this.scopesAt(consumer, end) : [];
        if (scopes.length) answers.push(visibility(scopes, row));
      }
    }
    return answers;
  }

  /** The end of the ledger's life in which this time lies. */
  ledgerEndAfter(time: number): number {
    return this.#ledgerEnds.find((end) => end > time)!;
  }

  /** The stream's facts, as the ledger numbered them when the snapshot was loaded. */
  streamOf(snapshot: Snapshot): Stored[] {
    const end = this.ledgerEndAfter(snapshot.at);
    return this.storedOfStream(streamKey(snapshot)).filter((row) => row.mark !== null && this.timeline.holds(row, end));
  }

  coveredBy(snapshot: Snapshot): Stored[] {
    return this.streamOf(snapshot).filter((row) => row.version <= snapshot.version);
  }
}
