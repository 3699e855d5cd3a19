-- factline_tenant works on one tenant at a time. factline_system also learns which tenants have work, and counts, through
-- functions. No policy names it: policies are ORed, so that would open every tenant to a login that is in both.
--
-- A dump does not carry roles, so `migrate` runs this file every time.
do $$
declare
  v_role text;
begin
  foreach v_role in array array['factline_tenant', 'factline_system'] loop
    begin
      if to_regrole(v_role) is null then
        execute format('create role %I nologin', v_role);
      end if;
    exception when duplicate_object or unique_violation then
      null; -- roles belong to the cluster, and another database's migration has just made this one
    end;
  end loop;
end $$;
