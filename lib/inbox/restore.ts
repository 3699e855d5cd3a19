import type { StreamVersion } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { pages } from "../postgres/pages.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { STREAM_VERSION } from "../postgres/streams.js";

// The inbox's side of reconciling.

/** Every consumer's watermarks. A page holds one consumer's, so no stream is in it twice. */
export function watermarks(scope: TenantScope): AsyncGenerator<StreamVersion[]> {
  return pages<StreamVersion & { consumerId: string }>((last) => {
    const ahead = sql`
      tenant_id = ${scope.tenantId}
      and (consumer_id, source_domain, stream_id) > (${last?.consumerId ?? ""}, ${last?.sourceDomain ?? ""}, ${last?.streamId ?? ""})`;
    return runAlone(
      scope,
      sql`
        select consumer_id as "consumerId", ${STREAM_VERSION} from factline.platform_client_fact_watermark
        where ${ahead} and consumer_id = (select min(consumer_id) from factline.platform_client_fact_watermark where ${ahead})
        order by source_domain, stream_id limit ${MAX_BATCH_FACTS}::int`,
    );
  });
}

/** Lowers the consumer's confirmed position to at most `position`. Gives where it stood. */
export async function capConfirmation(scope: TenantScope, consumerId: string, position: number): Promise<number> {
  const own = sql`tenant_id = ${scope.tenantId} and consumer_id = ${consumerId}`;
  const [row] = await runAlone<{ position: number }>(
    scope,
    sql`
      with lowered as (
        update factline.platform_client_fact_confirmation set position = ${position}::bigint where ${own} and position > ${position}::bigint
      )
      select position::float8 from factline.platform_client_fact_confirmation where ${own}`,
  );
  return row?.position ?? 0;
}
