import { randomUUID } from "node:crypto";
import * as first from "factline";
import { appendedFacts } from "factline/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { onAppend } from "../../lib/fact/appended.js";
import { DeadlinePassed } from "../../lib/inbox/deadline.js";
import { secondCopy } from "../support/second-copy.js";
import { createWorld, outcomes } from "./world.js";

const second = await secondCopy("lib/index.ts");
const world = await createWorld();

test("an error is an instance of its class and of FactError in every copy, and of no other", () => {
  expect(second.FactError).not.toBe(first.FactError);
  const made = { FactError: ["A", "a"], FactRejected: ["A"], FactReadUnavailable: ["a"], RetryLater: [1] };
  for (const [maker, asker] of [
    [first, second],
    [second, first],
  ]) {
    for (const [name, args] of Object.entries(made)) {
      const error = new maker[name](...args);
      const classes = Object.keys(made).filter((other) => error instanceof asker[other]);
      expect(classes).toEqual([...new Set(["FactError", name])]);
    }
  }
});

test("a subclass has only its own instances", () => {
  class Overdrawn extends second.FactRejected {}
  expect(new (Overdrawn as any)("A")).toBeInstanceOf(first.FactRejected);
  expect(new (Overdrawn as any)("A")).toBeInstanceOf(Overdrawn);
  expect(new second.FactRejected("A")).not.toBeInstanceOf(Overdrawn);
  expect(new DeadlinePassed("A", "a")).toBeInstanceOf(DeadlinePassed);
  expect(new first.FactError("A", "a")).not.toBeInstanceOf(DeadlinePassed);
});

test("what only looks like an error of factline is none", () => {
  const lookalike = Object.assign(new Error("a"), { name: "FactRejected", code: "A" });
  for (const value of [lookalike, { ...new first.FactRejected("A") }, null, undefined, "FactRejected", 1])
    expect(value instanceof first.FactError).toBe(false);
});

describe.each([
  ["one copy", first, first],
  ["a handler of a second copy", second, first],
  ["a handler and transactions of a second copy", second, second],
])("with %s", (_, copy: any, { tenantTransactions }: any) => {
  async function published(handlers) {
    const tenantId = randomUUID();
    const references = await world.publish([{ tenantId }]);
    const inbox = world.inbox({ tenantId, tenant: tenantTransactions(world.pool), ...handlers });
    return { tenantId, references, inbox, handle: () => inbox.handleBatch(references) };
  }

  test("the third FactRejected makes a dead letter", async () => {
    const { handle } = await published({ apply: () => Promise.reject(new copy.FactRejected("NO")) });
    const results = [...(await handle()), ...(await handle()), ...(await handle())];
    expect(outcomes(results)).toEqual(["RETRYING", "RETRYING", "DEAD_LETTERED"]);
  });

  test("RetryLater sets when the fact is due", async () => {
    let calls = 0;
    const { inbox, handle } = await published({
      apply: () => (calls++, Promise.reject(new copy.RetryLater(3_600_000))),
    });
    await handle();
    await inbox.sweep();
    expect(calls).toBe(1);
  });

  test("FactReadUnavailable is an outage", async () => {
    const { handle } = await published({ apply: () => Promise.reject(new copy.FactReadUnavailable("away")) });
    await expect(handle()).rejects.toThrow("away");
  });

  test("a defined consumer's follow-up names its cause, and is announced", async () => {
    const [Credited, Closed] = ["credited", "closed"].map((type) =>
      copy.defineFact(type, z.object({}), { sourceDomain: "billing" }),
    );
    const follow = (tx, { tenantId }) => Closed.append(tx, { tenantId, streamId: "next", payload: {} });
    const consumer = first.defineConsumer({ id: "balances", on: [Credited.handle(follow)] });
    const { tenantId, references, handle } = await published(consumer);
    const announced: string[] = [];
    const stop = onAppend((id) => announced.push(id));
    expect(outcomes(await handle().finally(stop))).toEqual(["APPLIED"]);
    expect(announced).toEqual([tenantId]);
    expect(await appendedFacts(world.tenant, { tenantId, streamId: "next" })).toMatchObject([
      { metadata: { causationId: references[0]!.factId } },
    ]);
  });

  test("an append keeps its error's class and code", async () => {
    const append = tenantTransactions(world.pool)("other", (tx) => copy.appendFactIntent(tx, world.intent()));
    await expect(append).rejects.toBeInstanceOf(first.FactError);
    await expect(append).rejects.toMatchObject({ code: "WRONG_TENANT" });
  });
});
