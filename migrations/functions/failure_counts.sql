-- The inboxes' failures, counted by tenant and cause.
create or replace function factline.failure_counts() returns table (
  tenant_id text, consumer_id text, source_domain text, fact_type text, code text, dead boolean, facts bigint,
  first_at timestamptz, last_at timestamptz, skipping boolean
)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_dead_letter');
  select tenant_id, consumer_id, source_domain, fact_type, last_error_code, dead_lettered_at is not null, count(*),
    min(first_failed_at), max(last_failed_at), skip
  from factline.platform_client_fact_dead_letter group by 1, 2, 3, 4, 5, 6, skip
$$;

revoke all on function factline.failure_counts from public;
grant execute on function factline.failure_counts to factline_system;
