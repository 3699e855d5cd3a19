alter table factline.platform_client_fact_outbox
  add column attempts int not null default 0,
  -- The clock's time, not the transaction's: taken under the stream's lock, it keeps each stream in order for the relay.
  add column next_attempt_at timestamptz not null default clock_timestamp(),
  add column last_error_code text,
  add column dead_lettered_at timestamptz;
create index platform_client_fact_outbox_due on factline.platform_client_fact_outbox (tenant_id, next_attempt_at)
  where exported_at is null and dead_lettered_at is null;
create index platform_client_fact_outbox_dead on factline.platform_client_fact_outbox (tenant_id, dead_lettered_at)
  where dead_lettered_at is not null;

create table factline.platform_client_fact_stream (
  tenant_id text collate "C" not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  version bigint not null,
  primary key (tenant_id, source_domain, stream_id)
) with (fillfactor = 70);

-- One lease a tenant, in place of one a row, so that an outbox row is written once after its append. It only saves
-- work: two relays that send the same fact get the same receipt.
create table factline.platform_client_fact_relay (
  tenant_id text collate "C" primary key,
  holder text not null,
  leased_until timestamptz not null
);
