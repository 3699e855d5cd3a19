import { type StreamKey, streamKeyOf, type StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import type { VersionRange } from "../fact/ranges.js";
import { pages } from "../postgres/pages.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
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
