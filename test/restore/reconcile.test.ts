import { pruneOutbox, systemQueries } from "factline";
import { createAdmin } from "factline/admin";
import { expect, test } from "vitest";
import { factlineWith } from "../cli/command.js";
import { createTestDatabase } from "../support/index.js";
import { ALL_WELL, backUp, OPERATOR, threeParts } from "./parts.js";

const STREAM = { tenantId: "acme", sourceDomain: "billing", streamId: "s" };
const prune = ({ owner }) => pruneOutbox({ system: systemQueries(owner.pool), tenant: owner.tenant, retentionMs: 0 });

test("reconciling a healthy system finds nothing, and repairs nothing", async () => {
  const world = await threeParts();
  await world.flow(["a", { version: 5 }, { streamId: "t" }]);
  await world.admin.erase(STREAM, OPERATOR);
  await world.flow(["after the erasure"]);
  await world.append(["unexported"]);
  const counts = { exportedAgain: 0, renumbered: 0, headsRaised: 0, positionsReset: 0, rangesVoided: 0 };
  expect(await world.reconcile()).toEqual({ tenantId: "acme", ...counts, findings: [], unreached: [], unchecked: [] });
  await world.deliver();
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test.for([
  ["the ledger", ["hub"], false, STREAM],
  ["the ledger, with the outbox pruned", ["hub"], true, STREAM],
  [
    "the ledger, with the outbox pruned and the whole tenant erased",
    ["hub"],
    true,
    { tenantId: "acme", wholeTenant: true },
  ],
  ["the owner", ["owner"], false, STREAM],
  ["both", ["owner", "hub"], false, STREAM],
] as any)(
  "an erasure is listed until it is done again, after a restore of %s",
  async ([, parts, pruned, target]: any) => {
    const world = await threeParts();
    await world.flow(["a"]);
    if (pruned) await prune(world);
    const restore = await backUp(...parts.map((name) => world[name]));
    await world.admin.erase(target, OPERATOR);
    await restore();
    for (let run = 0; run < 2; run++)
      expect((await world.reconcile()).findings).toMatchObject([{ code: "ERASURE_UNDONE", streamId: "s" }]);
    await world.admin.erase(target, OPERATOR);
    expect((await world.reconcile()).findings).toEqual([]);
  },
);

test("versions that nobody has are listed, and their stream goes on once they are given up", async () => {
  const world = await threeParts();
  const restore = await backUp(world.hub);
  await world.append(["lost"]);
  await world.relay();
  await prune(world);
  await restore();
  expect((await world.reconcile()).findings).toMatchObject([
    { code: "MISSING_FROM_LEDGER", previousVersion: 0, version: 1 },
  ]);
  expect(await world.reconcile({ voidMissing: true })).toMatchObject({ rangesVoided: 1, findings: [] });
  await world.flow(["b"]);
  expect(await world.applied()).toEqual(["b"]);
});

test("an empty or missing part is not taken for a healthy one, and nothing is written to it", async () => {
  const [world, empty] = await Promise.all([threeParts(), createTestDatabase()]);
  await world.flow(["a"]);
  const whole = { pool: world.owner.pool, ledgerPool: world.hub.pool, inboxPool: world.consumer.pool };
  const reconcile = (parts) => world.reconcile({}, createAdmin({ ...whole, ...parts }));

  await expect(reconcile({ ledgerPool: empty.pool })).rejects.toMatchObject({ code: "PART_UNREACHABLE" });
  expect(await reconcile({ pool: empty.pool })).toMatchObject({
    headsRaised: 0,
    unchecked: [expect.stringContaining('domain "billing"')],
  });
  expect(await reconcile({ inboxPool: empty.pool })).toMatchObject({
    positionsReset: 0,
    unchecked: [expect.stringContaining('"balances"')],
  });
  expect(
    (
      await empty.superuser.query(
        "select from factline.platform_client_fact_stream union all select from factline.platform_fact",
      )
    ).rows,
  ).toEqual([]);
  expect(await world.verdicts()).toEqual(ALL_WELL);
});

test("status and reconcile exit with 0 only for what they have checked", async () => {
  const [world, empty] = await Promise.all([threeParts(), createTestDatabase()]);
  await world.flow(["a"]);
  const whole = {
    DATABASE_URL: world.owner.db.url,
    DATABASE_URL_FACT: world.hub.db.url,
    DATABASE_URL_INBOX: world.consumer.db.url,
  };
  const reconcile = ["reconcile", "--reason", "a test", "--yes"];
  const codes = (changes, ...commands) =>
    Promise.all(commands.map(async (args) => (await factlineWith({ ...whole, ...changes })(...args)).code));
  const commands = [["status"], ["status", "--partial"], [...reconcile, "--all"]];

  expect(await codes({}, ...commands, [...reconcile, "--tenant", "acne"])).toEqual([0, 0, 0, 4]);
  expect(await codes({ DATABASE_URL_INBOX: "" }, ...commands)).toEqual([3, 0, 3]);
  expect(await codes({ DATABASE_URL: empty.url }, ...commands)).toEqual([3, 0, 3]);
  expect(await codes({ DATABASE_URL: "" }, ...commands, ["status", "--consumer", "balances", "--wait"])).toEqual([
    3, 0, 3, 0,
  ]);
});
