-- The changes that `register` never makes. Each is audited under the tenant '*'. Gives how many entries changed.
create or replace function factline.amend_registry(p_action text, p_target jsonb, p_actor text, p_reason text)
returns int
language plpgsql security definer
set search_path = pg_catalog, pg_temp
as $$
declare
  v_id text := p_target ->> 'consumerId';
  v_consumer factline.platform_fact_consumer;
  v_deleted jsonb;
  v_changed int := 1;
begin
  perform factline.assert_visible(
    'factline.platform_fact_identity', 'factline.platform_fact_audit', 'factline.platform_fact_log', 'factline.platform_fact',
    'factline.platform_fact_subscription');
  perform pg_advisory_xact_lock(factline.registry_lock());
  select * into v_consumer from factline.platform_fact_consumer where consumer_id = v_id;
  if not found and v_id is not null and p_action <> 'consumer.restore' then
    perform factline.fail('CONSUMER_NOT_REGISTERED', 'The consumer %s is not registered. `factline consumers` lists those that are.', v_id);
  end if;

  case p_action
    when 'consumer.deactivate', 'consumer.activate' then
      update factline.platform_fact_consumer set active = (p_action = 'consumer.activate') where consumer_id = v_id;
    when 'consumer.scope' then
      select p_target || jsonb_build_object('before', coalesce(to_jsonb(fact_types), '"*"')) into p_target
      from factline.platform_fact_scope where consumer_id = v_id and until_revision is null;
      v_changed := factline.set_scope(v_id, factline.checked_types(v_id, v_consumer.source_domain, p_target -> 'factTypes'))::int;
    when 'consumer.delete' then
      -- The audit entry keeps what restoring it takes.
      select p_target || jsonb_build_object('entry', v_consumer, 'scopes', jsonb_agg(s)) into p_target
      from factline.platform_fact_scope s where consumer_id = v_id;
      delete from factline.platform_fact_consumer where consumer_id = v_id;
    when 'consumer.restore' then
      v_deleted := (factline.last_amendment('{consumer.delete}', p_target)).target;
      if v_consumer.consumer_id is not null then
        v_changed := 0;
      elsif v_deleted -> 'entry' is null then
        perform factline.fail('CONSUMER_NOT_REGISTERED',
          'No consumer %s was deleted with its scopes on record. Register a consumer under a new id.', v_id);
      else
        v_consumer := jsonb_populate_record(v_consumer, v_deleted -> 'entry');
        insert into factline.platform_fact_consumer select v_consumer.*;
        insert into factline.platform_fact_scope
        select * from jsonb_populate_recordset(null::factline.platform_fact_scope, v_deleted -> 'scopes');
        perform factline.subscribe_to_history(v_id, v_consumer.source_domain);
      end if;
    when 'identity.revoke' then
      delete from factline.platform_fact_identity
      where (tenant_id, role, app_id, subject)
        = (p_target ->> 'tenantId', p_target ->> 'role', p_target ->> 'appId', p_target ->> 'subject');
      get diagnostics v_changed = row_count;
    when 'identity.reinstate' then
      v_changed := ((factline.last_amendment('{identity.revoke, identity.reinstate}', p_target)).action
        is not distinct from 'identity.revoke')::int;
  end case;
  insert into factline.platform_fact_audit (tenant_id, actor, reason, action, target, affected)
  values ('*', p_actor, p_reason, p_action, p_target, v_changed);
  return v_changed;
end $$;

revoke all on function factline.amend_registry from public;
grant execute on function factline.amend_registry to factline_system;
