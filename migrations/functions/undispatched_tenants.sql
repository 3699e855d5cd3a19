-- The tenants that have references to send, the one that has waited longest first.
create or replace function factline.undispatched_tenants() returns table (tenant_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_fact_subscription');
  select tenant_id from factline.platform_fact_subscription s
  where dispatched < head and next_dispatch_at <= now() and not paused
    and (select active from factline.platform_fact_consumer c where c.consumer_id = s.consumer_id)
  group by tenant_id order by min(next_dispatch_at)
$$;

revoke all on function factline.undispatched_tenants from public;
grant execute on function factline.undispatched_tenants to factline_system;
