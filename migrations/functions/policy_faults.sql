-- How the tables' row-level security differs from what it must be, each with the statement that repairs it. `hides` marks
-- a difference that could make rows invisible.
create or replace function factline.policy_faults() returns table (problem text, repair text, hides boolean)
language sql stable
set search_path = pg_catalog, pg_temp
as $$
  with expected as (
    select * from factline.expected_policies()
  ), actual as (
    select polrelid as table_id, polname::text as name, polpermissive,
      format('as %s for %s to %s using (%s)%s',
        case when polpermissive then 'permissive' else 'restrictive' end,
        case polcmd when '*' then 'all' when 'r' then 'select' when 'w' then 'update' else 'another command' end,
        (select string_agg(case role when 0 then 'public' else role::regrole::text end, ', ') from unnest(polroles) role),
        pg_get_expr(polqual, polrelid), ' with check (' || pg_get_expr(polwithcheck, polrelid) || ')') as definition
    from pg_policy where polrelid in (select table_id from expected)
  )
  select
    case when a.name is null then format('%s lacks the policy %I', table_id::regclass, name)
      when e.name is null then format('%s has the stray policy %I', table_id::regclass, name)
      else format('the policy %I of %s has changed', name, table_id::regclass) end,
    format('drop policy if exists %I on %s', name, table_id::regclass)
      || case when e.name is null then '' else format('; create policy %I on %s %s', name, table_id::regclass, e.definition) end,
    (e.name is not null or not a.polpermissive) and (select relrowsecurity from pg_class where oid = table_id)
  from expected e full join actual a using (table_id, name),
    -- What Postgres adds when it prints an expression.
    lateral (select '::text|as "nullif"|[\s()"]' as noise) printed
  where regexp_replace(lower(e.definition), noise, '', 'g') is distinct from regexp_replace(lower(a.definition), noise, '', 'g')
  union all
  -- The tables that all tenants share are not forced, so that the owner reads the schema's version whatever else is wrong.
  select format('%s does not %s row-level security', c.oid::regclass,
      case when not relrowsecurity then 'enable' when forced then 'force' else 'exempt its owner from' end),
    format('alter table %s enable row level security, %s row level security', c.oid::regclass, case when forced then 'force' else 'no force' end),
    false
  from (select table_id, bool_and(name <> 'shared') as forced from expected group by table_id) tables
    join pg_class c on c.oid = table_id
  where not relrowsecurity or relforcerowsecurity <> forced
$$;

revoke all on function factline.policy_faults from public;
grant execute on function factline.policy_faults to factline_tenant, factline_system;
