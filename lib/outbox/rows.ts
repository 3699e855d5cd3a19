import { MAX_BATCH_FACTS } from "../fact/limits.js";
import type { VoidedFact } from "../fact/publisher.js";
import { pages } from "../postgres/pages.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { type Sql, sql } from "../postgres/sql.js";
import { STREAM_VERSION } from "../postgres/streams.js";

/** An outbox row without its content. */
export interface OutboxRow extends VoidedFact {
  exported: boolean;
  blank: boolean;
}

/** The tenant's rows that meet a condition, a page at a time. */
export function outboxRows(scope: TenantScope, condition: Sql): AsyncGenerator<OutboxRow[]> {
  return pages((last) =>
    runAlone<OutboxRow>(
      scope,
      sql`
        select tenant_id as "tenantId", fact_id as "factId", digest, fact_type as "factType", ${STREAM_VERSION},
          previous_version::float8 as "previousVersion", exported_at is not null as exported, submission is null as blank
        from factline.platform_client_fact_outbox
        where tenant_id = ${scope.tenantId} and fact_id > ${last?.factId ?? ""} and ${condition}
        order by fact_id limit ${MAX_BATCH_FACTS}::int`,
    ),
  );
}

export function voidedFactOf({ exported: _exported, blank: _blank, ...fact }: OutboxRow): VoidedFact {
  return fact;
}
