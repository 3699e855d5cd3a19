// Rows in bulk, as the superuser. Their digests are made up: a call that verifies a fact appends its own.

/** The facts of a large tenant, and the rows of each kind in a backlog. */
export const HISTORY = 3000;
export const BACKLOG = 1500;
export const SMALL_TENANTS = 800;
export const OTHER_CONSUMERS = 40;

const LONG_AGO = "now() - interval '2 days'";
/** Long stream ids make an index by stream deeper than the primary key, so the planner thinks that it costs more. */
const PADDING = "repeat('-', 240)";
const TOMORROW = "now() + interval '1 day'";

/**
 * Tenants whose facts have all been delivered. The first half of them is the stream `long`, and each of the others has
 * a stream of its own. The consumer `closings` sees the even ones.
 */
export function history(tenants: string[], facts: number): string {
  const tenant = `unnest('{${tenants.join()}}'::text[]) tenant`;
  const consumer = "unnest('{balances,closings}'::text[]) consumer";
  return `
    create temp table made as
    select tenant, n, md5(n::text) as id, md5(tenant || n) || md5(tenant || n) as digest, ${LONG_AGO} + n * interval '1 ms' as at,
      case when n <= ${facts / 2} then 'long' else 's' || n - ${facts / 2} || case when n > ${facts / 2 + 510} then ${PADDING} else '' end end as stream,
      case when n <= ${facts / 2} then n else 1 end as version, case n % 2 when 0 then 'closed' else 'credited' end as type
    from ${tenant}, generate_series(1, ${facts}) n order by md5(tenant || n);
    insert into platform_client_fact_outbox
      (tenant_id, fact_id, source_domain, stream_id, fact_type, version, previous_version, digest, submission, created_at, exported_at)
    select tenant, id, 'billing', stream, type, version, version - 1, digest, '{}', at, at from made;
    insert into platform_client_fact_pruned select tenant, 'pruned-' || n, 'billing', stream, type, version, digest from made;
    insert into platform_client_fact_stream select tenant, 'billing', stream, max(version) from made group by 1, 3 order by 1, 3;
    insert into platform_client_fact_receipt select tenant, n, id from made where n = ${facts};
    insert into platform_fact select tenant, id, n, version, version - 1, at, 0, 'billing', stream, type, digest, '{}' from made;
    insert into platform_fact_log select tenant, ${facts} from ${tenant};
    insert into platform_fact_tenant select tenant from ${tenant};
    insert into platform_fact_subscription select tenant, consumer, 0, ${facts}, ${facts}, ${facts} from ${tenant}, ${consumer};
    insert into platform_client_fact_confirmation select tenant, consumer, ${facts} from ${tenant}, ${consumer};
    insert into platform_client_fact_processed select tenant, 'balances', id, digest, false, at from made;
    insert into platform_client_fact_watermark (tenant_id, consumer_id, source_domain, stream_id, version, highest_version)
    select tenant, consumer, 'billing', stream, max(version), max(version) from made, ${consumer}
    where consumer = 'balances' or type = 'closed' group by 1, 2, 4 order by 1, 2, 4;
    drop table made;`;
}

export function smallTenants(facts: number): string {
  return history(
    Array.from({ length: SMALL_TENANTS }, (_, n) => `small-${n}`),
    facts,
  );
}

/** Other services' part of the registry. */
export const OTHER_DOMAINS = `
  insert into platform_fact_type select 'other-' || n % 20, 'type-' || n from generate_series(1, 600) n;
  insert into platform_fact_consumer select 'other-' || n, 'other-' || n % 20, null, false from generate_series(1, ${OTHER_CONSUMERS}) n;
  insert into platform_fact_scope select 'other-' || n, 0 from generate_series(1, ${OTHER_CONSUMERS}) n;`;

/** Facts that are still in the outbox. */
export function unexported(tenant: string, state: "due" | "deferred" | "dead"): string {
  return `
    insert into platform_client_fact_outbox (tenant_id, fact_id, source_domain, stream_id, fact_type, version, previous_version,
      digest, submission, next_attempt_at, last_error_code, dead_lettered_at)
    select '${tenant}', md5('${state}' || n), 'billing', '${state}', 'credited', n, n - 1, md5(n::text), '{}',
      ${state === "deferred" ? TOMORROW : LONG_AGO} + n * interval '1 ms', ${state === "due" ? "null" : "'UNKNOWN'"},
      ${state === "dead" ? "now()" : "null"}
    from generate_series(1, ${BACKLOG}) n;`;
}

/** Blocked streams, each with a failure and a buffered fact, none of them due. And what dead workers left. */
export function blocked(tenant: string): string {
  const each = `from generate_series(1, ${BACKLOG}) n`;
  return `
    insert into platform_client_fact_watermark
    select '${tenant}', 'balances', 'billing', n || ${PADDING}, 0, 0, 2, now(), ${TOMORROW} ${each};
    insert into platform_client_fact_gap
    select '${tenant}', 'balances', md5('gap' || n), md5(n::text), 'billing', n || ${PADDING}, 2, 1 ${each};
    insert into platform_client_fact_dead_letter (tenant_id, consumer_id, fact_id, digest, source_domain, stream_id, fact_type,
      version, kind, attempts, rejections, last_error_code, next_attempt_at, dead_lettered_at)
    select '${tenant}', 'balances', md5('failed' || n), md5(n::text), 'billing', n || ${PADDING}, 'credited',
      1, 'rejection', 1, 1, 'OLD', ${TOMORROW}, case n % 2 when 0 then now() end ${each};
    insert into platform_client_fact_attempt select '${tenant}-' || n, 'balances', 'dead:' || n, '', false ${each};
    insert into platform_client_fact_relay select '${tenant}-' || n, 'dead', now() ${each};`;
}

/** Every small tenant has references to send. */
export const UNDISPATCHED = `
  update platform_fact_subscription set dispatched = 0, confirmed = 0 where tenant_id like 'small-%';`;
