import { checkUnfinished } from "./checker/check.js";
import type { AllClear, Anomaly, History } from "./checker/history.js";
import { converge } from "./converge.js";
import { askAllClears, callsForReconcile } from "./operator/all-clears.js";
import { reconcile } from "./operator/reconcile.js";
import { CONSUMER_IDS } from "./plan/cast.js";
import { leftovers } from "./world/leftovers.js";
import type { World } from "./world/world.js";

/** Rounds in a row without progress, after which the operator reconciles, and after which the run is stuck. */
const PATIENCE = { operator: 4, run: 40 };
const MOST_RECONCILES = 3;

export interface Healing {
  /** What was still to do at the end. */
  left?: string;
  anomalies: Anomaly[];
  /** The reconciles that listed nothing, which the end of the run must bear out. */
  allClears: AllClear[];
}

/** The history so far, with what the product says of it. No function may be running. */
export async function observe(world: World, said: AllClear[] = []): Promise<History> {
  const answers = await askAllClears(world).catch((error) => {
    world.anomalies.push({ kind: "action-failed", detail: `asking for status: ${error}` });
    return [];
  });
  const allClears = [...said, ...answers];
  for (const { by } of allClears) world.log.add(`all is well, says ${by}`);
  return { ...(await world.options.recorder.history()), forged: world.forger.forged, allClears };
}

/** Converges, and counts a `status` that asks for a reconcile as work. */
async function settle(world: World, patience: number): Promise<string | undefined> {
  const left = [await converge(world, patience), ...(await callsForReconcile(world))];
  return left.filter(Boolean).join("; ") || undefined;
}

/**
 * Brings a world without faults to rest. The operator reconciles only for as long as something shows the need, so a
 * restore that nothing notices must cost nothing. A reconcile that lists nothing is a tenant's last.
 */
export async function heal(world: World): Promise<Healing> {
  const healing: Healing = { anomalies: [], allClears: [] };
  if (world.options.recorder.restores.length > 0) {
    await world.registrar.deploy();
    let open = world.options.tenants;
    for (let pass = 0; pass < MOST_RECONCILES && open.length > 0; pass++) {
      if (!(await settle(world, PATIENCE.operator))) return healing;
      if (pass === 0) healing.anomalies = checkUnfinished(await world.whileStill(() => observe(world)));
      const clean = await reconcile(world, open);
      open = open.filter((tenantId) => !clean.includes(tenantId));
      for (const tenantId of clean) {
        healing.allClears.push(
          ...CONSUMER_IDS.map((consumerId) => ({ by: "reconcile" as const, tenantId, consumerId })),
        );
      }
    }
  }
  const left = await settle(world, PATIENCE.run);
  return { ...healing, left: left && [left, ...(await leftovers(world))].join("\n      ") };
}
