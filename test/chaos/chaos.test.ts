import { afterAll, beforeAll, expect, it } from "vitest";
import { planFaults } from "./faults.js";
import { SHAPES } from "./plan/cast.js";
import { planRestores } from "./plan/restores.js";
import { planWorkload } from "./plan/workload.js";
import { startRig } from "./run.js";

let rig: Awaited<ReturnType<typeof startRig>>;
beforeAll(async () => void (rig = await startRig()));
afterAll(() => rig?.stop());

it.each(SHAPES)("converges under faults with no anomaly: %s", { timeout: 600_000 }, async (shape) => {
  const result = await rig.run({
    seed: SHAPES.indexOf(shape),
    shape,
    facts: 1500,
    faults: 60,
    tenants: 3,
    restores: 1,
  });
  expect(result.anomalies.slice(0, 10)).toEqual([]);
  expect(result.facts).toBe(1500);
  expect(result.fired.size).toBeGreaterThan(10);
});

it("plans the workload, the faults and the restores from the seed alone", () => {
  const size = { facts: 200, faults: 30, tenants: 3, steps: 20, restores: 2 };
  for (const plan of [
    (seed) => planWorkload(seed, size),
    (seed) => planFaults(seed, "http", size),
    (seed) => planRestores(seed, size),
  ]) {
    expect(plan(7)).toEqual(plan(7));
    expect(plan(7)).not.toEqual(plan(8));
  }
});
