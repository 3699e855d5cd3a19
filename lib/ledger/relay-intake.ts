// An outbox has used up a fact's version whatever the ledger answers, so a conflict must not tear its stream apart.
import { streamKeyOf } from "../fact/fact.js";
import { type IntakeResult, type LastReceipt, STREAM_HELD } from "../fact/publisher.js";
import { ownTransaction, run, runAlone, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type Arrival, store } from "./store.js";
import { fillHoles } from "./void.js";

export async function checkReceipt(scope: TenantScope, { position, factId }: LastReceipt): Promise<void> {
  await runAlone(
    scope,
    sql`select 1 as one from factline.check_receipt(${scope.tenantId}, ${position}::bigint, ${factId})`,
  );
}

/** What two appends of one id must share to be one fact. Canonical JSON has its keys in one order. */
function contentOf(submission: string): string {
  const { sourceDomain, streamId, factType, payload } = JSON.parse(submission) as Record<string, unknown>;
  return JSON.stringify([sourceDomain, streamId, factType, payload]);
}

/** The position of the stored fact that this one repeats. An outbox forgets ids when it is pruned or restored. */
async function positionOfFirst(tx: FactTransaction, fact: Arrival): Promise<number | undefined> {
  const [first] = await run<{ position: number; submission: string | null }>(
    tx,
    sql`select position::float8, submission from factline.platform_fact where tenant_id = ${fact.tenantId} and fact_id = ${fact.factId}`,
  );
  return first?.submission && contentOf(first.submission) === contentOf(fact.submission!) ? first.position : undefined;
}

function codeOf(result: IntakeResult | undefined): string | undefined {
  return result && "code" in result ? result.code : undefined;
}

/** Stores a relay's batch. `PublishOptions` says how that differs from another producer's. */
export async function storeForRelay(
  scope: TenantScope,
  facts: readonly Arrival[],
  lastReceipt: LastReceipt | null,
): Promise<Map<Arrival, IntakeResult>> {
  const judged = await store(scope, facts, { lastReceipt, stopAtConflict: true });
  if (!facts.some((fact) => codeOf(judged.get(fact))?.endsWith("_CONFLICT"))) return judged;

  const firstConflicts = new Map<string, number>();
  for (const fact of facts.filter((each) => codeOf(judged.get(each)) === "STREAM_VERSION_CONFLICT")) {
    firstConflicts.set(streamKeyOf(fact), Math.min(fact.version, firstConflicts.get(streamKeyOf(fact)) ?? Infinity));
  }
  const isHeld = (fact: Arrival): boolean => fact.version > (firstConflicts.get(streamKeyOf(fact)) ?? Infinity);

  return ownTransaction(scope, async (tx) => {
    const results = await store(
      scope,
      facts.filter((fact) => !isHeld(fact)),
      { tx, lastReceipt },
    );
    for (const fact of facts) {
      const { factId, digest } = fact;
      if (isHeld(fact)) results.set(fact, { factId, ...STREAM_HELD });
      const position = codeOf(results.get(fact)) === "FACT_ID_CONFLICT" ? await positionOfFirst(tx, fact) : undefined;
      if (position === undefined) continue;
      await fillHoles(scope, tx, fact);
      results.set(fact, { factId, digest, position });
    }
    return results;
  });
}
