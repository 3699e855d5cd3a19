-- Moves each cursor past what the queue accepted, unless a replay has moved it meanwhile, and ends the lease.
-- Gives whether any of them has more to send now.
create or replace function factline.advance_dispatch(p_tenant text, p_results json) returns boolean
language plpgsql
set enable_seqscan = off
as $$
declare
  r record;
  v_more boolean := false;
begin
  set local synchronous_commit = off; -- should a crash undo this, the references are only sent again
  for r in
    select * from json_to_recordset(p_results) as given (consumer text, after bigint, through bigint, code text, delay_ms int)
  loop
    update factline.platform_fact_subscription
    set dispatched = case when dispatched = r.after then r.through else dispatched end,
      next_dispatch_at = clock_timestamp() + r.delay_ms * interval '1 ms',
      attempts = case when r.code is null then 0 else attempts + 1 end, last_error_code = r.code
    where tenant_id = p_tenant and consumer_id = r.consumer
    returning v_more or (r.code is null and dispatched < head) into v_more;
  end loop;
  return v_more is not false;
end $$;

revoke all on function factline.advance_dispatch from public;
grant execute on function factline.advance_dispatch to factline_tenant;
