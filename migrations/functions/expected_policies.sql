-- Every policy that each table of the schema must have, as the end of its CREATE POLICY statement.
--
-- The owner's policy is what lets functions work across tenants where the owner lacks BYPASSRLS. The sub-select in
-- tenant_isolation makes the setting be read once, not once a row. Quarantine belongs to no tenant, so a transaction that
-- has one sees none of it. An action on all tenants is audited under the tenant '*', and is read with no tenant set.
create or replace function factline.expected_policies() returns table (table_id oid, name text, definition text)
language sql stable
set search_path = pg_catalog, pg_temp
as $$
  select c.oid, policy.name, policy.definition
  from pg_namespace n
    join pg_class c on c.relnamespace = n.oid and c.relkind = 'r' and c.relname ~ '^platform_(client_)?fact',
    lateral (select exists (select from pg_attribute where attrelid = c.oid and attname = 'tenant_id') as has_tenant) t,
    lateral (values
      (true, 'owner_access', format('as permissive for all to %s using (true)', n.nspowner::regrole)),
      (has_tenant, 'tenant_isolation', $p$as permissive for all to public
        using (tenant_id = (select nullif(current_setting('app.current_tenant_id', true), '')))$p$),
      (c.relname in ('platform_fact_tenant', 'platform_fact_identity'), 'every_tenant', $p$as permissive for select to public
        using (tenant_id = '*' and current_setting('app.current_tenant_id', true) <> '')$p$),
      (c.relname = 'platform_fact', 'only_erasure', $p$as restrictive for update to public
        using (true) with check (submission is null)$p$),
      (c.relname = 'platform_fact_audit', 'no_tenant', $p$as permissive for all to public
        using (tenant_id = '*' and coalesce(current_setting('app.current_tenant_id', true), '') = '')$p$),
      (c.relname = 'platform_fact_quarantine', 'no_tenant', $p$as permissive for all to public
        using (coalesce(current_setting('app.current_tenant_id', true), '') = '')$p$),
      (not has_tenant and c.relname <> 'platform_fact_quarantine', 'shared', 'as permissive for select to public using (true)')
    ) policy (applies, name, definition)
  where n.nspname = 'factline' and policy.applies
$$;

revoke all on function factline.expected_policies from public;
grant execute on function factline.expected_policies to factline_tenant, factline_system;
