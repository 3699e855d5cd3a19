-- Counts failures. Gives a line of id, digest, attempts and whether it is now a dead letter for each.
create or replace function factline.record_failures(p_tenant text, p_consumer text, p_failures json, p_max_rejections int)
returns text
language plpgsql
as $$
declare
  f record;
  v_counted text;
begin
  with counted as (
    insert into factline.platform_client_fact_dead_letter as d (tenant_id, consumer_id, fact_id, digest, source_domain, stream_id,
      fact_type, version, kind, attempts, rejections, last_error_code, last_error, next_attempt_at)
    select p_tenant, p_consumer, id, digest, domain, stream, type, version, kind, 1, (kind = 'rejection')::int, code, error,
      clock_timestamp() + delay_ms * interval '1 ms'
    from json_to_recordset(p_failures) as given (id text, digest text, domain text, stream text, type text, version bigint,
      kind text, code text, error text, delay_ms float8)
    on conflict (tenant_id, consumer_id, fact_id, digest) do update
    set kind = excluded.kind, last_error_code = excluded.last_error_code, last_error = excluded.last_error,
      last_failed_at = now(), next_attempt_at = excluded.next_attempt_at,
      -- The ledger may start to vouch for the reference, and the row then counts afresh.
      source_domain = coalesce(excluded.source_domain, d.source_domain), stream_id = coalesce(excluded.stream_id, d.stream_id),
      fact_type = coalesce(excluded.fact_type, d.fact_type), version = coalesce(excluded.version, d.version),
      (attempts, rejections, dead_lettered_at) = (
        select coalesce(earlier.attempts, 0) + 1, coalesce(earlier.rejections, 0) + excluded.rejections,
          coalesce(earlier.dead_lettered_at,
            case when excluded.kind = 'rejection' and coalesce(earlier.rejections, 0) + 1 >= p_max_rejections then now() end)
        from (select) one left join (select d.attempts, d.rejections, d.dead_lettered_at) earlier
          on d.version is not null or excluded.version is null)
    returning fact_id, digest, attempts, dead_lettered_at
  )
  select string_agg(concat_ws(chr(9), fact_id, digest, attempts, (dead_lettered_at is not null)::int), chr(10))
  into v_counted from counted;

  for f in select * from json_to_recordset(p_failures) as given (id text, digest text) loop
    delete from factline.platform_client_fact_gap
    where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id and digest = f.digest;
  end loop;

  -- Whoever can send to the queue can make rows for facts that never were, so an inbox keeps only its newest hundred.
  if exists (select from json_to_recordset(p_failures) as given (version bigint) where version is null) then
    delete from factline.platform_client_fact_dead_letter where ctid = any (array(
      select ctid from factline.platform_client_fact_dead_letter where ctid = any (array(
        select ctid from factline.platform_client_fact_dead_letter
        where tenant_id = p_tenant and consumer_id = p_consumer and version is null order by first_failed_at desc offset 100))
      for update skip locked));
  end if;
  return v_counted;
end $$;

revoke all on function factline.record_failures from public;
grant execute on function factline.record_failures to factline_tenant;
