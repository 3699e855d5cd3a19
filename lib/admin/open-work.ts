import { type BlockedCount, blockedCounts } from "../inbox/operator/counts.js";
import { inboxFailures } from "../inbox/operator/failures.js";
import { type Arrears, arrears } from "../ledger/operator/counts.js";
import { type RegisteredConsumer, registeredConsumers } from "../ledger/operator/registry.js";
import { type Backlog, outboxBacklog } from "../outbox/operator/counts.js";
import type { FailureCount } from "../postgres/operator-sql.js";
import { assertKnown } from "./known-tenants.js";
import { groupBy, sum } from "./paging.js";
import type { Visit } from "./reach.js";
import type { DeliveryCounts, Narrowing, OutboxCounts, TenantStatus } from "./types.js";

/** One count of one part, about one consumer in one tenant. */
export type DeliveryRow = { tenantId: string; consumerId: string } & Partial<DeliveryCounts>;

/** Everything that has not reached its end, as counts. */
export interface OpenWork {
  backlog: Backlog[];
  deliveries: DeliveryRow[];
  /** Those of the failures, on both sides. */
  codes: string[];
  /** Undefined where the ledger is out of reach. */
  registered: RegisteredConsumer[] | undefined;
}

function deliveryRows(behind: Arrears[], blocked: BlockedCount[], failures: FailureCount[]): DeliveryRow[] {
  return [
    ...behind.map(({ tenantId, consumerId, paused, unsent, unconfirmed, code, seconds }) =>
      paused
        ? { tenantId, consumerId, paused: unconfirmed }
        : { tenantId, consumerId, unsent, unconfirmed, lagSeconds: seconds, queueErrors: code ? [code] : [] },
    ),
    ...blocked.map(({ tenantId, consumerId, streams, versions, seconds }) => ({
      tenantId,
      consumerId,
      blockedStreams: streams,
      behind: versions,
      lagSeconds: seconds,
    })),
    ...failures.map(({ tenantId, consumerId, dead, facts }) => ({
      tenantId,
      consumerId: consumerId!,
      [dead ? "deadLetters" : "retrying"]: facts,
    })),
  ];
}

export async function readOpenWork(visit: Visit, { tenantId, consumerId }: Narrowing): Promise<OpenWork> {
  const [backlog = [], behind = [], registered, blocked = [], references = []] = await Promise.all([
    visit.ask("outbox", ({ system }) => outboxBacklog(system)),
    visit.ask("ledger", ({ system }) => arrears(system)),
    visit.ask("ledger", ({ system }) => registeredConsumers(system)),
    visit.ask("inbox", ({ system }) => blockedCounts(system)),
    visit.ask("inbox", ({ system }) => inboxFailures.countAll(system)),
  ]);
  // A reference that the ledger does not vouch for is no fact, and holds nothing back.
  const failures = references.filter((row) => row.factType !== null);
  const ofTenant = (row: { tenantId: string }): boolean => row.tenantId === (tenantId ?? row.tenantId);
  const ofConsumer = (row: { consumerId: string }): boolean => row.consumerId === (consumerId ?? row.consumerId);
  const deliveries = deliveryRows(behind, blocked, failures).filter(ofConsumer);
  const consumers = registered?.filter(ofConsumer);
  if (deliveries.length === 0) await assertKnown(visit, { consumerId });
  if (![...backlog, ...deliveries].some(ofTenant)) await assertKnown(visit, { tenantId });

  const domain = consumerId === undefined ? undefined : consumers?.[0]?.sourceDomain;
  const unexported = backlog.filter((row) => ofTenant(row) && row.sourceDomain === (domain ?? row.sourceDomain));
  const failing = failures.filter((row) => ofTenant(row) && ofConsumer({ consumerId: row.consumerId! }));
  return {
    backlog: unexported,
    codes: [...new Set([...unexported, ...failing].flatMap((row) => row.code ?? []))],
    deliveries: deliveries.filter(ofTenant),
    registered: consumers,
  };
}

function longest(seconds: number[]): number {
  return seconds.reduce((a, b) => Math.max(a, b), 0);
}

export function outboxCounts(rows: readonly Backlog[] = []): OutboxCounts {
  const waiting = rows.filter((row) => !row.dead);
  return {
    waiting: sum(waiting, (row) => row.facts),
    retrying: sum(waiting, (row) => (row.code === null ? 0 : row.facts)),
    deadLetters: sum(rows, (row) => (row.dead ? row.facts : 0)),
    oldestSeconds: longest(waiting.map((row) => row.seconds)),
  };
}

export function deliveryCounts(rows: readonly DeliveryRow[] = []): DeliveryCounts {
  const total = (key: Exclude<keyof DeliveryCounts, "queueErrors">): number => sum(rows, (row) => row[key] ?? 0);
  return {
    unsent: total("unsent"),
    unconfirmed: total("unconfirmed"),
    paused: total("paused"),
    blockedStreams: total("blockedStreams"),
    behind: total("behind"),
    retrying: total("retrying"),
    deadLetters: total("deadLetters"),
    lagSeconds: longest(rows.map((row) => row.lagSeconds ?? 0)),
    queueErrors: [...new Set(rows.flatMap((row) => row.queueErrors ?? []))].sort(),
  };
}

/** Each consumer that is registered or has open work, with its rows. */
export function byConsumer({ deliveries, registered = [] }: OpenWork): [string, DeliveryRow[]][] {
  const rows = groupBy(deliveries, (row) => row.consumerId);
  const ids = new Set([...registered.map((consumer) => consumer.consumerId), ...rows.keys()]);
  return [...ids].sort().map((id) => [id, rows.get(id) ?? []]);
}

/** The counts of the given tenants or, by default, of those that have open work. */
export function byTenant(work: OpenWork, tenantIds?: readonly string[]): TenantStatus[] {
  const backlog = groupBy(work.backlog, (row) => row.tenantId);
  const deliveries = groupBy(work.deliveries, (row) => row.tenantId);
  return (tenantIds ?? [...new Set([...backlog.keys(), ...deliveries.keys()])]).map((tenantId) => ({
    tenantId,
    outbox: outboxCounts(backlog.get(tenantId)),
    delivery: deliveryCounts(deliveries.get(tenantId)),
  }));
}
