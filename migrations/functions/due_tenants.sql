-- The tenants that have facts to export. Its index holds only open work, so idle tenants and history cost nothing.
-- It hops from tenant to tenant through the index, so one tenant's backlog is not read.
create or replace function factline.due_tenants() returns table (tenant_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off
as $$
  select factline.assert_visible('factline.platform_client_fact_outbox');
  with recursive oldest as (
    (select tenant_id, next_attempt_at from factline.platform_client_fact_outbox
      where exported_at is null and dead_lettered_at is null order by tenant_id, next_attempt_at limit 1)
    union all
    select following.* from oldest,
      lateral (
        select tenant_id, next_attempt_at from factline.platform_client_fact_outbox
        where exported_at is null and dead_lettered_at is null and tenant_id > oldest.tenant_id
        order by tenant_id, next_attempt_at limit 1
      ) following
  )
  select tenant_id from oldest where next_attempt_at <= now() order by next_attempt_at
$$;

revoke all on function factline.due_tenants from public;
grant execute on function factline.due_tenants to factline_system;
