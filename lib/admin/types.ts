/** What the admin library takes and gives. Every result is plain JSON, and every time is RFC 3339 in UTC. */
import type { Authority, StreamKey } from "../fact/fact.js";
import type { QuarantinedMessage } from "../inbox/operator/quarantine.js";
import type { Identity } from "../ledger/registry.js";
import type { RequeueOutcome } from "../outbox/operator/requeue.js";
import type { Failure, Side } from "../postgres/operator-sql.js";
import type { EraseTarget, Erasure } from "./erase.js";
import type { PartName } from "./parts.js";
import type { ReconcileOptions, Reconciliation } from "./reconcile/report.js";

export type { Failure, QuarantinedMessage, RequeueOutcome, Side };

/** A part that a result knows nothing of: it is not among the settings, or it did not answer. */
export interface Unreached {
  part: PartName;
  /** `NOT_CONFIGURED`, or the code of the error. */
  code: string;
  reason: string;
}

export interface Reached {
  unreached: Unreached[];
}

export interface PageOptions {
  /** 50 by default, 1,000 at most. */
  limit?: number;
  /** The `next` of the page before. */
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  /** The items of all pages. */
  total: number;
  next: string | null;
}

export interface Narrowing {
  tenantId?: string;
  consumerId?: string;
}

export interface OutboxCounts {
  /** Facts that the ledger does not have yet, dead letters aside. */
  waiting: number;
  /** Those of them that have met an outage. */
  retrying: number;
  deadLetters: number;
  /** The age of the oldest waiting fact, or 0. */
  oldestSeconds: number;
}

export interface DeliveryCounts {
  /** Positions of the log that have not gone to the queue. A consumer of only some facts has fewer facts than this. */
  unsent: number;
  /** Positions that the consumer has not confirmed. It confirms at each checkpoint, so it may have applied them. */
  unconfirmed: number;
  /** Positions that wait because the consumer is paused. They are not among the two above. */
  paused: number;
  blockedStreams: number;
  /** The versions that blocked streams have seen and not applied, the blocking ones included. */
  behind: number;
  retrying: number;
  deadLetters: number;
  /** How long the oldest blocked stream or unconfirmed fact has waited, or 0. */
  lagSeconds: number;
  /** The codes with which the queue refuses to take references. */
  queueErrors: string[];
}

export interface TenantStatus {
  tenantId: string;
  outbox: OutboxCounts;
  delivery: DeliveryCounts;
}

/** A sign that one part has gone back in time. */
export interface Restore {
  /** The part that lacks what another remembers. */
  part: PartName;
  tenantId: string;
  /** The consumer that is behind, or that has noticed. */
  consumerId: string | null;
}

export interface Status extends Reached {
  /** A sentence for each thing that needs an operator, with the command to run. Empty when all was checked and is well. */
  attention: string[];
  outbox: OutboxCounts;
  delivery: DeliveryCounts;
  quarantined: number;
  consumers: ({ consumerId: string } & DeliveryCounts)[];
  /** The consumers whose inboxes are in another database, so that their failures and blocked streams are not counted. */
  elsewhere: string[];
  /** The first signs of a restore, as many as `limit`. */
  restores: Restore[];
  /** Of the tenants that have open work, the worst. */
  tenants: TenantStatus[];
  tenantsWithWork: number;
}

/** One step of time. A figure is null where it is not known: its part is out of reach, or the step was not read. */
export interface ActivityStep {
  at: string;
  /** Facts that got their receipt. */
  exported: number | null;
  /** Facts that consumers applied or passed, once for each consumer. */
  applied: number | null;
  /** Facts that first failed then in an inbox, and are failing still. */
  failed: number | null;
  /** The longest time from append to receipt. */
  exportLagSeconds: number | null;
  /** The longest time from receipt to applied, in a sample of up to 50. It needs ledger and inbox in one database. */
  applyLagSeconds: number | null;
}

export interface Activity extends Reached {
  stepSeconds: number;
  /** 60 steps, oldest first. The last is still under way. */
  steps: ActivityStep[];
}

/** A failure fits if it fits every key that is given. */
export interface FailureFilter extends Narrowing {
  side?: Side;
  code?: string;
  sourceDomain?: string;
  /** Null picks the references that the ledger does not vouch for. */
  factType?: string | null;
  streamId?: string;
  factId?: string;
  /** A dead letter waits for an operator. The others are tried again by themselves. */
  state?: "dead" | "retrying";
  /** Only the outbox's dead letters whose tenant and fact type are registered by now. */
  mended?: true;
}

/** The failures that share a side, consumer, code and fact type. */
export interface FailureGroup {
  side: Side;
  consumerId: string | null;
  code: string;
  /** These two are null for references that the ledger does not vouch for. */
  sourceDomain: string | null;
  factType: string | null;
  facts: number;
  deadLetters: number;
  tenants: number;
  firstAt: string;
  lastAt: string;
  /** One of the group, with its error text. Null if it has healed meanwhile. */
  example: Failure | null;
  /** Selects this group. */
  filter: FailureFilter;
}

