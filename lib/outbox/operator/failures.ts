import { and, type FailureTable, selected, type Selection, timeOf } from "../../postgres/operator-sql.js";
import { run, runAlone } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import { STREAM_VERSION } from "../../postgres/streams.js";

/** Each of these two is the predicate of an index, so neither reads the tenant's exported rows. */
export const DEAD = sql`dead_lettered_at is not null`;
export const WAITING = sql`exported_at is null and dead_lettered_at is null`;

/** The select list that gives a `Failure`. */
export const FAILURE = sql`
  'outbox' as side, tenant_id as "tenantId", null as "consumerId", fact_id as "factId", digest, ${STREAM_VERSION},
  fact_type as "factType", coalesce(last_error_code, 'UNKNOWN') as code, null as error, attempts,
  ${timeOf(sql`dead_lettered_at`)} as "failedAt", ${timeOf(sql`dead_lettered_at`)} as "deadLetteredAt",
  case when dead_lettered_at is null then ${timeOf(sql`next_attempt_at`)} end as "nextAttemptAt", false as skipping`;

const COUNT = sql`
  'outbox' as side, tenant_id as "tenantId", null as "consumerId", source_domain as "sourceDomain", fact_type as "factType",
  coalesce(code, 'UNKNOWN') as code, dead, false as skipping, facts::int, ${timeOf(sql`first_at`)} as "firstAt", ${timeOf(sql`last_at`)} as "lastAt"`;

export function deadLetters(tenantId: string, selection: Selection): Sql {
  return sql`${selected(tenantId, selection)} and ${DEAD} and ${selection.state !== "retrying"}::boolean
    ${and(selection.asOf, (time) => sql`dead_lettered_at <= ${time}::timestamptz`)}`;
}

/** Rows that have met an outage, and are backing off. */
export function deferred(tenantId: string, selection: Selection): Sql {
  return sql`${selected(tenantId, selection)} and ${WAITING} and last_error_code is not null and ${selection.state !== "dead"}::boolean
    ${and(selection.asOf, (time) => sql`created_at <= ${time}::timestamptz`)}`;
}

function failing(tenantId: string, selection: Selection): Sql {
  // Without the offset, an ORDER BY outside would tempt the planner to walk the primary key through all history.
  return sql`(
    select * from factline.platform_client_fact_outbox where ${deadLetters(tenantId, selection)}
    union all
    select * from factline.platform_client_fact_outbox where ${deferred(tenantId, selection)}
    offset 0) failing`;
}

export const outboxFailures: FailureTable = {
  countAll: (system) => run(system, sql`select ${COUNT} from factline.outbox_counts() where dead or code is not null`),

  count: (scope, selection) =>
    runAlone(
      scope,
      sql`
        select ${COUNT} from (
          select tenant_id, source_domain, fact_type, last_error_code as code, ${DEAD} as dead, count(*) as facts,
            min(coalesce(dead_lettered_at, created_at)) as first_at, max(coalesce(dead_lettered_at, created_at)) as last_at
          from ${failing(scope.tenantId, selection)} group by 1, 2, 3, 4, 5
        ) counts`,
    ),

  list: (scope, selection, limit, [, afterId = ""] = []) =>
    runAlone(
      scope,
      sql`select ${FAILURE} from ${failing(scope.tenantId, selection)} where fact_id > ${afterId} order by fact_id limit ${limit}::int`,
    ),
};
