import type { Facts } from "./facts.js";
import type { Anomaly, Committed, ConsumerHistory, History, Stored } from "./history.js";
import { anomaly, deliveryKey, markKey, referenceKey, streamKey } from "./keys.js";
import { covers, visibility } from "./scope.js";

/** Where a fact of the ledger stands with one consumer that can see it. */
export interface Arrival {
  fact: Stored;
  consumerId: string;
  applied: boolean;
  /** The consumer must apply it, and has not. */
  missing: boolean;
  /** It is a dead letter that the workload planted, or waits behind one. */
  blocked: boolean;
}

/**
 * The facts that their owner still has and the ledger lacks. A restore may rightly lose only a fact that it took from its
 * owner, and that the ledger does not have either.
 */
export function absentFromLedger({ committed }: History, facts: Facts): Committed[] {
  const { timeline } = facts;
  return committed.filter(
    (fact) =>
      timeline.lasted(fact) &&
      !facts.isGivenUp(fact) &&
      !facts.storedOfMark(markKey(fact)).some((row) => timeline.lasted(row)),
  );
}

export function* arrivalsOf(history: History, facts: Facts, consumer: ConsumerHistory): Iterable<Arrival> {
  const { timeline } = facts;
  const { consumerId } = consumer;
  const own = <Row extends { consumerId: string }>(rows: Row[]): Row[] =>
    rows.filter((row) => row.consumerId === consumerId);
  const lasting = <Row extends { consumerId: string; database: string; at: number }>(rows: Row[]): Row[] =>
    own(rows).filter((row) => timeline.lasted(row));
  const applied = new Set(lasting(history.effects).map(markKey));
  const loaded = new Set(lasting(history.snapshots).flatMap((snapshot) => facts.coveredBy(snapshot).map(markKey)));
  const skipped = new Set(lasting(history.skips).map(deliveryKey));
  const dead = new Set(own(history.deadLetters).map(referenceKey));
  const scopes = facts.scopesAt(consumer, Infinity);
  const blockedStreams = new Set<string>();

  const inLedger = history.stored.filter((row) => row.sourceDomain === consumer.sourceDomain && timeline.lasted(row));
  for (const fact of inLedger.sort((a, b) => a.version - b.version)) {
    if (fact.mark === null || visibility(scopes, fact) === "no") continue;
    const reference = { tenantId: fact.tenantId, factId: fact.factId, digest: fact.digest, consumerId };
    const excused = skipped.has(deliveryKey(reference)) || facts.isGivenUp(fact) || loaded.has(markKey(fact));
    // The row of a forged reference excuses nothing, nor does one that should have gone with a skip.
    if (dead.has(referenceKey(reference)) && facts.isPlanted(fact, consumerId, "rejection")) {
      if (!skipped.has(deliveryKey(reference))) blockedStreams.add(streamKey(fact));
    }
    // A fact that was out of scope before the ledger's restore may have been passed since, as history is.
    const owed = !excused && facts.visibilities(consumer, fact).every((answer) => answer === "yes");
    const isApplied = applied.has(markKey(fact));
    yield {
      fact,
      consumerId,
      applied: isApplied,
      missing: owed && !isApplied,
      blocked: blockedStreams.has(streamKey(fact)),
    };
  }
}

/** Each fact in scope was sent and applied, unless it was given up, is a dead letter, or waits behind one. */
export function* checkArrivals(history: History, facts: Facts): Iterable<Anomaly> {
  for (const fact of absentFromLedger(history, facts))
    yield anomaly("lost", fact, "it committed, and the ledger lacks it");
  const sent = new Set(history.sent.map(deliveryKey));
  for (const consumer of history.consumers) {
    const scopes = facts.scopesAt(consumer, Infinity);
    for (const { fact, consumerId, applied, missing, blocked } of arrivalsOf(history, facts, consumer)) {
      const delivery = { tenantId: fact.tenantId, factId: fact.factId, consumerId };
      if (blocked && applied) yield anomaly("reordered", delivery, "it was applied at or behind a dead letter");
      if (missing && !blocked)
        yield anomaly("lost", delivery, `version ${fact.version} of stream ${fact.streamId} was never applied`);
      // Catch-up would hide this one from the effects.
      if (!sent.has(deliveryKey(delivery)) && visibility(scopes, fact) === "yes")
        yield anomaly("never-sent", delivery, "the queue never accepted it");
    }
  }
}

/** A bootstrap that succeeds promises all that follows its snapshot, so the consumer's start must hide none of it. */
export function* checkSnapshots({ snapshots, consumers }: History, facts: Facts): Iterable<Anomaly> {
  for (const snapshot of snapshots) {
    const { consumerId, tenantId, version } = snapshot;
    const consumer = consumers.find((each) => each.consumerId === consumerId)!;
    const [first] = facts.scopesAt(consumer, snapshot.at);
    for (const fact of facts.streamOf(snapshot)) {
      if (fact.version <= version || !first || !covers(first, fact.factType)) continue;
      if (fact.position > (first.earliest[tenantId] ?? 0)) continue;
      yield anomaly(
        "lost",
        { ...fact, consumerId },
        `it lies between the snapshot at ${version} and the consumer's start`,
      );
    }
  }
}
