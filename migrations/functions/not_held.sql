-- The places, from 1, of the references that the consumer has neither processed, buffered nor parked.
create or replace function factline.not_held(p_tenant text, p_consumer text, p_facts text[], p_digests text[])
returns text
language plpgsql stable
set enable_seqscan = off
as $$
begin
  return (
    select string_agg(f.place::text, chr(10))
    from unnest(p_facts, p_digests) with ordinality f (id, digest, place)
    where coalesce(
      (select digest = f.digest from factline.platform_client_fact_processed
        where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id),
      (select digest = f.digest from factline.platform_client_fact_gap
        where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id),
      -- A row left by a reference that came before its fact does not hold the fact.
      (select version is not null from factline.platform_client_fact_dead_letter
        where tenant_id = p_tenant and consumer_id = p_consumer and fact_id = f.id and digest = f.digest)
    ) is not true);
end $$;

revoke all on function factline.not_held from public;
grant execute on function factline.not_held to factline_tenant;
