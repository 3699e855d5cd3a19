-- The tables that live beside a service's own. Ids are COLLATE "C": they are compared as bytes, which is also fastest.

do $$ begin
  if current_setting('server_encoding') <> 'UTF8' then
    raise exception 'factline needs a UTF8 database: digests are taken over UTF-8 bytes';
  end if;
end $$;

create schema if not exists factline;

create table factline.platform_client_fact_outbox (
  tenant_id text collate "C" not null,
  fact_id text collate "C" not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  fact_type text collate "C" not null,
  version bigint not null,
  previous_version bigint not null,
  digest text collate "C" not null,
  submission text, -- null once the fact is voided or erased
  created_at timestamptz not null default now(),
  exported_at timestamptz,
  primary key (tenant_id, fact_id)
);
create index platform_client_fact_outbox_exported on factline.platform_client_fact_outbox (exported_at)
  where exported_at is not null;

create table factline.platform_client_fact_processed (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  fact_id text collate "C" not null,
  digest text collate "C" not null,
  skipped boolean not null default false, -- passed without `apply`: a tombstone, or an operator's skip
  processed_at timestamptz not null default now(),
  primary key (tenant_id, consumer_id, fact_id)
);
create index platform_client_fact_processed_age on factline.platform_client_fact_processed (processed_at);

-- Half of each page stays free, and no index names a column that changes with every fact, so updates stay on their page.
create table factline.platform_client_fact_watermark (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  version bigint not null,
  opened_at_version bigint not null default 0, -- where the last transaction found it
  highest_version bigint not null, -- the highest seen; above `version` while the stream is blocked
  blocked_since timestamptz,
  repair_at timestamptz, -- when the sweep looks at a blocked stream next
  primary key (tenant_id, consumer_id, source_domain, stream_id)
) with (fillfactor = 50);
create index platform_client_fact_watermark_blocked on factline.platform_client_fact_watermark (tenant_id, consumer_id, repair_at)
  where repair_at is not null;

-- References only: a buffered fact is read from the ledger again when its turn comes.
create table factline.platform_client_fact_gap (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  fact_id text collate "C" not null,
  digest text collate "C" not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  version bigint not null,
  after_version bigint not null,
  buffered_at timestamptz not null default now(),
  primary key (tenant_id, consumer_id, fact_id)
);
-- To the planner, a tenant that its statistics do not know has one row, and any index that starts with the tenant is as
-- good as another. A predicate that is always true keeps this one from queries that do not spell it out.
create index platform_client_fact_gap_stream
  on factline.platform_client_fact_gap (tenant_id, consumer_id, source_domain, stream_id, version) where version > 0;

create table factline.platform_client_fact_dead_letter (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  fact_id text collate "C" not null,
  digest text collate "C" not null,
  -- The next four are null where the ledger does not vouch for the reference.
  source_domain text collate "C",
  stream_id text collate "C",
  fact_type text collate "C",
  version bigint,
  kind text not null check (kind in ('rejection', 'fault')),
  attempts int not null,
  rejections int not null,
  last_error_code text not null,
  last_error text,
  skip boolean not null default false, -- an operator wants the stream to go on without this fact
  first_failed_at timestamptz not null default now(),
  last_failed_at timestamptz not null default now(),
  next_attempt_at timestamptz not null,
  dead_lettered_at timestamptz, -- null while it is retried
  primary key (tenant_id, consumer_id, fact_id, digest)
);
create index platform_client_fact_dead_letter_due
  on factline.platform_client_fact_dead_letter (tenant_id, consumer_id, next_attempt_at) where dead_lettered_at is null;
create index platform_client_fact_dead_letter_stream
  on factline.platform_client_fact_dead_letter (tenant_id, source_domain, stream_id) where version > 0;

-- The position of the tenant's log up to which the consumer holds every fact.
create table factline.platform_client_fact_confirmation (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  position bigint not null,
  primary key (tenant_id, consumer_id)
);

-- Written before `apply` runs and deleted after. A row that stays behind names the facts that a process died with.
create table factline.platform_client_fact_attempt (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null,
  attempt_id text collate "C" not null,
  digests text not null, -- the first characters of each, run together
  alone boolean not null,
  started_at timestamptz not null default now(),
  primary key (tenant_id, consumer_id, attempt_id)
);
alter table factline.platform_client_fact_attempt alter column digests set storage external; -- hex does not compress