export interface Progress {
  done: number;
  total: number;
}

export interface RunOptions {
  onProgress?(progress: Progress): void;
  /** Stops before the next tenant. What is done stays done, and is counted in the result. */
  signal?: AbortSignal;
}

/** `actor` and `reason` are required, except in a dry run. */
export interface ActionOptions extends RunOptions, Partial<Authority> {
  /** Counts, and changes nothing. */
  dryRun?: boolean;
  /** The `asOf` of a dry run: leaves alone what has only failed since, and so was not shown to the operator. */
  asOf?: string;
  /** The `affected` of that dry run. A skip or a void, which is final, does not start if more fit by now. */
  atMost?: number;
}

export interface ActionResult extends Reached {
  dryRun: boolean;
  asOf: string;
  /** The failures that were changed or, in a dry run, would be. */
  affected: number;
  outbox: number;
  inbox: number;
  tenants: number;
  /** What became of the facts that `retry` requeued in the outbox. */
  requeued: RequeueOutcome;
  /** Whether the signal stopped it early. */
  stopped: boolean;
}

/** What a stream waits for. */
export interface Blocker {
  /** The failing fact, in the inbox or still in the outbox. Null if the next fact is only late or lost. */
  failure: Failure | null;
  /** The last version that the consumer has applied. */
  watermark: number;
}

export interface BlockedStream extends StreamKey, Blocker {
  tenantId: string;
  consumerId: string;
  highestVersion: number;
  since: string;
}

export type DeliveryState =
  | "applied"
  /** Passed without `apply`: a tombstone, or an operator's skip. */
  | "skipped"
  /** At or below the watermark, with no record of its own: long since applied, or covered by a snapshot. */
  | "passed"
  | "dead"
  | "retrying"
  /** Behind another fact of its stream. */
  | "blocked"
  /** The consumer has told the ledger that it holds the fact, in a database that is not at hand. */
  | "confirmed"
  | "dispatched"
  | "undispatched"
  | "paused"
  | "out-of-scope"
  /** The ledger does not have the fact yet. */
  | "unexported"
  /** This inbox has not seen it, and the ledger is out of reach. */
  | "unseen";

export interface Delivery {
  consumerId: string;
  state: DeliveryState;
  /** Whether its reference went to the queue. Null where the ledger is out of reach. */
  dispatched: boolean | null;
  queueError: string | null;
  processedAt: string | null;
  failure: Failure | null;
  blockedBy: Blocker | null;
}

export interface FactTrace {
  tenantId: string;
  factId: string;
  digest: string;
  /** These four are null if only an inbox is at hand and it has kept no more than the id. */
  sourceDomain: string | null;
  streamId: string | null;
  factType: string | null;
  version: number | null;
  /** Voided or erased. */
  tombstone: boolean;
  /** Null once the row is pruned, or where the outbox is another service's. */
  outbox: { appendedAt: string; exportedAt: string | null; failure: Failure | null } | null;
  receipt: { position: number; receivedAt: string } | null;
  consumers: Delivery[];
}

export interface StreamTrace extends StreamKey, Reached {
  tenantId: string;
  /** The highest version that any part knows. */
  head: number;
  consumers: { consumerId: string; watermark: number; blocked: BlockedStream | null }[];
  /** Newest first. */
  facts: FactTrace[];
  /** The `throughVersion` of the next, older page. */
  next: number | null;
}

export type Match =
  | { kind: "fact"; tenantId: string; factId: string }
  | ({ kind: "stream"; tenantId: string } & StreamKey)
  | { kind: "tenant"; tenantId: string };

export interface ConsumerInfo extends DeliveryCounts {
  consumerId: string;
  /** Null if the ledger is out of reach, or no longer knows the consumer. */
  registration: {
    sourceDomain: string;
    factTypes: "*" | string[];
    queue: string | null;
    replayAllowed: boolean;
    active: boolean;
    /** The tenants that have facts for it, and those in which it alone is paused. */
    tenants: number;
    pausedTenants: number;
  } | null;
  tenantsBehind: number;
  /** Whether it has applied and confirmed all that the parts at hand have for it, with no sign of a restore. Null if that takes a part that is not at hand. */
  caughtUp: boolean | null;
}

export interface TenantInfo extends TenantStatus {
  /** These two are null where the ledger is out of reach. */
  registered: boolean | null;
  facts: number | null;
}

export interface AuditRecord extends Authority {
  id: string;
  /** "*" for an action on all tenants at once. */
  tenantId: string;
  at: string;
  action: string;
  target: Record<string, unknown>;
  affected: number;
}

