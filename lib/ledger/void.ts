import { digestOf, isDigest } from "../fact/digest.js";
import { assertHeader } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import type { Authority } from "../fact/fact.js";
import { inBatches } from "../fact/limits.js";
import type { VoidedFact } from "../fact/publisher.js";
import { holesIn } from "../fact/ranges.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, type TenantScope } from "../postgres/run.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type Arrival, store } from "./store.js";
import { storedRanges } from "./ranges.js";

function tombstoneOf(fact: VoidedFact, owner: string): Arrival {
  assertHeader(fact);
  const { tenantId, factId, digest, sourceDomain, streamId, factType, version, previousVersion } = fact;
  if (tenantId !== owner || !isDigest(digest))
    throw new FactError("INVALID_FACT", "A tombstone needs this tenant and a digest.");
  return { tenantId, factId, digest, sourceDomain, streamId, factType, version, previousVersion };
}

/**
 * Puts tombstones, under ids of their own, in the parts of a fact's range that no stored fact covers. `tx` has stored
 * before, and so holds the tenant's lock: no other fact can fall into a hole meanwhile.
 */
export async function fillHoles(scope: TenantScope, tx: FactTransaction, fact: Arrival): Promise<void> {
  const fillers = holesIn(fact, await storedRanges(tx, fact.tenantId, fact)).map((hole) => {
    const digest = digestOf([fact.sourceDomain, fact.streamId, hole.previousVersion, hole.version].join("\t"));
    return { ...fact, ...hole, factId: `void:${digest}`, digest, submission: undefined };
  });
  await store(scope, fillers, { tx });
}

export async function voidFacts(scope: TenantScope, facts: readonly VoidedFact[], by: Authority): Promise<void> {
  const { tenantId } = scope;
  for (const batch of inBatches(facts.map((fact) => tombstoneOf(fact, tenantId)))) {
    await ownTransaction(scope, async (tx) => {
      const target = { factIds: batch.map((fact) => fact.factId) };
      await audit(tx, { ...by, tenantId, action: "ledger.void", target, affected: batch.length });
      for (const [fact, result] of await store(scope, batch, { tx }))
        if ("code" in result) await fillHoles(scope, tx, fact);
    });
  }
}
