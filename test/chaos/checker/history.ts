/** What happened in one run, as plain data. The checker knows nothing else. Lists include what restores took away. */
export interface History {
  /** Oldest first. A restore of two databases is two entries. */
  restores: Restore[];
  ledgerDatabase: string;
  /** The owners' own tables, written in the transactions that append, oldest first. */
  committed: Committed[];
  /** What the writers were told had committed. */
  acknowledged: Marked[];
  /** The facts of each transaction whose append threw `FACT_ID_CONFLICT`. */
  refusedAppends: Marked[][];
  /** Appends that succeeded under an id which was known to be erased or voided. */
  revived: FactKey[];
  /** The ledger's rows. */
  stored: Stored[];
  /** What the consumers wrote through their transactions, oldest first. */
  effects: Effect[];
  snapshots: Snapshot[];
  consumers: ConsumerHistory[];
  /** Every failure that an inbox ever recorded, those that it later cleared included. */
  failures: Failure[];
  /** Every dead letter that an outbox ever made. */
  refusals: (FactKey & Written & { code: string })[];
  /** The inboxes' dead letters at the end. */
  deadLetters: Reference[];
  /** The references that the inboxes have on record as processed, at the end. */
  processed: Reference[];
  /** The facts whose content an outbox has at the end. */
  inOutbox: Marked[];
  /** The references that the harness made up. */
  forged: Reference[];
  /** The references that the queue accepted from the product. */
  sent: Delivery[];
  receipts: Receipt[];
  skips: Skip[];
  voided: FactKey[];
  erasures: Erasure[];
  /** When the operator last began to reconcile every tenant, or 0. */
  reconciledAt: number;
  /** What the product said of this history. */
  allClears: AllClear[];
}

/** Times are milliseconds on the one clock that the harness and its Postgres share. */
export interface Written {
  database: string;
  at: number;
}

/** The database took no connection at either time, so the restore took away just what was written between them. */
export interface Restore extends Written {
  copiedAt: number;
}

export interface FactKey {
  tenantId: string;
  factId: string;
}

/** The mark is in the payload, and says which fact this is. Id, version and digest may change with a restore. */
export interface Marked extends FactKey {
  mark: string;
}

export interface Delivery extends FactKey {
  consumerId: string;
}

export interface Reference extends Delivery {
  digest: string;
}

export interface Stream {
  tenantId: string;
  sourceDomain: string;
  streamId: string;
}

export interface Header extends Stream {
  factType: string;
  version: number;
}

export interface Committed extends Marked, Header, Written {
  digest: string;
  /** The harness's own hash of payload, time and metadata. */
  fingerprint: string;
  /** How the workload makes it fail, if it does. */
  planted?: { consumerId: string; as: "rejection" | "fault" } | { as: "refusal" };
}

export interface Stored extends FactKey, Header, Written {
  /** Null in a tombstone. */
  mark: string | null;
  digest: string;
  /** Its place in the tenant's log, which says what scope covers it. */
  position: number;
}

/** `tenantId` is that of the transaction, as the database saw it. */
export interface Effect extends Marked, Delivery, Header, Written {
  factTenantId: string;
  fingerprint: string;
}

/** A bootstrap: it stands for the stream's facts up to this version. */
export interface Snapshot extends Stream, Written {
  consumerId: string;
  version: number;
}

/** A scope began at some position from `earliest` to `latest`: each tenant's, read before and after the edit. */
export interface Scope extends Written {
  factTypes: "*" | readonly string[];
  earliest: Record<string, number>;
  latest: Record<string, number>;
}

export interface ConsumerHistory {
  consumerId: string;
  sourceDomain: string;
  /** Oldest first. Before the first, the consumer sees nothing. */
  scopes: Scope[];
}

export interface Failure extends Reference, Written {
  kind: "rejection" | "fault";
  code: string;
  rejections: number;
  dead: boolean;
}

/** A reference whose message was acknowledged, and the highest version of its stream that the inbox knew just after. */
export interface Receipt extends Delivery {
  highest: number;
}

export interface Skip extends Delivery, Written {
  /** The operator was told that it took. If not, the fact may be applied or not. */
  confirmed: boolean;
}

/** It was carried out in the ledger's database and in `database`, the owner's. */
export interface Erasure extends Written {
  tenantId: string;
  /** The ids whose content was gone just afterwards, from the outbox or the ledger. */
  factIds: string[];
  /** Those of them whose content was in neither. */
  goneFromBoth: string[];
}

/** `caughtUp` is that of the list of consumers, and `progress` that of the inbox, which cannot see the outbox. */
export interface AllClear {
  by: "caughtUp" | "progress" | "status" | "reconcile";
  tenantId: string;
  consumerId: string;
}

export interface Anomaly {
  kind: string;
  detail: string;
}
