-- One turn of a relay: records what became of its last batch, then leases the tenant and gives the next batch. With
-- p_limit 0, or nothing due, it lets the tenant go; a row without a submission then says that more is due.
--
-- It looks for due rows while it holds the lease's row. A relay that was turned away before that had its facts committed
-- by then, and one that comes later waits and gets the lease: either way no wake-up is lost.
create or replace function factline.relay_step(
  p_tenant text, p_holder text, p_lease_ms int, p_limit int, p_max_bytes int,
  p_exported text[], p_failed text[], p_codes text[], p_delays_ms int[], p_last_position bigint, p_last_fact text
) returns table (fact_id text, digest text, attempts int, submission text, held boolean, last_position bigint, last_fact text)
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set enable_indexscan = on set enable_sort = off
set enable_mergejoin = off set enable_hashjoin = off set jit = off set plan_cache_mode = force_generic_plan
set work_mem = '32MB'
as $$
#variable_conflict use_column
declare
  v_leased boolean;
  v_rows tid[];
  v_failed_rows tid[];
  v_failure record;
  v_held jsonb;
begin
  insert into factline.platform_client_fact_relay as lease
  values (p_tenant, p_holder, clock_timestamp() + p_lease_ms * interval '1 ms')
  on conflict (tenant_id) do update set holder = excluded.holder, leased_until = excluded.leased_until
  where lease.holder = p_holder or lease.leased_until <= clock_timestamp();
  v_leased := found;

  if cardinality(p_failed) = 0 then
    -- Should a crash undo this, the facts are sent again and get their first receipts. It is not worth a wait for the disk.
    set local synchronous_commit = off;
  end if;
  if cardinality(p_exported) + cardinality(p_failed) > 0 then
    -- Rows are found by key and written by address: a join would be free to scan the tenant once for each id.
    v_rows := array(
      select (select ctid from factline.platform_client_fact_outbox where tenant_id = p_tenant and fact_id = id)
      from unnest(p_exported || p_failed) id);
    v_failed_rows := v_rows[cardinality(p_exported) + 1:];
    v_rows := v_rows[:cardinality(p_exported)];
    set local enable_indexscan = off;
    update factline.platform_client_fact_outbox set exported_at = now(), last_error_code = null, dead_lettered_at = null
    where ctid = any (v_rows) and exported_at is null;
    for v_failure in select * from unnest(v_failed_rows, p_codes, p_delays_ms) f (address, code, delay_ms) loop
      update factline.platform_client_fact_outbox
      set attempts = attempts + 1, last_error_code = v_failure.code,
        next_attempt_at = clock_timestamp() + coalesce(v_failure.delay_ms, 0) * interval '1 ms',
        dead_lettered_at = case when v_failure.delay_ms is null then now() end
      where ctid = v_failure.address and exported_at is null and dead_lettered_at is null;
    end loop;
    set local enable_indexscan = on;
  end if;
  if p_last_position is not null then
    insert into factline.platform_client_fact_receipt as receipt (tenant_id, position, fact_id)
    values (p_tenant, p_last_position, p_last_fact)
    on conflict (tenant_id) do update set position = excluded.position, fact_id = excluded.fact_id, lost_at = null
    where receipt.position < excluded.position;
  elsif 'LEDGER_RESTORED' = any (p_codes) then
    update factline.platform_client_fact_receipt set lost_at = now() where tenant_id = p_tenant and lost_at is null;
  end if;
  if not v_leased then
    return;
  end if;

  v_held := factline.held_streams(p_tenant);
  select position, fact_id into last_position, last_fact from factline.platform_client_fact_receipt where tenant_id = p_tenant;
  return query
  select fact_id, digest, attempts, case when p_limit > 0 then submission end, held, last_position, last_fact
  from (
    select due.*, sum(octet_length(submission)) over (rows unbounded preceding) - octet_length(submission) as bytes_before
    from (
      select fact_id, digest, attempts, submission,
        v_held is not null and (version > (v_held ->> (source_domain || chr(9) || stream_id))::bigint) is true as held
      from factline.platform_client_fact_outbox
      where tenant_id = p_tenant and exported_at is null and dead_lettered_at is null
        and next_attempt_at <= (select clock_timestamp()) and submission is not null
      order by next_attempt_at limit greatest(p_limit, 1)
    ) due
  ) sized
  where bytes_before < p_max_bytes;
  if not found or p_limit = 0 then
    delete from factline.platform_client_fact_relay where tenant_id = p_tenant;
  end if;
end $$;

revoke all on function factline.relay_step from public;
grant execute on function factline.relay_step to factline_tenant;
