-- Messages that no consumer here can read. They belong to no tenant, so a transaction that has one sees none of them.
create table factline.platform_fact_quarantine (
  id bigint generated always as identity primary key,
  message_id text not null,
  reason text not null,
  body text not null,
  received_at timestamptz not null default now()
);

-- What operators did. An action on all tenants at once stands under the tenant '*', and is read with no tenant set.
create table factline.platform_fact_audit (
  tenant_id text collate "C" not null,
  id uuid not null default gen_random_uuid(),
  at timestamptz not null default clock_timestamp(),
  actor text not null,
  reason text not null,
  action text not null,
  target jsonb not null,
  affected int not null,
  primary key (tenant_id, id)
);
create index platform_fact_audit_recent on factline.platform_fact_audit (tenant_id, at);
