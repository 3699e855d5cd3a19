import { digestOf } from "../fact/digest.js";
import { assertFact } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import { streamKeyOf } from "../fact/fact.js";
import { inBatches, MAX_BATCH_FACTS } from "../fact/limits.js";
import type { IntakeResult, Refusal, VoidedFact } from "../fact/publisher.js";
import { assertFits, type Submission } from "../fact/submission.js";
import { ownTransaction, run, runAlone, type TenantScope } from "../postgres/run.js";
import { list, type Sql, sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";

/** A checked fact on its way in. Without a submission it is a tombstone. */
export type Arrival = VoidedFact & { submission?: string };

const REASONS: Record<string, string> = {
  TENANT_NOT_REGISTERED: 'The tenant is not registered. Add it under "tenants" in the registry, then requeue the fact.',
  FACT_TYPE_NOT_REGISTERED:
    'The fact type is not registered for this domain. Add it under "sources", then requeue the fact.',
  FACT_ID_CONFLICT: "The ledger holds another fact with this id.",
  STREAM_VERSION_CONFLICT: "The ledger holds another fact within this one's range of versions.",
};

function arrivalOf({ factId, digest, submission }: Submission, tenantId: string, limit: number): Arrival | Refusal {
  const invalid = (message: string): Refusal => ({ factId, code: "INVALID_FACT", message });
  try {
    assertFits(submission, limit);
    const fact: unknown = JSON.parse(submission);
    assertFact(fact);
    if (fact.tenantId !== tenantId) return invalid("The fact names another tenant than its publisher's.");
    if (fact.factId !== factId || digestOf(submission) !== digest)
      return invalid("The id or digest is not the submission's.");
    if (submission.includes("\n")) return invalid("The submission is not canonical JSON.");
    const { sourceDomain, streamId, factType, version, previousVersion } = fact;
    return { tenantId, factId, digest, sourceDomain, streamId, factType, version, previousVersion, submission };
  } catch (error) {
    return error instanceof FactError
      ? { factId, code: error.code, message: error.message }
      : invalid("The submission is not JSON.");
  }
}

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

function intakeQuery(tenantId: string, facts: readonly Arrival[]): Sql {
  const column = (name: keyof Arrival): Sql => list(facts.map((fact) => fact[name]));
  return sql`
    select factline.intake(${tenantId}, ${column("factId")}, ${column("digest")}, ${column("sourceDomain")},
      ${column("streamId")}, ${column("factType")}, ${column("previousVersion")}::bigint[], ${column("version")}::bigint[],
      ${column("submission")}) as answers`;
}

/** Stores one batch: in `tx` if given, else in a transaction of its own. Gives each fact's result. */
export async function store(
  scope: TenantScope,
  facts: readonly Arrival[],
  tx?: FactTransaction,
): Promise<Map<Arrival, IntakeResult>> {
  const rounds = roundsOf(facts);
  if (!tx && rounds.length > 1) return ownTransaction(scope, (own) => store(scope, facts, own));
  const results = new Map<Arrival, IntakeResult>();
  for (const round of rounds) {
    const query = intakeQuery(scope.tenantId, round);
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

/** Checks canonical submissions and takes them in. One bad fact is rejected alone. */
export async function intake(
  scope: TenantScope,
  submissions: readonly Submission[],
  limit: number,
): Promise<IntakeResult[]> {
  const results: IntakeResult[] = [];
  for (const batch of inBatches(submissions, MAX_BATCH_FACTS, (item) => Buffer.byteLength(item.submission))) {
    const checked = batch.map((item) => arrivalOf(item, scope.tenantId, limit));
    const arrivals = checked.filter((item): item is Arrival => !("code" in item));
    const stored = arrivals.length ? await store(scope, arrivals) : undefined;
    for (const item of checked) results.push("code" in item ? item : stored!.get(item)!);
  }
  return results;
}
