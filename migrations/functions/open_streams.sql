-- Reads what the inbox's decision needs. The decision itself is in TypeScript alone.
--
-- Locks the streams, in the order given, and reads what is known of the facts. Each result is lines of tabbed fields;
-- a fact is named by its place in p_facts, from 1.
--
-- Taking the lock is a write in any case, so it sets each watermark to p_reach and p_last, as it ends if every fact applies.
-- factline.record_batch corrects the others before the transaction commits.
create or replace function factline.open_streams(
  p_tenant text, p_consumer text, p_timeout_ms int,
  p_domains text[], p_streams text[], p_reach bigint[], p_last text[], p_facts text[], p_digests text[],
  out streams text, out processed text, out buffered text, out failures text
) returns record
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
declare
  v_blocked boolean;
begin
  with locked as (
    insert into factline.platform_client_fact_watermark as w
      (tenant_id, consumer_id, source_domain, stream_id, version, highest_version, last_fact)
    select p_tenant, p_consumer, s.domain, s.stream, s.reach, s.reach, s.last
    from unnest(p_domains, p_streams, p_reach, p_last) s (domain, stream, reach, last)
    on conflict (tenant_id, consumer_id, source_domain, stream_id) do update
    set opened_at_version = w.version, version = greatest(w.version, excluded.version),
      highest_version = greatest(w.highest_version, excluded.version),
      opened_last_fact = w.last_fact, last_fact = case when excluded.version > w.version then excluded.last_fact else w.last_fact end
    returning source_domain, stream_id, opened_at_version, highest_version, repair_at is not null as blocked, opened_last_fact
  )
  select string_agg(concat_ws(chr(9), source_domain, stream_id, opened_at_version, highest_version, blocked::int, opened_last_fact), chr(10)),
    bool_or(blocked)
  into streams, v_blocked
  from locked where opened_at_version > 0 or blocked;

  -- From here on each statement sees what the last holder of the locks committed.
  select string_agg(f.place::text || chr(9) || p.digest, chr(10)) into processed
  from unnest(p_facts) with ordinality f (id, place),
    lateral (
      select digest from factline.platform_client_fact_processed
      where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id offset 0
    ) p;

  if v_blocked then
    select string_agg(concat_ws(chr(9), s.domain, s.stream, g.versions), chr(10)) into buffered
    from unnest(p_domains, p_streams) s (domain, stream),
      lateral (
        select string_agg(version::text, ',') as versions from (
          select version from factline.platform_client_fact_gap
          where tenant_id = p_tenant and consumer_id = p_consumer and source_domain = s.domain and stream_id = s.stream
            and version > 0 order by version
        ) held
      ) g
    where g.versions is not null;
  end if;

  if exists (select from factline.platform_client_fact_dead_letter where tenant_id = p_tenant and consumer_id = p_consumer) then
    select string_agg(concat_ws(chr(9), f.place, d.last_error_code, d.attempts, (d.version is not null)::int,
      (d.dead_lettered_at is not null)::int, (d.next_attempt_at <= clock_timestamp())::int, d.skip::int), chr(10))
    into failures
    from unnest(p_facts, p_digests) with ordinality f (id, digest, place),
      lateral (
        select * from factline.platform_client_fact_dead_letter
        where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id and digest = f.digest
        for update -- a skip waits, so it never reports a fact that this transaction then applies
      ) d;
  end if;

  -- Until they are corrected, the watermarks must not commit. A cursor WITH HOLD runs its query at COMMIT, unless it has
  -- been closed, so a handler that commits through an ORM's own client gets an error and everything rolls back.
  execute $guard$declare factline_unrecorded cursor with hold for
    select factline.fail('TRANSACTION_CONTROL', 'A handler must not end the inbox''s transaction.')$guard$;

  -- Should the worker hang, freeze or vanish, the server lets go of the locks by itself, shortly after its deadline.
  perform set_config('statement_timeout', (p_timeout_ms + 1000)::text, true),
    set_config('idle_in_transaction_session_timeout', (p_timeout_ms + 5000)::text, true);
end $$;

revoke all on function factline.open_streams from public;
grant execute on function factline.open_streams to factline_tenant;
