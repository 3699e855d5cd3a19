import { CONSUMERS, type ConsumerId, type Domain, DOMAINS, type Payload, TROUBLES, UNREGISTERED_TYPE } from "./cast.js";
import { Random } from "./random.js";

export interface PlannedFact {
  factId: string;
  sourceDomain: Domain;
  streamId: string;
  factType: string;
  occurredAt: string;
  payload: Payload;
  metadata?: { origin: string };
  /** The writer names the version itself, and leaves a hole before it. */
  skips?: true;
}

export interface PlannedTransaction {
  tenantId: string;
  facts: PlannedFact[];
  /** "swallow" catches a failed statement and returns as if all were well. */
  end: "commit" | "throw" | "swallow";
  /** It stays open for a while after its append, so that later transactions commit first. */
  lingers: boolean;
  /** Two writers run it at once. */
  twice: boolean;
}

export interface WorkloadSize {
  /** How many commit. Those that roll back come on top. */
  facts: number;
  tenants: number;
  steps: number;
}

const TENANT_NAMES = ["acme", "o'brien & co", "東京", 'quote"back\\slash'];
const TEXTS = ["plain", "nul \0 and \uffff", "🧾 שלום", '"quotes" \\ and\ttabs\n', "", "{a,b} NULL"];
const VALUES = [0.1, 1e21, -5e-324, 9007199254740991, null, true, { z: 1, a: [[], {}], "€": "" }];
const STREAMS = 40;
const TROUBLED_FACTS = 12;

function factOf(random: Random, serial: number, number: number): PlannedFact {
  const sourceDomain = random.chance(0.015) ? "people" : "orders";
  // One stream is hot enough to overflow the gap buffer; another has holes in its versions.
  const stream = random.chance(0.3) ? 0 : random.int(1, STREAMS);
  const text = random.chance(0.001) ? '"\\'.repeat(20_000) : random.pick(TEXTS);
  return {
    // Every tenant uses the same ids.
    factId: `fact ${number}`,
    sourceDomain,
    streamId: `流 ${stream}`,
    factType: random.weighted<string>(DOMAINS[sourceDomain]),
    occurredAt: new Date(serial * 1000).toISOString(),
    payload: { mark: String(serial), text, values: [random.pick(VALUES)] },
    ...(random.chance(0.1) && { metadata: { origin: random.pick(TEXTS) } }),
    ...(stream === 1 && { skips: true }),
  };
}

function plantTroubles(random: Random, facts: PlannedFact[]): void {
  for (let left = TROUBLED_FACTS; left > 0; left--) {
    const consumerId = random.pick<ConsumerId>([
      "everything",
      "everything",
      "payments",
      "mailer",
      "directory",
      "invoicer",
      "edited",
    ]);
    const { sourceDomain, factTypes } = CONSUMERS[consumerId];
    const kind = random.weighted(TROUBLES);
    // Nothing behind a poison fact is applied unless it is skipped, so it comes late.
    const seen = facts
      .slice(kind === "poison" ? Math.floor(facts.length * 0.7) : 0)
      .filter((fact) => fact.sourceDomain === sourceDomain && (factTypes === "*" || factTypes.includes(fact.factType)));
    if (seen.length) random.pick(seen).payload.trouble = { consumerId, kind, times: random.int(1, 5) };
  }
  const plain = facts.filter((fact) => fact.sourceDomain === "orders" && !fact.payload.trouble);
  for (let left = 3; left > 0 && plain.length; left--) random.pick(plain).factType = UNREGISTERED_TYPE;
}

/** Parks facts of one step until the healing, so that a restore finds them there with others buffered behind them. */
function plantParked(random: Random, transactions: PlannedTransaction[]): void {
  const facts = transactions
    .flatMap((planned) => (planned.end === "commit" ? planned.facts : []))
    .filter((fact) => fact.factType === "placed" && !fact.payload.trouble);
  for (const kind of facts.length ? (["throws", "rejects"] as const) : []) {
    random.pick(facts).payload.trouble = { consumerId: "everything", kind, times: 1000 };
  }
}

export function tenantsOf(count: number): string[] {
  return Array.from({ length: count }, (_, index) => TENANT_NAMES[index] ?? `tenant-${index}`);
}

/** The business transactions of each step. Those of one step run at once. */
export function planWorkload(seed: number, size: WorkloadSize, parkedIn: number[] = []): PlannedTransaction[][] {
  const random = new Random(seed, "workload");
  const tenants = tenantsOf(size.tenants);
  const numbers = new Map<string, number>();
  const steps: PlannedTransaction[][] = Array.from({ length: size.steps }, () => []);
  const committing: PlannedFact[] = [];
  const largest = Math.ceil(size.facts / size.steps / 2);
  const busiest = steps.map(() => (random.chance(0.3) ? tenants[0]! : random.pick(tenants)));
  let serial = 0;

  while (committing.length < size.facts) {
    const step = Math.floor((committing.length / size.facts) * size.steps);
    const small = random.chance(0.35);
    const tenantId = small ? random.pick(tenants) : busiest[step]!;
    const end = random.weighted({ commit: 88, throw: 9, swallow: 3 });
    const count = Math.min(random.int(1, small ? 3 : largest), size.facts - committing.length);
    const first = numbers.get(tenantId) ?? 0;
    numbers.set(tenantId, first + count);
    const facts = Array.from({ length: count }, (_, index) => factOf(random, serial++, first + index));
    steps[step]!.push({ tenantId, facts, end, lingers: random.chance(0.04), twice: random.chance(0.04) });
    if (end === "commit") for (const fact of facts) committing.push(fact);
  }
  plantTroubles(random, committing);
  for (const step of parkedIn) plantParked(random, steps[step]!);
  return steps;
}
