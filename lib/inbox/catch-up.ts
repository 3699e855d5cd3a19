import type { FactReference } from "../fact/fact.js";
import { runAlone } from "../postgres/run.js";
import { fieldsOf, list, sql } from "../postgres/sql.js";
import { checkForRestore, moveConfirmation, readConfirmation } from "./confirmation.js";
import type { InboxContext } from "./context.js";
import { deliver, type DeliveryOptions } from "./deliver.js";
import { writeLastFact } from "./last-fact.js";
import { inInbox } from "./scope.js";
import { readerOf } from "./trusted-lookup.js";

export interface InboxProgress {
  /** No fact of this consumer lies beyond this position of the tenant's log. */
  head: number;
  /** The consumer holds every fact up to this position. */
  confirmed: number;
  /** Streams that hold facts which they have not applied. */
  blockedStreams: number;
  /** Everything that the ledger has for this consumer is confirmed and applied, and the ledger has lost none of it. */
  caughtUp: boolean;
}

async function notHeld(context: InboxContext, references: readonly FactReference[]): Promise<FactReference[]> {
  if (references.length === 0) return [];
  const [row] = await runAlone<{ places: string | null }>(
    context,
    sql`
      select factline.not_held(${context.tenantId}, ${context.consumerId},
        ${list(references.map((reference) => reference.factId))}, ${list(references.map((reference) => reference.digest))}) as places`,
  );
  return fieldsOf(row!.places).map(([place]) => references[Number(place) - 1]!);
}

/** Reads the log from the last confirmed position to its present head, handles what never arrived, and confirms. */
export async function catchUp(context: InboxContext, options: DeliveryOptions): Promise<void> {
  const reader = readerOf(context, "Catching up");
  // The head as first seen, or a busy tenant would keep this going for ever.
  let goal = Infinity;
  do {
    // For each page, as a restore of either database can come between two.
    const own = await readConfirmation(context);
    const page = await reader.readLog(own.position);
    const seenAt = Date.now();
    await checkForRestore(context, own, page.head);
    goal = Math.min(goal, page.head);
    await deliver(context, await notHeld(context, page.references), options);
    const last = page.references.at(-1);
    const lastFact = last && writeLastFact(last, seenAt);
    if (page.through !== own.position && !(await moveConfirmation(context, own, page.through, lastFact))) continue;
    await reader.confirm(page);
    if (page.through >= goal) return;
  } while (!options.signal?.aborted);
}

export async function progressOf(context: InboxContext): Promise<InboxProgress> {
  const reader = readerOf(context, "Reading progress");
  // In this order, a position beyond the ledger's head cannot come of a catch-up that ran in between.
  const own = await readConfirmation(context);
  const { head, ...ledger } = await reader.progress();
  const restored = await checkForRestore(context, own, head);
  const confirmed = Math.min(ledger.confirmed, own.position);
  const inbox = inInbox(context);
  const [row] = await runAlone<{ blocked: number; failing: boolean }>(
    context,
    sql`
      select (select count(*)::int from factline.platform_client_fact_watermark where ${inbox} and repair_at is not null) as blocked,
        exists (select from factline.platform_client_fact_dead_letter where ${inbox} and version is not null) as failing`,
  );
  const { blocked, failing } = row!;
  return {
    head,
    confirmed,
    blockedStreams: blocked,
    caughtUp: confirmed >= head && blocked === 0 && !failing && !restored,
  };
}
