import { check } from "./checker/check.js";
import type { Committed, Effect, Failure, History, Stored } from "./checker/history.js";

export const consumerId = "balances";

/** Version n commits at time 10n, reaches the ledger at 10n + 1, and is applied at 10n + 2. */
export function fact(tenantId: string, version: number, changes: Partial<Committed> = {}): Committed {
  const content = { sourceDomain: "billing", streamId: "account", factType: version === 2 ? "noted" : "credited" };
  const hashes = { fingerprint: `${tenantId}-${version}`, digest: `digest-${tenantId}-${version}` };
  const written = { database: "owner", at: 10 * version };
  return {
    tenantId,
    factId: `f${version}`,
    mark: `m${version}`,
    version,
    ...content,
    ...hashes,
    ...written,
    ...changes,
  };
}

export function storedOf(committed: Committed, changes: Partial<Stored> = {}): Stored {
  return { ...committed, position: committed.version, database: "ledger", at: committed.at + 1, ...changes };
}

export function effectOf(committed: Committed, changes: Partial<Effect> = {}): Effect & { digest: string } {
  const written = { database: "consumer", at: committed.at + 2 };
  return { ...committed, consumerId, factTenantId: committed.tenantId, ...written, ...changes };
}

/** Two tenants with the same ids and three facts each, all applied. The rows of "a" come first. */
function sound(): History {
  const committed = ["a", "b"].flatMap((tenantId) => [1, 2, 3].map((version) => fact(tenantId, version)));
  const effects = () => committed.map((each) => effectOf(each));
  const scope = { factTypes: "*" as const, earliest: {}, latest: {}, database: "ledger", at: 0 };
  return {
    restores: [],
    ledgerDatabase: "ledger",
    committed,
    acknowledged: [...committed],
    refusedAppends: [],
    revived: [],
    stored: committed.map((each) => storedOf(each)),
    effects: effects(),
    snapshots: [],
    consumers: [{ consumerId, sourceDomain: "billing", scopes: [scope] }],
    sent: effects(),
    receipts: effects().map((each) => ({ ...each, highest: 3 })),
    processed: effects(),
    inOutbox: [],
    failures: [],
    refusals: [],
    deadLetters: [],
    forged: [],
    skips: [],
    voided: [],
    erasures: [],
    reconciledAt: 0,
    allClears: [],
  };
}

/** The second fact of "a", in the consumer's database just before it is applied. */
export const second = { tenantId: "a", consumerId, factId: "f2", digest: "digest-a-2", database: "consumer", at: 21 };
export const fault: Failure = { ...second, kind: "fault", code: "57P01", rejections: 0, dead: false };
export const death: Failure = { ...second, kind: "rejection", code: "REJECTED", rejections: 3, dead: true };

export type Change = (history: History) => unknown;

/** The kinds of anomaly that a change to a sound history brings about. */
export function kindsAfter(change: Change): string[] {
  const history = sound();
  change(history);
  return [...new Set(check(history).map(({ kind }) => kind))];
}
