-- Writes what the inbox decided. The JSON arguments are null where there is nothing of their kind, as on the usual path.
create or replace function factline.record_batch(
  p_tenant text, p_consumer text, p_facts text[], p_digests text[], p_skipped boolean[], p_attempts text[],
  p_cleared json, p_buffered json, p_failures json, p_streams json, p_max_rejections int, p_limit int,
  out counted text, out successors text
) returns record
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
declare
  f record;
  v_guard refcursor := 'factline_unrecorded';
begin
  close v_guard;
  -- After a restore, a fact that is passed may have the id of one that was processed under another digest.
  for f in select unnest(p_facts[:cardinality(p_skipped)]) as id loop
    delete from factline.platform_client_fact_processed where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id;
  end loop;
  insert into factline.platform_client_fact_processed (tenant_id, consumer_id, fact_id, digest, skipped)
  select p_tenant, p_consumer, id, digest, coalesce(skipped, false)
  from unnest(p_facts, p_digests, p_skipped) given (id, digest, skipped);

  if p_cleared is not null then
    for f in select * from json_to_recordset(p_cleared) as given (id text, digest text) loop
      delete from factline.platform_client_fact_dead_letter
      where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id and digest = f.digest;
    end loop;
  end if;
  if p_buffered is not null then
    insert into factline.platform_client_fact_gap
      (tenant_id, consumer_id, fact_id, digest, source_domain, stream_id, version, after_version)
    select p_tenant, p_consumer, id, digest, domain, stream, version, after
    from json_to_recordset(p_buffered) as given (id text, digest text, domain text, stream text, version bigint, after bigint)
    on conflict (tenant_id, consumer_id, fact_id) do nothing;
  end if;
  if p_failures is not null then
    counted := factline.record_failures(p_tenant, p_consumer, p_failures, p_max_rejections);
  end if;
  if p_streams is not null then
    successors := factline.record_streams(p_tenant, p_consumer, p_streams, p_limit);
  end if;
  if cardinality(p_attempts) > 0 then
    perform factline.end_attempts(p_tenant, p_consumer, p_attempts);
  end if;
end $$;

revoke all on function factline.record_batch from public;
grant execute on function factline.record_batch to factline_tenant;
