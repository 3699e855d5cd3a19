import { type StreamKey, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import type { LastReceipt } from "../fact/publisher.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import type { VersionRange } from "../fact/ranges.js";
import { pages } from "../postgres/pages.js";
import { ownTransaction, run, runAlone, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { beyondStream, givenStreams, inStream, STREAM_KEY, STREAM_VERSION } from "../postgres/streams.js";

// The outbox's side of reconciling.

/** Makes exported facts due again, in the order of their appends. */
export async function exportAgain(scope: TenantScope, factIds: readonly string[]): Promise<void> {
  await runAlone(
    scope,
    sql`update factline.platform_client_fact_outbox set exported_at = null, next_attempt_at = least(next_attempt_at, now())
        where tenant_id = ${scope.tenantId} and fact_id = any (${list(factIds)}) and submission is not null`,
  );
}

export function streamHeads(scope: TenantScope): AsyncGenerator<StreamVersion[]> {
  return pages((last) =>
    runAlone<StreamVersion>(
      scope,
      sql`select ${STREAM_VERSION} from factline.platform_client_fact_stream where tenant_id = ${scope.tenantId} and ${beyondStream(last)}
          order by source_domain, stream_id limit ${MAX_BATCH_FACTS}::int`,
    ),
  );
}

/** Raises the heads that lie below the given versions. Gives the versions that each has jumped. */
export function raiseHeads(
  scope: TenantScope,
  streams: readonly StreamVersion[],
): Promise<(StreamKey & VersionRange)[]> {
  return runAlone(
    scope,
    sql`
      with behind as materialized (
        select domain as source_domain, stream as stream_id, given.version, coalesce(head.version, 0) as previous_version
        from ${givenStreams(streams)}
          left join lateral (
            select version from factline.platform_client_fact_stream
            where tenant_id = ${scope.tenantId} and source_domain = given.domain and stream_id = given.stream limit 1
          ) head on true
        where coalesce(head.version, 0) < given.version
      ), raised as (
        insert into factline.platform_client_fact_stream as head (tenant_id, source_domain, stream_id, version)
        select ${scope.tenantId}, source_domain, stream_id, version from behind
        on conflict (tenant_id, source_domain, stream_id) do update set version = greatest(head.version, excluded.version)
      )
      select ${STREAM_VERSION}, previous_version::float8 as "previousVersion" from behind`,
  );
}

/** For each stream, how many versions the facts that are still to be exported cover. */
export async function unexportedCoverage(scope: TenantScope): Promise<Map<string, number>> {
  const rows = await runAlone<StreamKey & { covered: number }>(
    scope,
    sql`select ${STREAM_KEY}, sum(version - previous_version)::float8 as covered from factline.platform_client_fact_outbox
        where tenant_id = ${scope.tenantId} and exported_at is null group by source_domain, stream_id`,
  );
  return new Map(rows.map((row) => [streamKeyOf(row), row.covered]));
}

export function unexportedRanges(scope: TenantScope, stream: StreamKey): Promise<VersionRange[]> {
  return runAlone(
    scope,
    sql`select previous_version::float8 as "previousVersion", version::float8 as version from factline.platform_client_fact_outbox
        where tenant_id = ${scope.tenantId} and ${inStream(stream)} and exported_at is null`,
  );
}

/** Those of these facts that the outbox has. `at` is the time of the append, in milliseconds. */
export async function appendedFacts(
  scope: TenantScope,
  factIds: readonly string[],
): Promise<Map<string, { digest: string; exported: boolean; at: number }>> {
  const rows = await runAlone<{ id: string; digest: string; exported: boolean; at: number }>(
    scope,
    sql`
      select id, digest, exported_at is not null as exported, extract(epoch from created_at)::float8 * 1000 as at
      from unnest(${list(factIds)}) id,
        lateral (select * from factline.platform_client_fact_outbox where tenant_id = ${scope.tenantId} and fact_id = id limit 1) found`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** The facts that wait to be exported, due or not, each stream's in order. */
export function waitingFacts(scope: TenantScope): Promise<{ factId: string; bytes: number }[]> {
  return runAlone(
    scope,
    sql`select fact_id as "factId", coalesce(octet_length(submission), 0) as bytes from factline.platform_client_fact_outbox
        where tenant_id = ${scope.tenantId} and exported_at is null and dead_lettered_at is null order by version`,
  );
}

/** Lets the relay go on, with the newest fact of the ledger as it is now. */
export async function acceptLedger(scope: TenantScope, newest: LastReceipt | undefined): Promise<void> {
  const { tenantId } = scope;
  await runAlone(
    scope,
    newest
      ? sql`
        insert into factline.platform_client_fact_receipt (tenant_id, position, fact_id)
        values (${tenantId}, ${newest.position}::bigint, ${newest.factId})
        on conflict (tenant_id) do update set position = excluded.position, fact_id = excluded.fact_id, lost_at = null, jumped_from = null`
      : sql`delete from factline.platform_client_fact_receipt where tenant_id = ${tenantId}`,
  );
}

/** Each stream's first dead letter whose version the ledger may have given to another fact. */
export function firstDeadLetters(scope: TenantScope): Promise<(StreamKey & VersionRange)[]> {
  return runAlone(
    scope,
    sql`
      select ${STREAM_KEY}, min(previous_version)::float8 as "previousVersion", min(version)::float8 as version
      from factline.platform_client_fact_outbox
      where tenant_id = ${scope.tenantId} and dead_lettered_at is not null and last_error_code is distinct from 'FACT_ID_CONFLICT'
      group by source_domain, stream_id`,
  );
}

/** The end of a submission, from its first version number to its second. Inside a JSON string, a quote is escaped. */
const VERSIONS = String.raw`,"previousVersion":\d+((?:,"\w+":"(?:[^"\\]|\\.)*"){3},"version":)\d+\}$`;

/**
 * Moves a stream's facts beyond the version `from` so that they follow `to`, and makes them due. Gives how many. The ledger
 * has taken none of them, so their digests may change. If it has taken one, they would lose their order, and none moves.
 * A version rises no further than it must, or an owner that chooses its own would find the head beyond its next one.
 */
export function renumber(scope: TenantScope, stream: StreamKey, from: number, to: number): Promise<number> {
  const within = sql`tenant_id = ${scope.tenantId} and ${inStream(stream)}`;
  const later = sql`${within} and version > ${from}::bigint`;
  return ownTransaction(scope, async (tx) => {
    await run(tx, sql`select 1 as one from factline.platform_client_fact_stream where ${within} for update`);
    const [moved] = await run<{ facts: number }>(
      tx,
      sql`
        with waiting as (
          select fact_id, submission, version, row_number() over (order by version) as place
          from factline.platform_client_fact_outbox
          where ${later} and exported_at is null
            and not exists (select from factline.platform_client_fact_outbox where ${later} and exported_at is not null and submission is not null)
        ), placed as (
          select fact_id, submission, place + greatest(${to}::bigint, max(version - place) over (order by place)) as next from waiting
        ), chained as (
          select *, coalesce(lag(next) over (order by next), ${to}::bigint) as previous from placed
        ), rewritten as (
          select fact_id, previous, next,
            regexp_replace(submission, ${VERSIONS}, ',"previousVersion":' || previous || chr(92) || '1' || next || '}') as text
          from chained
        ), moved as (
          update factline.platform_client_fact_outbox o
          set version = next, previous_version = previous, submission = text,
            digest = encode(sha256(convert_to(text, 'UTF8')), 'hex'),
            dead_lettered_at = null, last_error_code = null, next_attempt_at = least(created_at, now())
          from rewritten where o.tenant_id = ${scope.tenantId} and o.fact_id = rewritten.fact_id
          returning version
        ), raised as (
          update factline.platform_client_fact_stream set version = greatest(version, (select max(version) from moved)) where ${within}
        )
        select count(*)::int as facts from moved`,
    );
    return moved!.facts;
  });
}
