-- The tenants of the newest audit entries before a given one, each with the number of all entries.
create or replace function factline.audit_tenants(p_at timestamptz, p_id uuid, p_limit int) returns table (tenant_id text, entries bigint)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_fact_audit');
  select tenant_id, (select count(*) from factline.platform_fact_audit) from (
    select tenant_id from factline.platform_fact_audit where (at, id) < (p_at, p_id) order by at desc, id desc limit p_limit
  ) newest
  group by tenant_id
$$;

revoke all on function factline.audit_tenants from public;
grant execute on function factline.audit_tenants to factline_system;
