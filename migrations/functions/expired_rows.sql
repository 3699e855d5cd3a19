-- The tenants among the oldest expired rows of a table, with the span of time that each one's rows cover.
create or replace function factline.expired_rows(p_table text, p_column text, p_age interval, p_window int)
returns table (tenant_id text, oldest text, newest text)
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set jit = off
as $$
declare
  v_table regclass := to_regclass(format('factline.%I', 'platform_client_fact_' || p_table));
begin
  if (p_table, p_column) not in (('outbox', 'exported_at'), ('processed', 'processed_at'), ('attempt', 'started_at')) then
    raise exception 'no retention for %', p_table;
  end if;
  perform factline.assert_visible(v_table);
  return query execute format(
    'select tenant_id, to_json(min(at)) #>> ''{}'', to_json(max(at)) #>> ''{}''
     from (select tenant_id, %2$I as at from %1$s where %2$I < now() - $1 order by %2$I limit $2) expired
     group by tenant_id order by min(at)', v_table, p_column)
  using p_age, p_window;
end $$;

revoke all on function factline.expired_rows from public;
grant execute on function factline.expired_rows to factline_system;
