import type { FactReference, StreamKey, StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { pages } from "../postgres/pages.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { list, type Sql, sql } from "../postgres/sql.js";
import { beyondStream, givenStreams, inStream, STREAM_KEY, STREAM_VERSION } from "../postgres/streams.js";

// The ledger's side of reconciling.

export interface StoredFact {
  digest: string;
  position: number;
  tombstone: boolean;
}

function seenBy(consumerId: string | undefined): Sql {
  return consumerId === undefined
    ? sql`true`
    : sql`exists (select from factline.scope_covering(${consumerId}, fact_type, revision))`;
}

/** Those of these facts that the ledger has or, given a consumer, that it has for that consumer. */
export async function storedFacts(
  scope: TenantScope,
  factIds: readonly string[],
  consumerId?: string,
): Promise<Map<string, StoredFact>> {
  const rows = await runAlone<StoredFact & { id: string }>(
    scope,
    sql`
      select id, digest, position::float8, submission is null as tombstone
      from unnest(${list(factIds)}) id,
        lateral (select * from factline.platform_fact where tenant_id = ${scope.tenantId} and fact_id = id limit 1) f
      where ${seenBy(consumerId)}`,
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

/** Each stream's newest fact up to the given version, if any. Given a consumer, the newest that it can see. */
export async function newestUpTo(
  scope: TenantScope,
  streams: readonly StreamVersion[],
  consumerId?: string,
): Promise<((FactReference & { version: number }) | undefined)[]> {
  const rows = await runAlone<FactReference & { version: number | null }>(
    scope,
    sql`
      select fact_id as "factId", digest, newest.version::float8 from ${givenStreams(streams)}
        left join lateral (
          select fact_id, digest, f.version from factline.platform_fact f
          where tenant_id = ${scope.tenantId} and source_domain = given.domain and stream_id = given.stream
            and f.version > 0 and f.version <= given.version and ${seenBy(consumerId)}
          order by f.version desc limit 1
        ) newest on true
      order by place`,
  );
  return rows.map(({ version, ...fact }) => (version === null ? undefined : { ...fact, version }));
}

/** A consumer's facts that begin below a stream's version, and that the ledger received after the given time. */
export function receivedSince(
  scope: TenantScope,
  consumerId: string,
  stream: StreamVersion,
  since: Date,
): Promise<(FactReference & { previousVersion: number })[]> {
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", digest, previous_version::float8 as "previousVersion" from factline.platform_fact
      where tenant_id = ${scope.tenantId} and ${inStream(stream)} and version > 0 and previous_version < ${stream.version}::bigint
        and received_at > ${since}::timestamptz and ${seenBy(consumerId)}`,
  );
}

/** The end of the tenant's log, newest first: the facts beyond a position, and not received after a time. */
export function newestFacts(
  scope: TenantScope,
  limit: number,
  { beyond = 0, receivedBy }: { beyond?: number; receivedBy?: Date } = {},
): Promise<(StreamKey & { version: number; factId: string; position: number })[]> {
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", position::float8, ${STREAM_VERSION} from factline.platform_fact f
      where tenant_id = ${scope.tenantId} and position > 0 and position > ${beyond}::bigint
        and received_at <= coalesce(${receivedBy}::timestamptz, 'infinity')
      order by f.position desc limit ${limit}::int`,
  );
}

export interface Cursor {
  consumerId: string;
  head: number;
  /** 0 until the consumer has confirmed, */
  confirmed: number;
  /** and false until it has been sent anything. */
  served: boolean;
}

export function cursors(scope: TenantScope): Promise<Cursor[]> {
  return runAlone(
    scope,
    sql`
      select consumer_id as "consumerId", head::float8, (case when confirmed > start then confirmed else 0 end)::float8 as confirmed,
        greatest(dispatched, confirmed) > start as served
      from factline.platform_fact_subscription where tenant_id = ${scope.tenantId}`,
  );
}

/** A subscription that is behind gets a checkpoint at the relay's next schedule. */
export async function lowerConfirmed(scope: TenantScope, consumerId: string, position: number): Promise<void> {
  await runAlone(
    scope,
    sql`update factline.platform_fact_subscription set confirmed = least(confirmed, greatest(start, ${position}::bigint))
        where tenant_id = ${scope.tenantId} and consumer_id = ${consumerId}`,
  );
}

/** Has a subscription get the checkpoint of an idle one soon, so that its consumer compares its position by itself. */
export async function askToCatchUp(scope: TenantScope, consumerId: string): Promise<void> {
  await runAlone(
    scope,
    sql`update factline.platform_fact_subscription set confirmed_at = to_timestamp(0)
        where tenant_id = ${scope.tenantId} and consumer_id = ${consumerId}`,
  );
}
