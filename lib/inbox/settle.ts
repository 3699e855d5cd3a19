import { errorCode, FactError } from "../fact/errors.js";
import { type FactReference, streamKeyOf } from "../fact/fact.js";
import type { Blame } from "./apply.js";
import { beginAttempt, endAttempts, leaveSuspects } from "./attempts.js";
import type { InboxContext } from "./context.js";
import { DeadlinePassed } from "./deadline.js";
import { byStream, type Entry, type KnownEntry } from "./entry.js";
import { APPLY_NEVER_FINISHED, APPLY_TIMEOUT } from "./failure.js";
import { positionsOf } from "./last-fact.js";
import type { StreamState } from "./open.js";
import type { LastFactChecks, Readiness } from "./plan.js";
import { needsPreparing, prepareAll } from "./prepare.js";
import { transact } from "./transact.js";

/** With `prepare`, a transaction settles one fact a stream, so it is shown only this many of each. */
const PREPARE_DEPTH = 8;

/** Entries in stream order, and the attempts on record for them. */
export interface Page {
  entries: Entry[];
  attempts: string[];
}

export function outOfTime(): FactError {
  return new FactError(
    "OUT_OF_TIME",
    "The signal aborted before every fact was handled. What was handled is committed.",
  );
}

/** Takes one page through as many transactions as its failures need, until each entry has its result. */
class Settlement {
  /** The last group is next. No group holds a fact that comes, in its stream, before one in a group above it. */
  readonly #groups: Entry[][];
  readonly #suspects: KnownEntry[][] = [];
  /** The suspects of the last rollback, if it named no culprit. */
  #unsolved: KnownEntry[] = [];
  readonly #checks: LastFactChecks = new Map();

  constructor(
    private readonly context: InboxContext,
    private readonly page: Page,
    private readonly alone: boolean,
    private readonly signal: AbortSignal | undefined,
    private readonly successors: FactReference[],
  ) {
    this.#groups = [page.entries];
  }

  async run(): Promise<void> {
    try {
      for (let first = true; this.#groups.length + this.#suspects.length > 0; first = false) {
        const group = this.#groups.pop();
        // A failure or an outside effect that is in hand is written down, however late it is.
        const inHand = group?.some((entry) => entry.failure ?? entry.prepared);
        if (this.signal?.aborted && !first && !inHand) throw outOfTime();
        await (group ? this.#settle(group) : this.#isolate(this.#suspects.pop()!));
      }
    } catch (error) {
      // Only our own: the dead attempts of others still tell of facts that were not reached.
      this.page.attempts.splice(1);
      // A search that takes longer than one call would otherwise start afresh in every call, and never end.
      const unsolved = this.#unsolved.filter((entry) => !entry.result);
      if (errorCode(error, "") === "OUT_OF_TIME") await leaveSuspects(this.context, unsolved);
      throw error;
    } finally {
      await endAttempts(this.context, this.page.attempts);
    }
  }

  readonly #isReady: Readiness = (entry, row) => {
    entry.attempts = row?.attempts ?? 0;
    entry.suspect ||= row?.code === APPLY_NEVER_FINISHED || row?.code === APPLY_TIMEOUT;
    return !this.#mustRunAlone(entry) && !needsPreparing(this.context, entry);
  };

