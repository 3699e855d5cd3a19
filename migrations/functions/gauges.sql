-- What the alarms watch. Ages are in seconds, and 0 where nothing waits. A paused consumer's facts wait on purpose, and
-- a reference that the ledger does not vouch for is no fact.
create or replace function factline.gauges(
  out outbox_dead_letters bigint, out oldest_unexported float8, out oldest_undispatched float8,
  out inbox_dead_letters bigint, out oldest_unapplied float8, out quarantined bigint, out restores bigint
) returns record
language plpgsql stable security definer
set search_path = pg_catalog, pg_temp
set enable_seqscan = off set enable_bitmapscan = off set jit = off
as $$
begin
  perform factline.assert_visible(
    'factline.platform_client_fact_outbox', 'factline.platform_client_fact_dead_letter',
    'factline.platform_fact_subscription', 'factline.platform_fact_quarantine',
    'factline.platform_client_fact_receipt', 'factline.platform_client_fact_confirmation');
  with ledger as (
    select min(unsent_since) as unsent, min(unconfirmed_since) as unconfirmed
    from factline.subscription_counts() where not paused
  ), inbox as (
    select min(since) as blocked from factline.blocked_counts() b
    where not exists (select from factline.platform_fact_consumer where consumer_id = b.consumer_id collate "C" and not active)
      and not exists (select from factline.platform_fact_subscription
        where tenant_id = b.tenant_id collate "C" and consumer_id = b.consumer_id collate "C" and paused offset 0)
  )
  select
    (select count(*) from factline.platform_client_fact_outbox where dead_lettered_at is not null),
    (select greatest(extract(epoch from now() - min(created_at)), 0) from factline.platform_client_fact_outbox
      where exported_at is null and dead_lettered_at is null),
    greatest(extract(epoch from now() - unsent), 0),
    (select count(*) from factline.platform_client_fact_dead_letter where dead_lettered_at is not null and version is not null),
    greatest(extract(epoch from now() - least(blocked, unconfirmed)), 0),
    (select count(*) from factline.platform_fact_quarantine),
    (select count(*) from (
      select tenant_id from factline.platform_client_fact_receipt where lost_at is not null
      union select tenant_id from factline.platform_client_fact_confirmation where restored_after is not null
      union select tenant_id from factline.platform_client_fact_dead_letter where last_error_code = 'LEDGER_RESTORED') tenants)
  into outbox_dead_letters, oldest_unexported, oldest_undispatched, inbox_dead_letters, oldest_unapplied, quarantined, restores
  from ledger, inbox;
end $$;

revoke all on function factline.gauges from public;
grant execute on function factline.gauges to factline_system;
