import { readGauges } from "factline/admin";
import { expect, test } from "vitest";
import { ALL_WELL, backUp, OPERATOR, threeParts } from "./parts.js";

const NAMES_RECONCILE = expect.arrayContaining([expect.stringMatching(/ledger has lost facts.+factline reconcile/)]);

test("the relay notices a restored ledger with its next fact, and holds the tenant until it is reconciled", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.hub);
  await world.flow(["b"]);
  await world.append([{ factId: "never delivered", streamId: "t" }]);
  await world.relay();
  await restore();

  expect(await world.flow(["c"])).toMatchObject({ exported: 0, deferred: 1, deadLettered: 0 });
  expect(await world.admin.failures.retry({}, OPERATOR)).toMatchObject({ requeued: { exported: 0, pending: 1 } });
  expect(await world.failures()).toEqual({ c: "LEDGER_RESTORED" });
  expect(await world.verdicts()).toEqual({ attention: NAMES_RECONCILE, caughtUp: false, inbox: false });
  expect(await readGauges(world.owner.pool)).toMatchObject({ tenantsToReconcile: 1 });

  expect(await world.reconcile()).toMatchObject({ exportedAgain: 2, findings: [], unchecked: [] });
  await world.flow(["d"]);
  expect(await world.applied()).toEqual(["a", "b", "c", "d", "never delivered"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
  for (const part of [world.owner, world.consumer])
    expect(await readGauges(part.pool)).toMatchObject({ tenantsToReconcile: 0 });
});

test("with nothing to export, the schedule notices, even where another owner has filled the log again", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.hub);
  await world.append(["lost"]);
  await world.relay();
  expect(await world.checkReceipts()).toEqual([]);
  await restore();
  expect((await world.verdicts()).attention).toEqual(NAMES_RECONCILE);

  await world.hub.publish([{ streamId: "another owner's" }, { streamId: "another owner's" }]);
  expect(await world.checkReceipts()).toEqual(["acme"]);
  await world.deliver();
  expect(await world.verdicts()).toMatchObject({ attention: NAMES_RECONCILE, caughtUp: false });
});

test("once one tenant has found a loss, the others are checked", async () => {
  const world = await threeParts();
  const restore = await backUp(world.hub);
  for (const tenantId of ["a", "b", "c"]) {
    await world.owner.append([{ tenantId }]);
    await world.owner.relay({ tenantId, publisher: world.hub.ledger.publisher(tenantId) });
  }
  await restore();
  expect(await world.checkReceipts()).toEqual(["c"]);
  expect((await world.checkReceipts()).sort()).toEqual(["a", "b", "c"]);
});

test("a skip outlasts the time in which the ledger lacks its fact", async () => {
  const world = await threeParts();
  const restore = await backUp(world.hub);
  await world.append(["fraud", "b"]);
  await world.relay();
  await world.deliver(world.inboxWith({ apply: () => Promise.reject(new Error("no")) }));
  expect(await world.admin.failures.skip({}, OPERATOR)).toMatchObject({ affected: 1 });
  await restore();
  await world.deliver();
  await world.reconcile();
  await world.deliver();
  expect(await world.applied()).toEqual(["b"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("facts that the restored registry refuses are listed, and a consumer that it has forgotten stops the reconciling", async () => {
  const world = await threeParts();
  const restore = await backUp(world.hub);
  const late = {
    sources: { billing: ["late"] },
    consumers: [{ consumerId: "v2", sourceDomain: "billing", factTypes: "*", start: "now" }],
  } as any;
  await world.hub.ledger.register(late);
  await world.flow([{ factId: "a", factType: "late" }]);
  await world.consumer.inbox({ consumerId: "v2", trustedLookup: world.hub.ledger.reader("acme", "v2") }).catchUp();
  await restore();
  await expect(world.reconcile()).rejects.toMatchObject({ code: "CONSUMER_NOT_REGISTERED" });
  await world.hub.ledger.register({ consumers: late.consumers });
  expect((await world.reconcile()).findings).toMatchObject([{ code: "EXPORT_FAILED", factId: "a" }]);
});

test("a consumer that is restored to a copy from before the ledger's restore skips no position", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restoreOwner = await backUp(world.owner, world.hub);
  await world.flow([{ factId: "lost", streamId: "t" }]);
  const restoreConsumer = await backUp(world.consumer);
  await restoreOwner();
  await world.flow([{ factId: "new", streamId: "u" }]);
  await restoreConsumer();
  await world.deliver();
  expect(await world.verdicts()).toMatchObject({ attention: NAMES_RECONCILE, caughtUp: false, inbox: false });
  await world.reconcile();
  await world.deliver();
  expect(await world.applied()).toEqual(["a", "lost", "new"]);
});
