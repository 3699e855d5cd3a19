-- A line for each of the first ids, as many as fit p_max_bytes: nothing, or position, `after`, the digest of the fact at
-- `after`, digest and content between tabs. The content is the submission, or for a tombstone a JSON array of its header.
--
-- A running total costs a fifth of the time, so it is taken only if some fact is larger than its share of the bytes.
-- A version is asked for as a range: with `=` the ORDER BY is dropped, and nothing keeps the planner from the primary key.
create or replace function factline.lookup(p_tenant text, p_consumer text, p_facts text[], p_max_bytes int)
returns text
language plpgsql stable
set enable_seqscan = off set enable_sort = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_domain text;
  v_all boolean;
  v_share int := p_max_bytes / greatest(cardinality(p_facts), 1);
  v_lines text;
  v_sizes int[];
begin
  select source_domain, sees_all into v_domain, v_all from factline.check_reader(p_tenant, p_consumer);
  loop
    select array_agg(coalesce(octet_length(submission), 0)),
      string_agg(case when position is null or octet_length(submission) > v_share then '' else
        position::text || chr(9) || after::text || chr(9)
        || coalesce((
             select digest from factline.platform_fact p
             where f.after > 0 and p.tenant_id = p_tenant and p.source_domain = v_domain and p.stream_id = f.stream_id
               and p.version between f.after and f.after and p.version > 0
             order by p.version limit 1), '')
        || chr(9) || digest || chr(9)
        || coalesce(submission, json_build_array(v_domain, stream_id, fact_type, version, previous_version)::text)
      end, chr(10))
    into v_sizes, v_lines
    from unnest(p_facts) asked (id)
      left join lateral (
        select position, version, previous_version, stream_id, fact_type, digest, submission,
          case when v_all or previous_version = 0 then previous_version else coalesce(
            -- The usual case needs no walk: the fact before this one is visible too.
            (select version from factline.platform_fact p
              where p.tenant_id = p_tenant and p.source_domain = v_domain and p.stream_id = stored.stream_id
                and p.version between stored.previous_version and stored.previous_version and p.version > 0
                and exists (select from factline.scope_covering(p_consumer, p.fact_type, p.revision))
              order by p.version limit 1),
            factline.visible_before(p_tenant, p_consumer, v_domain, stream_id, previous_version)) end as after
        from factline.platform_fact stored
        where tenant_id = p_tenant and fact_id = asked.id and source_domain = v_domain
          and (v_all or exists (select from factline.scope_covering(p_consumer, fact_type, revision)))
        offset 0
      ) f on true;
    if (v_share < any (v_sizes)) is not true then
      return v_lines;
    end if;
    v_share := 2147483647;
    p_facts := p_facts[:(
      select count(*) from (select sum(size) over (rows unbounded preceding) - size as before from unnest(v_sizes) size) sized
      where before < p_max_bytes)];
  end loop;
end $$;

revoke all on function factline.lookup from public;
grant execute on function factline.lookup to factline_tenant;
