-- The streams that have a version which the ledger has given to another fact, as after a restore of the owner. Their
-- later facts wait: the ledger would take them, and consumers would apply them before the refused ones.
create or replace function factline.held_streams(p_tenant text) returns jsonb
language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
begin
  return (
    select jsonb_object_agg(stream, version) from (
      select source_domain || chr(9) || stream_id as stream, min(version) as version from factline.platform_client_fact_outbox
      where tenant_id = p_tenant and dead_lettered_at is not null and last_error_code = 'STREAM_VERSION_CONFLICT' group by 1
    ) conflicts);
end $$;

revoke all on function factline.held_streams from public;
grant execute on function factline.held_streams to factline_tenant;
