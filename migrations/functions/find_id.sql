-- Where an id is a fact's (the domain is null) or a stream's, in one part. This does not run as the owner: it visits the
-- given tenants in turn under the caller's own row-level security, and only saves a round trip for each.
create or replace function factline.find_id(p_part text, p_tenants text[], p_id text)
returns table (tenant_id text, source_domain text)
language plpgsql
set enable_seqscan = off set enable_sort = off
as $$
#variable_conflict use_column
declare
  v_setting text := coalesce(current_setting('app.current_tenant_id', true), '');
  v_domains text[] := array(select distinct source_domain from factline.platform_fact_type);
  v_tenant text;
begin
  if v_setting <> '' then
    perform factline.fail('WRONG_TENANT', 'A transaction for the tenant %s cannot search others.', v_setting);
  end if;
  foreach v_tenant in array p_tenants loop
    v_setting := set_config('app.current_tenant_id', v_tenant, true);
    case p_part
    when 'outbox' then
      return query
      with recursive domains (name) as (
        select (select source_domain from factline.platform_client_fact_stream where tenant_id = v_tenant order by 1 limit 1)
        union all
        select (select source_domain from factline.platform_client_fact_stream where tenant_id = v_tenant and source_domain > name order by 1 limit 1)
        from domains where name is not null
      )
      select v_tenant, null from factline.platform_client_fact_outbox where tenant_id = v_tenant and fact_id = p_id
      union all
      select v_tenant, name from domains where name is not null and exists (
        select from factline.platform_client_fact_stream where tenant_id = v_tenant and source_domain = name and stream_id = p_id offset 0);
    when 'ledger' then
      return query
      select v_tenant, null from factline.platform_fact where tenant_id = v_tenant and fact_id = p_id
      union all
      select v_tenant, name from unnest(v_domains) name where exists (
        select from factline.platform_fact where tenant_id = v_tenant and source_domain = name and stream_id = p_id and version > 0 order by version offset 0);
    when 'inbox' then
      return query
      with recursive inboxes (consumer, domain) as (
        (select consumer_id, source_domain from factline.platform_client_fact_watermark where tenant_id = v_tenant order by consumer_id limit 1)
        union all
        select following.* from inboxes,
          lateral (
            select consumer_id, source_domain from factline.platform_client_fact_watermark
            where tenant_id = v_tenant and consumer_id > consumer order by consumer_id limit 1
          ) following
      )
      select v_tenant, null from factline.platform_client_fact_dead_letter where tenant_id = v_tenant and fact_id = p_id
      union all
      select v_tenant, found.domain from inboxes,
        lateral (
          select null as domain from factline.platform_client_fact_processed
          where tenant_id = v_tenant and consumer_id = consumer and fact_id = p_id
          union all
          select null from factline.platform_client_fact_gap where tenant_id = v_tenant and consumer_id = consumer and fact_id = p_id
          union all
          select source_domain from factline.platform_client_fact_watermark
          where tenant_id = v_tenant and consumer_id = consumer and source_domain = inboxes.domain and stream_id = p_id
        ) found;
    end case;
  end loop;
  perform set_config('app.current_tenant_id', '', true);
end $$;

revoke all on function factline.find_id from public;
grant execute on function factline.find_id to factline_system;
