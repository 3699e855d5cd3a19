-- Raises an error unless the current role sees every row of these tables. Whatever works across tenants calls it first:
-- row-level security hides rows without a word, as after a restore under another owner, and that would pass for no work.
create or replace function factline.assert_visible(variadic p_tables regclass[]) returns void
language plpgsql stable as $$
declare
  v_table regclass;
begin
  foreach v_table in array p_tables loop
    continue when not row_security_active(v_table);
    if (
      select bool_or(polpermissive and pg_get_expr(polqual, polrelid) = 'true') and bool_and(polpermissive)
      from pg_catalog.pg_policy
      where polrelid = v_table and polcmd in ('*', 'r')
        and exists (select from unnest(polroles) role where case role when 0 then true else pg_has_role(role, 'usage') end)
    ) is not true then
      perform factline.fail('SCHEMA_DAMAGED',
        'Row-level security hides rows of %s from the role %s. '
          || case when (select relnamespace from pg_catalog.pg_class where oid = v_table) = 'factline'::regnamespace
            then 'Run `factline migrate` as the schema''s owner.'
            else 'Give the table a policy for that role, with `using (true)`.' end,
        v_table::text, current_user::text);
    end if;
  end loop;
end $$;

revoke all on function factline.assert_visible from public;
