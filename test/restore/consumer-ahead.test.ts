// The owner and the ledger go back in time together, and the consumer's own database does not.
import { FactRejected, pruneInbox, systemQueries } from "factline";
import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { ALL_WELL, backUp, OPERATOR, threeParts } from "./parts.js";

const OLD = ["a", "old 2", "old 3"];

async function consumerAhead(options = {}) {
  const world = await threeParts(options);
  await world.flow(["a"]);
  const restore = await backUp(world.owner, world.hub);
  await world.flow(OLD.slice(1));
  await restore();
  return { ...world, restore };
}

test.for([
  ["with a reader", {}],
  ["with a look-up alone", { lookupOnly: true }],
  ["with every processed row pruned", { pruned: true }],
] as any)(
  "new facts under old versions are held, and apply in order after reconciling, %s",
  async ([, options]: any) => {
    const world = await consumerAhead(options);
    if (options.pruned)
      await pruneInbox({ system: systemQueries(world.consumer.pool), tenant: world.consumer.tenant, retentionMs: 0 });
    await world.flow(["b", "c", "d", "e", { factId: "other", streamId: "t" }]);
    expect(await world.failures()).toEqual({ b: "LEDGER_RESTORED", c: "LEDGER_RESTORED", d: "LEDGER_RESTORED" });
    expect((await world.admin.failures.list()).items[0].error).toContain("factline reconcile");
    expect(await world.applied()).toEqual([...OLD, "other"]);
    expect(await world.verdicts()).toMatchObject({ caughtUp: false, inbox: false });

    expect((await world.reconcile()).findings).toMatchObject([
      { code: "CONSUMER_AHEAD", consumerId: "balances", streamId: "s", previousVersion: 1, version: 3 },
    ]);
    await world.deliver();
    expect(await world.applied()).toEqual([...OLD, "other", "b", "c", "d", "e"]);
    expect(await world.verdicts()).toEqual(ALL_WELL);
    expect((await world.reconcile()).findings).toEqual([]);
  },
);

test("a fact that fits the old watermark by its number is held too, even if it comes first or is skipped", async () => {
  const world = await consumerAhead();
  const [, , d] = await world.append(["b", "c", "d"]);
  await world.relay();
  await expect(world.inbox.handle(d)).rejects.toMatchObject({ code: "LEDGER_RESTORED" });
  await world.admin.failures.skip({ factId: "d" }, OPERATOR);
  await world.inbox.sweep();
  await world.reconcile();
  await world.inbox.handleBatch([d]);
  await world.deliver();
  expect(await world.applied()).toEqual([...OLD, "b", "c"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("reconciling before any append hands out no version twice, and a second restore is noticed as well", async () => {
  const world = await consumerAhead();
  expect(await world.verdicts()).toMatchObject({ caughtUp: false, inbox: false });
  const lost = { streamId: "s", previousVersion: 1, version: 3 };
  expect(await world.reconcile()).toMatchObject({
    rangesVoided: 1,
    findings: [
      { code: "OWNER_LOST_FACTS", ...lost },
      { code: "CONSUMER_AHEAD", ...lost },
    ],
  });
  expect(await world.append(["lost again"])).toMatchObject([{ version: 4 }]);
  await world.relay();
  await world.deliver();
  expect(await world.verdicts()).toEqual(ALL_WELL);

  await world.restore();
  await world.flow(["b"]);
  expect(await world.failures()).toEqual({ b: "LEDGER_RESTORED" });
  await world.reconcile();
  await world.flow(["c"]);
  expect(await world.applied()).toEqual([...OLD, "lost again", "b", "c"]);
});

test("reconciling without the consumer's database says so, and its facts are still held", async () => {
  const world = await consumerAhead();
  const admin = createAdmin({ pool: world.owner.pool, ledgerPool: world.hub.pool });
  expect((await world.reconcile({}, admin)).unchecked).toEqual([
    expect.stringMatching(/"balances".+DATABASE_URL_INBOX/),
  ]);
  await world.flow(["b", "c", "d"]);
  expect(Object.keys(await world.failures())).toEqual(["b", "c", "d"]);
  expect((await admin.status()).attention).toEqual([expect.stringContaining("Not checked: the inbox of balances")]);
  expect((await admin.consumers.list()).items).toMatchObject([{ caughtUp: null }]);
});

test("an id that comes again with another digest waits for a skip, and then its stream goes on", async () => {
  const world = await consumerAhead();
  await world.flow(["b", "old 2", "c"]);
  await world.reconcile();
  await world.deliver();
  expect(await world.failures()).toEqual({ "old 2": "PROCESSED_FACT_CONFLICT" });
  await world.admin.failures.skip({}, OPERATOR);
  await world.deliver();
  expect(await world.applied()).toEqual([...OLD, "b", "c"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test.for([[[]], [["b"]], [["b", "c", "d"]]])(
  "a stream goes on after losing a parked fact and the one behind it, with %j appended",
  async ([early]) => {
    const world = await threeParts();
    await world.flow(["a"]);
    const restore = await backUp(world.owner, world.hub);
    const references = await world.append(["parked", "buffered"]);
    await world.relay();
    const refusing = world.inboxWith({ apply: () => Promise.reject(new FactRejected("NO")) });
    for (let attempt = 0; attempt < 3; attempt++) await refusing.handleBatch(references);
    await restore();
    await world.flow(early.length ? early : [{ factId: "other", streamId: "t" }]);

    const { findings } = await world.reconcile();
    expect(findings).toContainEqual(expect.objectContaining({ code: "WAITING_FACT_LOST", factId: "parked" }));
    expect((await world.admin.blockedStreams()).items).toEqual([]);
    await world.flow(["last"]);
    expect((await world.applied()).filter((name) => name !== "other")).toEqual(["a", ...early, "last"]);
    expect(await world.verdicts()).toEqual(ALL_WELL);
  },
);

test("a consumer of some types, which started from a snapshot, is held and released in the same way", async () => {
  const consumers = [{ consumerId: "balances", sourceDomain: "billing", factTypes: ["credited"], start: "beginning" }];
  const world = await threeParts({ registry: { consumers } });
  await world.append(["in snapshot", { factType: "closed" }]);
  await world.relay();
  const restore = await backUp(world.owner, world.hub);
  await world.append(["in snapshot, and lost"]);
  await world.relay();
  await world.inbox.bootstrap([{ sourceDomain: "billing", streamId: "s", version: 3 }], () => {});
  await restore();
  await world.flow(["b", { factType: "closed" }, "c"]);
  expect(await world.applied()).toEqual([]);
  await world.reconcile();
  await world.deliver();
  expect(await world.applied()).toEqual(["b", "c"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("reconciling names the last fact of a watermark that has none, which protects its stream from then on", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.owner, world.hub);
  await world.flow(["old 2"]);
  await world.consumer.db.superuser.query("update factline.platform_client_fact_watermark set last_fact = null");
  expect((await world.reconcile()).findings).toEqual([]);
  await restore();
  await world.flow(["b"]);
  expect(await world.failures()).toEqual({ b: "LEDGER_RESTORED" });
});
