-- Gives a consumer other fact types, from each tenant's current position on. Null is all. Gives whether they differ.
create or replace function factline.set_scope(p_consumer text, p_types text[]) returns boolean
language plpgsql as $$
declare
  v_revision int;
begin
  if exists (select from factline.platform_fact_scope
             where consumer_id = p_consumer and until_revision is null and fact_types is not distinct from p_types) then
    return false;
  end if;
  update factline.platform_fact_registry set revision = revision + 1 returning revision into v_revision;
  update factline.platform_fact_scope set until_revision = v_revision where consumer_id = p_consumer and until_revision is null;
  insert into factline.platform_fact_scope (consumer_id, from_revision, fact_types) values (p_consumer, v_revision, p_types);
  return true;
end $$;

revoke all on function factline.set_scope from public;
