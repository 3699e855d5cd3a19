import { streamKeyOf } from "../fact/fact.js";
import type { IntakeResult, LastReceipt, VoidedFact } from "../fact/publisher.js";
import { ownTransaction, run, runAlone, type TenantScope } from "../postgres/run.js";
import { list, type Sql, sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";

/** A checked fact on its way in. Without a submission it is a tombstone. */
export type Arrival = VoidedFact & { submission?: string };

export interface StoreOptions {
  /** By default a transaction of its own. */
  tx?: FactTransaction;
  lastReceipt?: LastReceipt | null;
  /** If any fact is in conflict, none is stored, and the others' receipts mean nothing. */
  stopAtConflict?: boolean;
}

const REASONS: Record<string, string> = {
  TENANT_NOT_REGISTERED: 'The tenant is not registered. Add it under "tenants" in the registry, then requeue the fact.',
  FACT_TYPE_NOT_REGISTERED:
    'The fact type is not registered for this domain. Add it under "sources", then requeue the fact.',
  FACT_ID_CONFLICT: "The ledger holds another fact with this id.",
  STREAM_VERSION_CONFLICT: "The ledger holds another fact within this one's range of versions.",
};

/**
 * One statement judges its facts against the table, not against one another. So a fact that shares an id or versions
 * with an earlier one of the batch goes in a round of its own, after the rest.
 */
function roundsOf(arrivals: readonly Arrival[]): Arrival[][] {
  const rounds: Arrival[][] = [[]];
  const ids = new Set<string>();
  const streams = new Map<string, { highest: number; facts: Arrival[] }>();
  for (const fact of arrivals) {
    const key = streamKeyOf(fact);
    let stream = streams.get(key);
    if (!stream) streams.set(key, (stream = { highest: 0, facts: [] }));
    const overlaps =
      fact.previousVersion < stream.highest &&
      stream.facts.some((other) => other.previousVersion < fact.version && fact.previousVersion < other.version);
    if (overlaps || ids.has(fact.factId)) rounds.push([fact]);
    else rounds[0]!.push(fact);
    ids.add(fact.factId);
    stream.facts.push(fact);
    stream.highest = Math.max(stream.highest, fact.version);
  }
  return rounds;
}

function intakeQuery(
  tenantId: string,
  facts: readonly Arrival[],
  { lastReceipt, stopAtConflict = false }: StoreOptions,
): Sql {
  const column = (name: keyof Arrival): Sql => list(facts.map((fact) => fact[name]));
  return sql`
    select factline.intake(${tenantId}, ${column("factId")}, ${column("digest")}, ${column("sourceDomain")},
      ${column("streamId")}, ${column("factType")}, ${column("previousVersion")}::bigint[], ${column("version")}::bigint[],
      ${column("submission")}, ${lastReceipt?.position}::bigint, ${lastReceipt?.factId}, ${stopAtConflict}::boolean) as answers`;
}

/** Stores one batch, of facts or of tombstones. Gives each one's result. */
export async function store(
  scope: TenantScope,
  facts: readonly Arrival[],
  options: StoreOptions = {},
): Promise<Map<Arrival, IntakeResult>> {
  const { tx } = options;
  const rounds = facts.length ? roundsOf(facts) : [];
  if (!tx && rounds.length > 1) return ownTransaction(scope, (own) => store(scope, facts, { ...options, tx: own }));
  const results = new Map<Arrival, IntakeResult>();
  for (const round of rounds) {
    const query = intakeQuery(scope.tenantId, round, options);
    const [row] = await (tx ? run<{ answers: string }>(tx, query) : runAlone<{ answers: string }>(scope, query));
    row!.answers.split("\n").forEach((answer, index) => {
      const fact = round[index]!;
      const { factId, digest } = fact;
      const message = REASONS[answer];
      results.set(fact, message ? { factId, code: answer, message } : { factId, digest, position: Number(answer) });
    });
  }
  return results;
}
