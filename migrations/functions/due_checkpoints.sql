-- Subscriptions that are behind, and a few that have long been quiet, in case their database was restored. They are drawn
-- by chance, so that those which never answer cannot crowd out the rest.
create or replace function factline.due_checkpoints(p_limit int, p_idle interval, p_idle_limit int)
returns table (tenant_id text, consumer_id text, queue text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_fact_subscription');
  (select s.tenant_id, s.consumer_id, c.queue from factline.platform_fact_subscription s join factline.platform_fact_consumer c using (consumer_id)
    where s.confirmed < s.head and c.active and not s.paused order by random() limit p_limit)
  union all
  (select s.tenant_id, s.consumer_id, c.queue from factline.platform_fact_subscription s join factline.platform_fact_consumer c using (consumer_id)
    where s.confirmed_at < now() - p_idle and s.confirmed >= s.head and c.active and not s.paused
    order by random() limit p_idle_limit)
$$;

revoke all on function factline.due_checkpoints from public;
grant execute on function factline.due_checkpoints to factline_system;
