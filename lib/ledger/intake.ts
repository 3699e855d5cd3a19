import { digestOf } from "../fact/digest.js";
import { assertFact } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import { inBatches, MAX_BATCH_FACTS } from "../fact/limits.js";
import type { IntakeResult, PublishOptions, Refusal } from "../fact/publisher.js";
import { assertFits, type Submission } from "../fact/submission.js";
import type { TenantScope } from "../postgres/run.js";
import { checkReceipt, storeForRelay } from "./relay-intake.js";
import { type Arrival, store } from "./store.js";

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

/** Checks canonical submissions and takes them in. One bad fact is rejected alone. */
export async function intake(
  scope: TenantScope,
  submissions: readonly Submission[],
  limit: number,
  { lastReceipt }: PublishOptions = {},
): Promise<IntakeResult[]> {
  if (submissions.length === 0 && lastReceipt) await checkReceipt(scope, lastReceipt);
  const results: IntakeResult[] = [];
  for (const batch of inBatches(submissions, MAX_BATCH_FACTS, (item) => Buffer.byteLength(item.submission))) {
    const checked = batch.map((item) => arrivalOf(item, scope.tenantId, limit));
    const arrivals = checked.filter((item): item is Arrival => !("code" in item));
    const stored = await (lastReceipt === undefined
      ? store(scope, arrivals)
      : storeForRelay(scope, arrivals, lastReceipt));
    for (const item of checked) results.push("code" in item ? item : stored.get(item)!);
  }
  return results;
}
