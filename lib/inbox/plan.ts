import { FactRejected } from "../fact/errors.js";
import { GAP_BUFFER_FACTS } from "./context.js";
import { decide, type Rejection, REJECTION_MESSAGES } from "./decide.js";
import type { BatchResult, Entry, KnownEntry } from "./entry.js";
import { hasDigest, ledgerRestored } from "./last-fact.js";
import type { FailureRow, InboxState, StreamState } from "./open.js";

export interface StreamPlan {
  state: StreamState;
  watermark: number;
  /** The entry that moved the watermark last. */
  last: KnownEntry | undefined;
  /** Facts that this transaction adds to the gap buffer. */
  added: number;
  /** Its next fact has failed, now or before. */
  parked: boolean;
  /** Its next fact is left to a later transaction, and with it the rest. */
  waiting: boolean;
}

/** All that one transaction does with a group of entries. */
export interface Plan {
  apply: KnownEntry[];
  /** Passed without `apply`: tombstones, and facts that an operator skipped. */
  pass: KnownEntry[];
  buffer: KnownEntry[];
  fail: { entry: Entry; error: unknown }[];
  /** Entries whose failure row no longer holds. */
  clear: Entry[];
  waiting: KnownEntry[];
  /** The streams that wait until the ledger has been asked for their last fact. */
  unchecked: StreamState[];
  streams: StreamPlan[];
  /** For each entry that neither fails nor waits. */
  results: [Entry, BatchResult][];
}

/** Whether a fact whose turn has come can be applied in this transaction. */
export type Readiness = (entry: KnownEntry, row: FailureRow | undefined) => boolean;

/** By stream: true if the ledger has its last fact, or else the last fact that the ledger lacks. */
export type LastFactChecks = Map<string, true | string>;

/** All that a plan is made from. */
export interface Grounds {
  state: InboxState;
  checks: LastFactChecks;
  isReady: Readiness;
}

type Decision = ReturnType<typeof decide>;

function isLastFactKept({ fact }: Entry, stream: StreamPlan | undefined, checks: LastFactChecks): boolean | undefined {
  const lastFact = stream?.state.lastFact;
  // The usual case costs nothing: the look-up names the fact that this one comes after.
  if (!lastFact || stream.last || hasDigest(lastFact, fact!.afterDigest)) return true;
  const check = checks.get(fact!.streamKey);
  return check === true || (check === lastFact ? false : undefined);
}

function buffer(plan: Plan, entry: KnownEntry, stream: StreamPlan): BatchResult {
  const { buffered } = stream.state;
  if (!buffered.has(entry.fact.version)) {
    if (buffered.size + stream.added >= GAP_BUFFER_FACTS)
      return { factId: entry.factId, outcome: "GAP", code: "GAP_BUFFER_FULL" };
    stream.added++;
    plan.buffer.push(entry);
  }
  return { factId: entry.factId, outcome: "GAP" };
}

function errorOf(entry: Entry, decision: Decision, row: FailureRow | undefined): unknown {
  if (decision === "APPLIED") return entry.failure!.error;
  // A row that the ledger once vouched for keeps its stream, and an operator's skip, until its fact is back.
  if (decision === "LEDGER_RESTORED" || decision === "GAP" || (!entry.fact && row?.vouched)) return ledgerRestored();
  return new FactRejected(decision, REJECTION_MESSAGES[decision as Rejection]);
}

/** Whether the fact goes by without `apply`: it is a tombstone, or an operator has skipped it. */
function passes({ fact }: Entry, decision: Decision, row: FailureRow | undefined): boolean {
  if (!fact) return false;
  if (decision === "VERSION_CHAIN_CONFLICT") return row?.skip === true;
  return (decision === "APPLIED" || decision === "PROCESSED_FACT_CONFLICT") && (!fact.copy || row?.skip === true);
}

function advance(entry: Entry, stream: StreamPlan | undefined): void {
  if (!stream || entry.fact!.version <= stream.watermark) return;
  stream.watermark = entry.fact!.version;
  stream.last = entry as KnownEntry;
}

/** Gives the entry's result, unless it fails or waits. */
function planEntry(
  plan: Plan,
  entry: Entry,
  stream: StreamPlan | undefined,
  { state, checks, isReady }: Grounds,
): BatchResult | undefined {
  const { factId, digest, fact } = entry;
  const known = entry as KnownEntry;
  const decision = decide({
    digest,
    processedDigest: state.processed.get(entry),
    fact,
    watermark: stream?.watermark ?? 0,
    lastFactKept: isLastFactKept(entry, stream, checks),
  });
  if (decision === "UNCHECKED") {
    stream!.waiting = true;
    plan.unchecked.push(stream!.state);
    return void plan.waiting.push(known);
  }
  let row = state.failures.get(entry);
  if (row && fact && !row.vouched) {
    // The reference had come before its fact. That is no mark against the fact.
    plan.clear.push(entry);
    row = undefined;
  }

  if (decision === "DUPLICATE" || decision === "STALE" || (decision === "GAP" && !row?.dead && !row?.skip)) {
    if (row) plan.clear.push(entry);
    if (decision === "GAP") return buffer(plan, known, stream!);
    advance(entry, stream);
    return { factId, outcome: decision };
  }
  if (passes(entry, decision, row)) {
    plan.pass.push(known);
  } else {
    const leftAlone = row && (row.dead || !(row.due || entry.forced));
    if (leftAlone || decision !== "APPLIED" || entry.failure) {
      if (stream) stream.parked = true;
      if (!leftAlone) return void plan.fail.push({ entry, error: errorOf(entry, decision, row) });
      return { factId, outcome: row!.dead ? "DEAD_LETTERED" : "RETRYING", code: row!.code, attempts: row!.attempts };
    }
    stream!.waiting = !isReady(known, row);
    if (stream!.waiting) return void plan.waiting.push(known);
    plan.apply.push(known);
  }
  if (row) plan.clear.push(entry);
  advance(entry, stream);
  return { factId, outcome: "APPLIED" };
}

/** Takes the decision for each entry of a group in turn, moving the watermarks as it goes. It does no I/O. */
export function planGroup(group: readonly Entry[], grounds: Grounds): Plan {
  const plan: Plan = {
    apply: [],
    pass: [],
    buffer: [],
    fail: [],
    clear: [],
    waiting: [],
    unchecked: [],
    streams: [],
    results: [],
  };
  let stream: StreamPlan | undefined;
  for (const entry of group) {
    const streamState = entry.fact ? grounds.state.streams.get(entry.fact.streamKey) : undefined;
    if (streamState !== stream?.state) {
      stream = streamState && {
        state: streamState,
        watermark: streamState.watermark,
        last: undefined,
        added: 0,
        parked: false,
        waiting: false,
      };
      if (stream) plan.streams.push(stream);
    }
    if (stream?.waiting) {
      plan.waiting.push(entry as KnownEntry);
      continue;
    }
    const result = planEntry(plan, entry, stream, grounds);
    if (result) plan.results.push([entry, result]);
  }
  return plan;
}