  #mustRunAlone(entry: Entry): boolean {
    return entry.suspect && !this.alone;
  }

  async #settle(group: Entry[]): Promise<void> {
    const last = this.#groups.length + this.#suspects.length === 0;
    const ended = await transact(this.context, {
      group,
      checks: this.#checks,
      isReady: this.#isReady,
      attempts: last ? this.page.attempts : [],
    });
    if ("suspects" in ended) return this.#split(group, ended);
    for (const [entry, result] of ended.plan.results) entry.result = result;
    for (const [entry, result] of ended.failed) entry.result = result;
    for (const successor of ended.successors) this.successors.push(successor);
    const { waiting, unchecked } = ended.plan;
    if (unchecked.length) await this.#checkLastFacts(unchecked, waiting);
    else if (waiting.length) await this.#postpone(waiting);
    else if (last) this.page.attempts = [];
  }

  /** Between transactions, because a look-up may need a connection of the same pool. */
  async #checkLastFacts(streams: StreamState[], waiting: KnownEntry[]): Promise<void> {
    const positions = await positionsOf(
      this.context,
      streams.map((stream) => stream.lastFact!),
    );
    streams.forEach((stream, index) =>
      this.#checks.set(streamKeyOf(stream), positions[index] !== undefined || stream.lastFact!),
    );
    this.#push(waiting);
  }

  #push(...groups: Entry[][]): void {
    this.#groups.push(...groups.filter((group) => group.length > 0).reverse());
  }

  /** After a rollback: names the culprit if there is one suspect, and otherwise halves the suspects. */
  #split(group: Entry[], { suspects, error }: Blame): void {
    this.#unsolved = suspects.length > 1 ? suspects : [];
    if (suspects.length === 1) {
      const culprit = suspects[0]!;
      culprit.failure = { error };
      const end = group.findLastIndex((entry) => entry.fact?.streamKey === culprit.fact.streamKey) + 1;
      // The rest goes in halves, or a page full of failures would be locked and read again for each one.
      const middle = (end + group.length + 1) >> 1;
      this.#push(group.slice(0, end), group.slice(end, middle), group.slice(middle));
    } else if (error instanceof DeadlinePassed) {
      // Halving would wait out the deadline at every step.
      for (const entry of suspects) entry.suspect = true;
      this.#push(group);
    } else {
      const middle = group.indexOf(suspects[suspects.length >> 1]!);
      this.#push(group.slice(0, middle), group.slice(middle));
    }
  }

  /** Queues the entries that a transaction left, and does what the first of each stream was waiting for. */
  async #postpone(waiting: KnownEntry[]): Promise<void> {
    const all = byStream(waiting);
    const streams = all.filter(([head]) => !this.#mustRunAlone(head!));
    if (streams.length < all.length) this.#setAside(all.filter(([head]) => this.#mustRunAlone(head!)).flat());
    const heads = streams.map(([head]) => head!).filter((head) => needsPreparing(this.context, head));
    if (heads.length === 0) return this.#push(streams.flat());

    if (this.signal?.aborted) throw outOfTime();
    await prepareAll(this.context, heads);
    const layers: Entry[][] = [];
    for (const stream of streams)
      stream.forEach((entry, depth) => (layers[Math.floor(depth / PREPARE_DEPTH)] ??= []).push(entry));
    this.#push(...layers);
  }

  /** Suspects run after all else, so that the rest has committed if one of them ends the process. */
  #setAside(entries: KnownEntry[]): void {
    const streams = new Set(entries.map((entry) => entry.fact.streamKey));
    const follows = (entry: Entry): entry is KnownEntry => entry.fact !== null && streams.has(entry.fact.streamKey);
    const groups = this.#groups.splice(0).reverse();
    this.#push(...groups.map((group) => group.filter((entry) => !follows(entry))));
    this.#suspects.push(byStream([...entries, ...groups.flat().filter(follows)]).flat());
  }

  async #isolate(entries: KnownEntry[]): Promise<void> {
    for (const [index, entry] of entries.entries()) {
      if (this.signal?.aborted) throw outOfTime();
      const page = { entries: [entry], attempts: await beginAttempt(this.context, [entry], true) };
      await new Settlement(this.context, page, true, this.signal, this.successors).run();
      // The attempt that cast suspicion was alive after all, and has most likely applied the rest as well.
      if (entry.result!.outcome === "DUPLICATE") return this.#push(entries.slice(index + 1));
    }
  }
}

/** Gives each entry of a page its result, and returns the buffered facts whose turn has come. */
export async function settle(
  context: InboxContext,
  page: Page,
  signal: AbortSignal | undefined,
): Promise<FactReference[]> {
  const successors: FactReference[] = [];
  await new Settlement(context, page, false, signal, successors).run();
  return successors;
}
