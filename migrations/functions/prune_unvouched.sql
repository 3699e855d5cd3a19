-- Deletes the rows of references that the ledger does not vouch for, when they are too old or too many. No fact is lost
-- with one: should the fact come to exist, catch-up brings it.
create or replace function factline.prune_unvouched(p_age interval, p_keep int) returns void
language sql security definer
set search_path = pg_catalog, pg_temp
as $$
  select factline.assert_visible('factline.platform_client_fact_dead_letter');
  delete from factline.platform_client_fact_dead_letter where ctid = any (array(
    select ctid from factline.platform_client_fact_dead_letter
    where version is null and (first_failed_at < now() - p_age or ctid <> all (array(
      select ctid from factline.platform_client_fact_dead_letter where version is null order by first_failed_at desc limit p_keep)))
    for update skip locked))
$$;

revoke all on function factline.prune_unvouched from public;
grant execute on function factline.prune_unvouched to factline_system;
