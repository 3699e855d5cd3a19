-- Takes facts in, and gives a line for each: its position, or the code of its rejection. A null submission is a
-- tombstone, which needs no registration. No two of the facts may share an id or overlap: the caller sends such ones apart.
--
-- A relay also shows its last receipt. With p_stop_at_conflict, a conflict stores nothing, and only the codes count.
create or replace function factline.intake(
  p_tenant text, p_facts text[], p_digests text[], p_domains text[], p_streams text[], p_types text[],
  p_previous bigint[], p_versions bigint[], p_submissions text[],
  p_last_position bigint, p_last_fact text, p_stop_at_conflict boolean
) returns text
language plpgsql
set enable_seqscan = off set enable_sort = off set jit = off set plan_cache_mode = force_generic_plan
as $$
declare
  v_tombstones boolean := p_submissions[1] is null;
  v_registered boolean;
  v_unregistered text[] := '{}';
  v_revision int;
  v_start bigint;
  v_end bigint;
  v_positions bigint[];
  v_answers text;
begin
  if p_last_position is not null then
    perform factline.check_receipt(p_tenant, p_last_position, p_last_fact);
  end if;
  perform pg_advisory_xact_lock_shared(factline.registry_lock());
  select revision, v_tombstones or exists (select from factline.platform_fact_tenant where tenant_id in (p_tenant, '*'))
  into v_revision, v_registered from factline.platform_fact_registry;
  if v_registered then
    insert into factline.platform_fact_log as l values (p_tenant, 0)
    on conflict (tenant_id) do update set position = l.position
    returning position into v_start;
  end if;
  if not v_tombstones then
    v_unregistered := array(
      select domain || chr(9) || type from (select distinct * from unnest(p_domains, p_types) t (domain, type)) given
      where not exists (select from factline.platform_fact_type where source_domain = domain and fact_type = type offset 0));
  end if;

  -- A verdict takes two probes, and is used twice.
  with judged as materialized (
    select coalesce(
      (select case when digest = f.digest and source_domain = f.domain then position::text else 'FACT_ID_CONFLICT' end
        from factline.platform_fact where tenant_id = p_tenant and fact_id = f.id),
      case
        when not v_registered then 'TENANT_NOT_REGISTERED'
        when f.domain || chr(9) || f.type = any (v_unregistered) then 'FACT_TYPE_NOT_REGISTERED'
        -- Stored ranges do not overlap one another, so only the first one to end above this one's start can reach it.
        when f.version > (
          select previous_version from factline.platform_fact
          where tenant_id = p_tenant and source_domain = f.domain and stream_id = f.stream
            and version > f.previous and version > 0
          order by version limit 1
        ) then 'STREAM_VERSION_CONFLICT'
      end) as verdict
    from unnest(p_facts, p_digests, p_domains, p_streams, p_types, p_previous, p_versions)
      f (id, digest, domain, stream, type, previous, version)
  )
  select array_agg(position), max(position), string_agg(coalesce(verdict, position::text), chr(10))
  into v_positions, v_end, v_answers
  from (
    select verdict,
      case when verdict is null then v_start + count(*) filter (where verdict is null) over (rows unbounded preceding) end
        as position
    from judged
  ) placed;
  if v_end is null or p_stop_at_conflict and strpos(v_answers, '_CONFLICT') > 0 then
    return v_answers;
  end if;

  insert into factline.platform_fact
    (tenant_id, revision, position, fact_id, digest, source_domain, stream_id, fact_type, previous_version, version, submission)
  select p_tenant, v_revision, f.*
  from unnest(v_positions, p_facts, p_digests, p_domains, p_streams, p_types, p_previous, p_versions, p_submissions) f (position)
  where f.position is not null;
  update factline.platform_fact_log set position = v_end where tenant_id = p_tenant;

  insert into factline.platform_fact_subscription (tenant_id, consumer_id, start, head, dispatched, confirmed)
  select p_tenant, c.consumer_id, v_start, max(taken.position), v_start, v_start
  from (
    select domain, type, max(position) as position from unnest(p_domains, p_types, v_positions) t (domain, type, position)
    where position is not null group by domain, type
  ) taken
    join factline.platform_fact_consumer c on c.source_domain = taken.domain
  where exists (select from factline.scope_covering(c.consumer_id, taken.type, v_revision))
  group by c.consumer_id order by c.consumer_id
  on conflict (tenant_id, consumer_id) do update set head = excluded.head;
  return v_answers;
end $$;

revoke all on function factline.intake from public;
grant execute on function factline.intake to factline_tenant;
