import fc from "fast-check";
import { expect, test } from "vitest";
import { createWorld, range } from "./world.js";

const scenario = fc.record({
  facts: fc.array(
    fc.record({
      stream: fc.nat(3),
      skip: fc.nat(2),
      inScope: fc.nat(3),
      failures: fc.constantFrom(0, 0, 0, 0, 0, 1, 2),
    }),
    { minLength: 5, maxLength: 40, size: "max" },
  ),
  /** Each fact is delivered once for each of its keys, in the order of all keys. */
  keys: fc.infiniteStream(fc.array(fc.noBias(fc.nat()), { minLength: 1, maxLength: 3 })),
  batchSize: fc.integer({ min: 1, max: 12 }),
  workers: fc.integer({ min: 1, max: 4 }),
  mode: fc.constantFrom("apply", "applyBatch"),
  failLate: fc.boolean(),
});

test("streams that are delivered shuffled, repeated and in parallel apply once each, in order", async () => {
  const world = await createWorld({
    registry: { consumers: [{ consumerId: "balances", sourceDomain: "billing", factTypes: ["credited"] }] },
  });
  let tenants = 0;
  await fc.assert(
    fc.asyncProperty(scenario, async ({ facts, keys, batchSize, workers, mode, failLate }) => {
      const tenantId = `tenant-${tenants++}`;
      const heads = {};
      const expected = {};
      const intents = facts.map(({ stream, skip, inScope }, index) => {
        const streamId = `s${stream}`;
        const version = (heads[streamId] = (heads[streamId] ?? 0) + 1 + skip);
        if (inScope) (expected[streamId] ??= []).push(version);
        return { tenantId, streamId, version, factType: inScope ? "credited" : "closed", payload: index };
      });
      await world.publish(intents);
      const queue = ((await world.dispatch(tenantId)).balances ?? [])
        .flatMap((reference) => keys.next().value.map((key) => ({ key, reference })))
        .sort((a, b) => a.key - b.key)
        .map(({ reference }) => reference);

      const failuresLeft = facts.map((fact) => fact.failures);
      const applyBatch = async (tx, batch) => {
        if (failLate) await world.write(tx, batch);
        if (batch.some((fact) => failuresLeft[fact.payload]-- > 0)) throw new Error("not yet");
        if (!failLate) await world.write(tx, batch);
      };
      const inbox = world.inbox({
        tenantId,
        ...(mode === "apply" ? { apply: (tx, fact) => applyBatch(tx, [fact]) } : { applyBatch }),
      });
      await Promise.all(
        range(workers).map(async () => {
          while (queue.length) await inbox.handleBatch(queue.splice(0, batchSize));
        }),
      );
      // Only facts that failed need the sweep: the buffer drains by itself.
      for (const _ of range(facts.reduce((sum, fact) => sum + fact.failures, 0))) await inbox.sweep();
      expect(await world.effects({ tenantId })).toEqual(expected);
    }),
    { seed: 20270102, numRuns: 40 },
  );
  for (const table of ["gap", "dead_letter", "attempt"])
    expect(await world.rows(`factline.platform_client_fact_${table}`)).toEqual([]);
  expect((await world.rows("factline.platform_client_fact_watermark")).filter((row) => row.repair_at)).toEqual([]);
});
