import type { FactReference, StreamKey } from "../../fact/fact.js";
import { timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { list, sql } from "../../postgres/sql.js";
import { inStream, STREAM_VERSION } from "../../postgres/streams.js";

/** A fact that a consumer has processed or, with its place in the stream, buffered. */
export interface HeldFact extends FactReference {
  consumerId: string;
  state: "applied" | "skipped" | "buffered";
  processedAt: string | null;
  sourceDomain: string | null;
  streamId: string | null;
  version: number | null;
}

/** The consumers that have seen a fact of this tenant, each with its source domain. */
export function inboxesOf(scope: TenantScope): Promise<{ consumerId: string; sourceDomain: string }[]> {
  const first = sql`select consumer_id, source_domain from factline.platform_client_fact_watermark where tenant_id = ${scope.tenantId}`;
  return runAlone(
    scope,
    sql`
      with recursive inboxes (consumer, domain) as (
        (${first} order by consumer_id limit 1)
        union all
        select following.* from inboxes, lateral (${first} and consumer_id > consumer order by consumer_id limit 1) following
      )
      select consumer as "consumerId", domain as "sourceDomain" from inboxes`,
  );
}

export function heldFacts(
  scope: TenantScope,
  consumers: readonly string[],
  factIds: readonly string[],
): Promise<HeldFact[]> {
  const key = sql`tenant_id = ${scope.tenantId} and consumer_id = consumer and fact_id = id`;
  return runAlone(
    scope,
    sql`
      select consumer as "consumerId", id as "factId", found.* from unnest(${list(consumers)}) consumer, unnest(${list(factIds)}) id,
        lateral (
          select digest, 'buffered' as state, null as "processedAt", ${STREAM_VERSION} from factline.platform_client_fact_gap where ${key}
          union all
          select digest, case when skipped then 'skipped' else 'applied' end, ${timeOf(sql`processed_at`)}, null, null, null
          from factline.platform_client_fact_processed where ${key}
        ) found`,
  );
}

/** A stream's newest facts up to a version, among those that are buffered or failing. */
export function inboxStream(
  scope: TenantScope,
  stream: StreamKey,
  { through, limit }: { through: number; limit: number },
): Promise<{ factId: string; version: number }[]> {
  const within = sql`tenant_id = ${scope.tenantId} and ${inStream(stream)} and version > 0 and version <= ${through}::bigint`;
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", version::float8 as version from factline.platform_client_fact_gap where ${within}
      union
      select fact_id, version from factline.platform_client_fact_dead_letter where ${within}
      order by 2 desc limit ${limit}::int`,
  );
}
