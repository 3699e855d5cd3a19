-- Has a row if the consumer's scope covers a fact of its domain. Left without settings, so that the planner inlines it.
create or replace function factline.scope_covering(p_consumer text, p_type text, p_revision int) returns setof int
language sql stable as $$
  select from_revision from factline.platform_fact_scope
  where consumer_id = p_consumer and from_revision <= p_revision and (until_revision is null or p_revision < until_revision)
    and (fact_types is null or p_type = any (fact_types))
$$;

revoke all on function factline.scope_covering from public;
grant execute on function factline.scope_covering to factline_tenant, factline_system;
