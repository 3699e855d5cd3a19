import { randomUUID } from "node:crypto";
import { appendFactIntent } from "factline";
import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { ALL_WELL, backUp, threeParts } from "./parts.js";

test("a restored consumer is not called caught up, and heals itself", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.consumer);
  await world.flow(["b", { factId: "c", streamId: "t" }]);
  await restore();
  expect(await world.verdicts()).toEqual({
    attention: [expect.stringContaining("behind what it confirmed")],
    caughtUp: false,
    inbox: false,
  });
  await world.inbox.catchUp();
  expect(await world.applied()).toEqual(["a", "b", "c"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

const charge = (fact, more = {}) => ({
  tenantId: "acme",
  sourceDomain: "payments",
  streamId: "card",
  factType: "charged",
  payload: { order: fact.factId },
  ...more,
});
const each = (more) => async (tx, facts) => {
  for (const fact of facts) await appendFactIntent(tx, charge(fact, more(fact)));
};
const HANDLERS = {
  apply: { apply: (tx, fact) => appendFactIntent(tx, charge(fact)) },
  "applyBatch with causedBy": { apply: undefined, applyBatch: each((causedBy) => ({ causedBy })) },
  "applyBatch without it": { apply: undefined, applyBatch: each(() => ({})) },
  "applyBatch that swallows errors": {
    apply: undefined,
    applyBatch: (tx, facts) => each(() => ({}))(tx, facts).catch(() => {}),
  },
};

async function withFollowUps(handlers) {
  const world = await threeParts();
  await world.hub.ledger.register({
    sources: { payments: ["charged"] },
    consumers: [{ consumerId: "bank", sourceDomain: "payments", factTypes: "*" }],
  });
  const charged: string[] = [];
  const charging = world.inboxWith(handlers);
  const bank = world.hub.inbox({ consumerId: "bank", apply: (_tx, fact) => charged.push(fact.payload.order) });
  const admin = createAdmin({ pool: world.consumer.pool, ledgerPool: world.hub.pool });
  return {
    ...world,
    charged,
    charging,
    admin,
    reconcile: () => world.reconcile({ sourceDomains: ["payments"] }, admin),
    async order(facts) {
      await world.append(facts);
      await world.relay();
      await charging.catchUp();
      await world.relay(world.consumer);
      await bank.catchUp();
    },
  };
}

test.for(Object.keys(HANDLERS).flatMap((name) => [[name, true] as const, [name, false] as const]))(
  "a restored consumer doubles no follow-up: %s, reconciled: %s",
  async ([name, reconciled]) => {
    const world = await withFollowUps(HANDLERS[name]);
    await world.order(["1"]);
    const restore = await backUp(world.consumer);
    await world.order(["2", "3"]);
    await restore();
    if (reconciled) await world.reconcile();
    await world.order(["4"]);
    expect(world.charged).toEqual(["1", "2", "3", "4"]);
    expect((await world.admin.failures.list()).items).toEqual([]);
  },
);

test("a follow-up that comes out differently the second time is a dead letter, not a second charge", async () => {
  const world = await withFollowUps({
    apply: (tx, fact) => appendFactIntent(tx, charge(fact, { streamId: randomUUID() })),
  });
  const restore = await backUp(world.consumer);
  await world.order(["1"]);
  await restore();
  await world.order(["2"]);
  expect(world.charged).toEqual(["1", "2"]);
  expect((await world.admin.failures.list()).items).toMatchObject([{ side: "outbox", code: "FACT_ID_CONFLICT" }]);
});

test("follow-ups that are alike are all appended, and work that outlives its handler gets ids of its own", async () => {
  const release = new AbortController();
  const late: Promise<unknown>[] = [];
  const world = await withFollowUps({
    async apply(tx, fact) {
      for (let n = 0; n < 2; n++) await appendFactIntent(tx, charge(fact));
      const released = new Promise((resolve) => release.signal.addEventListener("abort", resolve));
      late.push(released.then(() => world.consumer.tenant("acme", (own) => appendFactIntent(own, charge(fact)))));
    },
  });
  await world.order(["1"]);
  expect(world.charged).toEqual(["1", "1"]);
  release.abort();
  expect(await Promise.all(late)).toMatchObject([{ version: 3, factId: expect.stringMatching(/^.{14}7/) }]);
});

test("an append in a transaction that the handler opens beside its own is not taken for a repeat", async () => {
  let calls = 0;
  const world = await withFollowUps({
    async apply(_tx, fact) {
      await world.consumer.tenant("acme", (own) =>
        appendFactIntent(own, charge(fact, { payload: { order: `call ${++calls}` } })),
      );
      if (calls === 1) throw new Error("once");
    },
  });
  await world.order(["1"]);
  await world.charging.sweep();
  await world.order(["2"]);
  expect(world.charged).toEqual(["call 1", "call 2", "call 3"]);
});

test.for([2, 3].flatMap((turn) => [[turn, true] as const, [turn, false] as const]))(
  "a catch-up confirms nothing that a restore takes away before its transaction %i, confirmed since the copy: %s",
  async ([turn, confirmed]) => {
    const world = await threeParts();
    await world.flow(["a"]);
    const restore = await backUp(world.consumer);
    async function receive(facts) {
      await world.append(facts);
      await world.relay();
      await world.inbox.handleBatch((await world.hub.dispatch()).balances);
    }
    await receive([{ factId: "b", streamId: "t" }]);
    if (confirmed) await world.inbox.catchUp();
    await receive([{ factId: "c", streamId: "u" }]);

    let turns = 0;
    async function tenant(tenantId, work) {
      if (++turns === turn) await restore();
      return world.consumer.tenant(tenantId, work);
    }
    await world.inboxWith({ tenant }).catchUp();
    expect(turns).toBeGreaterThanOrEqual(turn);
    expect((await world.applied()).sort()).toEqual(["a", "b", "c"]);
    expect(await world.verdicts()).toEqual(ALL_WELL);
  },
);
