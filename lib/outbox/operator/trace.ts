import type { FactHeader, FactReference, StreamKey } from "../../fact/fact.js";
import { type Failure, timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { list, type Sql, sql } from "../../postgres/sql.js";
import { givenStreams, inStream, STREAM_VERSION } from "../../postgres/streams.js";
import { DEAD, FAILURE, WAITING } from "./failures.js";

export interface OutboxFact extends Omit<FactHeader, "tenantId">, FactReference {
  tombstone: boolean;
  submission: string | null;
  appendedAt: string;
  exportedAt: string | null;
}

export function outboxFacts(
  scope: TenantScope,
  factIds: readonly string[],
  withContent: boolean,
): Promise<OutboxFact[]> {
  return runAlone(
    scope,
    sql`
      select found.* from unnest(${list(factIds)}) id,
        lateral (
          select fact_id as "factId", digest, ${STREAM_VERSION}, fact_type as "factType",
            previous_version::float8 as "previousVersion", submission is null as tombstone,
            case when ${withContent}::boolean then submission end as submission,
            ${timeOf(sql`created_at`)} as "appendedAt", ${timeOf(sql`exported_at`)} as "exportedAt"
          from factline.platform_client_fact_outbox where tenant_id = ${scope.tenantId} and fact_id = id offset 0
        ) found`,
  );
}

function unexported({ tenantId }: TenantScope): Sql {
  return sql`(
    select * from factline.platform_client_fact_outbox where tenant_id = ${tenantId} and ${DEAD}
    union all
    select * from factline.platform_client_fact_outbox where tenant_id = ${tenantId} and ${WAITING}) unexported`;
}

/** A stream's newest rows up to a version. No index leads to a stream's exported rows, so ask the ledger for those if you can. */
export function outboxStream(
  scope: TenantScope,
  stream: StreamKey,
  { through, limit, exportedToo }: { through: number; limit: number; exportedToo: boolean },
): Promise<{ factId: string; version: number }[]> {
  return runAlone(
    scope,
    sql`
      select fact_id as "factId", version::float8 as version from ${exportedToo ? sql`factline.platform_client_fact_outbox` : unexported(scope)}
      where tenant_id = ${scope.tenantId} and ${inStream(stream)} and version <= ${through}::bigint
      order by 2 desc limit ${limit}::int`,
  );
}

/** The version of each stream's last append, or 0. */
export async function outboxHeads(scope: TenantScope, streams: readonly StreamKey[]): Promise<number[]> {
  const heads = await runAlone<{ version: number }>(
    scope,
    sql`
      select coalesce((
        select head.version from factline.platform_client_fact_stream head
        where tenant_id = ${scope.tenantId} and source_domain = given.domain and stream_id = given.stream), 0)::float8 as version
      from ${givenStreams(streams.map((stream) => ({ ...stream, version: 0 })))} order by place`,
  );
  return heads.map((head) => head.version);
}

/** For each of these streams, the first fact that has failed to reach the ledger. */
export function firstOutboxFailures(scope: TenantScope, streams: readonly StreamKey[]): Promise<Failure[]> {
  return runAlone(
    scope,
    sql`
      select distinct on (source_domain, stream_id) ${FAILURE} from ${unexported(scope)}
      where (${DEAD} or last_error_code is not null)
        and stream_id = any (${list(streams.map((stream) => stream.streamId))})
      order by source_domain, stream_id, version`,
  );
}
