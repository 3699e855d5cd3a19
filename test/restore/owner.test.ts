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
