-- A consumer's `factTypes` as a sorted list, or null for all. A consumer may be registered before its producer. Once the
-- domain is known, a type that it lacks is a misspelling.
create or replace function factline.checked_types(p_consumer text, p_domain text, p_types jsonb) returns text[]
language plpgsql as $$
declare
  v_types text[];
  v_unknown text;
begin
  if jsonb_typeof(p_types) = 'array' then
    v_types := array(select distinct t collate "C" from jsonb_array_elements_text(p_types) t order by 1);
  end if;
  select t into v_unknown from unnest(v_types) t
  where exists (select from factline.platform_fact_type where source_domain = p_domain)
    and not exists (select from factline.platform_fact_type where source_domain = p_domain and fact_type = t);
  if found then
    perform factline.fail('FACT_TYPE_NOT_REGISTERED',
      'The consumer %s asks for the fact type %s, which the source domain %s lacks. Add it under "sources" first.',
      p_consumer, v_unknown, p_domain);
  end if;
  return v_types;
end $$;

revoke all on function factline.checked_types from public;
