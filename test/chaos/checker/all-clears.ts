import { absentFromLedger, arrivalsOf } from "./arrivals.js";
import type { Facts } from "./facts.js";
import type { AllClear, Anomaly, Committed, History } from "./history.js";
import { anomaly, idKey } from "./keys.js";

/** Nothing says that all is well while a fact is missing that it should know of. */
export function* checkAllClears(history: History, facts: Facts): Iterable<Anomaly> {
  const absent = absentFromLedger(history, facts);
  const wasStored = (fact: Committed): boolean => facts.storedOfId(idKey(fact)).length > 0;
  const answersFor: Record<AllClear["by"], Committed[]> = {
    progress: [],
    // A fact on its way to the ledger is not yet the consumer's business.
    caughtUp: absent.filter(wasStored),
    status: absent,
    reconcile: absent,
  };

  for (const consumer of history.consumers) {
    const { consumerId, sourceDomain } = consumer;
    const said = history.allClears.filter((allClear) => allClear.consumerId === consumerId);
    const missing = said.length ? [...arrivalsOf(history, facts, consumer)].filter((arrival) => arrival.missing) : [];
    for (const { by, tenantId } of said) {
      const fact =
        // A handler's dead letter is nothing for reconciling to report.
        missing.find(({ fact, blocked }) => fact.tenantId === tenantId && !(blocked && by === "reconcile"))?.fact ??
        answersFor[by].find((fact) => fact.tenantId === tenantId && fact.sourceDomain === sourceDomain);
      if (fact) yield anomaly("false-all-clear", { ...fact, consumerId }, `it is missing, and ${by} says all is well`);
    }
  }
}
