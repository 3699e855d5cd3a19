import { randomUUID } from "node:crypto";
import { FactError } from "../fact/errors.js";
import { onePerProcess } from "../fact/one-per-process.js";
import { runAlone } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import type { InboxContext } from "./context.js";
import type { Entry } from "./entry.js";
import { APPLY_NEVER_FINISHED } from "./failure.js";

// A fact that kills its process leaves no error to catch, so each attempt is written down first. Whoever finds another
// process's unfinished attempt runs its facts alone; a fact whose lone attempt never finished is parked.

/** This process's own attempts are no evidence: it is still alive. */
const PROCESS = onePerProcess("attempts", () => ({ id: randomUUID(), attempts: 0 }));

/** Enough of a digest to tell facts apart. Two that share it cost one needless lone transaction. */
const MARK = 12;
/** A live attempt holds its streams' locks well within this time. One that is older, and whose facts we get, is dead. */
const GRACE_MS = 2000;
/** Young attempts may be workers that merely overlap with this one, so it takes this many to count as one dead. */
const YOUNG_ATTEMPTS = 3;

interface Unfinished {
  attempt_id: string;
  digests: string;
  alone: boolean;
  age_ms: number;
}

const markOf = (entry: Entry): string => entry.digest.slice(0, MARK);

/** Marks the entries that other processes left unfinished, and gives the attempts that these entries cover in full. */
function weigh(entries: readonly Entry[], unfinished: readonly Unfinished[]): string[] {
  if (unfinished.length === 0) return [];
  const byMark = new Map(entries.map((entry) => [markOf(entry), entry]));
  const inBatches = new Map<Entry, number>();
  const alone = new Map<Entry, number>();
  const covered: string[] = [];
  for (const attempt of unfinished) {
    const evidence = attempt.alone ? alone : inBatches;
    const weight = attempt.age_ms < GRACE_MS ? 1 : YOUNG_ATTEMPTS;
    let inFull = true;
    for (let at = 0; at < attempt.digests.length; at += MARK) {
      const entry = byMark.get(attempt.digests.slice(at, at + MARK));
      if (entry) evidence.set(entry, (evidence.get(entry) ?? 0) + weight);
      else inFull = false;
    }
    if (inFull) covered.push(attempt.attempt_id);
  }
  for (const [entry, weight] of inBatches) entry.suspect = weight >= YOUNG_ATTEMPTS;
  for (const [entry, weight] of alone) {
    entry.suspect = true;
    if (weight < YOUNG_ATTEMPTS) continue;
    entry.failure = {
      error: new FactError(APPLY_NEVER_FINISHED, "The process ended while it handled this fact alone."),
    };
  }
  return covered;
}

function write(context: InboxContext, id: string, entries: readonly Entry[], alone: boolean): Promise<Unfinished[]> {
  return runAlone(
    context,
    sql`
      select attempt_id, digests, alone, age_ms from factline.begin_attempt(
        ${context.tenantId}, ${context.consumerId}, ${PROCESS.id}, ${id}, ${entries.map(markOf).join("")}, ${alone}::boolean)`,
  );
}

/** Records an attempt at the entries. Gives its id, followed by those of dead attempts that end when it does. */
export async function beginAttempt(
  context: InboxContext,
  entries: readonly Entry[],
  alone: boolean,
): Promise<string[]> {
  const risky = entries.filter((entry) => entry.fact?.copy);
  if (risky.length === 0) return [];
  const id = `${PROCESS.id}:${PROCESS.attempts++}`;
  return [id, ...weigh(risky, await write(context, id, risky, alone))];
}

/** Leaves an attempt that belongs to no process, so that whoever gets these entries next runs them alone. */
export async function leaveSuspects(context: InboxContext, entries: readonly Entry[]): Promise<void> {
  if (entries.length > 0) await write(context, `unsolved:${randomUUID()}`, entries, false);
}

/** For attempts that no transaction has ended. If this fails too, their facts merely run alone the next time. */
export async function endAttempts(context: InboxContext, ids: readonly string[]): Promise<void> {
  if (ids.length === 0) return;
  await runAlone(
    context,
    sql`select factline.end_attempts(${context.tenantId}, ${context.consumerId}, ${list(ids)})`,
  ).catch(() => {});
}
