-- Each subscription that is behind. A fact waits from its receipt or, in a rebuild, from the consumer's registration.
create or replace function factline.subscription_counts() returns table (
  tenant_id text, consumer_id text, paused boolean, unsent bigint, unconfirmed bigint, code text,
  unsent_since timestamptz, unconfirmed_since timestamptz
)
language sql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off
as $$
  select factline.assert_visible('factline.platform_fact', 'factline.platform_fact_subscription');
  select s.tenant_id, s.consumer_id, s.paused or not c.active, greatest(s.head - s.dispatched, 0),
    greatest(s.head - s.confirmed, 0), case when s.dispatched < s.head then s.last_error_code end, waits.since[1], waits.since[2]
  from (
    select * from factline.platform_fact_subscription where confirmed < head
    union all
    select * from factline.platform_fact_subscription where dispatched < head and confirmed >= head
  ) s
    join factline.platform_fact_consumer c using (consumer_id),
    lateral (
      select array(
        select (
          select greatest(f.received_at, c.registered_at) from factline.platform_fact f
          where f.tenant_id = s.tenant_id and f.position > mark and f.position <= s.head and f.position > 0
            and f.source_domain = c.source_domain
            and exists (select from factline.scope_covering(s.consumer_id, f.fact_type, f.revision))
          order by f.position limit 1)
        from unnest(array[greatest(s.dispatched, s.confirmed), s.confirmed]) mark) as since
    ) waits
$$;

revoke all on function factline.subscription_counts from public;
grant execute on function factline.subscription_counts to factline_system;
