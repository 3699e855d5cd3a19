import { setTimeout as sleep } from "node:timers/promises";
import type { PlannedTransaction } from "./plan/workload.js";
import type { World } from "./world/world.js";

const TRIES = 200;

/**
 * Runs transactions as a caller would who has to get them done: with the same ids, until it is told of the commit or
 * that an id is taken. Gives how many committed.
 */
export async function write(world: World, transactions: PlannedTransaction[]): Promise<number> {
  const { recorder } = world.options;
  let left = transactions.flatMap((planned) => (planned.twice ? [planned, planned] : [planned]));
  let committed = 0;
  for (let tries = 1; left.length > 0 && !world.anomalies.length; tries++) {
    await world.postgresIsUp;
    const errors = (await world.fleet("writer").invoke<(string | null)[]>(left))?.result;
    left = left.filter((planned, index) => {
      if (errors?.[index] === null) {
        recorder.toldOfCommit(planned);
        committed++;
      } else if (errors?.[index] === "FACT_ID_CONFLICT") recorder.toldOfConflict(planned);
      else return planned.end === "commit";
      return false;
    });
    if (left.length === 0) break;
    if (tries === TRIES) world.anomalies.push({ kind: "stuck", detail: `appends keep failing: ${errors}` });
    await sleep(Math.min(5 * tries, 50));
  }
  return committed;
}
