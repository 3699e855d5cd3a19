import type { Authority } from "../fact/fact.js";
import { assertId, assertTenantId } from "../fact/ids.js";
import { maxFactBytes } from "../fact/limits.js";
import { assertKnownKeys } from "../fact/options.js";
import type { LedgerPublisher } from "../fact/publisher.js";
import type { FactReader, LedgerSource } from "../fact/reader.js";
import type { Subscription } from "../fact/sender.js";
import { verifiedReader } from "../fact/verified-reader.js";
import type { PoolLike } from "../postgres/flight.js";
import type { TenantScope } from "../postgres/run.js";
import { systemQueries, tenantTransactions } from "../postgres/tenant-transactions.js";
import { type CheckpointOptions, dueCheckpoints, tenantsToDispatch } from "./discovery.js";
import { dispatch, type DispatchOptions, type DispatchResult } from "./dispatch.js";
import { type Enrolment, enrolmentOf } from "./enrolment.js";
import { eraseFacts, type ErasureTarget } from "./erase.js";
import { intake } from "./intake.js";
import { setPaused } from "./pause.js";
import { amendRegistry, type Identity, register, type Registry, type RegistryChanges } from "./registry.js";
import { ledgerSource } from "./source.js";
import { voidFacts } from "./void.js";

export interface LedgerOptions {
  /** A `pg` or Neon pool on the ledger's database. */
  pool: PoolLike;
  /** Overrides the `FACT_MAX_BYTES` setting. */
  maxFactBytes?: number;
}

/** A consumer in one tenant or, without `tenantId`, in all. The two switches are separate: both must be on. */
export interface ConsumerTarget {
  consumerId: string;
  tenantId?: string;
}

export interface Ledger {
  /** Merges entries into the registry. It never removes, narrows, reactivates or moves a start. */
  register(registry: Registry): Promise<RegistryChanges>;
  publisher(tenantId: string): LedgerPublisher & { erase(target: ErasureTarget, by: Authority): Promise<number> };
  reader(tenantId: string, consumerId: string): FactReader;
  /** The reader's answers before they are parsed and verified, for a transport to pass on. */
  source(tenantId: string, consumerId: string): LedgerSource;
  enrolment(identity: Identity): Promise<Enrolment>;
  dispatch(options: DispatchOptions): Promise<DispatchResult>;
  /** The tenants that have references to send, the one that has waited longest first. */
  tenantsToDispatch(): Promise<string[]>;
  /** The subscriptions that should be told to catch up now. */
  dueCheckpoints(options?: CheckpointOptions): Promise<Subscription[]>;
  /** Stops a consumer's dispatch and reads. Nothing is lost: it catches up when it is activated. */
  deactivate(target: ConsumerTarget, by: Authority): Promise<void>;
  activate(target: ConsumerTarget, by: Authority): Promise<void>;
  /** Removes a consumer with its scopes and cursors. Its id cannot be registered again. */
  deleteConsumer(consumerId: string, by: Authority): Promise<void>;
  /** Removes a `readers` or `producers` entry. Gives whether there was one. Registering does not bring it back. */
  revoke(identity: Identity & { role: "reader" | "producer" }, by: Authority): Promise<boolean>;
}

/** The ledger, in this process. */
export function createLedger(options: LedgerOptions): Ledger {
  assertKnownKeys(options, ["pool", "maxFactBytes"], "The options of createLedger");
  const limit = maxFactBytes(options.maxFactBytes);
  const tenant = tenantTransactions(options.pool);
  const system = systemQueries(options.pool);

  function scopeOf(tenantId: string): TenantScope {
    assertTenantId(tenantId);
    return { tenantId, tenant };
  }

  function source(tenantId: string, consumerId: string): LedgerSource {
    assertId(consumerId, "consumerId");
    return ledgerSource(scopeOf(tenantId), consumerId);
  }

  async function setActive(target: ConsumerTarget, active: boolean, by: Authority): Promise<void> {
    assertKnownKeys(target, ["consumerId", "tenantId"], "The target");
    const { consumerId, tenantId } = target;
    assertId(consumerId, "consumerId");
    if (tenantId !== undefined) await setPaused(scopeOf(tenantId), consumerId, !active, by);
    else await amendRegistry(system, active ? "consumer.activate" : "consumer.deactivate", { consumerId }, by);
  }

  return {
    register: (registry) => register(system, registry),
    publisher(tenantId) {
      const scope = scopeOf(tenantId);
      return {
        publish: (submissions, how) => intake(scope, submissions, limit, how),
        void: (facts, by) => voidFacts(scope, facts, by),
        erase: (target: ErasureTarget, by: Authority) => eraseFacts(scope, target, by),
      };
    },
    reader: (tenantId, consumerId) => verifiedReader(source(tenantId, consumerId), tenantId),
    source,
    enrolment: (identity) => enrolmentOf(scopeOf(identity.tenantId), identity),
    dispatch: (request) => dispatch(scopeOf(request.tenantId), request),
    tenantsToDispatch: () => tenantsToDispatch(system),
    dueCheckpoints: (request) => dueCheckpoints(system, request),
    deactivate: (target, by) => setActive(target, false, by),
    activate: (target, by) => setActive(target, true, by),
    async deleteConsumer(consumerId, by) {
      assertId(consumerId, "consumerId");
      await amendRegistry(system, "consumer.delete", { consumerId }, by);
    },
    revoke: ({ role, tenantId, appId, subject }, by) =>
      amendRegistry(system, "identity.revoke", { role, tenantId, appId, subject }, by),
  };
}
