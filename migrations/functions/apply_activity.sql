-- Like factline.export_activity, for the facts that consumers applied.
-- The lag is the longest among a sample of each step's facts, and null where the ledger is in another database.
create or replace function factline.apply_activity(p_tenant text, p_end timestamptz, p_step interval, p_steps int, p_rows int)
returns table (step int, facts int, failed int, lag float8)
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set jit = off
as $$
declare
  v_read int;
  v_from timestamptz;
  v_failed jsonb;
begin
  perform factline.assert_visible(
    'factline.platform_client_fact_processed', 'factline.platform_client_fact_dead_letter',
    'factline.platform_fact');
  select jsonb_object_agg(place, failures) into v_failed from (
    select ceil(extract(epoch from p_end - first_failed_at) / extract(epoch from p_step))::int as place, count(*) as failures
    from factline.platform_client_fact_dead_letter
    where first_failed_at >= p_end - p_steps * p_step and coalesce(tenant_id = p_tenant, true) group by 1
  ) counted;

  for v_step in 1 .. p_steps loop
    v_from := p_end - v_step * p_step;
    select v_step, count(*), count(*) filter (where coalesce(tenant_id = p_tenant, true)), coalesce((v_failed ->> v_step::text)::int, 0)
    into step, v_read, facts, failed
    from (
      select tenant_id from factline.platform_client_fact_processed where processed_at >= v_from and processed_at < v_from + p_step limit p_rows
    ) applied;
    p_rows := p_rows - v_read;
    exit when p_rows = 0;

    select extract(epoch from max(
      p.processed_at - (select received_at from factline.platform_fact f where f.tenant_id = p.tenant_id and f.fact_id = p.fact_id)))
    into lag
    from generate_series(0, 9) slice,
      lateral (
        select tenant_id, fact_id, processed_at from factline.platform_client_fact_processed
        where processed_at >= v_from + p_step * slice / 10 and processed_at < v_from + p_step * (slice + 1) / 10
          and coalesce(tenant_id = p_tenant, true)
        order by processed_at limit 5
      ) p
    where facts > 0;
    return next;
  end loop;
end $$;

revoke all on function factline.apply_activity from public;
grant execute on function factline.apply_activity to factline_system;
