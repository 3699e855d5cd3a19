-- Puts `factline` at the end of a login's search path, so that hand-typed SQL needs no schema. The library needs no path.
--
-- The setting is for this database alone, unless the login is new and has the server's own path. Then it holds in copies
-- of the database too.
create or replace function factline.extend_path(p_login regrole, p_new boolean) returns void
language plpgsql
set search_path = pg_catalog, pg_temp
as $$
declare
  v_path text;
  v_here text := format('in database %I', current_database());
begin
  select substr(setting, length('search_path=') + 1) into v_path
  from pg_db_role_setting, unnest(setconfig) setting
  where setrole in (0, p_login) and setdatabase in (0, (select oid from pg_database where datname = current_database()))
    and starts_with(setting, 'search_path=')
  order by setrole desc, setdatabase desc limit 1;
  if not found then
    -- A path that this connection has from its own login is not the server's.
    select case when reset_val = boot_val or exists (
        select from pg_db_role_setting, unnest(setconfig) setting
        where setrole = (select oid from pg_roles where rolname = session_user) and starts_with(setting, 'search_path=')
      ) then boot_val else reset_val end
    into v_path from pg_settings where name = 'search_path';
    v_here := case when p_new then '' else v_here end;
  end if;
  if v_path !~ '(^|,)\s*"?factline"?\s*(,|$)' then
    -- FROM CURRENT, because the login may have written the path itself, and it must not be read as SQL.
    perform set_config('search_path', concat_ws(', ', nullif(nullif(v_path, ''), '""'), 'factline'), true);
    execute pg_catalog.format('alter role %I %s set search_path from current', pg_catalog.pg_get_userbyid(p_login), v_here);
  end if;
end $$;

revoke all on function factline.extend_path from public;
