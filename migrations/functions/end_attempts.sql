-- Deletes the records of attempts that have ended.
create or replace function factline.end_attempts(p_tenant text, p_consumer text, p_attempts text[])
returns int
language plpgsql
set enable_seqscan = off set enable_bitmapscan = off set plan_cache_mode = force_generic_plan
as $$
begin
  -- Two workers may clear the same dead attempt; neither waits for the other.
  delete from factline.platform_client_fact_attempt
  where ctid = any (array(
    select ctid from factline.platform_client_fact_attempt
    where tenant_id = p_tenant and consumer_id = p_consumer and attempt_id = any (p_attempts) for update skip locked));
  return 0;
end $$;

revoke all on function factline.end_attempts from public;
grant execute on function factline.end_attempts to factline_tenant;
