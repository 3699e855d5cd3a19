import type { Authority, StreamKey } from "../../fact/fact.js";
import type { LedgerPublisher } from "../../fact/publisher.js";
import type { VersionRange } from "../../fact/ranges.js";
import type { TenantScope } from "../../postgres/run.js";
import type { PartName } from "../parts.js";

export const FINDINGS = {
  OWNER_LOST_FACTS:
    "These versions went out, but the owner's database no longer has the changes behind them. Redo those.",
  CONSUMER_AHEAD:
    "This consumer has passed these versions, and nobody has those facts any more. Correct its data, or rebuild it.",
  WAITING_FACT_LOST: "This consumer was waiting to apply this fact, and nobody has it any more. Its stream goes on.",
  MISSING_FROM_LEDGER:
    "Neither the ledger nor the outbox has these versions. Give them up with voidMissing, or consumers wait.",
  FACT_CONFLICT:
    "The ledger holds another fact with this id or version. Void this one, and append it anew if it still holds.",
  EXPORT_FAILED: "The ledger did not take this fact. `factline failures` says why; mend that, and retry it.",
  ERASURE_UNDONE: "One part has erased this fact, and the restore brought it back in another. Erase its stream again.",
} as const;

/** Something that reconciling cannot repair: `FINDINGS` says what to do about it. */
export interface Finding extends StreamKey, VersionRange {
  code: keyof typeof FINDINGS;
  factId?: string;
  consumerId?: string;
}

export interface ReconcileOptions {
  tenantId: string;
  /** The domains that this outbox owns: by default, those that it has ever appended to. Others are left alone. */
  sourceDomains?: readonly string[];
  /** Puts tombstones where facts are lost for good, so that their streams go on. */
  voidMissing?: boolean;
}

export interface Reconciliation {
  tenantId: string;
  exportedAgain: number;
  /** Facts that were appended under versions which had gone out before the restore, and now follow those. */
  renumbered: number;
  headsRaised: number;
  positionsReset: number;
  rangesVoided: number;
  findings: Finding[];
  unreached: PartName[];
  /** A sentence for each domain or consumer that could not be checked here. */
  unchecked: string[];
}

/** One tenant's reconciling, as its steps share it. */
export interface Run {
  options: ReconcileOptions;
  by: Authority;
  ledger: TenantScope;
  outbox: TenantScope | undefined;
  publisher: LedgerPublisher;
  /** Whether the outbox at hand is the one that appends to this domain. If not, that is reported. */
  owns(sourceDomain: string): boolean;
  report: Reconciliation;
}

export type OwnersRun = Run & { outbox: TenantScope };

export function find({ report }: Run, code: Finding["code"], place: Omit<Finding, "code">): void {
  const { sourceDomain, streamId, previousVersion, version, factId, consumerId } = place;
  report.findings.push({
    code,
    sourceDomain,
    streamId,
    previousVersion,
    version,
    ...(factId && { factId }),
    ...(consumerId && { consumerId }),
  });
}

export function leaveUnchecked({ report }: Pick<Run, "report">, why: string): void {
  if (!report.unchecked.includes(why)) report.unchecked.push(why);
}
