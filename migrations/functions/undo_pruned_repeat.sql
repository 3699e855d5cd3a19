-- Takes back the row that an append has just made, if its id is that of a pruned fact. Gives whether it was.
create or replace function factline.undo_pruned_repeat(p_tenant text, p_fact text) returns boolean
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
begin
  perform from factline.platform_client_fact_pruned where tenant_id = p_tenant and fact_id = p_fact;
  if found then
    delete from factline.platform_client_fact_outbox where tenant_id = p_tenant and fact_id = p_fact;
  end if;
  return found;
end $$;

revoke all on function factline.undo_pruned_repeat from public;
grant execute on function factline.undo_pruned_repeat to factline_tenant;
