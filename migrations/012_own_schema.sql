-- Brings a database of release 0.1 (schema version 11) and a new one to the same state. Versions 6 to 11 held only
-- routines, which are in functions/ now.

-- Release 0.1 put its tables in whichever schema came first on the owner's path. Moving a table does not rewrite it.
do $$
declare
  v_found pg_class[];
  v_old regnamespace;
  v_table regclass;
  v_object record;
  v_detail text;
  v_client_routines text[] := '{
    repeat, append, relay_step, begin_attempt, end_attempts, open, record_streams, record_failures, record, unheld,
    due_tenants, due_inboxes, expired, outbox_counts, failure_counts, blocked_counts, consumers, export_activity,
    apply_activity}';
  v_ledger_routines text[] := '{
    isolate, grant, fail, registry_lock, register_consumer, register, amend_registry, scope_covering, reading,
    intake, after, lookup, references, read_streams, claim_dispatch, advance_dispatch, undispatched_tenants,
    due_checkpoints, known_tenants, subscription_counts, subscriptions, tenant_counts, audit_tenants, gauges, find,
    schema_version}';
begin
  v_found := array(
    select c from pg_class c join pg_proc p on p.pronamespace = c.relnamespace and p.proname = 'platform_fact_schema_version'
    where c.relname = 'platform_client_fact_outbox');
  if cardinality(v_found) > 1 then
    raise exception 'SCHEMA_CONFLICT: This database has factline''s tables in several schemas (%), and only one set can move. Give each a database of its own.',
      (select string_agg(relnamespace::regnamespace::text, ', ') from unnest(v_found)) using errcode = 'FL000';
  end if;
  select oid into v_table from pg_class
  where relnamespace = to_regnamespace('factline') and relkind in ('r', 'p', 'v', 'm', 'f') and relname !~ '^platform_(client_)?fact';
  if found then
    raise exception 'SCHEMA_CONFLICT: The schema factline must be factline''s alone, and it holds %. Move that to another schema.',
      v_table using errcode = 'FL000';
  end if;
  if cardinality(v_found) = 0 then
    if to_regclass('factline.platform_fact') is not null then
      return;
    end if;
    raise exception 'SCHEMA_CONFLICT: This database has no complete schema of release 0.1 to upgrade. Finish that release''s migrations, or rename the tables that have factline''s names.'
      using errcode = 'FL000';
  end if;

  v_old := v_found[1].relnamespace;
  if v_old::text <> 'factline' and to_regclass('factline.platform_fact') is not null then
    raise exception 'SCHEMA_CONFLICT: The schema % has the tables of release 0.1, so the files before this one must not run again.', v_old
      using errcode = 'FL000';
  end if;
  if to_regnamespace('factline') is null then
    execute format('create schema factline authorization %s', v_found[1].relowner::regrole);
  end if;
  for v_table in
    select oid from pg_class where relnamespace = v_old and relkind = 'r' and relname ~ (
      '^platform_(client_fact_(outbox|stream|relay|processed|watermark|gap|dead_letter|confirmation|attempt)'
      '|fact(_(registry|type|consumer|scope|tenant|identity|log|subscription|quarantine|audit|migration))?)$')
  loop
    execute format('alter table %s set schema factline', v_table);
  end loop;
  for v_object in
    select oid::regprocedure as name from pg_proc where pronamespace = v_old
      and (proname in (select 'platform_client_fact_' || unnest(v_client_routines))
        or proname in (select 'platform_fact_' || unnest(v_ledger_routines)))
  loop
    begin
      execute format('drop routine %s', v_object.name);
    exception when dependent_objects_still_exist then
      get stacked diagnostics v_detail = pg_exception_detail;
      raise exception 'SCHEMA_CONFLICT: The routines of release 0.1 must go, but %. Drop what depends on them.', v_detail
        using errcode = 'FL000';
    end;
  end loop;

  -- The host's own tables in that schema may depend on this grant, so it goes only where everyone has the right anyway.
  if has_schema_privilege('public', v_old, 'usage') and pg_has_role((select nspowner from pg_namespace where oid = v_old), 'usage') then
    execute format('revoke usage on schema %s from factline_tenant, factline_system', v_old);
  end if;
end $$;

-- Each migration from here on ends by adding its own row, so the version is right whichever tool ran it. Code runs on a
-- newer schema unless a newer row is `breaking`.
create table if not exists factline.platform_fact_migration (
  version bigint primary key,
  name text,
  md5 text,
  run_at timestamptz
);
alter table factline.platform_fact_migration
  add column breaking boolean not null default false,
  alter column run_at set default now();

-- An id that the caller chose outlives its outbox row, so that it is known for a repeat however late it comes again.
alter table factline.platform_client_fact_outbox add column content_digest text collate "C"; -- of the payload of such a fact
create table factline.platform_client_fact_pruned (
  tenant_id text collate "C" not null,
  fact_id text collate "C" not null,
  source_domain text collate "C" not null,
  stream_id text collate "C" not null,
  fact_type text collate "C" not null,
  version bigint not null,
  digest text collate "C" not null,
  content_digest text collate "C", -- null once the fact is voided or erased
  primary key (tenant_id, fact_id)
);

-- The tenant's highest receipt. A restore takes away the end of a log, so a ledger that has this fact has all the others.
create table factline.platform_client_fact_receipt (
  tenant_id text collate "C" primary key,
  position bigint not null,
  fact_id text collate "C" not null,
  checked_at timestamptz not null default now(), -- by the relay's schedule
  lost_at timestamptz -- when the ledger was first found to lack it
) with (fillfactor = 50);
create index platform_client_fact_receipt_checked on factline.platform_client_fact_receipt (checked_at);
create index platform_client_fact_receipt_lost on factline.platform_client_fact_receipt (lost_at) where lost_at is not null;

-- `last_fact` is the newest fact that the consumer has passed: lib/inbox/last-fact.ts has its form and its use.
alter table factline.platform_client_fact_watermark add column last_fact text, add column opened_last_fact text;
alter table factline.platform_client_fact_confirmation
  add column last_fact text,
  add column restored_after timestamptz; -- the ledger has lost facts that it had at this time; null once reconciled
create index platform_client_fact_confirmation_restored on factline.platform_client_fact_confirmation (restored_after)
  where restored_after is not null;

insert into factline.platform_fact_migration (version, name, breaking) values (12, '012_own_schema.sql', true);
