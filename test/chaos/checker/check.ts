import { checkAllClears } from "./all-clears.js";
import { checkAnswers, checkCommits } from "./appends.js";
import { checkArrivals, checkSnapshots } from "./arrivals.js";
import { checkEffects } from "./effects.js";
import { checkErasures } from "./erasures.js";
import { Facts } from "./facts.js";
import { checkFailures, checkProcessed, checkReceipts, checkRefusals } from "./failures.js";
import type { Anomaly, History } from "./history.js";

const CHECKS = [
  checkCommits,
  checkAnswers,
  checkEffects,
  checkArrivals,
  checkSnapshots,
  checkErasures,
  checkFailures,
  checkRefusals,
  checkReceipts,
  checkProcessed,
  checkAllClears,
];

/** Everything in a finished history that the promise rules out. */
export function check(history: History): Anomaly[] {
  const facts = new Facts(history);
  return CHECKS.flatMap((each) => [...each(history, facts)]);
}

/** For a history in which a restore still waits for its operator: facts may be missing, but not without a word. */
export function checkUnfinished(history: History): Anomaly[] {
  return [...checkAllClears(history, new Facts(history))];
}
