import { appendFactIntents, type DeliveredFact, type FactTransaction } from "factline";
import { type ConsumerId, CONSUMERS, FOLLOW_UPS, type Payload } from "../plan/cast.js";
import { recordCommits } from "./commits.js";

/** Some causes have two follow-ups of one type, which only their ordinal tells apart. */
const TYPES = [["charged"], ["charged"], ["charged", "noted"], ["charged", "charged"]];

/** Appends a consumer's follow-ups, if it has any. Made again, they have the same payloads and another time. */
export async function appendFollowUps(tx: FactTransaction, consumerId: ConsumerId, causes: DeliveredFact<Payload>[]) {
  const { followUps } = CONSUMERS[consumerId];
  if (!followUps) return;
  const intents = causes.flatMap((cause) =>
    TYPES[Number.parseInt(cause.payload.mark) % TYPES.length]!.map((factType, ordinal) => ({
      tenantId: cause.tenantId,
      sourceDomain: FOLLOW_UPS.sourceDomain,
      // Where several streams feed one, a restored consumer makes the follow-ups again in another order.
      streamId: `${consumerId} ${followUps === "with-cause" ? cause.streamId.at(-1) : cause.streamId}`,
      factType,
      occurredAt: new Date().toISOString(),
      payload: { mark: `${consumerId} ${ordinal} for ${cause.payload.mark}`, text: "", values: [] },
      ...(followUps === "with-cause" && { causedBy: cause }),
    })),
  );
  await recordCommits(tx, intents, await appendFactIntents(tx, intents));
}
