import assert from "node:assert/strict";
import type { Bench, Scenario } from "../harness/bench.js";
import { counted } from "../harness/figure.js";
import { checkProjection, consumerId, projectMany } from "../harness/projection.js";
import { atLeast, atMost, ratioRow, targetRow } from "../harness/rows.js";
import { itemsOf, type Item, type Shape } from "../harness/workload.js";
import { inLedger } from "../sides/factline-seeds.js";
import { connect, factlineInbox, handleAll, referencesIn } from "../sides/factline.js";

type Fails = (item: Pick<Item, "payload">) => boolean;

/** `applyBatch` throws without naming the culprit, so the inbox has to find it. */
async function withFailures(bench: Bench, shape: Shape, fails: Fails) {
  const stuck = new Set<string>();
  const healthy = itemsOf(shape)
    .filter((item) => {
      const stream = `${item.tenantId} ${item.streamId}`;
      if (fails(item)) stuck.add(stream);
      return !stuck.has(stream);
    })
    .toArray();
  const project: typeof projectMany = async (tx, facts) => {
    if (facts.some(fails)) throw new Error("This fact cannot be applied.");
    await projectMany(tx, facts);
  };

  await using db = await bench.copy(inLedger(shape));
  const { eachTenant, inbox } = await connect(db);
  const references = await referencesIn(db);
  const seconds = await bench.seconds(() =>
    eachTenant(shape, (tenantId) => handleAll(inbox(tenantId, consumerId, project), references.get(tenantId)!)),
  );
  await checkProjection(db.admin, healthy);
  assert.equal(await db.count("factline.platform_client_fact_dead_letter"), stuck.size);
  return { seconds, applied: healthy.length };
}

export const run: Scenario = async (bench) => {
  const shape = bench.shape();
  const what = "1 fact in 100 failing: speed of the healthy streams";
  const { factline, "factline, none failing": base } = await bench.interleave(what, "facts/s", {
    async factline() {
      // `cents` runs through 997 values, which scatters the failures over streams and places.
      const { seconds, applied } = await withFailures(bench, shape, ({ payload }) => payload.cents % 101 === 1);
      return applied / seconds;
    },
    "factline, none failing": () => factlineInbox(bench, shape),
  });
  bench.report(ratioRow(what, atLeast(0.25), factline, { "with none failing": base }));

  const microsecondsEach = async (facts: number) => {
    const shape = bench.shape({ facts, streams: facts, tenants: 4 });
    return ((await withFailures(bench, shape, () => true)).seconds * 1e6) / shape.facts;
  };
  const { "factline, many": many, "factline, few": few } = await bench.interleave("All failing", "µs a fact", {
    "factline, many": () => microsecondsEach(4_000),
    "factline, few": () => microsecondsEach(1_000),
  });
  const linear = "All failing: time a fact with 4× the facts (1× is linear, 4× quadratic)";
  bench.report(
    targetRow(linear, atMost(1.5), many.median / few.median, {
      [`with ${counted(bench.scaled(4_000))} facts`]: many,
      [`with ${counted(bench.scaled(1_000))}`]: few,
    }),
  );
};
