import { assertVersion } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import { compareStreams, type StreamKey, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { inBatches } from "../fact/limits.js";
import type { FactReader } from "../fact/reader.js";
import { run } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { givenStreams, STREAM_KEY } from "../postgres/streams.js";
import type { FactTransaction } from "../postgres/transaction.js";
import type { InboxContext } from "./context.js";
import { writeLastFact } from "./last-fact.js";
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
  lastFacts: ReadonlyMap<string, string>,
): Promise<void> {
  const given = givenStreams(marks);
  const raised = await run<StreamKey>(
    tx,
    sql`
      insert into factline.platform_client_fact_watermark as w (tenant_id, consumer_id, source_domain, stream_id, version, highest_version, last_fact)
      select ${tenantId}, ${consumerId}, domain, stream, version, version, last_fact
      from ${given} left join unnest(${list(marks.map((mark) => lastFacts.get(streamKeyOf(mark))))}) with ordinality last (last_fact, place) using (place)
      order by place
      on conflict (tenant_id, consumer_id, source_domain, stream_id) do update
      set version = excluded.version, highest_version = greatest(w.highest_version, excluded.version),
        last_fact = coalesce(excluded.last_fact, w.last_fact),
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

/** Refuses a snapshot that the ledger cannot continue. Gives the fact at each watermark, where the consumer can see it. */
async function checkWithLedger(reader: FactReader, marks: StreamVersion[]): Promise<[string, string][]> {
  const missing = marks[(await reader.hasVersions(marks)).indexOf(false)];
  if (missing) {
    throw new FactError(
      "VERSION_NOT_IN_LEDGER",
      `The ledger does not have ${nameOf(missing)}. Wait for the relay, then try again.`,
    );
  }
  const early = marks[(await reader.hidesBeyond(marks)).indexOf(true)];
  if (early) {
    throw new FactError(
      "SNAPSHOT_TOO_OLD",
      `The facts after ${nameOf(early)} came before this consumer's start or scope, so they would never apply. Take a newer snapshot, or use a consumer that starts at "beginning".`,
    );
  }
  const versions = new Map(marks.map((mark) => [streamKeyOf(mark), mark.version]));
  const next = await reader.readStreams(
    marks.map((mark) => ({ ...mark, version: mark.version - 1 })),
    1,
  );
  return next
    .filter((fact) => fact.version === versions.get(streamKeyOf(fact)))
    .map((fact) => [streamKeyOf(fact), writeLastFact(fact, Date.now())]);
}

export async function bootstrap(
  context: InboxContext,
  watermarks: readonly StreamVersion[],
  load: (tx: FactTransaction) => unknown,
): Promise<void> {
  const reader = readerOf(context, "bootstrap");
  const batches = inBatches(checked(watermarks));
  const lastFacts = new Map<string, string>();
  for (const batch of batches)
    for (const [stream, fact] of await checkWithLedger(reader, batch)) lastFacts.set(stream, fact);
  await context.tenant(context.tenantId, async (tx) => {
    for (const batch of batches) await raise(tx, context, batch, lastFacts);
    await load(tx);
    // Fails if `load` swallowed an error, which a host's COMMIT would turn into a silent rollback.
    await tx.query("select 1");
  });
}
