import type { Anomaly, Delivery, FactKey, Reference, Stream } from "./history.js";

export const idKey = (fact: FactKey): string => `${fact.tenantId}\t${fact.factId}`;
export const markKey = (fact: { tenantId: string; mark: string | null }): string => `${fact.tenantId}\t${fact.mark}`;
export const streamKey = (fact: Stream): string => `${fact.tenantId}\t${fact.sourceDomain}\t${fact.streamId}`;
export const deliveryKey = (delivery: Delivery): string => `${idKey(delivery)}\t${delivery.consumerId}`;
export const referenceKey = (reference: Reference): string => `${deliveryKey(reference)}\t${reference.digest}`;

/** Gives the function that finds the rows with a key, in their order. */
export function indexBy<Row>(rows: readonly Row[], keyOf: (row: Row) => string): (key: string) => readonly Row[] {
  const index = new Map<string, Row[]>();
  for (const row of rows) {
    const key = keyOf(row);
    if (!index.get(key)?.push(row)) index.set(key, [row]);
  }
  return (key) => index.get(key) ?? [];
}

export function anomaly(kind: string, subject: FactKey & Partial<Delivery>, detail: string): Anomaly {
  const consumer = subject.consumerId === undefined ? "" : `, consumer ${subject.consumerId}`;
  return { kind, detail: `tenant ${subject.tenantId}${consumer}, fact ${subject.factId}: ${detail}` };
}
