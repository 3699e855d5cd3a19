import { setTimeout as sleep } from "node:timers/promises";
import { reconcile } from "./operator/reconcile.js";
import type { ConsumerId } from "./plan/cast.js";
import { Random } from "./plan/random.js";
import type { PlannedRestore } from "./plan/restores.js";
import type { World } from "./world/world.js";

const BETWEEN_COPIES_MS = 100;
const FLOW_WAIT_MS = 2000;
const FEW_MESSAGES = 10;
const LAGGARDS: ConsumerId[] = ["everything", "everything", "invoicer", "bookkeeper"];

function databasesOf({ options }: World, { parts }: PlannedRestore): string[] {
  return [...new Set(parts.map((part) => options.databases[part].name))];
}

async function copy(world: World, planned: PlannedRestore): Promise<void> {
  const databases = databasesOf(world, planned);
  for (const [index, group] of (planned.copiedTogether ? [databases] : databases.map((name) => [name])).entries()) {
    if (index > 0) await sleep(BETWEEN_COPIES_MS);
    await world.takeDown(() => world.backups.copy(group));
  }
}

/** What the restore is about to meet, whether or not it was planned. */
async function circumstances({ desk, registrar }: World): Promise<string[]> {
  const parked = "select from factline.platform_client_fact_dead_letter where version is not null limit 1";
  const lagging = `
    select from factline.platform_fact_subscription join factline.platform_fact_consumer using (consumer_id)
    where not active and confirmed < head limit 1`;
  const found = {
    "restored-again": desk.recorder.restores.length > 0,
    "restored-with-parked-facts": (await desk.look("consumer", parked)).length > 0,
    "restored-with-lagging-consumer": (await desk.look("ledger", lagging)).length > 0,
    "restored-with-consumer-started-now": registrar.startedNow("latecomer"),
  };
  return Object.entries(found).flatMap(([kind, holds]) => (holds ? [kind] : []));
}

/** Other faults can hold the facts back for several steps, and then no part would be ahead of a restored one. */
async function letFactsFlow(world: World): Promise<void> {
  const until = performance.now() + FLOW_WAIT_MS;
  for (const role of ["relay", "ledger-relay", "consumer-relay"] as const) {
    await Promise.race([world.tick(role), sleep(Math.max(0, until - performance.now()))]);
    while (world.sqs.queued() > FEW_MESSAGES && performance.now() < until) await sleep(10);
  }
}

async function restore(world: World, planned: PlannedRestore): Promise<void> {
  const databases = databasesOf(world, planned);
  if (planned.afterFlow) await letFactsFlow(world);
  const met = await circumstances(world);
  if (!(await world.takeDown(() => world.backups.restore(databases)))) return;
  const parts = Object.entries(world.options.databases).filter(([, { name }]) => databases.includes(name));
  const kinds = [`${parts.map(([part]) => part).join("-and-")}-restored`, ...met];
  if (planned.reconcileStep === undefined) kinds.push("restored-without-reconcile");
  for (const kind of kinds) world.faults.fired.add(kind);
}

/** Plays a restore's share of one step. */
export async function playRestore(world: World, seed: number, planned: PlannedRestore, step: number): Promise<void> {
  const { registrar } = world;
  const { circumstance, fromStep } = planned;
  const random = new Random(seed, "restore", fromStep);
  const laggard = { consumerId: random.pick(LAGGARDS) };
  // Before the copy, which then has the consumer, or after it.
  const addedIn = fromStep - random.int(0, 1);

  if (step === planned.copyStep) await copy(world, planned);
  if (step === addedIn && circumstance === "started-now") await registrar.add("latecomer", "now");
  if (step === fromStep && circumstance === "lagging") await registrar.pause(laggard);
  if (step === planned.step) await restore(world, planned);
  if (step === planned.step && circumstance === "lagging") await registrar.resume(laggard);
  if (step === planned.reconcileStep) await reconcile(world, world.options.tenants);
}
