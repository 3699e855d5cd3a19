import { expect, test } from "vitest";
import { createWorld } from "../core/world.js";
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
