-- The gate of every read: refuses a consumer that is unknown or paused. `sees_all` spares a look at each fact's scope.
create or replace function factline.check_reader(
  p_tenant text, p_consumer text,
  out source_domain text, out sees_all boolean, out replay_allowed boolean,
  out start bigint, out head bigint, out dispatched bigint, out confirmed bigint
) returns record
language plpgsql stable
set enable_seqscan = off
as $$
#variable_conflict use_column
declare
  v_active boolean;
begin
  select c.source_domain, c.replay_allowed, c.active and s.paused is not true,
    exists (select from factline.platform_fact_scope
            where consumer_id = p_consumer and from_revision = 0 and until_revision is null and fact_types is null),
    coalesce(s.start, 0), coalesce(s.head, 0), coalesce(s.dispatched, 0), coalesce(s.confirmed, 0)
  into source_domain, replay_allowed, v_active, sees_all, start, head, dispatched, confirmed
  from factline.platform_fact_consumer c
    left join factline.platform_fact_subscription s on s.tenant_id = p_tenant and s.consumer_id = p_consumer
  where c.consumer_id = p_consumer;
  if not found then
    perform factline.fail('CONSUMER_NOT_REGISTERED', 'The consumer %s is not registered. Run `factline register`.', p_consumer);
  elsif not v_active then
    perform factline.fail('CONSUMER_INACTIVE', 'The consumer %s is paused.', p_consumer);
  end if;
end $$;

revoke all on function factline.check_reader from public;
grant execute on function factline.check_reader to factline_tenant;
