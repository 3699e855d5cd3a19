-- Every fact is stamped with the registry's revision at intake, and a scope covers a range of revisions. So a scope edit
-- holds from each tenant's current position on without visiting any tenant, and who sees a fact never changes.
create table factline.platform_fact_registry (
  only_row boolean primary key default true check (only_row),
  revision int not null
);
insert into factline.platform_fact_registry (revision) values (0);

create table factline.platform_fact_type (
  source_domain text collate "C" not null,
  fact_type text collate "C" not null,
  primary key (source_domain, fact_type)
);

create table factline.platform_fact_consumer (
  consumer_id text collate "C" primary key,
  source_domain text collate "C" not null,
  queue text, -- null: the deployment's own
  replay_allowed boolean not null,
  active boolean not null default true,
  registered_at timestamptz not null default now()
);

create table factline.platform_fact_scope (
  consumer_id text collate "C" not null references factline.platform_fact_consumer on delete cascade,
  from_revision int not null,
  until_revision int, -- exclusive; null for the current scope
  fact_types text[] collate "C", -- null: all
  primary key (consumer_id, from_revision)
);

-- In these two tables the tenant '*' stands for every tenant.
create table factline.platform_fact_tenant (
  tenant_id text collate "C" primary key,
  registered_at timestamptz not null default now()
);

create table factline.platform_fact_identity (
  tenant_id text collate "C" not null,
  role text collate "C" not null check (role in ('reader', 'producer')),
  app_id text collate "C" not null,
  subject text collate "C" not null,
  consumer_id text collate "C", -- a reader's
  source_domains text[] collate "C" not null default '{}', -- a producer's
  erase_allowed boolean not null default false,
  primary key (tenant_id, role, app_id, subject)
);

-- One counter a tenant, locked by each intake until it commits: positions are dense, and their order is commit order.
create table factline.platform_fact_log (
  tenant_id text collate "C" primary key,
  position bigint not null
) with (fillfactor = 50);

create table factline.platform_fact (
  tenant_id text collate "C" not null,
  fact_id text collate "C" not null,
  position bigint not null,
  version bigint not null,
  previous_version bigint not null,
  received_at timestamptz not null default now(),
  revision int not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  fact_type text collate "C" not null,
  digest text collate "C" not null,
  submission text, -- null: a tombstone
  primary key (tenant_id, fact_id)
);
-- The predicates are always true. A query must spell one out to use that index: see platform_client_fact_gap_stream.
create unique index platform_fact_position on factline.platform_fact (tenant_id, position) where position > 0;
create unique index platform_fact_stream on factline.platform_fact (tenant_id, source_domain, stream_id, version) where version > 0;

-- The default compression takes 3 ms for 100 KiB. A server built without lz4 keeps it.
do $$ begin
  alter table factline.platform_client_fact_outbox alter column submission set compression lz4;
  alter table factline.platform_fact alter column submission set compression lz4;
exception when feature_not_supported then
  null;
end $$;

-- Where one consumer stands in one tenant's log. Intake makes the row with the first fact that the consumer can see.
create table factline.platform_fact_subscription (
  tenant_id text collate "C" not null,
  consumer_id text collate "C" not null references factline.platform_fact_consumer on delete cascade,
  start bigint not null, -- the consumer sees nothing up to here,
  head bigint not null, -- and nothing beyond here
  dispatched bigint not null,
  confirmed bigint not null,
  confirmed_at timestamptz not null default now(),
  paused boolean not null default false,
  next_dispatch_at timestamptz not null default now(), -- a dispatcher's lease, or the back-off from a broken queue
  attempts int not null default 0,
  last_error_code text,
  primary key (tenant_id, consumer_id)
);
create index platform_fact_subscription_unsent on factline.platform_fact_subscription (next_dispatch_at) where dispatched < head;
create index platform_fact_subscription_unconfirmed on factline.platform_fact_subscription (consumer_id) where confirmed < head;
create index platform_fact_subscription_idle on factline.platform_fact_subscription (confirmed_at);
