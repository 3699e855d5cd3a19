import { digestOf } from "../fact/digest.js";
import { FactError } from "../fact/errors.js";
import { type Authority, type StreamKey, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import { assertTenantId } from "../fact/ids.js";
import { assertKnownKeys } from "../fact/options.js";
import type { LedgerPublisher } from "../fact/publisher.js";
import { holesIn, type VersionRange } from "../fact/ranges.js";
import { capConfirmation, watermarks } from "../inbox/restore.js";
import { storedRanges } from "../ledger/ranges.js";
import { confirmedPositions, coverage, lastVersions, lowerConfirmed, storedFacts } from "../ledger/restore.js";
import { exportAgain, raiseHeads, streamHeads, unexportedCoverage, unexportedRanges } from "../outbox/restore.js";
import { outboxRows, voidedFactOf } from "../outbox/rows.js";
import { audit, checkedAuthority } from "../postgres/audit.js";
import { ownTransaction, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { PartName, Parts } from "./parts.js";

export const FINDINGS = {
  OWNER_LOST_FACTS:
    "These versions went out, but the owner's database no longer has the changes behind them. Redo those.",
  MISSING_FROM_LEDGER:
    "Neither the ledger nor the outbox has these versions. Give them up with voidMissing, or consumers wait.",
  FACT_CONFLICT:
    "The ledger holds another fact with this id or version. Void this one, and append it anew if it still holds.",
  ERASURE_UNDONE:
    "One part has erased this fact, and the restore brought it back in the other. Erase its stream again.",
} as const;

/** Something that reconciling cannot mend: `FINDINGS` says what to do about it. */
export interface Finding extends StreamKey, VersionRange {
  code: keyof typeof FINDINGS;
  factId?: string;
}

export interface ReconcileOptions {
  tenantId: string;
  /** The domains that this outbox owns. Give them where the ledger serves other owners too. */
  sourceDomains?: readonly string[];
  /** Puts tombstones where facts are lost for good, so that their streams go on. */
  voidMissing?: boolean;
}

export interface Reconciliation {
  tenantId: string;
  exportedAgain: number;
  headsRaised: number;
  positionsReset: number;
  rangesVoided: number;
  findings: Finding[];
  unreached: PartName[];
}

interface Run {
  options: ReconcileOptions;
  by: Authority;
  ledger: TenantScope;
  publisher: LedgerPublisher;
  report: Reconciliation;
}

function find({ report }: Run, code: Finding["code"], place: Omit<Finding, "code">): void {
  const { sourceDomain, streamId, previousVersion, version, factId } = place;
  report.findings.push({ code, sourceDomain, streamId, previousVersion, version, ...(factId && { factId }) });
}

async function compareFacts(run: Run, outbox: TenantScope): Promise<void> {
  const conflicted = sql`last_error_code in ('FACT_ID_CONFLICT', 'STREAM_VERSION_CONFLICT')`;
  for await (const rows of outboxRows(outbox, sql`(exported_at is not null or ${conflicted})`)) {
    const stored = await storedFacts(
      run.ledger,
      rows.map((row) => row.factId),
    );
    const lost = rows.filter((row) => row.exported && !stored.has(row.factId));
    const [blank, whole] = [lost.filter((row) => row.blank), lost.filter((row) => !row.blank)];
    if (blank.length) await run.publisher.void(blank.map(voidedFactOf), run.by);
    if (whole.length)
      await exportAgain(
        outbox,
        whole.map((row) => row.factId),
      );
    run.report.exportedAgain += whole.length;
    for (const row of rows) {
      const fact = stored.get(row.factId);
      if (!row.exported || (fact && fact.digest !== row.digest && !row.blank)) find(run, "FACT_CONFLICT", row);
      else if (fact?.digest === row.digest && fact.tombstone !== row.blank) find(run, "ERASURE_UNDONE", row);
    }
  }
}

/** A head below a version that has gone out would hand that version out again, to be rejected or taken for stale. */
async function raiseHeadsTo(run: Run, outbox: TenantScope, versions: AsyncGenerator<StreamVersion[]>): Promise<void> {
  for await (const page of versions) {
    const owned = page.filter((stream) => run.options.sourceDomains?.includes(stream.sourceDomain) ?? true);
    for (const jumped of await raiseHeads(outbox, owned)) {
      run.report.headsRaised++;
      find(run, "OWNER_LOST_FACTS", jumped);
    }
  }
}

async function findHoles(run: Run, outbox: TenantScope): Promise<void> {
  const { tenantId } = run.ledger;
  const pending = await unexportedCoverage(outbox);
  for await (const heads of streamHeads(outbox)) {
    const covered = await coverage(run.ledger, heads);
    for (const head of heads.filter(
      (stream, at) => covered[at]! + (pending.get(streamKeyOf(stream)) ?? 0) < stream.version,
    )) {
      // The sums only point at streams. The outbox is read before the ledger, so that a fact in flight is seen in one.
      const whole = { ...head, previousVersion: 0 };
      const taken = [
        ...(await unexportedRanges(outbox, head)),
        ...(await ownTransaction(run.ledger, (tx) => storedRanges(tx, tenantId, whole))),
      ];
      for (const hole of holesIn(whole, taken).map((range) => ({ ...head, ...range }))) {
        if (!run.options.voidMissing) {
          find(run, "MISSING_FROM_LEDGER", hole);
          continue;
        }
        const digest = digestOf(JSON.stringify(hole));
        await run.publisher.void(
          [{ ...hole, tenantId, factId: `lost:${digest}`, factType: "factline.lost", digest }],
          run.by,
        );
        run.report.rangesVoided++;
      }
    }
  }
}

/**
 * The step after the owner's or the ledger's database was restored, for one tenant: exports again what the ledger lacks,
 * raises stream heads, resets positions, and lists what it cannot mend. It is safe to run again.
 */
export async function reconcile(
  parts: Parts,
  options: ReconcileOptions,
  authority: Authority,
): Promise<Reconciliation> {
  assertKnownKeys(options, ["tenantId", "sourceDomains", "voidMissing"], "The options of reconcile");
  const { tenantId } = options;
  assertTenantId(tenantId);
  const by = checkedAuthority(authority);
  const [outbox, ledger, inbox] = [parts.outbox, parts.ledger, parts.inbox].map(
    (part) => part && { tenantId, tenant: part.tenant },
  );
  if (!ledger || !parts.publisher) {
    throw new FactError("PART_UNREACHABLE", "Reconciling reads the ledger's database itself. Set DATABASE_URL_FACT.");
  }
  const unreached = (["outbox", "inbox"] as const).filter((name) => !parts[name]);
  const report: Reconciliation = {
    tenantId,
    exportedAgain: 0,
    headsRaised: 0,
    positionsReset: 0,
    rangesVoided: 0,
    findings: [],
    unreached,
  };
  const run: Run = { options, by, ledger, publisher: parts.publisher(tenantId), report };

  if (outbox) {
    await compareFacts(run, outbox);
    await raiseHeadsTo(run, outbox, lastVersions(ledger));
  }
  for (const [consumerId, confirmed] of inbox ? await confirmedPositions(ledger) : []) {
    const own = await capConfirmation(inbox!, consumerId, confirmed);
    if (own < confirmed) await lowerConfirmed(ledger, consumerId, own);
    if (own !== confirmed) report.positionsReset++;
  }
  if (outbox && inbox) await raiseHeadsTo(run, outbox, watermarks(inbox));
  if (outbox) await findHoles(run, outbox);

  const { exportedAgain, headsRaised, positionsReset, rangesVoided, findings } = report;
  const target = { exportedAgain, headsRaised, positionsReset, rangesVoided, findings: findings.length };
  const affected = exportedAgain + headsRaised + positionsReset + rangesVoided;
  await ownTransaction(ledger, (tx) => audit(tx, { ...by, tenantId, action: "reconcile", target, affected }));
  return report;
}
