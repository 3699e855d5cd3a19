import { FactError, FactReadUnavailable } from "../fact/errors.js";
import { FollowUps } from "../fact/follow-ups.js";
import { isContention, sqlStateOf } from "../postgres/sql-errors.js";
import { isPooled } from "../postgres/tenant-transactions.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type InboxContext, TRANSACTION_MS } from "./context.js";
import { DeadlinePassed, withDeadline } from "./deadline.js";
import type { KnownEntry } from "./entry.js";
import { APPLY_TIMEOUT } from "./failure.js";
import { Loan } from "./loan.js";
import { traced } from "./traced.js";

const IN_ABORTED_TRANSACTION = "25P02";

/** The `applyBatch` handlers that have appended a fact without naming its cause. They get one fact at a time. */
const oneAtATime = new WeakSet<object>();

/** The transaction must roll back, and one or more of `suspects` is the reason. */
export interface Blame {
  suspects: KnownEntry[];
  error: unknown;
}

/** A statement found the transaction aborted, so a handler before it caught a database error and went on. */
export function unmasked(error: unknown): unknown {
  return sqlStateOf(error) === IN_ABORTED_TRANSACTION ? swallowed(error) : error;
}

function swallowed(cause: unknown): FactError {
  return new FactError(
    "SWALLOWED_SQL_ERROR",
    "The handler caught a database error and went on. Let it through, or use a savepoint.",
    { cause },
  );
}

/** Asks the connection, not the error, whether this is an outage: a handler's own ECONNRESET is not one. Throws if it is. */
async function isAborted(tx: FactTransaction): Promise<boolean> {
  try {
    await tx.query("select 1");
    return false;
  } catch (error) {
    if (sqlStateOf(error) === IN_ABORTED_TRANSACTION) return true;
    throw error;
  }
}

/** Calls a consumer's handler for the facts of one transaction. Outages and contention are thrown. */
export class Application {
  readonly applied: KnownEntry[] = [];
  blame: Blame | undefined;
  readonly #stoppedStreams = new Set<string>();
  readonly #until = performance.now() + TRANSACTION_MS;
  readonly #pooled: boolean;

  constructor(
    private readonly context: InboxContext,
    private readonly tx: FactTransaction,
  ) {
    this.#pooled = isPooled(context.tenant);
  }

  async run(entries: KnownEntry[]): Promise<void> {
    const { applyBatch } = this.context.handlers;
    if (applyBatch && !oneAtATime.has(applyBatch)) return this.#try(entries);
    for (const entry of entries) {
      if (this.#done()) return;
      await this.#try([entry]);
    }
  }

  #done(): boolean {
    const progressed = this.applied.length + this.#stoppedStreams.size > 0;
    return this.blame !== undefined || (progressed && performance.now() > this.#until);
  }

  async #try(part: KnownEntry[]): Promise<void> {
    const entries = this.#stoppedStreams.size
      ? part.filter(({ fact }) => !this.#stoppedStreams.has(fact.streamKey))
      : part;
    if (entries.length === 0) return;
    const loan = new Loan(this.tx, this.#pooled);
    const followUps = new FollowUps(this.context, entries);
    let failure: { error: unknown } | undefined;
    try {
      await withDeadline(() => this.#call(loan.tx, entries, followUps), this.context.timeoutMs, APPLY_TIMEOUT);
    } catch (error) {
      failure = { error };
    }
    loan.over = followUps.over = true;
    if (followUps.causeUnknown) {
      oneAtATime.add(this.context.handlers.applyBatch!);
      return void (this.blame = { suspects: entries, error: failure?.error });
    }
    if (!failure && loan.failed && (await isAborted(this.tx))) failure = { error: swallowed(loan.failed.error) };
    if (!failure) return void this.applied.push(...entries);

    const { error } = failure;
    if (error instanceof FactReadUnavailable || isContention(error)) throw error;
    if (error instanceof DeadlinePassed) return void (this.blame = { suspects: entries, error });
    // A call that threw before it sent anything left nothing to undo. A host's transaction has other ways in.
    if (this.#pooled && !loan.used && (entries.length === 1 || performance.now() < this.#until))
      return this.#narrow(entries, error);
    await isAborted(this.tx);
    const earlier = !loan.failed || sqlStateOf(loan.failed.error) === IN_ABORTED_TRANSACTION;
    const suspects = earlier && sqlStateOf(error) === IN_ABORTED_TRANSACTION ? [...this.applied, ...entries] : entries;
    this.blame = { suspects, error: unmasked(error) };
  }

  async #narrow(entries: KnownEntry[], error: unknown): Promise<void> {
    if (entries.length === 1) {
      entries[0]!.failure = { error };
      this.#stoppedStreams.add(entries[0]!.fact.streamKey);
      return;
    }
    const middle = entries.length >> 1;
    await this.#try(entries.slice(0, middle));
    if (!this.#done()) await this.#try(entries.slice(middle));
  }

  #call(tx: FactTransaction, entries: KnownEntry[], followUps: FollowUps): Promise<unknown> {
    const { handlers } = this.context;
    const facts = entries.map((entry) => entry.fact.copy!());
    const prepared = entries.map((entry) => entry.prepared?.value);
    return handlers.applyBatch
      ? traced(this.context, "applyBatch", facts, () => handlers.applyBatch!(tx, facts, prepared), followUps)
      : traced(this.context, "apply", facts, () => handlers.apply!(tx, facts[0]!, prepared[0]), followUps);
  }
}
