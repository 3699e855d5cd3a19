-- The source domains that this outbox has appended to, in any tenant. It hops through the index of the streams' heads, so
-- its cost grows with the number of tenants, not of streams.
create or replace function factline.owned_domains() returns table (source_domain text)
language sql stable security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_stream');
  with recursive owned as (
    (select tenant_id, source_domain from factline.platform_client_fact_stream order by tenant_id, source_domain limit 1)
    union all
    select following.* from owned,
      lateral (
        select tenant_id, source_domain from factline.platform_client_fact_stream
        -- No name holds a control character, so this is the first key beyond the domain's streams.
        where (tenant_id, source_domain) >= (owned.tenant_id, owned.source_domain || chr(1))
        order by tenant_id, source_domain limit 1
      ) following
  )
  select distinct source_domain from owned
$$;

revoke all on function factline.owned_domains from public;
grant execute on function factline.owned_domains to factline_system;
