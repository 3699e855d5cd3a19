-- The consumers that have confirmed a position in this database. Its cost grows with the number of tenants.
create or replace function factline.resident_consumers() returns table (consumer_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_confirmation');
  select distinct consumer_id from factline.platform_client_fact_confirmation
$$;

revoke all on function factline.resident_consumers from public;
grant execute on function factline.resident_consumers to factline_system;
