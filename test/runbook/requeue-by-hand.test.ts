import { createRuntimeRole } from "factline";
import { expect, test } from "vitest";
import { changeUrl } from "../../lib/local/database-url.js";
import { createWorld } from "../core/world.js";
import { migrateAs, poolOn, uniqueName } from "../schema/postgres.js";
import { serve } from "../schema/service.js";
import { releasedDatabase } from "../upgrade/released.js";
import { section } from "./runbook.js";

const [checkCause, requeue, watch, findReceipt] = [...section("Requeue by hand")!.matchAll(/```sql(.*?)```/gs)].map(
  ([, sql]) => sql,
);

async function rejectedFact() {
  const world = await createWorld();
  const fact = { factId: "order-1042-paid", factType: "paid" };
  const [{ digest }] = await world.publish([fact]);
  await world.publish([{ ...fact, tenantId: "other" }]);
  /** Runs a block as printed, as the runtime role, and gives the rows of its one statement that has any. */
  const run = async (block) => ((await world.pool.query(block)) as any).flatMap((result) => result.rows);
  return { world, digest, run };
}

test("the page's SQL takes a dead letter to its receipt, and touches no other tenant's", async () => {
  const { world, digest, run } = await rejectedFact();
  expect(await run(checkCause)).toMatchObject([{ last_error_code: "FACT_TYPE_NOT_REGISTERED", attempts: 1 }]);
  await world.ledger.register({ sources: { billing: ["paid"] } });

  expect(await run(requeue)).toEqual([{ fact_id: "order-1042-paid" }]);
  expect(await run(requeue)).toEqual([]);
  expect(await run(watch)).toEqual([{ exported_at: null, dead_lettered_at: null, last_error_code: null, digest }]);
  expect(await run(findReceipt)).toEqual([]);

  await world.relay();
  expect(await run(watch)).toMatchObject([{ exported_at: expect.any(Date), dead_lettered_at: null }]);
  expect(await run(findReceipt)).toMatchObject([{ position: "1", digest }]);
  expect(await world.rows("factline.platform_client_fact_outbox")).toMatchObject([
    { tenant_id: "acme", attempts: 1 },
    { tenant_id: "other", dead_lettered_at: expect.any(Date) },
  ]);
});

test("a fact that is requeued before its cause is mended is a dead letter again", async () => {
  const { world, run } = await rejectedFact();
  await run(requeue);
  await world.relay();
  expect(await run(watch)).toMatchObject([{ exported_at: null, dead_lettered_at: expect.any(Date) }]);
  expect(await run(checkCause)).toMatchObject([{ attempts: 2 }]);
});

test.for(["the release made", "is new"])("it works in an upgraded database, as a login that %s", async (kind) => {
  const db = await releasedDatabase();
  const released = await db.releasedLogin();
  await migrateAs(db.ownerUrl);
  const login = kind === "is new" && (await createRuntimeRole(db.owner, { name: uniqueName("runtime") }));
  const pool = poolOn(login ? changeUrl(db.url, login) : released.url);
  const run = async (block) => ((await pool.query(block)) as any).flatMap((result) => result.rows);
  const service = await serve(pool);

  expect(await run(checkCause)).toMatchObject([{ last_error_code: "FACT_TYPE_NOT_REGISTERED" }]);
  await service.register({ sources: { billing: ["paid"] } });
  expect(await run(requeue)).toEqual([{ fact_id: "order-1042-paid" }]);
  await service.relay();
  const [{ exported_at, digest }] = await run(watch);
  expect([exported_at, await run(findReceipt)]).toMatchObject([expect.any(Date), [{ digest }]]);
});
