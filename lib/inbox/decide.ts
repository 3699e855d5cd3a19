import type { FactHeader, Vouched } from "../fact/fact.js";

export type Outcome = "APPLIED" | "DUPLICATE" | "STALE" | "GAP";
export type Rejection = "PROCESSED_FACT_CONFLICT" | "UNTRUSTED_FACT" | "VERSION_CHAIN_CONFLICT";

export interface Evidence {
  /** The digest that the reference claims. */
  digest: string;
  /** The digest under which this id was processed before. */
  processedDigest: string | undefined;
  /** The look-up's answer. A look-up that failed gives no evidence, so nothing is decided: it is an outage. */
  fact: (Pick<FactHeader, "version" | "previousVersion"> & Pick<Vouched, "digest" | "after">) | null;
  /** The stream's last applied version, or 0. */
  watermark: number;
  /** Whether the ledger still has the last fact that the stream passed. Undefined until somebody has asked. */
  lastFactKept: boolean | undefined;
}

/** The watermark cannot be believed: it was set by facts that the ledger has lost, or that is still to be checked. */
export type Doubt = "LEDGER_RESTORED" | "UNCHECKED";

/** The inbox's decision. The first line that fits wins. */
export function decide({
  digest,
  processedDigest,
  fact,
  watermark,
  lastFactKept,
}: Evidence): Outcome | Rejection | Doubt {
  const vouched = fact?.digest === digest;
  // Reconciling can move a watermark back below facts that were processed. Those must have their turn again.
  const passed = !vouched || fact.version <= watermark;
  if (passed && processedDigest === digest) return "DUPLICATE";
  if (!vouched) return processedDigest === undefined ? "UNTRUSTED_FACT" : "PROCESSED_FACT_CONFLICT";
  if (watermark < fact.after) return "GAP";
  if (!lastFactKept) return lastFactKept === false ? "LEDGER_RESTORED" : "UNCHECKED";
  if (processedDigest !== undefined) return processedDigest === digest ? "DUPLICATE" : "PROCESSED_FACT_CONFLICT";
  if (passed) return "STALE";
  return fact.previousVersion < watermark ? "VERSION_CHAIN_CONFLICT" : "APPLIED";
}

export const REJECTION_MESSAGES: Record<Rejection, string> = {
  PROCESSED_FACT_CONFLICT: "A fact with this id and another digest was processed before.",
  UNTRUSTED_FACT: "The ledger has no fact with this id and digest that this consumer may read.",
  VERSION_CHAIN_CONFLICT: "The stream's watermark lies inside this fact's range of versions.",
};
