-- Counts exports in steps of time back from p_end, for one tenant or, with null, for all. It stops once it has read
-- p_rows rows, so on a busy system the oldest steps are left out.
create or replace function factline.export_activity(p_tenant text, p_end timestamptz, p_step interval, p_steps int, p_rows int)
returns table (step int, facts int, lag float8)
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off
as $$
declare
  v_read int;
begin
  perform factline.assert_visible('factline.platform_client_fact_outbox');
  for v_step in 1 .. p_steps loop
    select v_step, count(*), count(*) filter (where wanted), extract(epoch from max(waited) filter (where wanted))
    into step, v_read, facts, lag
    from (
      select coalesce(tenant_id = p_tenant, true) as wanted, exported_at - created_at as waited from factline.platform_client_fact_outbox
      where exported_at >= p_end - v_step * p_step and exported_at < p_end - (v_step - 1) * p_step limit p_rows
    ) exported;
    p_rows := p_rows - v_read;
    exit when p_rows = 0;
    return next;
  end loop;
end $$;

revoke all on function factline.export_activity from public;
grant execute on function factline.export_activity to factline_system;
