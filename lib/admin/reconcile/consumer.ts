// Brings one consumer's inbox into line with the ledger, once the ledger has all that the outbox can give it.
import { lostAfter, readConfirmation, resetConfirmation } from "../../inbox/confirmation.js";
import { hasDigest, readLastFact, writeLastFact } from "../../inbox/last-fact.js";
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
import { cursors, lowerConfirmed, newestFacts, newestUpTo, receivedSince, storedFacts } from "../../ledger/restore.js";
import { unexportedDigests } from "../../outbox/restore.js";
import { raiseHeadsTo, voidRanges } from "./owner.js";
import { find, leaveUnchecked, type OwnersRun, type Run } from "./report.js";

/** Gives the digests under which each id exists. The outbox is read first, so that a fact in flight is seen in one part. */
async function digestsOf(
  run: OwnersRun,
  inbox: InboxScope,
  factIds: string[],
): Promise<(factId: string) => (string | undefined)[]> {
  const unexported = await unexportedDigests(run.outbox, factIds);
  const stored = await storedFacts(run.ledger, factIds, inbox.consumerId);
  return (factId) => [unexported.get(factId), stored.get(factId)?.digest];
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

/** Moves a watermark whose last fact is lost back to the last fact that both the consumer and the ledger have. */
async function rewound(run: Run, inbox: InboxScope, mark: Watermark): Promise<Watermark> {
  const { consumerId } = inbox;
  const { seenAt } = readLastFact(mark.lastFact!);
  // What the ledger received since is new to the consumer, unless it is an old fact that was exported again.
  const recent = await receivedSince(run.ledger, consumerId, mark, new Date(seenAt));
  const processed = await processedDigests(
    inbox,
    recent.map((fact) => fact.factId),
  );
  const fresh = recent.filter((fact) => processed.get(fact.factId) !== fact.digest);
  const fork = fresh.reduce((lowest, fact) => Math.min(lowest, fact.previousVersion), mark.version);
  const [shared] = await newestUpTo(run.ledger, [{ ...mark, version: fork }], consumerId);
  const version = shared?.version ?? 0;
  find(run, "CONSUMER_AHEAD", { ...mark, previousVersion: version, consumerId });
  return { ...mark, version, lastFact: shared ? writeLastFact(shared, seenAt) : null };
}

async function reconcileWatermarks(run: OwnersRun, inbox: InboxScope, marks: Watermark[]): Promise<void> {
  const { consumerId } = inbox;
  // The owner never hands out a version that a consumer has passed, and no fact can come for the ones that it skips.
  await voidRanges(run, await raiseHeadsTo(run, marks));

  const idOf = (mark: Watermark): string => readLastFact(mark.lastFact!).factId;
  const digests = await digestsOf(run, inbox, marks.filter((mark) => mark.lastFact).map(idOf));
  const isLost = (mark: Watermark): boolean =>
    mark.lastFact !== null && !digests(idOf(mark)).some((digest) => hasDigest(mark.lastFact!, digest));
  const doubtful = marks.filter((mark) => mark.highest > mark.version || isLost(mark));
  const highest = await newestUpTo(
    run.ledger,
    doubtful.map((mark) => ({ ...mark, version: mark.highest })),
    consumerId,
  );
  for (const [index, mark] of doubtful.entries()) {
    const wanted = {
      ...(isLost(mark) ? await rewound(run, inbox, mark) : mark),
      highest: highest[index]?.version ?? 0,
    };
    if (isLost(mark) || wanted.highest < mark.highest) await resetWatermark(inbox, mark, wanted);
  }

  const unnamed = marks.filter((mark) => mark.lastFact === null && mark.version > 0);
  const passed = await newestUpTo(run.ledger, unnamed, consumerId);
  const named = unnamed.flatMap((mark, at) =>
    passed[at] ? { ...mark, lastFact: writeLastFact(passed[at], Date.now()) } : [],
  );
  if (named.length) await adoptLastFacts(inbox, named);
}

/**
 * Has the consumer read the log again from where its own record and the ledger's still agree. A restore of the
 * ledger stays on record unless the consumer's streams have been reconciled too.
 */
export async function reconcilePosition(run: Run, inbox: InboxScope, streamsReconciled: boolean): Promise<void> {
  const { consumerId } = inbox;
  const cursorOf = async (): Promise<{ head: number; confirmed: number }> =>
    (await cursors(run.ledger)).find((cursor) => cursor.consumerId === consumerId) ?? { head: 0, confirmed: 0 };
  // A consumer writes its own position first. In this order, one that is at work does not look restored.
  const { confirmed } = await cursorOf();
  const own = await readConfirmation(inbox);
  const { head } = await cursorOf();

  const lastId = own.lastFact === null ? [] : [readLastFact(own.lastFact).factId];
  const [last] = (await storedFacts(run.ledger, lastId, consumerId)).values();
  const lastPosition = last && hasDigest(own.lastFact!, last.digest) ? last.position : undefined;
  const after = Math.min(own.restoredAfter ?? Infinity, lostAfter(own, lastPosition, head) ?? Infinity);
  let { position } = own;
  if (after < Infinity) {
    const [shared] = await newestFacts(run.ledger, 1, { receivedBy: new Date(after) });
    position = Math.min(position, confirmed, shared?.position ?? 0);
    await resetConfirmation(inbox, position, streamsReconciled ? null : after);
    const why = `The ledger has lost facts that the consumer ${JSON.stringify(consumerId)} has seen. Reconcile again with their owner's database as DATABASE_URL.`;
    if (!streamsReconciled) leaveUnchecked(run, why);
  }
  if (position < confirmed) await lowerConfirmed(run.ledger, consumerId, position);
  if (position < confirmed || after < Infinity) run.report.positionsReset++;
}

export async function reconcileStreams(run: OwnersRun, inbox: InboxScope): Promise<void> {
  await dropLostFacts(run, inbox);
  for await (const marks of watermarks(inbox)) await reconcileWatermarks(run, inbox, marks);
}
