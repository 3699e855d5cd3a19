import type { StreamKey } from "../../fact/fact.js";
import { and, type Failure, timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { list, type Sql, sql } from "../../postgres/sql.js";
import { inStream, STREAM_KEY } from "../../postgres/streams.js";
import { FAILURE } from "./failures.js";

/** Where one consumer stands in one stream. */
export interface Standing extends StreamKey {
  tenantId: string;
  consumerId: string;
  watermark: number;
  highestVersion: number;
  /** Since when it is blocked, or null. */
  since: string | null;
  /** Its first failing fact. */
  failure: Failure | null;
}

async function standings(scope: TenantScope, watermarks: Sql): Promise<Standing[]> {
  const rows = await runAlone<Omit<Standing, "failure"> & { failure: string | null }>(
    scope,
    sql`
      select tenant_id as "tenantId", consumer_id as "consumerId", ${STREAM_KEY}, version::float8 as watermark,
        highest_version::float8 as "highestVersion", ${timeOf(sql`blocked_since`)} as since,
        (select to_json(first)::text from (
          select ${FAILURE} from factline.platform_client_fact_dead_letter d
          where d.tenant_id = w.tenant_id and d.source_domain = w.source_domain and d.stream_id = w.stream_id and d.version > 0
            and d.consumer_id = w.consumer_id and d.version > w.version
          order by d.version limit 1) first) as failure
      from (${watermarks}) w order by consumer_id, source_domain, stream_id`,
  );
  return rows.map((row) => ({ ...row, failure: JSON.parse(row.failure ?? "null") as Failure | null }));
}

/** In the order of consumer, domain and stream, beyond the given three. */
export function blockedStreams(
  scope: TenantScope,
  consumerId: string | undefined,
  limit: number,
  [afterConsumer = "", afterDomain = "", afterStream = ""]: readonly string[] = [],
): Promise<Standing[]> {
  return standings(
    scope,
    sql`
      select * from factline.platform_client_fact_watermark
      where tenant_id = ${scope.tenantId} and repair_at is not null ${and(consumerId, (consumer) => sql`consumer_id = ${consumer}`)}
        and (consumer_id, source_domain, stream_id) > (${afterConsumer}, ${afterDomain}, ${afterStream})
      order by consumer_id, source_domain, stream_id limit ${limit}::int`,
  );
}

export function standingsIn(scope: TenantScope, stream: StreamKey, consumers: readonly string[]): Promise<Standing[]> {
  return standings(
    scope,
    sql`
      select found.* from unnest(${list(consumers)}) consumer,
        lateral (
          select * from factline.platform_client_fact_watermark
          where tenant_id = ${scope.tenantId} and consumer_id = consumer and ${inStream(stream)}
        ) found`,
  );
}
