// Takes each planner hint away in turn, and names those that no plan test misses.
//
//   npm run hints -- [--only <pattern of file and hint>] [<folder of another Postgres's programs> ...]
import { parseArgs } from "node:util";
import type { TestCluster } from "../support/global-setup.js";
import { ownCluster } from "./cluster.js";
import { allHints, explains, faultsWithout, type Hint, independent } from "./hints.js";

const { values, positionals } = parseArgs({ options: { only: { type: "string" } }, allowPositionals: true });
const nameOf = (hint: Hint) => `${hint.file}:${hint.line} ${hint.text}`;
const spare = new Set(allHints().filter((hint) => new RegExp(values.only ?? "").test(nameOf(hint))));

function inGroups(hints: Iterable<Hint>): Hint[][] {
  const groups: Hint[][] = [];
  for (const hint of hints) {
    const group = groups.find((others) => others.every((other) => independent(hint, other)));
    if (group) group.push(hint);
    else groups.push([hint]);
  }
  return groups;
}

function needed(hint: Hint, why: string): void {
  if (spare.delete(hint)) console.log(`needed  ${nameOf(hint)}  (${why})`);
}

async function judge(group: Hint[], cluster: TestCluster): Promise<void> {
  try {
    for await (const faults of faultsWithout(group, cluster)) {
      for (const hint of group) {
        const fault = faults.find((each) => explains(hint, each));
        if (fault) needed(hint, `${fault.call}: ${fault.problem}`);
      }
      if (!group.some((hint) => spare.has(hint))) break;
    }
  } catch (error) {
    // A call that fails does not say which hint it missed.
    if (group.length === 1) return needed(group[0], String(error));
    for (const hint of group) await judge([hint], cluster);
  }
}

async function judgeOn(cluster: TestCluster): Promise<void> {
  console.log(`${spare.size} hints to judge with ${cluster.bin}`);
  for await (const [fault] of faultsWithout([], cluster)) {
    if (fault) throw new Error(`The plan tests fail with every hint in place: ${fault.call} ${fault.problem}.`);
  }
  for (const group of inGroups(spare)) await judge(group, cluster);
}

for (const bin of [undefined, ...positionals]) {
  if (spare.size === 0) break;
  if (bin) process.env.FACTLINE_PG_BIN = bin;
  const { cluster, stop } = await ownCluster();
  await judgeOn(cluster).finally(stop);
}
for (const hint of spare) console.log(`SPARE   ${nameOf(hint)}`);
if (spare.size > 0) process.exitCode = 1;
