/** factline as a library on a `pg` pool, with a worker for each connection, each on one tenant at a time. */
import assert from "node:assert/strict";
import { appendFactIntent, createLedger, FactInbox, relayFactIntents, tenantTransactions } from "factline";
import type { FactReference, Publisher } from "factline";
import pMap from "p-map";
import type { Bench } from "../harness/bench.js";
import { businessTransactions } from "../harness/business-transactions.js";
import type { Database } from "../harness/databases.js";
import type { Network } from "../harness/network.js";
import { checkProjection, consumerId, projectMany, projectOne } from "../harness/projection.js";
import { chunks, itemsOf, tenantsOf, type Shape } from "../harness/workload.js";
import type { Orm } from "./factline-orms.js";
import { factTypeOf, inLedger, inOutbox, intentOf, oneConsumer, registered, type Consumers } from "./factline-seeds.js";

/** About what the ten messages of a full invocation hold. */
export const referencesPerCall = 5_000;

export interface Variation {
  network?: Network;
  /** `apply` with one query for each fact, in place of `applyBatch`. */
  plain?: boolean;
  consumers?: Consumers;
  /** Gives the transactions, in place of factline's own. */
  orm?: Orm;
}

export async function connect(db: Database, { network, plain, orm }: Variation = {}) {
  const pool = await db.pool(network);
  const ledger = createLedger({ pool });
  const tenant = orm ? await orm(pool, db.closing) : tenantTransactions(pool);
  return {
    ledger,
    tenant,
    eachTenant: (shape: Shape, work: (tenantId: string) => Promise<unknown>) =>
      pMap(tenantsOf(shape), work, { concurrency: pool.options.max }),
    relay: (tenantId: string, publisher: Publisher = ledger.publisher(tenantId)) =>
      relayFactIntents({ tenantId, tenant, publisher }),
    inbox: (tenantId: string, consumer = consumerId, project = projectMany) =>
      new FactInbox({
        tenantId,
        consumerId: consumer,
        tenant,
        trustedLookup: ledger.reader(tenantId, consumer),
        ...(plain ? { apply: projectOne } : { applyBatch: (tx, facts) => project(tx, facts, consumer) }),
      }),
  };
}

export async function handleAll(inbox: FactInbox, references: FactReference[]): Promise<void> {
  for (const some of chunks(references, referencesPerCall)) await inbox.handleBatch(some);
}

/** Each tenant's references, in the order of its log. */
export async function referencesIn(db: Database): Promise<Map<string, FactReference[]>> {
  const { rows } = await db.admin.query(`
    select tenant_id, json_agg(json_build_object('factId', fact_id, 'digest', digest) order by position) as all
    from factline.platform_fact group by tenant_id`);
  return new Map(rows.map((row) => [row.tenant_id, row.all]));
}

export async function factlineInbox(bench: Bench, shape: Shape, variation: Variation = {}, deliver = handleAll) {
  await using db = await bench.copy(inLedger(shape));
  const { eachTenant, inbox } = await connect(db, variation);
  const references = await referencesIn(db);
  const speed = await bench.perSecond(shape.facts, () =>
    eachTenant(shape, (tenantId) => deliver(inbox(tenantId), references.get(tenantId)!)),
  );
  await checkProjection(db.admin, itemsOf(shape));
  return speed;
}

/** Relay, dispatch and inbox for a backlog in the outbox. The queue is an array: the peers have no broker either. */
export async function deliverBacklog(bench: Bench, db: Database, shape: Shape, variation: Variation = {}) {
  const { ledger, eachTenant, relay, inbox } = await connect(db, variation);
  const speed = await bench.perSecond(shape.facts, () =>
    eachTenant(shape, async (tenantId) => {
      const queue: { consumerId: string; references: FactReference[] }[] = [];
      await relay(tenantId);
      await ledger.dispatch({ tenantId, sender: { send: async (sent) => (queue.push(sent), sent.references.length) } });
      for (const sent of queue) await handleAll(inbox(tenantId, sent.consumerId), sent.references);
    }),
  );
  for (const [consumer, types] of Object.entries(variation.consumers ?? oneConsumer)) {
    const visible = itemsOf(shape).filter((item) => types === "*" || types.includes(factTypeOf(item)));
    await checkProjection(db.admin, visible, { consumer });
  }
  return speed;
}

export async function factlinePath(bench: Bench, shape: Shape, variation: Variation = {}): Promise<number> {
  await using db = await bench.copy(inOutbox(shape, variation.consumers));
  return await deliverBacklog(bench, db, shape, variation);
}

async function drainOutbox(bench: Bench, shape: Shape, network: Network, publisher?: Publisher): Promise<number> {
  await using db = await bench.copy(inOutbox(shape));
  const { eachTenant, relay } = await connect(db, { network });
  const speed = await bench.perSecond(shape.facts, () => eachTenant(shape, (tenantId) => relay(tenantId, publisher)));
  assert.equal(await db.count("factline.platform_client_fact_outbox where exported_at is not null"), shape.facts);
  assert.equal(await db.count("factline.platform_fact"), publisher ? 0 : shape.facts);
  return speed;
}

const emptyPublisher: Publisher = {
  publish: async (submissions) =>
    submissions.map(({ factId, digest }, index) => ({ factId, digest, position: index + 1 })),
};

export const factlineDrain = (bench: Bench, shape: Shape, network: Network) =>
  drainOutbox(bench, shape, network, emptyPublisher);
export const factlineRelay = (bench: Bench, shape: Shape, network: Network) => drainOutbox(bench, shape, network);

export async function factlineAppend(bench: Bench, shape: Shape, variation: Variation): Promise<number> {
  await using db = await bench.copy(registered());
  const { tenant } = await connect(db, variation);
  const speed = await businessTransactions(bench, db, shape, (item) =>
    tenant(item.tenantId, async (tx) => {
      await projectOne(tx, item);
      await appendFactIntent(tx, intentOf(item));
    }),
  );
  assert.equal(await db.count("factline.platform_client_fact_outbox"), shape.facts);
  return speed;
}
