-- The first p_limit facts beyond each given version, as lines of the stream's place (from 1), id, digest and version.
-- With p_any_type it does not keep to the consumer's scope, and so leaves out id and digest.
create or replace function factline.read_streams(
  p_tenant text, p_consumer text, p_domains text[], p_streams text[], p_versions bigint[],
  p_limit int, p_total int, p_any_type boolean
) returns text
language plpgsql stable
set enable_seqscan = off set enable_sort = off
as $$
declare
  v_domain text;
  v_all boolean;
begin
  select source_domain, sees_all or p_any_type into v_domain, v_all from factline.check_reader(p_tenant, p_consumer);
  return (
    select string_agg(line, chr(10)) from (
      select concat_ws(chr(9), s.place, f.version, case when not p_any_type then f.fact_id || chr(9) || f.digest end) as line
      from unnest(p_domains, p_streams, p_versions) with ordinality s (domain, stream, version, place),
        lateral (
          select fact_id, digest, version from factline.platform_fact
          where tenant_id = p_tenant and source_domain = v_domain and stream_id = s.stream and version > s.version and version > 0
            and (v_all or exists (select from factline.scope_covering(p_consumer, fact_type, revision)))
          order by version limit p_limit
        ) f
      where s.domain = v_domain limit p_total
    ) lines);
end $$;

revoke all on function factline.read_streams from public;
grant execute on function factline.read_streams to factline_tenant;
