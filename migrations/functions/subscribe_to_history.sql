-- Has a consumer read every tenant's log from its first position.
create or replace function factline.subscribe_to_history(p_consumer text, p_domain text) returns void
language sql
set enable_seqscan = off set jit = off
as $$
  insert into factline.platform_fact_subscription (tenant_id, consumer_id, start, head, dispatched, confirmed)
  select tenant_id, p_consumer, 0, position, 0, 0 from factline.platform_fact_log l
  where exists (select from factline.platform_fact where tenant_id = l.tenant_id and source_domain = p_domain and version > 0)
$$;

revoke all on function factline.subscribe_to_history from public;
