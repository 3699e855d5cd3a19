import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "../../lib/local/bundle.js";
import { check } from "./checker/check.js";
import type { Anomaly } from "./checker/history.js";
import { planFaults } from "./faults.js";
import { heal, observe } from "./heal.js";
import { type Shape, SHAPES } from "./plan/cast.js";
import { Random } from "./plan/random.js";
import { describeRestore, parkingSteps, planRestores } from "./plan/restores.js";
import { planWorkload, tenantsOf } from "./plan/workload.js";
import { storm } from "./storm.js";
import { type Cluster, startCluster } from "./world/cluster.js";
import { Recorder } from "./world/recorder.js";
import { World } from "./world/world.js";

export interface RunOptions {
  seed: number;
  /** By default it follows from the seed. */
  shape?: Shape;
  facts: number;
  /** How many are scheduled. Not all of them get to strike. */
  faults: number;
  /** By default it follows from the seed. */
  restores?: number;
  tenants: number;
}

export interface RunResult {
  seed: number;
  shape: Shape;
  facts: number;
  effects: number;
  restores: string[];
  fired: Map<string, number>;
  log: Map<string, number>;
  anomalies: Anomaly[];
  seconds: { storm: number; healing: number };
}

const FAULTS_PER_STEP = 10;
const FACTS_PER_STEP = 1000;
/** Enough for two copies and restores, with facts between them. */
const LEAST_STEPS = 20;

async function run(cluster: Cluster, bundle: string, options: RunOptions): Promise<RunResult> {
  const { seed, shape = SHAPES[seed % SHAPES.length]! } = options;
  const size = {
    ...options,
    steps: Math.max(
      LEAST_STEPS,
      Math.ceil(options.faults / FAULTS_PER_STEP),
      Math.ceil(options.facts / FACTS_PER_STEP),
    ),
  };
  const restores = planRestores(seed, size);
  const workload = planWorkload(seed, size, parkingSteps(restores));
  const databases = await cluster.createDatabases(shape);
  const recorder = new Recorder(databases, workload);
  const tenants = tenantsOf(size.tenants);
  const world = new World({ cluster, databases, recorder, bundle, shape, tenants, random: new Random(seed, "world") });

  try {
    const began = performance.now();
    await world.start();
    await storm(world, seed, workload, planFaults(seed, shape, size), restores);
    const healed = performance.now();
    world.faults.heal();
    world.wire.traps = [];
    const failed = (error: unknown) =>
      void world.anomalies.push({ kind: "action-failed", detail: `healing: ${error}` });
    const healing = await heal(world).catch(failed);
    const seconds = { storm: (healed - began) / 1000, healing: (performance.now() - healed) / 1000 };
    const history = await world.whileStill(() => observe(world, healing?.allClears));
    await world.close();

    const stuck = healing?.left ? [{ kind: "stuck", detail: healing.left }] : [];
    const anomalies = [...world.anomalies, ...(healing?.anomalies ?? []), ...stuck, ...check(history)];
    const { committed, effects } = history;
    return {
      seed,
      shape,
      facts: new Set(committed.map(({ mark }) => mark).filter((mark) => recorder.isPlanned(mark))).size,
      effects: effects.length,
      restores: restores.map(describeRestore),
      fired: world.faults.fired,
      log: world.log,
      anomalies,
      seconds,
    };
  } finally {
    await world.close();
    await cluster.dropDatabases(databases);
  }
}

/** Bundles the product as it would be deployed, and starts a Postgres. The rig runs one seed at a time. */
export async function startRig() {
  const folder = await mkdtemp(join(tmpdir(), "factline-chaos-"));
  const bundle = join(folder, "worker.mjs");
  const discard = () => rm(folder, { recursive: true, force: true });
  const cluster = await build({
    entryPoints: [join(import.meta.dirname, "worker/main.ts")],
    outfile: bundle,
    minifyWhitespace: true,
  })
    .then(startCluster)
    .catch((error) => discard().then(() => Promise.reject(error)));
  return {
    run: (options: RunOptions) => run(cluster, bundle, options),
    stop: () => cluster.postgres.stop().finally(discard),
  };
}
