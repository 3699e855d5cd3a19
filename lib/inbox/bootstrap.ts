import { assertVersion } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import { compareStreams, type StreamKey, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { inBatches } from "../fact/limits.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { givenStreams, STREAM_KEY } from "../postgres/streams.js";
import type { FactTransaction } from "../postgres/transaction.js";
import type { InboxContext } from "./context.js";
import { readerOf } from "./trusted-lookup.js";

const nameOf = ({ sourceDomain, streamId, version }: StreamVersion): string =>
  `version ${version} of the stream ${JSON.stringify(streamId)} in ${JSON.stringify(sourceDomain)}`;

function checked(watermarks: readonly StreamVersion[]): StreamVersion[] {
  const sorted = watermarks
    .map(({ sourceDomain, streamId, version }) => {
      assertId(sourceDomain, "sourceDomain");
      assertId(streamId, "streamId");
      assertVersion(version);
      return { sourceDomain, streamId, version };
    })
    .sort(compareStreams);
  const twice = sorted.find((mark, index) => index > 0 && compareStreams(mark, sorted[index - 1]!) === 0);
  if (twice) throw new FactError("INVALID_OPTION", `The stream ${JSON.stringify(twice.streamId)} has two watermarks.`);
  return sorted;
}

async function raise(
  tx: FactTransaction,
  { tenantId, consumerId }: InboxContext,
  marks: StreamVersion[],
): Promise<void> {
  const given = givenStreams(marks);
  const raised = await run<StreamKey>(
    tx,
    sql`
      insert into factline.platform_client_fact_watermark as w (tenant_id, consumer_id, source_domain, stream_id, version, highest_version)
      select ${tenantId}, ${consumerId}, domain, stream, version, version from ${given}
      on conflict (tenant_id, consumer_id, source_domain, stream_id) do update
      set version = excluded.version, highest_version = greatest(w.highest_version, excluded.version),
        blocked_since = case when w.highest_version > excluded.version then w.blocked_since end,
        repair_at = case when w.highest_version > excluded.version then now() end
      where w.version <= excluded.version
      returning ${STREAM_KEY}`,
  );
  if (raised.length < marks.length) {
    const keys = new Set(raised.map(streamKeyOf));
    const behind = marks.find((mark) => !keys.has(streamKeyOf(mark)))!;
    throw new FactError(
      "SNAPSHOT_TOO_OLD",
      `The consumer has passed ${nameOf(behind)}: this snapshot would undo applied facts.`,
    );
  }
  for (const table of [sql`factline.platform_client_fact_gap`, sql`factline.platform_client_fact_dead_letter`]) {
    await run(
      tx,
      sql`
        delete from ${table} held using ${given}
        where tenant_id = ${tenantId} and consumer_id = ${consumerId} and source_domain = given.domain
          and stream_id = given.stream and held.version > 0 and held.version <= given.version`,
    );
  }
}

export async function bootstrap(
  context: InboxContext,
  watermarks: readonly StreamVersion[],
  load: (tx: FactTransaction) => unknown,
): Promise<void> {
  const reader = readerOf(context, "bootstrap");
  const batches = inBatches(checked(watermarks));
  for (const batch of batches) {
    const missing = batch[(await reader.hasVersions(batch)).indexOf(false)];
    if (missing) {
      throw new FactError(
        "VERSION_NOT_IN_LEDGER",
        `The ledger does not have ${nameOf(missing)}. Wait for the relay, then try again.`,
      );
    }
  }
  await context.tenant(context.tenantId, async (tx) => {
    for (const batch of batches) await raise(tx, context, batch);
    await load(tx);
    // Fails if `load` swallowed an error, which a host's COMMIT would turn into a silent rollback.
    await tx.query("select 1");
  });
}
