import type { AppendedFact, FactTransaction } from "factline";
import type { Committed } from "../checker/history.js";
import { type Payload, UNREGISTERED_TYPE } from "../plan/cast.js";
import { fingerprintOf } from "./fingerprint.js";

interface Intent {
  sourceDomain: string;
  streamId: string;
  factType: string;
  occurredAt: string;
  payload: Payload;
}

function plantedIn({ factType, payload: { trouble } }: Intent): Committed["planted"] {
  if (factType === UNREGISTERED_TYPE) return { as: "refusal" };
  const as = trouble?.kind === "rejects" || trouble?.kind === "poison" ? "rejection" : "fault";
  return trouble && { consumerId: trouble.consumerId, as };
}

/** The append holds the streams until the commit, so each stream's rows are written in commit order. */
export async function recordCommits(tx: FactTransaction, intents: Intent[], appended: AppendedFact[]): Promise<void> {
  const rows = intents.map((intent, index) => {
    const { sourceDomain, streamId, factType, payload } = intent;
    const content = { mark: payload.mark, fingerprint: fingerprintOf(intent), planted: plantedIn(intent) };
    return { ...appended[index], sourceDomain, streamId, factType, ...content };
  });
  await tx.query(
    `insert into chaos.committed (mark, version, fact)
     select fact ->> 'mark', (fact ->> 'version')::bigint, fact from json_array_elements($1::json) fact
     on conflict do nothing`,
    [JSON.stringify(rows)],
  );
}
