-- The harness's own tables. A row's tenant is its transaction's, whatever the fact says.
create schema chaos;

-- A row's time says which restore takes it away.
create domain chaos.time as float8 not null default extract(epoch from clock_timestamp()) * 1000;

create table chaos.committed (
  turn bigint generated always as identity,
  tenant_id text not null default current_setting('app.current_tenant_id'),
  at chaos.time,
  mark text not null,
  version bigint not null,
  fact json not null,
  primary key (tenant_id, mark, version)
);

create table chaos.effect (
  turn bigint generated always as identity primary key,
  tenant_id text not null default current_setting('app.current_tenant_id'),
  at chaos.time,
  facts text not null
);
alter table chaos.effect alter column facts set storage external;

create table chaos.snapshot (at chaos.time, snapshot json not null);

create table chaos.deferred (id bigint unique deferrable initially deferred);

-- The product clears a failure once it is over, so triggers keep a copy of each. They change nothing.
create table chaos.failure (failure json not null, at chaos.time);
create table chaos.refusal (refusal json not null, at chaos.time);

create function chaos.keep_failure() returns trigger language plpgsql as $$
begin
  insert into chaos.failure values (json_build_object(
    'tenantId', new.tenant_id, 'consumerId', new.consumer_id, 'factId', new.fact_id, 'digest', new.digest,
    'kind', new.kind, 'code', new.last_error_code, 'rejections', new.rejections, 'dead', new.dead_lettered_at is not null));
  return null;
end $$;
create trigger keep_failure after insert or update on factline.platform_client_fact_dead_letter
  for each row execute function chaos.keep_failure();

create function chaos.keep_refusal() returns trigger language plpgsql as $$
begin
  insert into chaos.refusal
  values (json_build_object('tenantId', new.tenant_id, 'factId', new.fact_id, 'code', new.last_error_code));
  return null;
end $$;
create trigger keep_refusal after update on factline.platform_client_fact_outbox
  for each row when (new.dead_lettered_at is not null) execute function chaos.keep_refusal();

grant usage on schema chaos to factline_tenant;
grant insert on all tables in schema chaos to factline_tenant;
