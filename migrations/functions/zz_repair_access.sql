-- Gives the schema the owners, grants and policies that it must have, and tells what was wrong. It changes, and so locks,
-- only what differs. The file's name puts it last, because it ends by calling the function.
create or replace function factline.repair_access() returns setof text
language plpgsql
set search_path = pg_catalog, pg_temp
set client_min_messages = warning
as $$
declare
  v_fault record;
  v_login regrole;
begin
  -- One repair can call for another: revoking a right on a table also revokes it on the columns.
  for v_pass in 1 .. 4 loop
    for v_fault in
      select problem, repair from factline.grant_faults() union all select problem, repair from factline.policy_faults()
    loop
      begin
        execute v_fault.repair;
        exit when v_pass = 4;
      exception when insufficient_privilege then
        perform factline.fail('OWNER_REQUIRED', 'This role may not repair that %s. Migrate as a member of every owner.', v_fault.problem);
      when undefined_table then
        perform factline.fail('SCHEMA_DAMAGED', 'A table is gone: %s. Restore it from a backup.', sqlerrm);
      end;
      return next v_fault.problem;
    end loop;
    exit when not found;
    if v_pass = 4 then
      perform factline.fail('SCHEMA_DAMAGED', 'It could not be repaired that %s. Try %s as a superuser.', v_fault.problem, v_fault.repair);
    end if;
  end loop;

  for v_login in select login from factline.runtime_logins() loop
    begin
      perform factline.extend_path(v_login, false);
    exception when insufficient_privilege or undefined_object then
      null; -- it is another owner's login, or has just been dropped; `doctor` tells a login that lacks the path
    end;
  end loop;
end $$;

revoke all on function factline.repair_access from public;

select count(*) as repaired from factline.repair_access();
