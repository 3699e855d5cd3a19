import type { Facts } from "./facts.js";
import type { Anomaly, History } from "./history.js";
import { anomaly, idKey, markKey } from "./keys.js";

/** After reconciling, erased content is gone again, unless restores made both the owner and the ledger forget. */
export function* checkErasures(history: History, facts: Facts): Iterable<Anomaly> {
  const { timeline } = facts;
  if (history.restores.some(({ at }) => at > history.reconciledAt)) return;
  const kept = new Set([...history.inOutbox, ...history.stored.filter((row) => timeline.lasted(row))].map(markKey));
  for (const { tenantId, goneFromBoth, database, at } of history.erasures) {
    if (!timeline.lasted({ database, at }) && !timeline.lasted({ database: history.ledgerDatabase, at })) continue;
    for (const factId of goneFromBoth) {
      const commits = facts.commitsOfId(idKey({ tenantId, factId }));
      // What a writer appends anew is not erased.
      if (commits.every((commit) => commit.at < at) && commits.some((commit) => kept.has(markKey(commit))))
        yield anomaly("erasure-undone", { tenantId, factId }, "its content is back");
    }
  }
}
