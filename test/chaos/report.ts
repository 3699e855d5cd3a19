import type { RunOptions, RunResult } from "./run.js";
import { Tally } from "./world/switchboard.js";

const EXAMPLES = 3;

const figure = (count: number): string => count.toLocaleString("en-US");
const sum = (counts: Iterable<number>): number => [...counts].reduce((total, count) => total + count, 0);
const table = (counts: Map<string, number>): string[] =>
  [...counts.keys()].sort().map((name) => `${figure(counts.get(name)!).padStart(8)}  ${name}`);

function summary(results: RunResult[]): string {
  const total = (count: (result: RunResult) => number): string => figure(sum(results.map(count)));
  return [
    `${total((result) => result.facts)} facts`,
    `${total((result) => result.effects)} effects`,
    `${total((result) => sum(result.fired.values()))} faults fired`,
    `${total((result) => result.anomalies.length)} anomalies`,
  ].join(", ");
}

export function describeRun(result: RunResult, size: Omit<RunOptions, "seed">, verbose: boolean): string {
  const { seed, shape, anomalies, seconds } = result;
  const times = `${seconds.storm.toFixed(1)} s of faults, ${seconds.healing.toFixed(1)} s to converge`;
  const lines = [`seed ${seed}, ${shape}: ${summary([result])} (${times})`];
  if (verbose || anomalies.length) lines.push(...result.restores.map((restore) => `  Restore: ${restore}`));
  for (const kind of new Set(anomalies.map((anomaly) => anomaly.kind))) {
    const found = anomalies.filter((anomaly) => anomaly.kind === kind);
    lines.push(`  ${kind}: ${figure(found.length)}`, ...found.slice(0, EXAMPLES).map(({ detail }) => `    ${detail}`));
  }
  if (verbose) lines.push("  Logged:", ...table(result.log));
  if (anomalies.length) {
    const sizes = `--facts ${size.facts} --faults ${size.faults} --tenants ${size.tenants}`;
    const restores = size.restores === undefined ? "" : ` --restores ${size.restores}`;
    lines.push(`  Again: npm run chaos -- --seed ${seed} --shape ${shape} ${sizes}${restores} --verbose`);
  }
  return lines.join("\n");
}

export function describeTotals(results: RunResult[], seconds: number): string {
  const fired = new Tally();
  for (const result of results) for (const [kind, count] of result.fired) fired.add(kind, count);
  const failed = results.filter((result) => result.anomalies.length > 0).map((result) => result.seed);
  return [
    "",
    "Faults that fired:",
    ...table(fired),
    "",
    `${results.length} ${results.length === 1 ? "seed" : "seeds"} in ${Math.round(seconds)} s: ${summary(results)}`,
    ...(failed.length ? [`FAILED: ${failed.join(", ")}`] : []),
  ].join("\n");
}
