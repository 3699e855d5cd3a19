import type { FactHeader, FactReference, StreamKey } from "../../fact/fact.js";
import { timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { list, sql } from "../../postgres/sql.js";
import { inStream, STREAM_VERSION } from "../../postgres/streams.js";

export interface LedgerFact extends Omit<FactHeader, "tenantId">, FactReference {
  tombstone: boolean;
  submission: string | null;
  position: number;
  receivedAt: string;
  /** The consumers whose scope covers it, a line each. */
  seenBy: string | null;
}

/** Where a consumer stands in the tenant's log. */
export interface Cursors {
  consumerId: string;
  sourceDomain: string;
  paused: boolean;
  dispatched: number;
  confirmed: number;
  queueError: string | null;
}

export function ledgerFacts(
  scope: TenantScope,
  factIds: readonly string[],
  withContent: boolean,
): Promise<LedgerFact[]> {
  return runAlone(
    scope,
    sql`
      select found.* from unnest(${list(factIds)}) id,
        lateral (
          select fact_id as "factId", digest, ${STREAM_VERSION}, fact_type as "factType",
            previous_version::float8 as "previousVersion", submission is null as tombstone,
            case when ${withContent}::boolean then submission end as submission,
            position::float8, ${timeOf(sql`received_at`)} as "receivedAt",
            (select string_agg(consumer_id, chr(10)) from factline.platform_fact_consumer c
              where c.source_domain = f.source_domain
                and exists (select from factline.scope_covering(c.consumer_id, f.fact_type, f.revision))) as "seenBy"
          from factline.platform_fact f where tenant_id = ${scope.tenantId} and fact_id = id offset 0
        ) found`,
  );
}

/** A stream's newest facts up to a version. */
export function ledgerStream(
  scope: TenantScope,
  stream: StreamKey,
  { through, limit }: { through: number; limit: number },
): Promise<{ factId: string; version: number }[]> {
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", version::float8 as version from factline.platform_fact f
      where tenant_id = ${scope.tenantId} and ${inStream(stream)} and version > 0 and version <= ${through}::bigint
      order by f.version desc limit ${limit}::int`,
  );
}

export function cursorsOf(scope: TenantScope): Promise<Cursors[]> {
  return runAlone(
    scope,
    sql`
      select c.consumer_id as "consumerId", source_domain as "sourceDomain", not active or paused is true as paused,
        coalesce(dispatched, 0)::float8 as dispatched, coalesce(confirmed, 0)::float8 as confirmed, last_error_code as "queueError"
      from factline.platform_fact_consumer c
        left join factline.platform_fact_subscription s on s.tenant_id = ${scope.tenantId} and s.consumer_id = c.consumer_id`,
  );
}
