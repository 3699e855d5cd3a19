import { FactError } from "../fact/errors.js";
import type { FactReference } from "../fact/fact.js";
import { isId } from "../fact/ids.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { beginAttempt, endAttempts } from "./attempts.js";
import type { InboxContext } from "./context.js";
import { type BatchResult, type Entry, entryOf, inStreamOrder, referenceKey, type Ticket } from "./entry.js";
import { outOfTime, type Page, settle } from "./settle.js";

export interface DeliveryOptions {
  /** Stops between transactions. If references are left, the call throws `OUT_OF_TIME`. */
  signal?: AbortSignal;
  /** Hears what became of every fact that the call handled, buffered successors included. */
  onResult?: (result: BatchResult) => void;
}

interface Delivery extends DeliveryOptions {
  context: InboxContext;
  tickets: Map<string, Ticket>;
  drained: Set<Ticket>;
}

function ticketOf({ tickets }: Delivery, reference: FactReference): Ticket {
  const key = referenceKey(reference);
  let ticket = tickets.get(key);
  if (!ticket) tickets.set(key, (ticket = { factId: reference.factId, digest: reference.digest, result: undefined }));
  return ticket;
}

async function load(
  context: InboxContext,
  references: readonly Ticket[],
  from: number,
  forced: boolean,
): Promise<Page> {
  const facts = await context.lookupPage(
    references.slice(from, from + MAX_BATCH_FACTS).map((reference) => reference.factId),
  );
  const seenAt = Date.now();
  const entries = inStreamOrder(facts.map((fact, index) => entryOf(references[from + index]!, fact, forced, seenAt)));
  return { entries, attempts: await beginAttempt(context, entries, false) };
}

function note({ onResult }: Delivery, entries: readonly Entry[]): void {
  for (const entry of entries) {
    if (!entry.result) continue;
    onResult?.(entry.result);
    // A fact can be met twice in a call, as asked for and as a buffered successor. What was done to it counts.
    const before = entry.ticket.result;
    const stands =
      before && before.outcome !== "GAP" && !("error" in entry.result) && entry.result.outcome !== "APPLIED";
    if (!stands) entry.ticket.result = entry.result;
  }
}

/** Settles references a page at a time, looking up the next page while this one commits. */
async function eachPage(
  delivery: Delivery,
  references: readonly Ticket[],
  forced: boolean,
  then: (successors: FactReference[]) => unknown,
): Promise<void> {
  const { context, signal } = delivery;
  let next: Promise<Page> | undefined = load(context, references, 0, forced);
  try {
    for (let taken = 0; next;) {
      const page: Page = await next;
      taken += page.entries.length;
      next = taken < references.length ? load(context, references, taken, forced) : undefined;
      next?.catch(() => {});
      await then(await settle(context, page, signal).finally(() => note(delivery, page.entries)));
      if (next && signal?.aborted) throw outOfTime();
    }
  } catch (error) {
    await next?.then((unused) => endAttempts(context, unused.attempts.slice(0, 1))).catch(() => {});
    throw error;
  }
}

async function drain(delivery: Delivery, successors: FactReference[]): Promise<void> {
  const { drained, signal } = delivery;
  for (let due = successors; due.length > 0 && !signal?.aborted;) {
    const references = due
      .map((reference) => ticketOf(delivery, reference))
      .filter((ticket) => ticket.result?.outcome !== "APPLIED" && drained.size < drained.add(ticket).size);
    due = [];
    if (references.length) await eachPage(delivery, references, false, (more) => (due = due.concat(more)));
  }
}

/** Looks up, decides and applies. Gives a result for each reference, in their order. `forced` tries parked facts now. */
export async function deliver(
  context: InboxContext,
  references: readonly FactReference[],
  options: DeliveryOptions,
  forced = false,
): Promise<BatchResult[]> {
  if (references.length === 0) return [];
  const delivery: Delivery = { ...options, context, tickets: new Map(), drained: new Set() };
  const repeats = new Set<number>();
  const tickets = references.map((reference, index) => {
    if (!isId(reference?.factId) || !isId(reference.digest)) {
      throw new FactError(
        "INVALID_REFERENCE",
        `Reference ${index} must be { factId, digest }, as an append returns them.`,
      );
    }
    const before = delivery.tickets.size;
    const ticket = ticketOf(delivery, reference);
    if (delivery.tickets.size === before) repeats.add(index);
    return ticket;
  });

  await eachPage(delivery, [...delivery.tickets.values()], forced, (successors) => drain(delivery, successors));
  return tickets.map(({ factId, result }, index) =>
    result!.outcome === "APPLIED" && repeats.has(index) ? { factId, outcome: "DUPLICATE" } : result!,
  );
}
