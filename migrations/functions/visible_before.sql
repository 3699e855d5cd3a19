-- Walks a stream down from p_version, past the facts that the consumer cannot see, to one that it can see or to a hole.
create or replace function factline.visible_before(p_tenant text, p_consumer text, p_domain text, p_stream text, p_version bigint)
returns bigint
language plpgsql stable
as $$
declare
  f record;
  v_after bigint := p_version;
begin
  for f in
    select version, previous_version, exists (select from factline.scope_covering(p_consumer, fact_type, revision)) as seen
    from factline.platform_fact
    where tenant_id = p_tenant and source_domain = p_domain and stream_id = p_stream and version <= p_version and version > 0
    order by version desc
  loop
    exit when f.seen or f.version <> v_after;
    v_after := f.previous_version;
  end loop;
  return v_after;
end $$;

revoke all on function factline.visible_before from public;
grant execute on function factline.visible_before to factline_tenant;
