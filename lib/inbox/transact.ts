import { setTimeout as sleep } from "node:timers/promises";
import { isConnectionTrouble, isContention, sqlStateOf } from "../postgres/sql-errors.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { Application, type Blame, unmasked } from "./apply.js";
import type { InboxContext } from "./context.js";
import type { Entry, KnownEntry } from "./entry.js";
import { open } from "./open.js";
import { type LastFactChecks, type Plan, planGroup, type Readiness } from "./plan.js";
import { record, type Recorded } from "./record.js";

const DEADLOCK_TRIES = 5;
/** At a host's stricter isolation level, transactions on different streams conflict too, and must spread out to pass. */
const SERIALISATION_TRIES = 12;
const LONGEST_PAUSE_MS = 400;

export interface Committed extends Recorded {
  plan: Plan;
}

/** What a transaction had come to when it failed. */
interface Trail {
  blame?: Blame;
  applied?: KnownEntry[];
}

export interface Turn {
  group: readonly Entry[];
  checks: LastFactChecks;
  isReady: Readiness;
  /** Attempts that end with this transaction, unless it leaves entries waiting. */
  attempts: readonly string[];
}

async function work(tx: FactTransaction, context: InboxContext, turn: Turn, trail: Trail): Promise<Committed> {
  // A host's transaction may run its work again.
  trail.blame = trail.applied = undefined;
  const state = await open(tx, context, turn.group);
  let plan = planGroup(turn.group, { ...turn, state });
  if (plan.apply.length > 0) {
    const application = new Application(context, tx);
    await application.run(plan.apply);
    trail.blame = application.blame;
    if (trail.blame) throw new Error("The handler failed, so its transaction rolls back.");
    trail.applied = application.applied;
    if (application.applied.length < plan.apply.length) {
      const applied = new Set(application.applied);
      plan = planGroup(turn.group, { ...turn, state, isReady: (entry) => applied.has(entry) });
    }
  }
  return { plan, ...(await record(tx, context, plan, state, plan.waiting.length ? [] : turn.attempts)) };
}

/** Takes a group through one transaction: it commits, or rolls back and says whom to blame. An outage is thrown. */
export async function transact(context: InboxContext, turn: Turn): Promise<Committed | Blame> {
  for (let tries = 1; ; tries++) {
    const trail: Trail = {};
    try {
      return await context.tenant(context.tenantId, (tx) => work(tx, context, turn, trail));
    } catch (error) {
      if (trail.blame) return trail.blame;
      if (isContention(error)) {
        if (tries >= (sqlStateOf(error) === "40001" ? SERIALISATION_TRIES : DEADLOCK_TRIES)) throw error;
        await sleep(Math.random() * Math.min(LONGEST_PAUSE_MS, 3 * 2 ** tries));
      } else if (trail.applied?.length && !isConnectionTrouble(error)) {
        // The handler's writes failed late: a deferred constraint, or an error that it swallowed.
        return { suspects: trail.applied, error: unmasked(error) };
      } else {
        throw error;
      }
    }
  }
}
