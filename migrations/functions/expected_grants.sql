-- All that the group roles may do with the tables. A routine's own file says who may call it.
create or replace function factline.expected_grants() returns table (table_name text, grantee text, privilege text)
language sql immutable as $$
  select table_name, grantee, privilege
  from (values
    ('{platform_client_fact_outbox, platform_client_fact_relay, platform_client_fact_processed, platform_client_fact_gap,
       platform_client_fact_dead_letter, platform_client_fact_attempt, platform_client_fact_receipt}', '{factline_tenant}', '{select, insert, update, delete}'),
    ('{platform_client_fact_stream, platform_client_fact_watermark, platform_client_fact_confirmation, platform_fact_log,
       platform_fact_subscription, platform_client_fact_pruned}', '{factline_tenant}', '{select, insert, update}'),
    ('{platform_fact}', '{factline_tenant}', '{select, insert, update (submission)}'),
    ('{platform_fact_tenant, platform_fact_identity}', '{factline_tenant}', '{select}'),
    ('{platform_fact_registry, platform_fact_type, platform_fact_consumer, platform_fact_scope, platform_fact_migration}',
      '{factline_tenant, factline_system}', '{select}'),
    ('{platform_fact_audit}', '{factline_tenant, factline_system}', '{select, insert}'),
    ('{platform_fact_quarantine}', '{factline_system}', '{select, insert, delete}')
  ) grants (tables, grantees, privileges),
    unnest(tables::text[]) table_name, unnest(grantees::text[]) grantee, unnest(privileges::text[]) privilege
$$;

revoke all on function factline.expected_grants from public;
grant execute on function factline.expected_grants to factline_tenant, factline_system;
