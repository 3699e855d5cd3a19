import { type Consumer, type DeliveredFact, FactRejected, type FactTransaction } from "factline";
import { CONSUMER_IDS, type ConsumerId, CONSUMERS, type Payload, type Service, type Trouble } from "../plan/cast.js";
import { fingerprintOf } from "./fingerprint.js";
import { appendFollowUps } from "./follow-ups.js";
import { current, note } from "./invocation.js";
import { PLANNED_EXIT_CODE, TIMES } from "./protocol.js";

type Fact = DeliveredFact<Payload>;

/** The ways to fail that need no transaction, and so strike in `prepare` where there is one. */
const OUTSIDE: Partial<Record<Trouble["kind"], () => unknown>> = {
  throws: () => Promise.reject(Object.assign(new Error("another service \0 hung up"), { code: "ECONNRESET" })),
  rejects: () => Promise.reject(new FactRejected("CHAOS_REJECTED")),
  poison: () => Promise.reject(new FactRejected("CHAOS_POISON")),
  hangs: () => new Promise(() => {}),
  exits: () => process.exit(PLANNED_EXIT_CODE),
};

const AFTER_WRITING: Partial<Record<Trouble["kind"], (tx: FactTransaction) => unknown>> = {
  "throws-after-writing": () => Promise.reject("not even an Error"),
  "bad-sql": (tx) => tx.query("select 1 / 0"),
  "swallows-sql-error": (tx) => tx.query("select 1 / 0").catch(() => {}),
  "fails-at-commit": (tx) => tx.query("insert into chaos.deferred select txid_current() from generate_series(1, 2)"),
  deadlocks: (tx) => tx.query("do $$ begin raise deadlock_detected; end $$"),
};

async function strike(ways: typeof AFTER_WRITING, consumerId: ConsumerId, facts: Fact[], tx?: FactTransaction) {
  for (const { payload } of facts) {
    const { trouble, mark } = payload;
    const fail = trouble?.consumerId === consumerId && !current.cured.has(mark) && ways[trouble.kind];
    if (!fail) continue;
    if (!current.struck.has(mark)) note({ trouble, mark });
    current.struck.add(mark);
    await fail(tx!);
  }
}

/** The table has no unique key, and takes its tenant from the transaction: it records whatever it is given. */
async function write(tx: FactTransaction, consumerId: ConsumerId, facts: Fact[], fingerprints: string[]) {
  const rows = facts.map((fact, index) => {
    const { tenantId: factTenantId, factId, sourceDomain, streamId, factType, version } = fact;
    return {
      consumerId,
      factTenantId,
      factId,
      mark: fact.payload.mark,
      sourceDomain,
      streamId,
      factType,
      version,
      fingerprint: fingerprints[index],
    };
  });
  await tx.query("insert into chaos.effect (facts) values ($1)", [JSON.stringify(rows)]);
  await appendFollowUps(tx, consumerId, facts);
  await strike(AFTER_WRITING, consumerId, facts, tx);
}

function handlersOf(consumerId: ConsumerId): Omit<Consumer<FactTransaction, string>, "consumerId"> {
  async function applyBatch(tx: FactTransaction, facts: Fact[]): Promise<void> {
    await strike(OUTSIDE, consumerId, facts);
    await write(tx, consumerId, facts, facts.map(fingerprintOf));
  }
  switch (CONSUMERS[consumerId].style) {
    case "applyBatch":
      return { applyBatch };
    case "apply":
      return { apply: (tx, fact) => applyBatch(tx, [fact]) };
    case "prepare":
      return {
        prepare: (fact) => strike(OUTSIDE, consumerId, [fact]).then(() => fingerprintOf(fact)),
        // So a result that reaches the wrong fact shows as an altered one.
        apply: (tx, fact, prepared) => write(tx, consumerId, [fact], [prepared]),
      };
  }
}

export const backoff = (attempts: number): number => TIMES.backoffMs * Math.min(attempts, 4);

export function consumersOf(service: Service) {
  return CONSUMER_IDS.filter((consumerId) => CONSUMERS[consumerId].service === service).map((consumerId) => ({
    consumerId,
    applyTimeoutMs: TIMES.applyTimeoutMs,
    backoff,
    ...handlersOf(consumerId),
  }));
}
