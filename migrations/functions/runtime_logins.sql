-- The logins that the functions could run as in this database: in both group roles, and not able to see across tenants.
create or replace function factline.runtime_logins() returns table (login regrole, name text)
language sql stable
set search_path = pg_catalog, pg_temp
as $$
  select r.oid::regrole, rolname::text from pg_roles r, pg_namespace n
  where nspname = 'factline' and rolcanlogin and not rolsuper and not rolbypassrls and not pg_has_role(r.oid, nspowner, 'member')
    and pg_has_role(r.oid, 'factline_tenant', 'usage') and pg_has_role(r.oid, 'factline_system', 'usage')
    and has_database_privilege(r.oid, current_database(), 'connect')
  order by rolname
$$;

revoke all on function factline.runtime_logins from public;
