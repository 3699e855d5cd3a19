-- Refuses an owner whose last receipt is not in this ledger. Were its later facts taken, the lost ones would stay lost.
create or replace function factline.check_receipt(p_tenant text, p_position bigint, p_fact text) returns void
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
begin
  if p_position is distinct from (select position from factline.platform_fact where tenant_id = p_tenant and fact_id = p_fact) then
    perform factline.fail('LEDGER_RESTORED',
      'The ledger lacks a fact that it gave a receipt for: it was restored, or is another ledger. Run `factline register`, and then `factline reconcile --all`.');
  end if;
end $$;

revoke all on function factline.check_receipt from public;
grant execute on function factline.check_receipt to factline_tenant;
