-- The facts that the ledger does not have. Like all that runs as the owner, it gives names, codes, ages and counts, and
-- never a fact's id, content or error text. Its cost follows open work, not history.
create or replace function factline.outbox_counts() returns table (
  tenant_id text, source_domain text, fact_type text, code text, dead boolean, facts bigint, first_at timestamptz, last_at timestamptz
)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_client_fact_outbox');
  select tenant_id, source_domain, fact_type, last_error_code, false, count(*), min(created_at), max(created_at)
  from factline.platform_client_fact_outbox where exported_at is null and dead_lettered_at is null group by 1, 2, 3, 4
  union all
  select tenant_id, source_domain, fact_type, last_error_code, true, count(*), min(dead_lettered_at), max(dead_lettered_at)
  from factline.platform_client_fact_outbox where dead_lettered_at is not null group by 1, 2, 3, 4
$$;

revoke all on function factline.outbox_counts from public;
grant execute on function factline.outbox_counts to factline_system;
