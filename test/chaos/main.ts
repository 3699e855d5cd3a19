import { Command, InvalidArgumentError, Option } from "commander";
import { type Shape, SHAPES } from "./plan/cast.js";
import { describeRun, describeTotals } from "./report.js";
import { type RunResult, startRig } from "./run.js";

function whole(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

const seedOf = whole(0, 1e9);

function seedsOf(text: string): number[] {
  const [first = 0, last = -1, ...rest] = text.split("..").map(seedOf);
  if (last < first || last - first >= 1e5 || rest.length) throw new InvalidArgumentError("Give a range such as 1..50.");
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

const { seed, seeds, jobs, verbose, ...options } = new Command("npm run chaos --")
  .description("Runs factline's handlers under faults, heals the world, and checks what was applied.")
  .addOption(new Option("--seed <n>", "one seed").argParser(seedOf).default(1).conflicts("seeds"))
  .option("--seeds <a..b>", "a range of seeds", seedsOf)
  .addOption(new Option("--shape <shape>", "where the ledger is (default: by seed, in turn)").choices(SHAPES))
  .option("--facts <n>", "facts that commit, a seed", whole(1, 500_000), 20_000)
  .option("--faults <n>", "faults scheduled, a seed", whole(0, 100_000), 130)
  .option("--restores <n>", "restores, a seed (default: by seed)", whole(0, 2))
  .option("--tenants <n>", "tenants", whole(1, 1000), 3)
  .option("--jobs <n>", "seeds at once, each with its own Postgres", whole(1, 64), 1)
  .option("--verbose", "also count what the handlers logged and the operator was told", false)
  .parse()
  .opts<
    Record<"seed" | "facts" | "faults" | "tenants" | "jobs", number> & {
      seeds?: number[];
      shape?: Shape;
      restores?: number;
      verbose: boolean;
    }
  >();

const waiting = seeds ?? [seed];
const results: RunResult[] = [];
const stops: (() => Promise<void>)[] = [];

// The workers end with this process. A cluster's files would stay.
for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, async () => {
    // The runs that are under way fail as their Postgres goes.
    process.on("uncaughtException", () => {});
    await Promise.allSettled(stops.map((stop) => stop()));
    process.exit(130);
  });
}

async function job(): Promise<void> {
  const rig = await startRig();
  stops.push(rig.stop);
  try {
    for (let next; (next = waiting.shift()) !== undefined;) {
      const result = await rig.run({ ...options, seed: next });
      results.push(result);
      console.log(describeRun(result, options, verbose));
    }
  } finally {
    await rig.stop();
  }
}

await Promise.all(Array.from({ length: Math.min(jobs, waiting.length) }, job));
console.log(describeTotals(results, process.uptime()));
process.exitCode = results.some((result) => result.anomalies.length > 0) ? 1 : 0;
