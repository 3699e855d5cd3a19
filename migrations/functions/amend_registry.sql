-- The changes that `register` never makes. Each is audited under the tenant '*'. Gives how many entries changed.
create or replace function factline.amend_registry(p_action text, p_target jsonb, p_actor text, p_reason text)
returns int
language plpgsql security definer
set search_path = pg_catalog, pg_temp
as $$
declare
  v_consumer text := p_target ->> 'consumerId';
  v_changed int;
begin
  perform factline.assert_visible('factline.platform_fact_identity', 'factline.platform_fact_audit');
  perform pg_advisory_xact_lock(factline.registry_lock());
  case p_action
    when 'consumer.deactivate', 'consumer.activate' then
      update factline.platform_fact_consumer set active = (p_action = 'consumer.activate') where consumer_id = v_consumer;
    when 'consumer.delete' then
      delete from factline.platform_fact_consumer where consumer_id = v_consumer;
    when 'identity.revoke' then
      delete from factline.platform_fact_identity
      where (tenant_id, role, app_id, subject)
        = (p_target ->> 'tenantId', p_target ->> 'role', p_target ->> 'appId', p_target ->> 'subject');
  end case;
  get diagnostics v_changed = row_count;
  if v_changed = 0 and v_consumer is not null then
    perform factline.fail('CONSUMER_NOT_REGISTERED', 'The consumer %s is not registered.', v_consumer);
  end if;
  perform set_config('app.current_tenant_id', '', true);
  insert into factline.platform_fact_audit (tenant_id, actor, reason, action, target, affected)
  values ('*', p_actor, p_reason, p_action, p_target, v_changed);
  return v_changed;
end $$;

revoke all on function factline.amend_registry from public;
grant execute on function factline.amend_registry to factline_system;
