-- Each tenant's highest receipt. Its cost grows with the number of tenants.
create or replace function factline.receipts() returns table (tenant_id text, last_position bigint, lost boolean)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_receipt');
  select tenant_id, position, lost_at is not null from factline.platform_client_fact_receipt
$$;

revoke all on function factline.receipts from public;
grant execute on function factline.receipts to factline_system;
