import { FactReadUnavailable, FactRejected } from "factline";
import { describe, expect, test } from "vitest";
import { createWorld, outcomes, range, times } from "./world.js";

const OTHER_DIGEST = "0".repeat(64);
const FAILURES = "factline.platform_client_fact_dead_letter";

describe.each(["pg", "neon"])("the inbox's decision, through %s", (driver) => {
  test("a look-up that fails, or none, is an outage and counts nothing", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.publish([{}]);
    const failing = world.inbox({ trustedLookup: () => Promise.reject(new FactRejected("ANYTHING")) });
    await expect(failing.handle(fact)).rejects.toBeInstanceOf(FactReadUnavailable);
    await expect(world.inbox({ trustedLookup: undefined }).handleBatch([fact])).rejects.toBeInstanceOf(
      FactReadUnavailable,
    );
    expect(await world.rows(FAILURES)).toEqual([]);
    expect(await world.inbox().handle(fact)).toBe("APPLIED");
    // The look-up comes first, even for a fact that was processed.
    await expect(failing.handle(fact)).rejects.toBeInstanceOf(FactReadUnavailable);
  });

  test("a fact applies once, and is a duplicate after that", async () => {
    const world = await createWorld({ driver });
    const [first, second] = await world.publish(times(2));
    const inbox = world.inbox();
    expect([await inbox.handle(first), await inbox.handle(first)]).toEqual(["APPLIED", "DUPLICATE"]);
    expect(outcomes(await inbox.handleBatch([second, first, second]))).toEqual(["APPLIED", "DUPLICATE", "DUPLICATE"]);
    expect(await world.effects()).toEqual({ s: [1, 2] });
    expect(await world.rows("factline.platform_client_fact_watermark")).toMatchObject([
      { version: "2", repair_at: null },
    ]);
    expect(await world.rows("factline.platform_client_fact_attempt")).toEqual([]);
  });

  test("a processed id with another digest is a conflict", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.publish([{}]);
    await world.inbox().handle(fact);
    await expect(world.inbox().handle({ ...fact, digest: OTHER_DIGEST })).rejects.toMatchObject({
      code: "PROCESSED_FACT_CONFLICT",
      attempts: 1,
    });
    expect(await world.rows(FAILURES)).toMatchObject([{ digest: OTHER_DIGEST, kind: "rejection" }]);
  });

  test("an unknown id or a wrong digest is untrusted, and cannot poison the real fact", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.publish([{}]);
    const inbox = world.inbox();
    await expect(inbox.handle({ factId: "nobody", digest: fact.digest })).rejects.toMatchObject({
      code: "UNTRUSTED_FACT",
    });
    for (const attempts of range(3)) {
      await expect(inbox.handle({ ...fact, digest: OTHER_DIGEST })).rejects.toMatchObject({
        code: "UNTRUSTED_FACT",
        attempts,
        deadLettered: attempts === 3,
      });
    }
    expect(await inbox.handle(fact)).toBe("APPLIED");
  });

  test("a reference that came before its fact is forgiven once the ledger has it", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.append([{}]);
    for (const _ of range(3)) await world.inbox().handleBatch([fact]);
    expect(await world.rows(FAILURES)).toMatchObject([{ dead_lettered_at: expect.any(Date) }]);
    await world.relay();
    expect(await world.inbox().handle(fact)).toBe("APPLIED");
    expect(await world.rows(FAILURES)).toEqual([]);
  });

  test("a version at or below the watermark is stale, and its buffered copy goes", async () => {
    const world = await createWorld({ driver });
    const [, second] = await world.publish(times(2));
    expect(await world.inbox().handle(second)).toBe("GAP");
    await world.db.superuser.query("update factline.platform_client_fact_watermark set version = 2");
    expect(await world.inbox().handle(second)).toBe("STALE");
    expect(await world.rows("factline.platform_client_fact_gap")).toEqual([]);
    expect(await world.effects()).toEqual({});
  });

  test("a watermark inside a fact's range is a chain conflict", async () => {
    const world = await createWorld({ driver });
    const [first, jump] = await world.publish([{}, { version: 10 }]);
    await world.inbox().handle(first);
    await world.db.superuser.query(
      "update factline.platform_client_fact_watermark set version = 5, highest_version = 5",
    );
    await expect(world.inbox().handle(jump)).rejects.toMatchObject({ code: "VERSION_CHAIN_CONFLICT", attempts: 1 });
    expect(await world.rows("factline.platform_client_fact_watermark")).toMatchObject([{ version: "5" }]);
  });

  test("facts that come early wait, and `apply` sees them in order", async () => {
    const world = await createWorld({ driver });
    const facts = await world.publish(times(5));
    const calls = [];
    const inbox = world.inbox({ apply: (_tx, fact) => calls.push(fact.version) });
    const seen = [];
    for (const version of [3, 1, 2, 5, 4]) seen.push(await inbox.handle(facts[version - 1]));
    expect(seen).toEqual(["GAP", "APPLIED", "APPLIED", "GAP", "APPLIED"]);
    expect(calls).toEqual([1, 2, 3, 4, 5]);
    expect(await world.rows("factline.platform_client_fact_gap")).toEqual([]);
  });
});

test("past 1,000 buffered facts a stream overflows, and the sweep fetches the rest", async () => {
  const world = await createWorld();
  const [first, ...rest] = await world.publish(times(1500));
  const inbox = world.inbox({ applyBatch: (tx, facts) => world.write(tx, facts) });
  const results = await inbox.handleBatch(rest);
  expect(new Set(outcomes(results))).toEqual(new Set(["GAP"]));
  expect(results.filter((result) => result.code === "GAP_BUFFER_FULL")).toHaveLength(499);
  expect(await world.rows("factline.platform_client_fact_watermark")).toMatchObject([
    { version: "0", highest_version: "1500" },
  ]);
  await inbox.handle(first);
  expect(await world.effects()).toEqual({ s: range(1001) });
  expect(await inbox.sweep()).toMatchObject({ APPLIED: 499 });
  expect(await world.effects()).toEqual({ s: range(1500) });
});

test("a look-up that answers for another tenant is not believed", async () => {
  const world = await createWorld();
  const [fact] = await world.publish([{ tenantId: "other" }]);
  for (const trustedLookup of [
    world.ledger.reader("other", "balances"),
    world.ledger.reader("other", "balances").lookup,
  ]) {
    await expect(world.inbox({ trustedLookup }).handle(fact)).rejects.toMatchObject({ code: "BAD_LEDGER_ANSWER" });
  }
});
