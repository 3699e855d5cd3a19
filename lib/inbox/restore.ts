// The inbox's side of reconciling.
import type { FactReference, StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { pages } from "../postgres/pages.js";
import { ownTransaction, run, runAlone } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { beyondStream, givenStreams, inStream, STREAM_VERSION } from "../postgres/streams.js";
import { type InboxScope, inInbox } from "./scope.js";

export interface Watermark extends StreamVersion {
  highest: number;
  lastFact: string | null;
}

export function watermarks(inbox: InboxScope): AsyncGenerator<Watermark[]> {
  return pages((last) =>
    runAlone<Watermark>(
      inbox,
      sql`
        select ${STREAM_VERSION}, highest_version::float8 as highest, last_fact as "lastFact" from factline.platform_client_fact_watermark
        where ${inInbox(inbox)} and ${beyondStream(last)} order by source_domain, stream_id limit ${MAX_BATCH_FACTS}::int`,
    ),
  );
}

/** The facts that are buffered or failing, and that the ledger once vouched for. */
export function waitingFacts(inbox: InboxScope): AsyncGenerator<(FactReference & StreamVersion)[]> {
  return pages((last) => {
    const columns = sql`fact_id as "factId", digest, ${STREAM_VERSION}`;
    const ahead = sql`${inInbox(inbox)} and (fact_id, digest) > (${last?.factId ?? ""}, ${last?.digest ?? ""})`;
    const page = sql`order by 1, 2 limit ${MAX_BATCH_FACTS}::int`;
    return runAlone(
      inbox,
      sql`
        (select ${columns} from factline.platform_client_fact_gap where ${ahead} ${page})
        union
        (select ${columns} from factline.platform_client_fact_dead_letter where ${ahead} and version is not null ${page})
        ${page}`,
    );
  });
}

export async function dropWaitingFacts(inbox: InboxScope, facts: readonly FactReference[]): Promise<void> {
  const given = sql`
    ${inInbox(inbox)} and (fact_id, digest) in (
      select * from unnest(${list(facts.map((fact) => fact.factId))}, ${list(facts.map((fact) => fact.digest))}))`;
  await runAlone(
    inbox,
    sql`with unbuffered as (delete from factline.platform_client_fact_gap where ${given})
        delete from factline.platform_client_fact_dead_letter where ${given}`,
  );
}

export async function processedDigests(inbox: InboxScope, factIds: readonly string[]): Promise<Map<string, string>> {
  const rows = await runAlone<FactReference>(
    inbox,
    sql`select fact_id as "factId", digest from factline.platform_client_fact_processed
        where ${inInbox(inbox)} and fact_id = any (${list(factIds)})`,
  );
  return new Map(rows.map((row) => [row.factId, row.digest]));
}

/** Names the last fact of watermarks that have none, unless they have moved meanwhile. */
export async function adoptLastFacts(
  inbox: InboxScope,
  marks: readonly (StreamVersion & { lastFact: string })[],
): Promise<void> {
  await runAlone(
    inbox,
    sql`
      update factline.platform_client_fact_watermark w set last_fact = last.fact
      from ${givenStreams(marks)} join unnest(${list(marks.map((mark) => mark.lastFact))}) with ordinality last (fact, place) using (place)
      where ${inInbox(inbox)} and source_domain = given.domain and stream_id = given.stream and w.version = given.version
        and w.last_fact is null`,
  );
}

/**
 * Sets a watermark, unless it has moved since it was read. The stream is then blocked only if there is more to come, and
 * the next sweep takes it up, with the facts that were held for this.
 */
export async function resetWatermark(inbox: InboxScope, found: Watermark, wanted: Watermark): Promise<void> {
  const stream = sql`${inInbox(inbox)} and ${inStream(found)}`;
  const waiting = sql`${stream} and version > 0`;
  await ownTransaction(inbox, async (tx) => {
    const unmoved = await run(
      tx,
      sql`select 1 as one from factline.platform_client_fact_watermark
          where ${stream} and version = ${found.version}::bigint and last_fact is not distinct from ${found.lastFact} for update`,
    );
    if (unmoved.length === 0) return;
    await run(
      tx,
      sql`
        with released as (
          update factline.platform_client_fact_dead_letter set next_attempt_at = now()
          where ${waiting} and last_error_code = 'LEDGER_RESTORED'
        )
        update factline.platform_client_fact_watermark
        set version = ${wanted.version}::bigint, last_fact = ${wanted.lastFact}, highest_version = seen.highest,
          blocked_since = case when seen.highest > ${wanted.version}::bigint then coalesce(blocked_since, now()) end,
          repair_at = case when seen.highest > ${wanted.version}::bigint then now() end
        from (
          select greatest(${wanted.version}::bigint, ${wanted.highest}::bigint,
            (select max(version) from factline.platform_client_fact_gap where ${waiting}),
            (select max(version) from factline.platform_client_fact_dead_letter where ${waiting})) as highest
        ) seen
        where ${stream}`,
    );
  });
}
