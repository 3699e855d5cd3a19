-- Intakes share this lock and a change of consumers takes it alone, so each fact falls clearly before or after the change.
create or replace function factline.registry_lock() returns bigint
language sql immutable as $$
  select hashtextextended('platform_fact_registry', 0)
$$;

revoke all on function factline.registry_lock from public;
grant execute on function factline.registry_lock to factline_tenant, factline_system;
