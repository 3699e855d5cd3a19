-- Raises an error that the library turns into a FactError. Each %s is filled with a name as a JSON string.
create or replace function factline.fail(p_code text, p_message text, variadic p_names text[] default '{}') returns void
language plpgsql as $$
begin
  raise exception '%: %', p_code, format(p_message, variadic array(select to_json(name)::text from unnest(p_names) name))
    using errcode = 'FL000';
end $$;

revoke all on function factline.fail from public;
grant execute on function factline.fail to factline_tenant, factline_system;
