import { appendFactIntent, appendFactIntents, toSubmission } from "factline";
import { expect, test } from "vitest";
import { createWorld, range, times } from "./world.js";

const OUTBOX = "factline.platform_client_fact_outbox";
const versions = (facts) => facts.map((fact) => fact.version);

test("the database writes the same bytes and digest as the library would", async () => {
  const world = await createWorld();
  const [, fact] = await world.append([{}, { version: 7, payload: { z: "\0é", a: 1e21 }, metadata: { who: "me" } }]);
  const [, row] = await world.rows(OUTBOX, "version");
  expect(JSON.parse(row.submission)).toMatchObject({ version: 7, previousVersion: 1, payload: { z: "\0é", a: 1e21 } });
  expect(toSubmission(JSON.parse(row.submission))).toEqual({
    factId: fact.factId,
    digest: fact.digest,
    submission: row.submission,
  });
  expect(fact.factId).toMatch(/^[0-9a-f]{8}-[0-9a-f]{4}-7/);
});

test("a rolled-back fact is never seen, and uses up no version", async () => {
  const world = await createWorld();
  const failing = world.tenant("acme", async (tx) => {
    await appendFactIntent(tx, world.intent());
    throw new Error("no");
  });
  await expect(failing).rejects.toThrow("no");
  expect(await world.rows(OUTBOX)).toEqual([]);
  expect(versions(await world.append([{}]))).toEqual([1]);
});

test("many facts keep the caller's order within each stream, and their results the caller's order", async () => {
  const world = await createWorld();
  const facts = await world.append([
    { streamId: "b" },
    { streamId: "a", version: 5 },
    { streamId: "b" },
    { streamId: "a" },
  ]);
  expect(versions(facts)).toEqual([1, 5, 2, 6]);
  expect(versions(await world.append([{ streamId: "a" }, { streamId: "b" }]))).toEqual([7, 3]);
});

test("the same fact again gives the first result; another under its id is a conflict", async () => {
  const world = await createWorld();
  const same = { factId: "f", payload: { a: 1, b: 2 } };
  const [first, again] = await world.append([same, same]);
  expect(again).toEqual(first);
  expect(await world.append([{ ...same, payload: { b: 2, a: 1 }, version: 1, occurredAt: new Date(0) }])).toEqual([
    first,
  ]);
  for (const other of [{ payload: { a: 1, b: 3 } }, { payload: 2 }, { streamId: "t" }, { factType: "closed" }]) {
    await expect(world.append([{ ...same, ...other }])).rejects.toMatchObject({ code: "FACT_ID_CONFLICT" });
  }
  expect(versions(await world.append([{}]))).toEqual([2]);
});

test("a version at or below the stream's last is a conflict, and takes the whole call with it", async () => {
  const world = await createWorld();
  await world.append([{ version: 3 }]);
  await expect(world.append([{ streamId: "a" }, { version: 3 }])).rejects.toMatchObject({
    code: "STREAM_VERSION_CONFLICT",
    message: 'The stream "s" is at version 3, so it cannot take version 3.',
  });
  expect(await world.rows(OUTBOX)).toHaveLength(1);
});

test("eight writers on one stream, some repeating an id, leave an unbroken chain", async () => {
  const world = await createWorld();
  await Promise.all(
    range(8).map(async (writer) => {
      for (const n of range(20)) await world.append([{ factId: n % 2 ? `shared-${n}` : `own-${writer}-${n}` }]);
    }),
  );
  const chain = (await world.rows(OUTBOX, "version")).map((row) => [Number(row.previous_version), Number(row.version)]);
  expect(chain).toEqual(range(10 + 8 * 10).map((version) => [version - 1, version]));
});

test("an append needs a transaction of the fact's tenant", async () => {
  const world = await createWorld();
  const client = await world.pool.connect();
  await expect(appendFactIntent(world.pool, world.intent())).rejects.toMatchObject({ code: "NO_TENANT" });
  await client.query("set app.current_tenant_id = 'acme'");
  await expect(appendFactIntent(client, world.intent())).rejects.toMatchObject({ code: "NO_TENANT" });
  await client.query("reset app.current_tenant_id; begin");
  await expect(appendFactIntent(client, world.intent())).rejects.toMatchObject({ code: "NO_TENANT" });
  client.release(true);
  await expect(world.tenant("other", (tx) => appendFactIntent(tx, world.intent()))).rejects.toMatchObject({
    code: "WRONG_TENANT",
  });
  await expect(world.append([{}, { tenantId: "other" }])).rejects.toMatchObject({ code: "WRONG_TENANT" });
  expect(await world.rows(OUTBOX)).toEqual([]);
});

test("a bad fact is refused before any SQL runs", async () => {
  const world = await createWorld();
  const tx = { query: () => expect.unreachable() };
  for (const [bad, message] of [
    [{ payload: { n: NaN } }, "Fact 1: payload.n is NaN"],
    [{ streamID: "s" }, 'unknown key "streamID"'],
    [{ version: 1.5 }, "version must be"],
    [{ occurredAt: "2027-01-01 10:00" }, "occurredAt must be"],
    [{ tenantId: "*" }, "tenantId must name one tenant"],
    [{ payload: "x".repeat(120 * 1024) }, "larger than 122880 bytes"],
  ]) {
    await expect(appendFactIntents(tx, [world.intent(), world.intent(bad)])).rejects.toThrow(message);
  }
});

test("a swallowed append error cannot commit the change without its fact", async () => {
  const world = await createWorld();
  await world.append([{}]);
  const swallowing = world.tenant("acme", async (tx) => {
    await tx.query("insert into uniques values ($1)", [2]);
    await appendFactIntent(tx, world.intent({ version: 1 })).catch(() => {});
  });
  await expect(swallowing).rejects.toMatchObject({ code: "TRANSACTION_ABORTED" });
  expect(await world.rows("uniques")).toHaveLength(1);
});

test("an append works inside `apply`, once", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(3));
  let failed = false;
  const apply = async (tx, fact) => {
    await appendFactIntent(tx, world.intent({ streamId: "follow-up", payload: fact.version }));
    if (fact.version === 3 && !failed) throw (failed = true);
  };
  await world.inbox({ apply }).handleBatch(facts);
  await world.inbox({ apply }).sweep();
  const rows = (await world.rows(OUTBOX, "version")).filter((row) => row.stream_id === "follow-up");
  expect(rows.map((row) => JSON.parse(row.submission).payload)).toEqual([1, 2, 3]);
});
