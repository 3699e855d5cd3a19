import type { Facts } from "./facts.js";
import type { Anomaly, Failure, History, Reference } from "./history.js";
import { anomaly, idKey, referenceKey } from "./keys.js";

/** A killed, frozen or starved worker may park a sound fact with one of these. None may make a dead letter. */
const OUT_OF_TIME = new Set(["APPLY_TIMEOUT", "PREPARE_TIMEOUT", "APPLY_NEVER_FINISHED", "57014"]);
const REJECTIONS_TO_DIE = 3;

function isGenuine(reference: Reference, facts: Facts): boolean {
  return facts.storedOfId(idKey(reference)).some(({ digest }) => digest === reference.digest);
}

export function* checkFailures({ failures, forged, ledgerDatabase }: History, facts: Facts): Iterable<Anomaly> {
  const { timeline } = facts;
  const forgeries = new Set(forged.map(referenceKey));

  function hasCause(failure: Failure): boolean {
    const { code, kind, at } = failure;
    if (code === "LEDGER_RESTORED") return timeline.wasRestored(ledgerDatabase, at);
    if (failure.dead && (kind !== "rejection" || failure.rejections < REJECTIONS_TO_DIE)) return false;
    const takenAway = facts.storedOfId(idKey(failure)).filter((row) => timeline.undoneAt(row) < at);
    const isForged = forgeries.has(referenceKey(failure));
    if (code === "UNTRUSTED_FACT") return isForged || takenAway.some(({ digest }) => digest === failure.digest);
    if (!isGenuine(failure, facts)) return isForged && code === "PROCESSED_FACT_CONFLICT";
    // The ledger has had two facts under this id, one before its restore and one after.
    if (code === "PROCESSED_FACT_CONFLICT")
      return takenAway.length > 0 && new Set(facts.storedOfId(idKey(failure)).map(({ digest }) => digest)).size > 1;
    return facts.isPlanted(failure, failure.consumerId, kind) || (kind === "fault" && OUT_OF_TIME.has(code));
  }

  for (const failure of failures) {
    if (hasCause(failure)) continue;
    const kind = failure.dead ? "causeless-dead-letter" : "causeless-failure";
    yield anomaly(kind, failure, `${failure.kind} ${failure.code}`);
  }
}

export function* checkRefusals({ refusals }: History, facts: Facts): Iterable<Anomaly> {
  for (const refusal of refusals) {
    const commits = facts.commitsOfId(idKey(refusal));
    const restored = facts.timeline.wasRestored(refusal.database, refusal.at);
    const causes: Record<string, boolean> = {
      FACT_TYPE_NOT_REGISTERED: commits.some(({ planted }) => planted?.as === "refusal"),
      STREAM_VERSION_CONFLICT: restored,
      // A restored owner has forgotten the id. That is no conflict if the ledger can see that the payload is the same.
      FACT_ID_CONFLICT: restored && (facts.isGivenUp(refusal) || new Set(commits.map(({ mark }) => mark)).size > 1),
    };
    if (!causes[refusal.code]) yield anomaly("causeless-dead-letter", refusal, `in the outbox, with ${refusal.code}`);
  }
}

/** Catch-up would hide a message that was acknowledged before any row had its facts. */
export function* checkReceipts({ receipts }: History, facts: Facts): Iterable<Anomaly> {
  for (const receipt of receipts) {
    const version = facts.commitsOfId(idKey(receipt))[0]?.version ?? 0;
    if (version <= receipt.highest) continue;
    yield anomaly("acknowledged-early", receipt, `it is version ${version}, and the inbox knew of ${receipt.highest}`);
  }
}

/** The effects would hide a forged reference that was believed, since `apply` gets the ledger's copy all the same. */
export function* checkProcessed({ processed }: History, facts: Facts): Iterable<Anomaly> {
  for (const reference of processed) {
    if (isGenuine(reference, facts)) continue;
    yield anomaly("forgery-believed", reference, "it was processed under a digest that the ledger never had");
  }
}
