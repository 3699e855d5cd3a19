-- Every tenant that is registered or has facts. Its cost grows with the number of tenants.
create or replace function factline.tenant_counts() returns table (tenant_id text, registered boolean, facts bigint)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_fact_tenant', 'factline.platform_fact_log');
  select tenant_id, registered_at is not null, coalesce(position, 0)
  from factline.platform_fact_tenant full join factline.platform_fact_log using (tenant_id)
$$;

revoke all on function factline.tenant_counts from public;
grant execute on function factline.tenant_counts to factline_system;