export interface Check {
  name: string;
  /** What was checked: a part's database, a queue, the ledger's URL. */
  subject: string;
  result: "ok" | "warning" | "problem" | "skipped";
  found: string;
  remedy?: string;
}

export interface Admin {
  /** `limit` bounds the list of tenants. With `partial`, a part that is not among the settings needs no attention. */
  status(options?: Narrowing & { limit?: number; partial?: boolean }): Promise<Status>;
  /** Throughput and lag over the last `minutes`: 60 by default, a week at most. */
  activity(options?: { minutes?: number; tenantId?: string }): Promise<Activity>;
  blockedStreams(options?: Narrowing & PageOptions): Promise<Page<BlockedStream> & Reached>;

  failures: {
    /** The largest groups first. `total` counts groups, and `facts` their failures. */
    groups(
      filter?: FailureFilter,
      options?: { limit?: number },
    ): Promise<{ items: FailureGroup[]; total: number; facts: number } & Reached>;
    list(filter?: FailureFilter, options?: PageOptions): Promise<Page<Failure> & Reached>;
    /** Inbox failures become due for the next sweep, unless they are skipped. Outbox failures are requeued and offered to the ledger at once. */
    retry(filter: FailureFilter, options: ActionOptions): Promise<ActionResult>;
    /** Inbox only: the consumer never applies these facts, and their streams go on at the next sweep. */
    skip(filter: FailureFilter, options: ActionOptions): Promise<ActionResult>;
    /** Outbox dead letters only: they become tombstones for every consumer, and their content is gone. */
    void(filter: FailureFilter, options: ActionOptions): Promise<ActionResult>;
  };

  /** Where an id is a fact's, a stream's or a tenant's, in one tenant or in all. */
  search(
    id: string,
    options?: { tenantId?: string; limit?: number },
  ): Promise<{ items: Match[]; total: number } & Reached>;
  /** Throws `FACT_NOT_FOUND`. `submission` is the fact's exact text, or null for a tombstone. */
  traceFact(fact: { tenantId: string; factId: string }): Promise<FactTrace & { submission: string | null } & Reached>;
  /** Throws `STREAM_NOT_FOUND`. */
  traceStream(
    stream: StreamKey & { tenantId: string },
    options?: { limit?: number; throughVersion?: number },
  ): Promise<StreamTrace>;

  consumers: {
    list(options?: Narrowing): Promise<{ items: ConsumerInfo[] } & Reached>;
    /** In one tenant or, without `tenantId`, in all. The two switches are separate: both must be on. */
    pause(target: { consumerId: string; tenantId?: string }, by: Authority): Promise<void>;
    resume(target: { consumerId: string; tenantId?: string }, by: Authority): Promise<void>;
    /** Holds from the current position on. Gives whether the scope changed. */
    scope(target: { consumerId: string; factTypes: "*" | readonly string[] }, by: Authority): Promise<boolean>;
    /** Sends references again. Tenants in which the consumer is paused are left out, and counted. */
    replay(
      target: { consumerId: string; tenantId?: string; afterPosition?: number },
      options: Authority & RunOptions,
    ): Promise<{ tenants: number; pausedTenants: number; stopped: boolean }>;
    /** Removes it from the registry, and drops its failures and buffers. Its id cannot be registered again. */
    delete(consumerId: string, by: Authority): Promise<{ failuresDropped: number } & Reached>;
    /** Brings a deleted consumer back with its scopes. It goes on behind its watermarks. Gives whether it was gone. */
    restore(consumerId: string, by: Authority): Promise<boolean>;
  };

  tenants: {
    list(options?: PageOptions): Promise<Page<TenantInfo> & Reached>;
    /** Registers tenants. Gives how many were new. */
    add(tenantIds: readonly string[]): Promise<number>;
  };
  /** Removes a `readers` or `producers` entry. Gives whether there was one. */
  revoke(identity: Identity & { role: "reader" | "producer" }, by: Authority): Promise<boolean>;
  /** Lets the next `register` bring a revoked entry back. Gives whether it was revoked. */
  reinstate(identity: Identity & { role: "reader" | "producer" }, by: Authority): Promise<boolean>;

  quarantine: {
    /** Newest first. */
    list(options?: PageOptions & { throughId?: number }): Promise<Page<QuarantinedMessage>>;
    /** Drops the messages up to an id, or all. Gives how many. */
    clear(target: { throughId?: number }, by: Authority): Promise<number>;
  };
  /** Newest first, from every database at hand. */
  audit(options?: { tenantId?: string } & PageOptions): Promise<Page<AuditRecord> & Reached>;

  erase(target: EraseTarget, by: Authority): Promise<Erasure>;
  reconcile(options: ReconcileOptions, by: Authority): Promise<Reconciliation>;
  /** Checks each database's schema, role, grants and policies, and the registry against what waits in the outbox. */
  doctor(): Promise<Check[]>;
}
