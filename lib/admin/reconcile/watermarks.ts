// Brings one consumer's streams into line with the ledger, once the ledger has all that the outbox can give it.
import { hasDigest, isNamed, readLastFact, writeLastFact } from "../../inbox/last-fact.js";
import {
  adoptLastFacts,
  dropWaitingFacts,
  processedDigests,
  resetWatermark,
  waitingFacts,
  type Watermark,
  watermarks,
} from "../../inbox/restore.js";
import type { InboxScope } from "../../inbox/scope.js";
import { newestUpTo, receivedSince, storedFacts } from "../../ledger/restore.js";
import { appendedFacts } from "../../outbox/restore.js";
import { raiseHeadsTo, voidRanges } from "./owner.js";
import { find, type OwnersRun } from "./report.js";

/** Gives the digests under which each id exists. The outbox is read first, so that a fact in flight is seen in one part. */
async function digestsOf(
  run: OwnersRun,
  inbox: InboxScope,
  factIds: string[],
): Promise<(factId: string) => (string | undefined)[]> {
  const appended = await appendedFacts(run.outbox, factIds);
  const stored = await storedFacts(run.ledger, factIds, inbox.consumerId);
  return (factId) => [
    appended.get(factId)?.exported ? undefined : appended.get(factId)?.digest,
    stored.get(factId)?.digest,
  ];
}

async function dropLostFacts(run: OwnersRun, inbox: InboxScope): Promise<void> {
  for await (const facts of waitingFacts(inbox)) {
    const digests = await digestsOf(
      run,
      inbox,
      facts.map((fact) => fact.factId),
    );
    const lost = facts.filter((fact) => !digests(fact.factId).includes(fact.digest));
    if (lost.length) await dropWaitingFacts(inbox, lost);
    for (const fact of lost)
      find(run, "WAITING_FACT_LOST", { ...fact, previousVersion: fact.version - 1, consumerId: inbox.consumerId });
  }
}

/** The version at which the ledger's facts begin to be new to the consumer, if that is below the watermark. */
async function forkOf(run: OwnersRun, inbox: InboxScope, mark: Watermark, seenAt: number): Promise<number | undefined> {
  const recent = await receivedSince(run.ledger, inbox.consumerId, mark, new Date(seenAt));
  if (recent.length === 0) return undefined;
  // An old fact that was exported again has a processed row or, if a snapshot covers it, an old outbox row.
  const ids = recent.map((fact) => fact.factId);
  const [processed, appended] = await Promise.all([processedDigests(inbox, ids), appendedFacts(run.outbox, ids)]);
  const fresh = recent.filter(
    ({ factId, digest }) => processed.get(factId) !== digest && (appended.get(factId)?.at ?? Infinity) > seenAt,
  );
  return fresh.length ? fresh.reduce((lowest, fact) => Math.min(lowest, fact.previousVersion), Infinity) : undefined;
}

/** A watermark, moved back to the last fact at or below `fork` that the consumer can see. */
async function rewound(
  run: OwnersRun,
  { consumerId }: InboxScope,
  mark: Watermark,
  fork: number,
  seenAt: number,
): Promise<Watermark> {
  const [shared] = await newestUpTo(run.ledger, [{ ...mark, version: fork }], consumerId);
  const version = shared?.version ?? 0;
  find(run, "CONSUMER_AHEAD", { ...mark, previousVersion: version, consumerId });
  return { ...mark, version, lastFact: shared ? writeLastFact(shared, seenAt) : null };
}

async function reconcilePage(
  run: OwnersRun,
  inbox: InboxScope,
  marks: Watermark[],
  restoredAfter: number | undefined,
): Promise<void> {
  const { consumerId } = inbox;
  // The owner never hands out a version that a consumer has passed, and no fact can come for the ones that it skips.
  await voidRanges(run, await raiseHeadsTo(run, marks));

  const idOf = (mark: Watermark): string => readLastFact(mark.lastFact!).factId;
  const digests = await digestsOf(run, inbox, marks.filter((mark) => isNamed(mark.lastFact)).map(idOf));
  const moved = new Map<Watermark, Watermark>();
  for (const mark of marks.filter(({ version }) => version > 0)) {
    const { lastFact } = mark;
    const lost = isNamed(lastFact) && !digests(idOf(mark)).some((digest) => hasDigest(lastFact, digest));
    const seenAt = mark.lastFact === null ? restoredAfter : readLastFact(mark.lastFact).seenAt;
    if (seenAt === undefined || (isNamed(lastFact) && !lost)) continue;
    const fork = (await forkOf(run, inbox, mark, seenAt)) ?? (lost ? mark.version : undefined);
    if (fork !== undefined) moved.set(mark, await rewound(run, inbox, mark, fork, seenAt));
  }

  const doubtful = marks.filter((mark) => mark.highest > mark.version || moved.has(mark));
  const seen = await newestUpTo(
    run.ledger,
    doubtful.map((mark) => ({ ...mark, version: mark.highest })),
    consumerId,
  );
  for (const [index, mark] of doubtful.entries()) {
    const highest = seen[index]?.version ?? 0;
    if (moved.has(mark) || highest < mark.highest)
      await resetWatermark(inbox, mark, { ...(moved.get(mark) ?? mark), highest });
  }

  const unnamed = marks.filter((mark) => !isNamed(mark.lastFact) && mark.version > 0 && !moved.has(mark));
  const passed = await newestUpTo(run.ledger, unnamed, consumerId);
  const named = unnamed.flatMap((mark, at) =>
    passed[at] ? { ...mark, lastFact: writeLastFact(passed[at], Date.now()) } : [],
  );
  if (named.length) await adoptLastFacts(inbox, named);
}

/** `restoredAfter` is when the ledger last had all that the consumer has confirmed, if it has lost some of that. */
export async function reconcileWatermarks(
  run: OwnersRun,
  inbox: InboxScope,
  restoredAfter: number | undefined,
): Promise<void> {
  await dropLostFacts(run, inbox);
  for await (const marks of watermarks(inbox)) await reconcilePage(run, inbox, marks, restoredAfter);
}
