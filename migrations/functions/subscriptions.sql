-- Every subscription. Its cost grows with the number of tenants.
create or replace function factline.subscriptions()
returns table (tenant_id text, consumer_id text, paused boolean, positions bigint, confirmed bigint)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_fact_subscription');
  select tenant_id, consumer_id, paused, head - start, case when confirmed > start then confirmed else 0 end
  from factline.platform_fact_subscription
$$;

revoke all on function factline.subscriptions from public;
grant execute on function factline.subscriptions to factline_system;
