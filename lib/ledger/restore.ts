import type { StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { pages } from "../postgres/pages.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { beyondStream, givenStreams, STREAM_KEY } from "../postgres/streams.js";

// The ledger's side of reconciling.

export interface StoredFact {
  digest: string;
  tombstone: boolean;
}

export async function storedFacts(scope: TenantScope, factIds: readonly string[]): Promise<Map<string, StoredFact>> {
  const rows = await runAlone<StoredFact & { id: string }>(
    scope,
    sql`
      select id, digest, submission is null as tombstone
      from unnest(${list(factIds)}) id,
        lateral (select digest, submission from factline.platform_fact where tenant_id = ${scope.tenantId} and fact_id = id limit 1) f`,
  );
  return new Map(rows.map((row) => [row.id, row]));
}

export function lastVersions(scope: TenantScope): AsyncGenerator<StreamVersion[]> {
  return pages((last) =>
    runAlone<StreamVersion>(
      scope,
      sql`
        select ${STREAM_KEY}, max(version)::float8 as version from factline.platform_fact
        where tenant_id = ${scope.tenantId} and ${beyondStream(last)} and version > 0
        group by source_domain, stream_id order by source_domain, stream_id limit ${MAX_BATCH_FACTS}::int`,
    ),
  );
}

/** For each stream, how many of the versions up to the given one the ledger's facts cover. */
export async function coverage(scope: TenantScope, heads: readonly StreamVersion[]): Promise<number[]> {
  const rows = await runAlone<{ covered: number }>(
    scope,
    sql`
      select (
        select coalesce(sum(f.version - f.previous_version), 0)::float8 from factline.platform_fact f
        where tenant_id = ${scope.tenantId} and source_domain = given.domain and stream_id = given.stream
          and f.version > 0 and f.version <= given.version
      ) as covered from ${givenStreams(heads)}`,
  );
  return rows.map((row) => row.covered);
}

export async function confirmedPositions(scope: TenantScope): Promise<Map<string, number>> {
  const rows = await runAlone<{ consumer_id: string; confirmed: number }>(
    scope,
    sql`select consumer_id, confirmed::float8 from factline.platform_fact_subscription where tenant_id = ${scope.tenantId}`,
  );
  return new Map(rows.map((row) => [row.consumer_id, row.confirmed]));
}

/** A subscription that is behind gets a checkpoint at the relay's next schedule. */
export async function lowerConfirmed(scope: TenantScope, consumerId: string, position: number): Promise<void> {
  await runAlone(
    scope,
    sql`update factline.platform_fact_subscription set confirmed = least(confirmed, greatest(start, ${position}::bigint))
        where tenant_id = ${scope.tenantId} and consumer_id = ${consumerId}`,
  );
}
