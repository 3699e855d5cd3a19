/** factline's databases at each stage of the path, filled through its own API. */
import { appendFactIntents, createLedger, migrate, relayFactIntents, tenantTransactions } from "factline";
import pMap from "p-map";
import type pg from "pg";
import { withClient } from "../../../lib/local/database-url.js";
import { logins, type Database, type Seed } from "../harness/databases.js";
import { consumerId, createProjection } from "../harness/projection.js";
import { chunks, itemsOfTenant, tenantsOf, type Item, type Shape } from "../harness/workload.js";

export const sourceDomain = "billing";
export const factTypes = ["account.credited", "account.noted"] as const;

/** The two types alternate within each stream. */
export const factTypeOf = (item: Item) => factTypes[item.payload.place % 2]!;
export const intentOf = (item: Item) => ({ ...item, sourceDomain, factType: factTypeOf(item) });

/** The fact types that each consumer sees. */
export type Consumers = Record<string, "*" | string[]>;
export const oneConsumer: Consumers = { [consumerId]: "*" };

const migrated: Seed = {
  key: "factline",
  async fill(db) {
    await withClient(db.url("loopback", logins.owner), migrate);
    await db.admin.query(`${createProjection}; grant factline_tenant, factline_system to ${logins.app}`);
  },
};

export const registered = (consumers = oneConsumer): Seed => ({
  key: ["registered", consumers],
  from: migrated,
  async fill(db) {
    await createLedger({ pool: await db.pool() }).register({
      tenants: "*",
      sources: { [sourceDomain]: [...factTypes] },
      consumers: Object.entries(consumers).map(([consumerId, factTypes]) => ({
        consumerId,
        sourceDomain,
        factTypes,
        start: "beginning",
        replayAllowed: true,
      })),
    });
  },
});

async function appendAll(pool: pg.Pool, shape: Shape): Promise<void> {
  const tenant = tenantTransactions(pool);
  const appendOwn = async (tenantId: string, index: number) => {
    for (const some of chunks(itemsOfTenant(shape, index), 500)) {
      await tenant(tenantId, (tx) => appendFactIntents(tx, some.map(intentOf)));
    }
  };
  await pMap(tenantsOf(shape), appendOwn, { concurrency: pool.options.max });
}

export const inOutbox = (shape: Shape, consumers = oneConsumer): Seed => ({
  key: ["in the outbox", shape, consumers],
  from: registered(consumers),
  fill: async (db) => appendAll(await db.pool(), shape),
});

export const inLedger = (shape: Shape): Seed => ({
  key: ["in the ledger", shape],
  from: inOutbox(shape),
  async fill(db) {
    const pool = await db.pool();
    const [ledger, tenant] = [createLedger({ pool }), tenantTransactions(pool)];
    await pMap(
      tenantsOf(shape),
      (tenantId) => relayFactIntents({ tenantId, tenant, publisher: ledger.publisher(tenantId) }),
      {
        concurrency: pool.options.max,
      },
    );
  },
});

/** Readies a database that has been used for another run: an empty projection, and a new backlog in the outbox. */
export async function refill(db: Database, writers: pg.Pool, shape: Shape): Promise<void> {
  await db.admin.query("truncate balances");
  await appendAll(writers, shape);
  await db.admin.query("analyze factline.platform_client_fact_outbox");
  await db.admin.query("checkpoint");
}
