-- The tenants whose last receipt the relay should show to the ledger, although they may have nothing to export. A restore
-- that took any fact took the newest, so that tenant is always due. Once one has found a loss, all are.
create or replace function factline.due_receipts(p_idle interval, p_limit int) returns table (tenant_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
  select factline.assert_visible('factline.platform_client_fact_outbox', 'factline.platform_client_fact_receipt');
  (select tenant_id from factline.platform_client_fact_outbox where exported_at is not null order by exported_at desc limit 1)
  union
  (select tenant_id from factline.platform_client_fact_receipt
    where checked_at < (select greatest(now() - p_idle, min(lost_at)) from factline.platform_client_fact_receipt where lost_at is not null)
    order by checked_at limit p_limit)
$$;

revoke all on function factline.due_receipts from public;
grant execute on function factline.due_receipts to factline_system;
