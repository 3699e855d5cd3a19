// Brings the outbox and the ledger into line, whichever of them went back in time.
import { digestOf } from "../../fact/digest.js";
import { type StreamKey, streamKeyOf, type StreamVersion } from "../../fact/fact.js";
import { inBatches } from "../../fact/limits.js";
import { holesIn, type VersionRange } from "../../fact/ranges.js";
import { storedRanges } from "../../ledger/ranges.js";
import { coverage, lastVersions, newestFacts, newestUpTo, storedFacts } from "../../ledger/restore.js";
import { relayFactIntents } from "../../outbox/relay.js";
import {
  acceptLedger,
  conflictedStreams,
  exportAgain,
  raiseHeads,
  renumber,
  streamHeads,
  unexportedCoverage,
  unexportedRanges,
} from "../../outbox/restore.js";
import { outboxRows, voidedFactOf } from "../../outbox/rows.js";
import { ownTransaction } from "../../postgres/run.js";
import { sql } from "../../postgres/sql.js";
import { find, type OwnersRun } from "./report.js";

type StreamRange = StreamKey & VersionRange;

/** Makes due again what the ledger has no record of. */
async function compareFacts(run: OwnersRun): Promise<void> {
  for await (const rows of outboxRows(run.outbox, sql`exported_at is not null`)) {
    const stored = await storedFacts(
      run.ledger,
      rows.map((row) => row.factId),
    );
    const lost = rows.filter((row) => !stored.has(row.factId));
    const blank = lost.filter((row) => row.blank);
    if (blank.length) await run.publisher.void(blank.map(voidedFactOf), run.by);
    // Another digest may be a repeat's or a conflict's. Offering the fact has the ledger say which.
    const doubtful = rows.filter((row) => !row.blank && stored.get(row.factId)?.digest !== row.digest);
    if (doubtful.length)
      await exportAgain(
        run.outbox,
        doubtful.map((row) => row.factId),
      );
    run.report.exportedAgain += lost.length - blank.length;

    for (const row of rows) {
      const fact = stored.get(row.factId);
      if (fact?.digest === row.digest && fact.tombstone !== row.blank) find(run, "ERASURE_UNDONE", row);
    }
  }
}

async function relay({ outbox, publisher }: OwnersRun): Promise<void> {
  await relayFactIntents({ ...outbox, publisher });
}

/** Puts the facts that were appended since a restore of the owner behind those that went out before it. */
async function renumberConflicts(run: OwnersRun): Promise<void> {
  for (const conflicts of inBatches(await conflictedStreams(run.outbox))) {
    const ends = await newestUpTo(
      run.ledger,
      conflicts.map((stream) => ({ ...stream, version: Number.MAX_SAFE_INTEGER })),
    );
    for (const [index, stream] of conflicts.entries()) {
      const version = Math.max(ends[index]?.version ?? 0, stream.previousVersion);
      const moved = await renumber(run.outbox, stream, stream.previousVersion, version);
      run.report.renumbered += moved;
      if (moved > 0 && version > stream.previousVersion) find(run, "OWNER_LOST_FACTS", { ...stream, version });
    }
  }
}

/** A head below a version that has gone out would hand that version out again. Gives the ranges that heads have jumped. */
export async function raiseHeadsTo(run: OwnersRun, versions: readonly StreamVersion[]): Promise<StreamRange[]> {
  const jumped = await raiseHeads(
    run.outbox,
    versions.filter((stream) => run.owns(stream.sourceDomain)),
  );
  run.report.headsRaised += jumped.length;
  for (const range of jumped) find(run, "OWNER_LOST_FACTS", range);
  return jumped;
}

/** Fills whatever the ledger lacks of these ranges with tombstones. */
export async function voidRanges(run: OwnersRun, ranges: readonly StreamRange[]): Promise<void> {
  const tombstones = ranges.map(({ sourceDomain, streamId, previousVersion, version }) => {
    const range = { sourceDomain, streamId, previousVersion, version };
    const digest = digestOf(JSON.stringify(range));
    return { ...range, tenantId: run.ledger.tenantId, factId: `lost:${digest}`, factType: "factline.lost", digest };
  });
  await run.publisher.void(tombstones, run.by);
  run.report.rangesVoided += ranges.length;
}

export async function reconcileOwner(run: OwnersRun): Promise<void> {
  await compareFacts(run);
  await acceptLedger(run.outbox, (await newestFacts(run.ledger, 1))[0]);
  await relay(run);
  await renumberConflicts(run);
  for await (const page of lastVersions(run.ledger)) await raiseHeadsTo(run, page);
  if (run.report.renumbered > 0) await relay(run);

  // Reconciling has not done its work while a fact that it offered is refused.
  const failed = sql`exported_at is null and last_error_code is not null`;
  const conflicted = sql`last_error_code in ('FACT_ID_CONFLICT', 'STREAM_VERSION_CONFLICT')`;
  for await (const rows of outboxRows(run.outbox, sql`${failed} and ${conflicted}`))
    for (const row of rows) find(run, "FACT_CONFLICT", row);
  if (run.report.exportedAgain + run.report.renumbered === 0) return;
  for await (const rows of outboxRows(run.outbox, sql`${failed} and not ${conflicted}`))
    for (const row of rows) find(run, "EXPORT_FAILED", row);
}

/** Finds the versions that the owner has handed out, and that neither the ledger nor the outbox has. */
export async function findHoles(run: OwnersRun): Promise<void> {
  const pending = await unexportedCoverage(run.outbox);
  for await (const heads of streamHeads(run.outbox)) {
    const covered = await coverage(run.ledger, heads);
    for (const head of heads.filter(
      (stream, at) => covered[at]! + (pending.get(streamKeyOf(stream)) ?? 0) < stream.version,
    )) {
      // The sums only point at streams. The outbox is read before the ledger, so that a fact in flight is seen in one.
      const whole = { ...head, previousVersion: 0 };
      const taken = [
        ...(await unexportedRanges(run.outbox, head)),
        ...(await ownTransaction(run.ledger, (tx) => storedRanges(tx, run.ledger.tenantId, whole))),
      ];
      const holes = holesIn(whole, taken).map((range) => ({ ...head, ...range }));
      if (run.options.voidMissing) await voidRanges(run, holes);
      else for (const hole of holes) find(run, "MISSING_FROM_LEDGER", hole);
    }
  }
}
