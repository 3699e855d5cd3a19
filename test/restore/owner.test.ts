import { toSubmission } from "factline";
import { expect, test } from "vitest";
import { ALL_WELL, backUp, OPERATOR, threeParts } from "./parts.js";

async function restoredOwner() {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.owner);
  await world.flow(["old 2", "old 3"]);
  await restore();
  return world;
}

test("status sees a restored owner before it appends, and reconciling raises its heads", async () => {
  const world = await restoredOwner();
  expect(await world.verdicts()).toMatchObject({
    attention: [expect.stringContaining("restore of the owner")],
    caughtUp: false,
  });
  expect(await world.reconcile()).toMatchObject({
    headsRaised: 1,
    findings: [{ code: "OWNER_LOST_FACTS", streamId: "s", previousVersion: 1, version: 3 }],
  });
  await world.flow(["b"]);
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "b"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("facts that a restored owner appends wait together, and reconciling delivers them in their order", async () => {
  const world = await restoredOwner();
  const payload = {
    previousVersion: 1,
    text: ',"previousVersion":1,"sourceDomain":"a","streamId":"b","tenantId":"c","version":2}\\1',
  };
  await world.flow([{ factId: "b", payload }, "c", "d", { factId: "other", streamId: "t" }]);
  await world.flow(["e"]);
  await world.admin.failures.retry({ state: "retrying" }, OPERATOR);
  expect(await world.failures()).toEqual({
    b: "STREAM_VERSION_CONFLICT",
    c: "STREAM_HELD",
    d: "STREAM_HELD",
    e: "STREAM_HELD",
  });
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "other"]);
  expect((await world.verdicts()).attention[0]).toContain("factline reconcile");

  expect(await world.reconcile()).toMatchObject({
    renumbered: 4,
    findings: [{ code: "OWNER_LOST_FACTS", previousVersion: 1, version: 3 }],
  });
  await world.flow(["f"]);
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "other", "b", "c", "d", "e", "f"]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
  const { digest, position, after, ...fact } = (await world.hub.ledger.reader("acme", "balances").lookup("b"))!;
  expect(fact).toMatchObject({ version: 4, previousVersion: 3, payload });
  expect(toSubmission(fact).digest).toBe(digest);
});

test("a fact that a later one has overtaken is listed, and never put behind it", async () => {
  const world = await restoredOwner();
  await world.append(["b", "c", "overtakes"]);
  const delay = (by) =>
    world.owner.db.superuser.query(
      `update factline.platform_client_fact_outbox set next_attempt_at = now() + '${by}' where fact_id in ('b', 'c')`,
    );
  await delay("1 hour");
  await world.relay();
  await delay("0");
  expect(await world.reconcile()).toMatchObject({ renumbered: 0, findings: [{ code: "FACT_CONFLICT", factId: "b" }] });
});

test("a transaction that a restored owner repeats under its old id takes effect once", async () => {
  const world = await restoredOwner();
  expect(await world.flow(["old 2", "old 3", "b"])).toEqual({ exported: 3, deferred: 0, deadLettered: 0 });
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "b"]);
  expect(await world.reconcile()).toMatchObject({ exportedAgain: 0, findings: [] });
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("status still sees a restored owner after it has exported to another stream", async () => {
  const world = await restoredOwner();
  for (const streamId of ["t", "u"]) await world.flow([{ streamId }]);
  expect((await world.admin.status()).restores).toEqual([{ part: "outbox", tenantId: "acme", consumerId: null }]);
  await world.reconcile();
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("another owner of the same domain, in other tenants, is no sign of a restore", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  await world.hub.publish([{ tenantId: "eu" }]);
  expect((await world.admin.status()).restores).toEqual([]);
});

test.for([
  [
    "backs off",
    (world) =>
      world.owner.relay({ publisher: { publish: () => Promise.reject(new Error("away")) }, backoff: () => 60_000 }),
  ],
  [
    "waits for a relay's lease",
    (world) =>
      world.owner.db.superuser.query(
        "insert into factline.platform_client_fact_relay values ('acme', 'x', 'infinity')",
      ),
  ],
] as any)("reconciling keeps the order of a fact that %s", async ([, delay]: any) => {
  const world = await restoredOwner();
  await world.append(["b"]);
  await delay(world);
  expect(await world.reconcile()).toMatchObject({ renumbered: 1, headsRaised: 0 });
  await world.owner.db.superuser.query("delete from factline.platform_client_fact_relay");
  await world.flow(["c"]);
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "b", "c"]);
});

test("voiding the fact in conflict lets those behind it go on at once", async () => {
  const world = await restoredOwner();
  await world.append([{ factId: "b", version: 3 }, "c"]);
  await world.owner.relay({ publisher: world.hub.ledger.publisher("acme"), backoff: () => 60_000 });
  await world.admin.failures.void({ factId: "b" }, OPERATOR);
  await world.flow(["d"]);
  expect(await world.applied()).toEqual(["a", "old 2", "old 3", "c", "d"]);
});

test("renumbering moves a version no further than it must, so the owner's own numbering goes on", async () => {
  const world = await threeParts();
  await world.flow(["a"]);
  const restore = await backUp(world.owner);
  await world.flow([{ factId: "old", version: 1000 }]);
  await restore();
  await world.flow(["b", { factId: "c", version: 1010 }, "d"]);
  expect(await world.reconcile()).toMatchObject({ renumbered: 3 });
  await world.flow([{ factId: "e", version: 1020 }]);
  const reader = world.hub.ledger.reader("acme", "balances");
  const facts = await Promise.all(["b", "c", "d", "e"].map((factId) => reader.lookup(factId)));
  expect(facts.map((fact) => fact!.version)).toEqual([1001, 1010, 1011, 1020]);
  expect(await world.applied()).toEqual(["a", "old", "b", "c", "d", "e"]);
});
