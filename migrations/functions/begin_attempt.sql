-- Records an attempt before it starts, and gives those that other processes have not finished.
create or replace function factline.begin_attempt(
  p_tenant text, p_consumer text, p_process text, p_attempt text, p_digests text, p_alone boolean
) returns table (attempt_id text, digests text, alone boolean, age_ms int)
language plpgsql
set enable_seqscan = off
as $$
#variable_conflict use_column
begin
  set local synchronous_commit = off; -- it has to outlive the worker, not the database
  insert into factline.platform_client_fact_attempt (tenant_id, consumer_id, attempt_id, digests, alone)
  values (p_tenant, p_consumer, p_attempt, p_digests, p_alone)
  on conflict do nothing;
  return query
  select attempt_id, digests, alone, (extract(epoch from clock_timestamp() - started_at) * 1000)::int
  from factline.platform_client_fact_attempt
  where tenant_id = p_tenant and consumer_id = p_consumer and not starts_with(attempt_id, p_process)
    and started_at > now() - interval '1 day' and not p_alone;
end $$;

revoke all on function factline.begin_attempt from public;
grant execute on function factline.begin_attempt to factline_tenant;
