import type { Part } from "./cast.js";
import { Random } from "./random.js";

const TARGETS = { owner: 2, ledger: 2, consumer: 3, "owner ledger": 3, "ledger consumer": 1 };
const CIRCUMSTANCES = { none: 2, lagging: 2, parked: 2, "started-now": 2 };

export interface PlannedRestore {
  /** Where the ledger is in the owner's database, either name restores both. */
  parts: Part[];
  /** Without one, it uses the copies of the restore before it. */
  copyStep?: number;
  /** Whether several databases are copied at one moment, or one after another while facts flow. */
  copiedTogether: boolean;
  /** From here on its circumstance holds. */
  fromStep: number;
  circumstance: keyof typeof CIRCUMSTANCES;
  /** One past the last step is after all writes, so that only the schedules can notice it. */
  step: number;
  /** It waits a little for the facts so far to reach the consumers. */
  afterFlow: boolean;
  /** Without one, nobody reconciles unless the healed system asks for it or does not converge. */
  reconcileStep?: number;
}

export function planRestores(seed: number, size: { steps: number; restores?: number }): PlannedRestore[] {
  const random = new Random(seed, "restores");
  const drawn = Number(random.weighted({ 0: 1, 1: 6, 2: 3 } as Record<string, number>));
  const count = size.restores ?? drawn;
  const twentieths = (least: number, most: number): number => Math.floor((random.int(least, most) * size.steps) / 20);
  const plan: PlannedRestore[] = [];

  while (plan.length < count) {
    const before = plan.at(-1);
    const again = before !== undefined && random.chance(0.3);
    const parts = again ? before.parts : (random.weighted(TARGETS).split(" ") as Part[]);
    const fromStep = before ? before.step + twentieths(1, 2) : twentieths(4, 7);
    const step = plan.length === count - 1 && random.chance(0.15) ? size.steps : fromStep + twentieths(2, 4);
    const delay = random.pick([0, twentieths(1, 3), undefined]);
    plan.push({
      parts: random.chance(0.5) ? parts : parts.toReversed(),
      copyStep: again ? undefined : fromStep,
      copiedTogether: random.chance(0.5),
      fromStep,
      circumstance: random.weighted(CIRCUMSTANCES),
      step,
      afterFlow: new Random(seed, "flow", step).chance(0.75),
      reconcileStep: delay === undefined ? undefined : Math.min(step + delay, size.steps),
    });
  }
  return plan;
}

/** The steps in which the workload must plant facts that stay parked. */
export function parkingSteps(plan: PlannedRestore[]): number[] {
  return plan.flatMap(({ circumstance, fromStep }) => (circumstance === "parked" ? [fromStep - 1, fromStep + 1] : []));
}

export function describeRestore({ parts, copyStep, step, circumstance, reconcileStep }: PlannedRestore): string {
  return [
    `${parts.join(" and ")} in step ${step}`,
    copyStep === undefined ? "from the same copy" : `from step ${copyStep}`,
    ...(circumstance === "none" ? [] : [`consumer ${circumstance}`]),
    reconcileStep === undefined ? "no reconcile" : `reconcile in step ${reconcileStep}`,
  ].join(", ");
}
