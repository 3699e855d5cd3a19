-- How owners and grants differ from what they must be, each with the statement that repairs it. The schema's owner owns
-- everything in it, and nobody else but the group roles has any right there, whatever the default privileges are.
create or replace function factline.grant_faults() returns table (kind text, problem text, repair text)
language sql stable
set search_path = pg_catalog, pg_temp
as $$
  with home as (
    select oid, nspowner as owner, nspacl from pg_namespace where nspname = 'factline'
  ), objects (object, type, owner, acl, columns) as (
    select 'schema factline', 'n', owner, nspacl, '' from home
    union all
    select case relkind when 'S' then 'sequence ' else 'table ' end || c.oid::regclass, case relkind when 'S' then 's' else 'r' end,
      relowner, relacl, ''
    from home join pg_class c on relnamespace = home.oid and relkind in ('r', 'v', 'S')
    union all
    select 'table ' || c.oid::regclass, 'c', relowner, attacl, format(' (%I)', attname)
    from home join pg_class c on relnamespace = home.oid join pg_attribute on attrelid = c.oid and attacl <> '{}' and not attisdropped
    union all
    select 'routine ' || p.oid::regprocedure, 'f', proowner, proacl, '' from home join pg_proc p on pronamespace = home.oid
  ), actual as (
    select object, case grantee when 0 then 'public' else grantee::regrole::text end as grantee,
      lower(privilege_type) || columns as privilege, is_grantable and grantee <> owner as passes_on
    from objects, aclexplode(coalesce(acl, acldefault(type::"char", owner)))
    where not (type = 'f' and grantee in ('factline_tenant'::regrole, 'factline_system'::regrole) and not is_grantable)
  ), expected as (
    select object, owner::regrole::text as grantee, lower(privilege_type) as privilege, false as passes_on
    from objects, aclexplode(acldefault(type::"char", owner)) where type <> 'c' and grantee = owner
    union all
    select 'schema factline', unnest('{factline_tenant, factline_system}'::text[]), 'usage', false
    union all
    select 'table factline.' || table_name, grantee, privilege, false from factline.expected_grants()
  )
  -- A table of the host's would lose its grants here, so this "repair" comes first, and refuses.
  select 'owners', format('%s is not one of factline''s tables', c.oid::regclass),
    format('select factline.fail(%L, %L, %L)', 'SCHEMA_CONFLICT',
      'The schema factline must be factline''s alone, and it holds %s. Move that to another schema.', c.oid::regclass)
  from home join pg_class c on relnamespace = home.oid
  where relkind in ('r', 'p', 'v', 'm', 'f') and relname !~ '^platform_(client_)?fact'
  union all
  select 'owners', format('%s belongs to %s, and the schema to %s', object, o.owner::regrole, home.owner::regrole),
    format('alter %s owner to %s', object, home.owner::regrole)
  from home, objects o where o.owner <> home.owner and type in ('r', 'f')
  union all
  select 'grants', format('%s has the stray grant of %s on %s', grantee, string_agg(privilege, ', ' order by privilege), object),
    format('revoke %s%s on %s from %s cascade',
      -- Whether a group role may call a routine is for the routine's file to say.
      case when starts_with(object, 'routine ') and grantee in ('factline_tenant', 'factline_system') then 'grant option for ' end,
      string_agg(privilege, ', '), object, grantee)
  from (table actual except table expected) stray group by object, grantee
  union all (
    select 'grants', format('%s lacks %s on %s', grantee, string_agg(privilege, ', ' order by privilege), object),
      format('grant %s on %s to %s', string_agg(privilege, ', '), object, grantee)
    from (table expected except table actual) missing group by object, grantee order by object, grantee desc)
$$;

revoke all on function factline.grant_faults from public;
grant execute on function factline.grant_faults to factline_tenant, factline_system;
