-- The newest audit entry among these actions on one target. It is the registry's memory of what an operator has removed.
create or replace function factline.last_amendment(p_actions text[], p_target jsonb) returns factline.platform_fact_audit
language sql stable as $$
  select * from factline.platform_fact_audit
  where tenant_id = '*' and action = any (p_actions) and target @> p_target and affected > 0
  order by at desc limit 1
$$;

revoke all on function factline.last_amendment from public;
