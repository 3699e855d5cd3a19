import { and, type FailureTable, selected, type Selection, timeOf } from "../../postgres/operator-sql.js";
import { run, runAlone } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import { STREAM_VERSION } from "../../postgres/streams.js";

/** The select list that gives a `Failure`. */
export const FAILURE = sql`
  'inbox' as side, tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId", digest, ${STREAM_VERSION},
  fact_type as "factType", last_error_code as code, last_error as error, attempts,
  ${timeOf(sql`last_failed_at`)} as "failedAt", ${timeOf(sql`dead_lettered_at`)} as "deadLetteredAt",
  case when dead_lettered_at is null then ${timeOf(sql`next_attempt_at`)} end as "nextAttemptAt", skip as skipping`;

const COUNT = sql`
  'inbox' as side, tenant_id as "tenantId", consumer_id as "consumerId", source_domain as "sourceDomain",
  fact_type as "factType", code, dead, skipping, facts::int, ${timeOf(sql`first_at`)} as "firstAt", ${timeOf(sql`last_at`)} as "lastAt"`;

export function failing(tenantId: string, selection: Selection): Sql {
  return sql`${selected(tenantId, selection)}
    ${and(selection.consumerId, (consumer) => sql`consumer_id = ${consumer}`)}
    ${and(selection.state, (state) => (state === "dead" ? sql`dead_lettered_at is not null` : sql`dead_lettered_at is null`))}
    ${and(selection.asOf, (time) => sql`(case when ${selection.state} = 'dead' then dead_lettered_at else first_failed_at end) <= ${time}::timestamptz`)}`;
}

export const inboxFailures: FailureTable = {
  countAll: (system) => run(system, sql`select ${COUNT} from factline.failure_counts()`),

  count: (scope, selection) =>
    runAlone(
      scope,
      sql`
        select ${COUNT} from (
          select tenant_id, consumer_id, source_domain, fact_type, last_error_code as code, dead_lettered_at is not null as dead,
            skip as skipping, count(*) as facts, min(first_failed_at) as first_at, max(last_failed_at) as last_at
          from factline.platform_client_fact_dead_letter where ${failing(scope.tenantId, selection)} group by 1, 2, 3, 4, 5, 6, 7
        ) counts`,
    ),

  list: (scope, selection, limit, [consumerId = "", factId = "", digest = ""] = []) =>
    runAlone(
      scope,
      sql`
        select ${FAILURE} from factline.platform_client_fact_dead_letter
        where ${failing(scope.tenantId, selection)} and (consumer_id, fact_id, digest) > (${consumerId}, ${factId}, ${digest})
        order by consumer_id, fact_id, digest limit ${limit}::int`,
    ),
};
