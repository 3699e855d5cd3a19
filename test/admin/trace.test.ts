import { expect, test } from "vitest";
import { createSite, range, times } from "./site.js";

const consumer = { sourceDomain: "billing", start: "beginning" };
const TWO = {
  consumers: [
    { ...consumer, consumerId: "balances", factTypes: "*" },
    { ...consumer, consumerId: "closures", factTypes: ["closed"] },
  ],
};

test("a trace follows a fact through every stage", async () => {
  const site = await createSite({ registry: TWO });
  const trace = () => site.admin.traceFact({ tenantId: "acme", factId: "f" });
  const states = async () => (await trace()).consumers.map((each) => each.state);

  const [reference] = await site.append([{ factId: "f", payload: { note: "\u001b[2J<b>" } }]);
  expect(await trace()).toMatchObject({
    outbox: { exportedAt: null },
    receipt: null,
    version: 1,
    digest: reference.digest,
  });
  expect(await states()).toEqual(["unexported", "unexported"]);
  await site.relay();
  expect(await states()).toEqual(["undispatched", "out-of-scope"]);
  await site.admin.consumers.pause({ consumerId: "balances" }, site.by);
  expect(await states()).toEqual(["paused", "out-of-scope"]);
  await site.admin.consumers.resume({ consumerId: "balances" }, site.by);
  await site.dispatch();
  expect(await states()).toEqual(["dispatched", "out-of-scope"]);
  await site.inbox().handle(reference);
  expect(await trace()).toMatchObject({
    receipt: { position: 1 },
    submission: (await site.rows("factline.platform_fact"))[0].submission,
    consumers: [{ state: "applied", dispatched: true, processedAt: expect.any(String) }, { dispatched: false }],
  });

  await site.db.superuser.query(
    "delete from factline.platform_client_fact_processed; delete from factline.platform_client_fact_outbox",
  );
  expect(await trace()).toMatchObject({ outbox: null, consumers: [{ state: "passed" }, {}] });
});

test("a trace shows the error, the next attempt and the fact that blocks", async () => {
  const site = await createSite();
  await site.deliver([{}, { factId: "poison", payload: { fail: "no column" } }, { factId: "behind" }]);
  await site.publish([{ factId: "undelivered" }]);
  const delivery = async (factId) => (await site.admin.traceFact({ tenantId: "acme", factId })).consumers[0];

  const failure = {
    factId: "poison",
    version: 2,
    error: "Error: no column",
    nextAttemptAt: expect.stringMatching(/Z$/),
  };
  expect(await delivery("poison")).toMatchObject({ state: "retrying", failure });
  for (const id of ["behind", "undelivered"])
    expect(await delivery(id)).toMatchObject({ state: "blocked", blockedBy: { watermark: 1, failure } });
});

test("a forged reference does not make the real fact look failed", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "f" }]);
  await site.inbox().handleBatch([{ factId: "f", digest: "0".repeat(64) }]);
  expect((await site.admin.traceFact({ tenantId: "acme", factId: "f" })).consumers).toMatchObject([
    { state: "applied", failure: null },
  ]);
});

test("a stream's timeline is paged newest first, with what is still in the outbox", async () => {
  const site = await createSite();
  await site.deliver(times(11, (n) => ({ payload: n === 10 ? { reject: "no" } : {} })));
  await site.append([{}, { streamId: "other" }]);
  const stream = { tenantId: "acme", sourceDomain: "billing", streamId: "s" };

  const first = await site.admin.traceStream(stream, { limit: 4 });
  expect(first).toMatchObject({
    head: 12,
    next: 8,
    consumers: [{ watermark: 9, blocked: { failure: { version: 10 } } }],
  });
  expect(first.facts.map((fact) => [fact.version, fact.consumers[0].state])).toEqual([
    [12, "unexported"],
    [11, "blocked"],
    [10, "dead"],
    [9, "applied"],
  ]);
  const rest = await site.admin.traceStream(stream, { throughVersion: first.next! });
  expect(rest).toMatchObject({ head: 12, next: null });
  expect(rest.facts.map((fact) => fact.version)).toEqual(range(8).reverse());
  await expect(site.admin.traceStream({ ...stream, tenantId: "globex" })).rejects.toMatchObject({
    code: "STREAM_NOT_FOUND",
  });
});

test("an id is found as a fact, a stream and a tenant, without knowing the tenant", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "x y" }]);
  await site.append([
    { tenantId: "東", factId: "x y" },
    { tenantId: "東", sourceDomain: "unregistered", streamId: "x y" },
  ]);
  await site.deliver([{ tenantId: "x y" }]);

  expect((await site.admin.search("x y")).items).toEqual([
    { kind: "fact", tenantId: "acme", factId: "x y" },
    { kind: "fact", tenantId: "東", factId: "x y" },
    { kind: "stream", tenantId: "東", sourceDomain: "unregistered", streamId: "x y" },
    { kind: "tenant", tenantId: "x y" },
  ]);
  expect((await site.admin.search("x y", { tenantId: "acme" })).total).toBe(1);
  expect((await site.admin.search("x%")).total).toBe(0);
  await expect(site.admin.traceFact({ tenantId: "x y", factId: "x y" })).rejects.toMatchObject({
    code: "FACT_NOT_FOUND",
  });
});
