import { setTimeout as sleep } from "node:timers/promises";
import { FAULTS } from "./faults.js";
import { Random } from "./plan/random.js";
import type { PlannedRestore } from "./plan/restores.js";
import type { PlannedTransaction } from "./plan/workload.js";
import { playRestore } from "./restore.js";
import { SCHEDULED } from "./worker/protocol.js";
import type { World } from "./world/world.js";
import { write } from "./write.js";

const STEP_MS = 40;
/** The schedules' minute. */
const STEPS_PER_TICK = SCHEDULED.length;
/** The writers wait while the queue is longer, so that the faults meet the facts and are not over before they arrive. */
const BACKLOG_MESSAGES = 80;
const BACKLOG_WAIT_MS = 500;

async function waitForBacklog(world: World): Promise<void> {
  const until = performance.now() + BACKLOG_WAIT_MS;
  while (world.sqs.queued() > BACKLOG_MESSAGES && performance.now() < until) await sleep(10);
}

/** Plays the workload, the faults and the restores step by step, and returns once all are over. */
export async function storm(
  world: World,
  seed: number,
  workload: PlannedTransaction[][],
  faults: string[][],
  restores: PlannedRestore[],
) {
  const underWay: Promise<unknown>[] = [];
  let operatorIsFree: Promise<unknown> = Promise.resolve();
  const failed = (what: string) => (error: unknown) =>
    world.anomalies.push({ kind: "action-failed", detail: `${what}: ${error}` });

  /** Restores take turns with the operator's actions. The next step waits for them, so that they keep to their plan. */
  function playRestores(step: number): Promise<unknown> {
    for (const planned of restores) {
      operatorIsFree = operatorIsFree.then(() => playRestore(world, seed, planned, step)).catch(failed("restore"));
    }
    return operatorIsFree;
  }

  for (const [step, transactions] of workload.entries()) {
    const restoring = playRestores(step);
    for (const [index, kind] of faults[step]!.entries()) {
      const { inject, byOperator } = FAULTS[kind]!;
      const injecting = (byOperator ? operatorIsFree : Promise.resolve())
        .then(() => inject(world, new Random(seed, step, index), kind))
        .then((struck) => struck && world.faults.fired.add(kind))
        .catch(failed(kind));
      if (byOperator) operatorIsFree = injecting;
      underWay.push(injecting);
    }
    const role = SCHEDULED[step % STEPS_PER_TICK]!;
    if (world.fleets.get(role)?.idle) void world.tick(role);
    await Promise.all([write(world, transactions), restoring, sleep(STEP_MS)]);
    await waitForBacklog(world);
  }
  await Promise.all([...underWay, playRestores(workload.length)]);
}
