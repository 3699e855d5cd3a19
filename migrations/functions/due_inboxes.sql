-- The inboxes that have a retry due or a blocked stream to repair, the one that has waited longest first.
create or replace function factline.due_inboxes(p_consumers text[]) returns table (tenant_id text, consumer_id text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_client_fact_watermark', 'factline.platform_client_fact_dead_letter');
  select tenant_id, consumer_id from (
    select tenant_id, consumer_id, next_attempt_at as due_at from factline.platform_client_fact_dead_letter where dead_lettered_at is null
    union all
    select tenant_id, consumer_id, repair_at from factline.platform_client_fact_watermark where repair_at is not null
  ) waiting
  where due_at <= now() and consumer_id = any (p_consumers)
  group by tenant_id, consumer_id order by min(due_at)
$$;

revoke all on function factline.due_inboxes from public;
grant execute on function factline.due_inboxes to factline_system;
