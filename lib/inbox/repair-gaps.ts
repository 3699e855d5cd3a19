import { type FactReference, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS, MAX_LOG_PAGE } from "../fact/limits.js";
import { runAlone } from "../postgres/run.js";
import { type Sql, sql } from "../postgres/sql.js";
import { givenStreams, STREAM_VERSION } from "../postgres/streams.js";
import { noteRestore } from "./confirmation.js";
import type { InboxContext } from "./context.js";
import { deliver, type DeliveryOptions } from "./deliver.js";
import { inInbox } from "./scope.js";

/** For each given stream, the rows of `table` that `rest` picks. */
function eachStream(
  context: InboxContext,
  streams: readonly StreamVersion[],
  columns: Sql,
  table: Sql,
  rest: Sql,
): Sql {
  return sql`
    select found.*
    from ${givenStreams(streams)},
      lateral (select ${columns} from ${table} where ${inInbox(context)} and source_domain = given.domain and stream_id = given.stream ${rest}) found`;
}

/** Takes blocked streams that no sweep has looked at since this pass began. */
function claim(context: InboxContext, began: string | undefined): Promise<(StreamVersion & { began: string })[]> {
  const until = sql`coalesce(${began}::timestamptz, now())`;
  return runAlone(
    context,
    sql`
      update factline.platform_client_fact_watermark set repair_at = clock_timestamp()
      where ctid = any (array(
        select ctid from factline.platform_client_fact_watermark where ${inInbox(context)} and repair_at <= ${until}
        order by repair_at limit ${MAX_BATCH_FACTS}::int for update skip locked))
      returning ${STREAM_VERSION}, to_json(${until}) #>> '{}' as began`,
  );
}

/** What comes next in each stream: from the ledger, which also has what was lost, or else the head of the buffer. */
async function nextFacts(
  context: InboxContext,
  streams: readonly StreamVersion[],
  limit: number,
): Promise<FactReference[]> {
  const asked = streams.map(({ sourceDomain, streamId, version }) => ({ sourceDomain, streamId, version }));
  if (context.reader) {
    const references = await context.reader.readStreams(asked, limit);
    // Each of these streams has seen a later version in the ledger.
    if (new Set(references.map(streamKeyOf)).size < streams.length) await noteRestore(context, Date.now());
    return references;
  }
  const head = sql`and version > 0 order by version limit 1`;
  return runAlone(
    context,
    eachStream(context, asked, sql`fact_id as "factId", digest`, sql`factline.platform_client_fact_gap`, head),
  );
}

/** The streams that have moved, and are still behind the highest version that they have seen. */
async function stillMoving(context: InboxContext, streams: readonly StreamVersion[]): Promise<StreamVersion[]> {
  const before = new Map(streams.map((stream) => [streamKeyOf(stream), stream.version]));
  const behind = sql`and version < highest_version limit 1`;
  const now = await runAlone<StreamVersion>(
    context,
    eachStream(context, streams, STREAM_VERSION, sql`factline.platform_client_fact_watermark`, behind),
  );
  return now.filter((stream) => stream.version > before.get(streamKeyOf(stream))!);
}

/** Fetches what blocked streams lack. A stream that cannot move costs one look-up, whatever waits behind it. */
export async function repairGaps(context: InboxContext, options: DeliveryOptions): Promise<void> {
  let began: string | undefined;
  while (!options.signal?.aborted) {
    const claimed = await claim(context, began);
    began = claimed[0]?.began;
    let streams: StreamVersion[] = claimed;
    for (
      let limit = 1;
      streams.length > 0 && !options.signal?.aborted;
      limit = Math.floor(MAX_LOG_PAGE / streams.length)
    ) {
      const references = await nextFacts(context, streams, limit);
      if (references.length === 0) break;
      await deliver(context, references, options);
      streams = await stillMoving(context, streams);
    }
    if (claimed.length < MAX_BATCH_FACTS) return;
  }
}
