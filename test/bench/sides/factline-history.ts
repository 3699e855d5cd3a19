import type { Database, Seed } from "../harness/databases.js";
import { consumerId } from "../harness/projection.js";
import { chunks, tenantsOf, type Shape } from "../harness/workload.js";
import { factTypes, registered, sourceDomain } from "./factline-seeds.js";

export const historyFacts = 2_000_000;

/** The id of an old fact of the first tenant: like a UUIDv7, it sorts by age, and before any made today. */
export const oldFactId = (position: number) => `01900000-0000-7000-8000-${position.toString(16).padStart(12, "0")}`;

/** $1 tenants, $2 facts of each, $3 streams of each, $4 source domain, $5 fact type, $6 consumer. */
const someTenants = `
  with tenants as (
    select unnest($1::text[]) as tenant_id
  ), placed as (
    select tenant_id, position,
      format('01900000-%s-7000-8000-%s', lpad(substr(tenant_id, 8), 4, '0'), lpad(to_hex(position), 12, '0')) as fact_id,
      'account-' || (position - 1) % $3::int as stream_id, (position - 1) / $3::int + 1 as version
    from tenants, generate_series(1, $2::int) position
  ), written as materialized (
    select *, format(
      '{"factId":"%s","factType":"%s","occurredAt":"2024-06-01T00:00:00.000Z","payload":0,"previousVersion":%s,'
        '"sourceDomain":"%s","streamId":"%s","tenantId":"%s","version":%s}',
      fact_id, $5::text, version - 1, $4::text, stream_id, tenant_id, version) as submission
    from placed
  ), facts as (
    select *, encode(sha256(convert_to(submission, 'UTF8')), 'hex') as digest from written
  ), heads as (
    select tenant_id, stream_id, max(version) as version from facts group by tenant_id, stream_id
  ), outbox as (
    insert into factline.platform_client_fact_outbox
      (tenant_id, fact_id, source_domain, stream_id, fact_type, version, previous_version, digest, submission, exported_at)
    select tenant_id, fact_id, $4, stream_id, $5, version, version - 1, digest, submission, now() from facts
  ), streams as (
    insert into factline.platform_client_fact_stream (tenant_id, source_domain, stream_id, version)
    select tenant_id, $4, stream_id, version from heads
  ), ledger as (
    insert into factline.platform_fact (tenant_id, fact_id, position, version, previous_version, revision, source_domain,
      stream_id, fact_type, digest, submission)
    select tenant_id, fact_id, position, version, version - 1, (select revision from factline.platform_fact_registry), $4,
      stream_id, $5, digest, submission from facts
  ), log as (
    insert into factline.platform_fact_log (tenant_id, position) select tenant_id, $2 from tenants
  ), subscription as (
    insert into factline.platform_fact_subscription (tenant_id, consumer_id, start, head, dispatched, confirmed)
    select tenant_id, $6, 0, $2, $2, $2 from tenants
  ), confirmation as (
    insert into factline.platform_client_fact_confirmation (tenant_id, consumer_id, position) select tenant_id, $6, $2 from tenants
  ), processed as (
    insert into factline.platform_client_fact_processed (tenant_id, consumer_id, fact_id, digest)
    select tenant_id, $6, fact_id, digest from facts
  )
  insert into factline.platform_client_fact_watermark (tenant_id, consumer_id, source_domain, stream_id, version, highest_version)
  select tenant_id, $6, $4, stream_id, version, version from heads`;

/**
 * Loads the three large tables without indexes and without WAL, then puts both back. `SET LOGGED` would write the whole
 * table to the WAL after all, so the catalogue is changed directly, which is safe in a server that is thrown away.
 */
async function inBulk({ admin }: Database, load: () => Promise<unknown>): Promise<void> {
  const tables =
    "('factline.platform_client_fact_outbox', 'factline.platform_fact', 'factline.platform_client_fact_processed')";
  const { rows: indexes } = await admin.query(`
    select
      case when indisprimary then format('alter table %s drop constraint %I', indrelid::regclass, relname)
        else format('drop index %s', indexrelid::regclass) end as drop,
      pg_get_indexdef(indexrelid) as create,
      case when indisprimary then format('alter table %s add primary key using index %I', indrelid::regclass, relname)
        else '' end as attach
    from pg_index join pg_class on oid = indexrelid where indrelid::regclass::text in ${tables}`);
  for (const index of indexes) await admin.query(index.drop);
  await admin.query(`update pg_class set relpersistence = 'u' where oid::regclass::text in ${tables}`);
  await load();
  await admin.query(`update pg_class set relpersistence = 'p' where oid::regclass::text in ${tables}`);
  await Promise.all(indexes.map((index) => admin.query(`set local maintenance_work_mem = '512MB'; ${index.create}`)));
  for (const index of indexes) await admin.query(index.attach);
}

/**
 * The rows that delivering `shape` leaves in the outbox, the ledger and the inbox, written directly. The payloads are
 * empty, as old facts weigh on new ones through the indexes alone.
 */
export const history = (shape: Shape): Seed => ({
  key: ["history", shape],
  from: registered(),
  async fill(db) {
    const [facts, streams] = [shape.facts, shape.streams].map((count) => Math.ceil(count / shape.tenants));
    const load = (tenants: string[]) =>
      db.admin.query(someTenants, [tenants, facts, streams, sourceDomain, factTypes[0], consumerId]);
    await inBulk(db, () => Promise.all(chunks(tenantsOf(shape), shape.tenants / 10).map(load)));
  },
});
