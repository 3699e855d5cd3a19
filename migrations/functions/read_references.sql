-- The consumer's facts among the positions (p_from, p_through], as lines of id, digest, stream and position.
create or replace function factline.read_references(p_tenant text, p_consumer text, p_from bigint, p_through bigint)
returns text
language plpgsql stable
set enable_seqscan = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_domain text;
  v_all boolean;
begin
  select source_domain, sees_all into v_domain, v_all from factline.check_reader(p_tenant, p_consumer);
  return (
    select string_agg(fact_id || chr(9) || digest || chr(9) || stream_id || chr(9) || position::text, chr(10))
    from (
      select fact_id, digest, stream_id, position from factline.platform_fact
      where tenant_id = p_tenant and position > p_from and position <= p_through and position > 0 and source_domain = v_domain
        and (v_all or exists (select from factline.scope_covering(p_consumer, fact_type, revision)))
      order by position
    ) page);
end $$;

revoke all on function factline.read_references from public;
grant execute on function factline.read_references to factline_tenant;
