-- Leases the tenant's subscriptions that have something to send, and gives each one's next page.
-- Intake and this function lock subscriptions in the same order.
create or replace function factline.claim_dispatch(p_tenant text, p_lease_ms int, p_page int, p_limit int)
returns table (consumer_id text, queue text, attempts int, after bigint, through bigint, lines text)
language plpgsql
set enable_seqscan = off set plan_cache_mode = force_generic_plan
as $$
#variable_conflict use_column
begin
  set local synchronous_commit = off; -- only a lease is at stake
  perform pg_advisory_xact_lock_shared(factline.registry_lock());
  for consumer_id, queue, attempts, after, through in
    select s.consumer_id, c.queue, s.attempts, s.dispatched, least(s.head, s.dispatched + p_page)
    from factline.platform_fact_subscription s join factline.platform_fact_consumer c using (consumer_id)
    where s.tenant_id = p_tenant and s.head - s.dispatched > 0 and s.next_dispatch_at <= clock_timestamp() and not s.paused
      -- Those who have waited longest, or a busy tenant would serve the same few in every turn.
      and s.consumer_id = any (array(
        select consumer_id from factline.platform_fact_subscription join factline.platform_fact_consumer using (consumer_id)
        -- By key: the index on next_dispatch_at would read every tenant's.
        where tenant_id = p_tenant and head - dispatched > 0 and active and not paused
        order by next_dispatch_at limit p_limit))
    order by s.consumer_id for no key update of s
  loop
    update factline.platform_fact_subscription s set next_dispatch_at = clock_timestamp() + p_lease_ms * interval '1 ms'
    where s.tenant_id = p_tenant and s.consumer_id = claim_dispatch.consumer_id;
    lines := factline.read_references(p_tenant, consumer_id, after, through);
    return next;
  end loop;
end $$;

revoke all on function factline.claim_dispatch from public;
grant execute on function factline.claim_dispatch to factline_tenant;
