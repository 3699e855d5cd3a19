import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { scenesIn } from "../contract/shapes.js";
import { backUp, OPERATOR, range, times } from "./parts.js";

const scene = await scenesIn("a ledger over HTTP");

async function createScene() {
  const world: any = await scene();
  const admin = createAdmin({
    pool: world.ownerDb.pool,
    ledgerPool: world.ledgerDb.pool,
    inboxPool: world.consumerDb.pool,
  });
  return { ...world, reconcile: () => admin.reconcile({ tenantId: world.tenantId }, OPERATOR) };
}

test("a restored owner's facts wait together, also where they take several requests", async () => {
  const world = await createScene();
  await world.flow([{}]);
  const restore = await backUp({ db: world.ownerDb });
  await world.flow(times(2));
  await restore();
  await world.flow(times(60, () => ({ payload: '"'.repeat(55_000) })));
  expect(await world.reconcile()).toMatchObject({ renumbered: 60 });
  await world.inbox().catchUp();
  expect(await world.effects()).toEqual({ s: range(63) });
});

test("a relay notices a restored ledger, and a consumer a restored owner and ledger", async () => {
  const world = await createScene();
  const codes = async () => (await world.failures()).map((row) => row.code);
  await world.flow([{ factId: "注文 1:/%" }]);
  const [ledger, owner] = [await backUp({ db: world.ledgerDb }), await backUp({ db: world.ownerDb })];
  await world.flow([{}]);
  await ledger();
  await world.flow([{}]);
  expect(await codes()).toEqual(["LEDGER_RESTORED"]);

  await owner();
  await world.flow([{}]);
  expect(await world.admin.failures.list({ tenantId: world.tenantId })).toMatchObject({
    items: [{ side: "inbox", code: "LEDGER_RESTORED" }],
  });
  await world.reconcile();
  await world.inbox().sweep();
  expect(await world.effects()).toEqual({ s: [1, 2, 2] });
});
