-- Where each consumer of this database stands in each tenant's log. Its cost grows with the number of tenants.
create or replace function factline.confirmations() returns table (tenant_id text, consumer_id text, confirmed bigint, restored boolean)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_confirmation');
  select tenant_id, consumer_id, position, restored_after is not null from factline.platform_client_fact_confirmation
$$;

revoke all on function factline.confirmations from public;
grant execute on function factline.confirmations to factline_system;
