-- The owner's table and the consumer's. `trail` depends on the order of the credits, which a sum does not.
create table if not exists example_accounts (
  tenant_id text not null,
  account_id text not null,
  cents bigint not null,
  trail bigint not null,
  primary key (tenant_id, account_id)
);
create table if not exists example_balances (like example_accounts including all);

create or replace function example_trail(trail bigint, cents bigint) returns bigint
language sql immutable as 'select (trail * 31 + cents) % 1000000007';

alter table example_accounts enable row level security, force row level security;
alter table example_balances enable row level security, force row level security;

drop policy if exists tenant_isolation on example_accounts;
drop policy if exists tenant_isolation on example_balances;
create policy tenant_isolation on example_accounts
  using (tenant_id = nullif(current_setting('app.current_tenant_id', true), ''));
create policy tenant_isolation on example_balances
  using (tenant_id = nullif(current_setting('app.current_tenant_id', true), ''));

-- Without these, the owner sees no rows, and a backup would have none.
drop policy if exists owner_access on example_accounts;
drop policy if exists owner_access on example_balances;
create policy owner_access on example_accounts to current_user using (true);
create policy owner_access on example_balances to current_user using (true);

grant select, insert, update on example_accounts, example_balances to factline_tenant;
