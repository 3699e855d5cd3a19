-- Merges a checked registry document into the registry, all or nothing. Gives how many entries were new or changed,
-- and as JSON the consumers whose scope stays wider than their entry and the identities that stay revoked.
create or replace function factline.register(p_registry jsonb)
returns table (tenants int, fact_types int, consumers int, identities int, wider text, revoked text)
language plpgsql security definer
set search_path = pg_catalog, pg_temp
as $$
declare
  v_entry jsonb;
  v_merged record;
  v_wider jsonb := '[]';
  v_revoked jsonb;
begin
  perform factline.assert_visible(
    'factline.platform_fact_tenant', 'factline.platform_fact_identity', 'factline.platform_fact_log',
    'factline.platform_fact', 'factline.platform_fact_subscription', 'factline.platform_fact_audit');
  perform pg_advisory_xact_lock(factline.registry_lock());

  insert into factline.platform_fact_tenant (tenant_id) select jsonb_array_elements_text(p_registry -> 'tenants') on conflict do nothing;
  get diagnostics tenants = row_count;

  insert into factline.platform_fact_type
  select key, jsonb_array_elements_text(value) from jsonb_each(p_registry -> 'sources') on conflict do nothing;
  get diagnostics fact_types = row_count;

  consumers := 0;
  for v_entry in select jsonb_array_elements(p_registry -> 'consumers') loop
    v_merged := factline.register_consumer(v_entry);
    consumers := consumers + v_merged.changed::int;
    if v_merged.wider then
      v_wider := v_wider || (v_entry -> 'consumerId');
    end if;
  end loop;

  select coalesce(jsonb_agg(target), '[]') into v_revoked
  from (select distinct target from factline.platform_fact_audit where tenant_id = '*' and action = 'identity.revoke') once
  where p_registry -> 'identities' @> jsonb_build_array(target)
    and (factline.last_amendment('{identity.revoke, identity.reinstate}', target)).action = 'identity.revoke'
    and not exists (
      select from factline.platform_fact_identity
      where (tenant_id, role, app_id, subject) = (target ->> 'tenantId', target ->> 'role', target ->> 'appId', target ->> 'subject'));

  insert into factline.platform_fact_identity as known (tenant_id, role, app_id, subject, consumer_id, source_domains, erase_allowed)
  select "tenantId", role, "appId", subject, "consumerId", coalesce("sourceDomains", '{}'), coalesce("eraseAllowed", false)
  from jsonb_to_recordset(p_registry -> 'identities') as given
    ("tenantId" text, role text, "appId" text, subject text, "consumerId" text, "sourceDomains" text[], "eraseAllowed" boolean)
  where not v_revoked @> jsonb_build_array(jsonb_build_object('tenantId', "tenantId", 'role', role, 'appId', "appId", 'subject', subject))
  on conflict (tenant_id, role, app_id, subject) do update
  set consumer_id = excluded.consumer_id, erase_allowed = known.erase_allowed or excluded.erase_allowed,
    source_domains = array(select distinct unnest(known.source_domains || excluded.source_domains) order by 1)
  where known.consumer_id <> excluded.consumer_id or excluded.erase_allowed > known.erase_allowed
    or not known.source_domains @> excluded.source_domains;
  get diagnostics identities = row_count;
  wider := v_wider;
  revoked := v_revoked;
  return next;
end $$;

revoke all on function factline.register from public;
grant execute on function factline.register to factline_system;
