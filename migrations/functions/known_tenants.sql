-- Every tenant that this database knows, in any part. For operators: its cost grows with the number of tenants.
create or replace function factline.known_tenants() returns table (tenant_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible(
    'factline.platform_client_fact_watermark', 'factline.platform_client_fact_dead_letter',
    'factline.platform_client_fact_stream', 'factline.platform_fact_tenant',
    'factline.platform_fact_log');
  with recursive
    owning as (
      select min(tenant_id) as id from factline.platform_client_fact_stream
      union all
      select (select min(tenant_id) from factline.platform_client_fact_stream where tenant_id > id) from owning where id is not null
    ),
    consuming as (
      select min(tenant_id) as id from factline.platform_client_fact_watermark
      union all
      select (select min(tenant_id) from factline.platform_client_fact_watermark where tenant_id > id) from consuming where id is not null
    )
  select id from (
    select id from owning
    union select id from consuming
    union select tenant_id from factline.platform_client_fact_dead_letter
    union select tenant_id from factline.platform_fact_log
    union select tenant_id from factline.platform_fact_tenant
  ) known
  where id <> '*' order by id
$$;

revoke all on function factline.known_tenants from public;
grant execute on function factline.known_tenants to factline_system;
