-- The blocked streams, counted by tenant and consumer.
create or replace function factline.blocked_counts()
returns table (tenant_id text, consumer_id text, streams bigint, versions numeric, since timestamptz)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_client_fact_watermark');
  select tenant_id, consumer_id, count(*), sum(highest_version - version), min(blocked_since)
  from factline.platform_client_fact_watermark where repair_at is not null group by 1, 2
$$;

revoke all on function factline.blocked_counts from public;
grant execute on function factline.blocked_counts to factline_system;
