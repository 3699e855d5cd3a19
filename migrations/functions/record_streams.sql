-- Writes the watermarks that did not end where factline.open_streams put them, or that are or were blocked, and
-- drops the buffered copies that they have passed. Gives the buffered facts whose turn has come, as lines of id and digest.
create or replace function factline.record_streams(p_tenant text, p_consumer text, p_streams json, p_limit int)
returns text
language plpgsql
set enable_sort = off set plan_cache_mode = force_generic_plan
as $$
declare
  s record;
  g record;
  v_reach bigint;
  v_next text[] := '{}';
begin
  insert into factline.platform_client_fact_watermark as w
    (tenant_id, consumer_id, source_domain, stream_id, version, highest_version, last_fact, blocked_since, repair_at)
  select p_tenant, p_consumer, domain, stream, version, version, last, case when blocked then now() end,
    -- A parked fact's own row brings its stream back, so the sweep need not ask the ledger about it every time.
    case when parked then now() + interval '15 minutes' when blocked then now() end
  from json_to_recordset(p_streams) as given (domain text, stream text, version bigint, last text, blocked boolean, parked boolean)
  on conflict (tenant_id, consumer_id, source_domain, stream_id) do update
  set version = excluded.version, last_fact = excluded.last_fact,
    blocked_since = case when excluded.version > w.opened_at_version or excluded.blocked_since is null
      then excluded.blocked_since else coalesce(w.blocked_since, now()) end,
    repair_at = case when excluded.version > w.opened_at_version or excluded.repair_at is null
      then excluded.repair_at else greatest(w.repair_at, excluded.repair_at) end;

  for s in
    select * from json_to_recordset(p_streams) as given (domain text, stream text, version bigint, parked boolean, buffers boolean)
    where buffers
  loop
    v_reach := s.version;
    for g in
      select fact_id, digest, version, after_version from factline.platform_client_fact_gap
      where tenant_id = p_tenant and consumer_id = p_consumer and source_domain = s.domain and stream_id = s.stream
        and version > 0 order by version
    loop
      if g.version <= s.version then
        delete from factline.platform_client_fact_gap where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = g.fact_id;
      else
        exit when s.parked or g.after_version > v_reach or cardinality(v_next) >= p_limit;
        v_next := v_next || (g.fact_id || chr(9) || g.digest);
        v_reach := g.version;
      end if;
    end loop;
  end loop;
  return array_to_string(v_next, chr(10));
end $$;

revoke all on function factline.record_streams from public;
grant execute on function factline.record_streams to factline_tenant;
