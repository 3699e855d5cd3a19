// Brings one consumer's inbox into line with the ledger.
import { type Confirmation, lostAfter, readConfirmation, resetConfirmation } from "../../inbox/confirmation.js";
import { hasDigest, readLastFact } from "../../inbox/last-fact.js";
import { hasHeldFacts, releaseHeldFacts } from "../../inbox/restore.js";
import type { InboxScope } from "../../inbox/scope.js";
import { cursors, lowerConfirmed, newestFact, storedFacts } from "../../ledger/restore.js";
import { leaveUnchecked, type OwnersRun, type Run } from "./report.js";
import { reconcileWatermarks } from "./watermarks.js";

async function cursorOf(run: Run, { consumerId }: InboxScope): Promise<{ head: number; confirmed: number }> {
  return (await cursors(run.ledger)).find((cursor) => cursor.consumerId === consumerId) ?? { head: 0, confirmed: 0 };
}

/** When the ledger last had all that the consumer has confirmed, if it has lost some of that. */
async function restoredAfter(run: Run, inbox: InboxScope, own: Confirmation): Promise<number | undefined> {
  const { head } = await cursorOf(run, inbox);
  const lastId = own.lastFact === null ? [] : [readLastFact(own.lastFact).factId];
  const [last] = (await storedFacts(run.ledger, lastId, inbox.consumerId)).values();
  const lastPosition = last && hasDigest(own.lastFact!, last.digest) ? last.position : undefined;
  const after = Math.min(own.restoredAfter ?? Infinity, lostAfter(own, lastPosition, head) ?? Infinity);
  return after < Infinity ? after : undefined;
}

/** Without `owner`, a fact that the ledger lacks may yet be exported again, so the consumer's streams stay as they are. */
export async function reconcileConsumer(run: Run, inbox: InboxScope, owner: OwnersRun | undefined): Promise<void> {
  // A consumer writes its own position first. In this order, one that is at work does not look restored.
  const { confirmed } = await cursorOf(run, inbox);
  const own = await readConfirmation(inbox);
  const after = await restoredAfter(run, inbox, own);
  if (owner) await reconcileWatermarks(owner, inbox, after);

  // It reads the log again from where its own record and the ledger's still agree.
  let { position } = own;
  if (after !== undefined) {
    const shared = await newestFact(run.ledger, new Date(after));
    position = Math.min(position, confirmed, shared?.position ?? 0);
    await resetConfirmation(inbox, position, owner ? null : after);
  }
  if (position < confirmed) await lowerConfirmed(run.ledger, inbox.consumerId, position);
  if (position < confirmed || after !== undefined) run.report.positionsReset++;

  if (owner) await releaseHeldFacts(inbox);
  else if (after !== undefined || (await hasHeldFacts(inbox))) {
    leaveUnchecked(
      run,
      `The ledger has lost facts that the consumer ${JSON.stringify(inbox.consumerId)} has seen. Reconcile again with their owner's database as DATABASE_URL.`,
    );
  }
}
