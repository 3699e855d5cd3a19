import { createLedger, FactReadUnavailable, toSubmission } from "factline";
import { createAdmin } from "factline/admin";
import { describe, expect, test } from "vitest";
import { createTestDatabase } from "../support/index.js";
import { createWorld, OPERATOR, outcomes, range, times } from "./world.js";

const submission = (factId, previousVersion, version, more = {}) =>
  toSubmission({
    ...{ tenantId: "acme", sourceDomain: "billing", streamId: "s", factType: "credited", payload: {} },
    ...{ occurredAt: "2027-01-01T00:00:00Z", factId, previousVersion, version, ...more },
  });
const verdicts = (results) => results.map((result) => result.code ?? result.position);
const consumer = (consumerId, factTypes, more = {}) => ({
  consumers: [{ consumerId, sourceDomain: "billing", factTypes, ...more }],
});

describe("intake", () => {
  test("takes a stream in any order, and gives a repeat its first receipt", async () => {
    const { publish } = (await createWorld()).ledger.publisher("acme");
    expect(verdicts(await publish([submission("c", 5, 9), submission("a", 0, 1), submission("a", 0, 1)]))).toEqual([
      1, 2, 2,
    ]);
    expect(verdicts(await publish([submission("b", 1, 5), submission("c", 5, 9)]))).toEqual([3, 1]);
  });

  test("rejects each bad fact alone, within a batch and against the stored ones", async () => {
    const { publish } = (await createWorld()).ledger.publisher("acme");
    const batch = [
      submission("a", 2, 5),
      submission("a", 2, 5, { payload: 1 }),
      submission("overlaps", 4, 6),
      submission("encloses", 1, 7),
      submission("typo", 0, 1, { factType: "creditted" }),
      submission("takes the typo's place", 0, 1),
      submission("foreign", 5, 6, { tenantId: "other" }),
      { ...submission("forged", 5, 6), digest: "0".repeat(64) },
      { factId: "text", digest: "0".repeat(64), submission: "plain text" },
    ];
    const expected = [
      1,
      "FACT_ID_CONFLICT",
      "STREAM_VERSION_CONFLICT",
      "STREAM_VERSION_CONFLICT",
      "FACT_TYPE_NOT_REGISTERED",
      2,
    ];
    expect(verdicts(await publish(batch))).toEqual([...expected, "INVALID_FACT", "INVALID_FACT", "INVALID_FACT"]);
    expect(verdicts(await publish(batch.slice(1, 4)))).toEqual(expected.slice(1, 4));
  });

  test("refuses a tenant that is not registered, and a fact past the limit", async () => {
    const world = await createWorld({ registry: { tenants: ["other"] } });
    expect(verdicts(await world.ledger.publisher("acme").publish([submission("a", 0, 1)]))).toEqual([
      "TENANT_NOT_REGISTERED",
    ]);
    expect(await world.rows("factline.platform_fact_log")).toEqual([]);
    const strict = createLedger({ pool: world.pool, maxFactBytes: 1024 }).publisher("acme");
    expect(verdicts(await strict.publish([submission("a", 0, 1, { payload: "x".repeat(1024) })]))).toEqual([
      "FACT_TOO_LARGE",
    ]);
  });

  test("gives dense positions to concurrent batches", async () => {
    const { publish } = (await createWorld()).ledger.publisher("acme");
    const batches = range(8).map((n) => range(20).map((v) => submission(`${n}-${v}`, v - 1, v, { streamId: `s${n}` })));
    const positions = verdicts((await Promise.all([...batches, ...batches].map((batch) => publish(batch)))).flat());
    expect([...new Set(positions)].sort((a: any, b: any) => a - b)).toEqual(range(160));
  });

  test("a stored fact cannot be changed or deleted by the runtime role", async () => {
    const world = await createWorld();
    await world.publish([{}]);
    for (const change of [
      "update factline.platform_fact set submission = '{}'",
      "update factline.platform_fact set version = 9",
      "delete from factline.platform_fact",
    ]) {
      await expect(world.tenant("acme", (tx) => tx.query(change))).rejects.toMatchObject({ code: "42501" });
    }
  });
});

describe("the registry", () => {
  test("merges, and never reactivates or moves a start", async () => {
    const world = await createWorld();
    const [old] = await world.publish([{}]);
    await world.ledger.register(consumer("late", "*", { start: "now" }));
    await world.ledger.deactivate({ consumerId: "balances" }, OPERATOR);
    const changes = await world.ledger.register({
      sources: { billing: ["opened"] },
      consumers: ["late", "balances"].flatMap((id) => consumer(id, "*", { start: "beginning" }).consumers),
    });
    expect(changes).toEqual({ tenants: 0, factTypes: 1, consumers: 0, identities: 0 });
    expect(await world.ledger.reader("acme", "late").lookup(old.factId)).toBeNull();
    await expect(world.ledger.reader("acme", "balances").lookup(old.factId)).rejects.toMatchObject({
      code: "CONSUMER_INACTIVE",
    });
    expect(await world.rows("factline.platform_fact_type")).toHaveLength(3);
  });

  test("names what is wrong, and then stores nothing", async () => {
    const world = await createWorld();
    await world.publish([{}]);
    for (const [registry, code, text] of [
      [{ tenant: ["a"] }, "INVALID_REGISTRY", '"tenant"'],
      [consumer("x", "*", { strat: "now" }), "INVALID_REGISTRY", 'consumers[0]: Unrecognized key: "strat"'],
      [consumer("x", ["*"]), "INVALID_REGISTRY", "consumers[0].factTypes"],
      [consumer("x", "*"), "START_REQUIRED", '"x"'],
      [consumer("x", ["creditted"], { start: "now" }), "FACT_TYPE_NOT_REGISTERED", '"creditted"'],
      [consumer("balances", "*", { sourceDomain: "other" }), "CONSUMER_DOMAIN_CONFLICT", '"billing"'],
    ]) {
      await expect(world.ledger.register({ tenants: ["new"], ...registry })).rejects.toMatchObject({
        code,
        message: expect.stringContaining(text),
      });
    }
    expect(await world.rows("factline.platform_fact_tenant")).toHaveLength(1);
  });

  test("a consumer gets history only from the beginning", async () => {
    const world = await createWorld();
    await world.publish(times(2));
    await world.ledger.register(consumer("rebuilt", "*", { start: "beginning" }));
    await world.ledger.register(consumer("late", "*", { start: "now" }));
    await world.publish([{}]);
    const sent = await world.dispatch();
    for (const consumerId of ["rebuilt", "late"]) await world.inbox({ consumerId }).handleBatch(sent[consumerId]);
    expect(await world.effects({ consumerId: "rebuilt" })).toEqual({ s: [1, 2, 3] });
    expect(await world.effects({ consumerId: "late" })).toEqual({ s: [3] });
  });

  test("a pause stops one tenant's reads and dispatch, and loses nothing", async () => {
    const world = await createWorld();
    const target = { consumerId: "balances", tenantId: "acme" };
    await world.ledger.deactivate(target, OPERATOR);
    const [fact] = await world.publish([{}]);
    await world.publish([{ tenantId: "other" }]);
    expect(await world.ledger.tenantsToDispatch()).toEqual(["other"]);
    expect(await world.dispatch()).toEqual({});
    await expect(world.inbox().handle(fact)).rejects.toBeInstanceOf(FactReadUnavailable);
    await world.ledger.activate(target, OPERATOR);
    expect(outcomes(await world.inbox().handleBatch((await world.dispatch()).balances))).toEqual(["APPLIED"]);
    expect((await world.rows("factline.platform_fact_audit", "at")).map((row) => row.action)).toEqual([
      "consumer.deactivate",
      "consumer.activate",
    ]);
  });

  test("identities are enrolled for one tenant or all, and can be revoked", async () => {
    const ledger = createLedger({ pool: (await createTestDatabase()).pool });
    const who = { appId: "app", subject: "me" };
    await ledger.register({
      readers: [
        { ...who, tenantId: "*", consumerId: "any" },
        { ...who, tenantId: "acme", consumerId: "own" },
      ],
      producers: [{ ...who, tenantId: "acme", sourceDomains: ["billing"] }],
    });
    await ledger.register({ producers: [{ ...who, tenantId: "acme", sourceDomains: ["orders"] }] });
    expect(await ledger.enrolment({ ...who, tenantId: "acme" })).toEqual({
      consumerId: "own",
      writes: ["billing", "orders"],
      erases: [],
    });
    expect(await ledger.revoke({ ...who, tenantId: "acme", role: "reader" }, OPERATOR)).toBe(true);
    expect(await ledger.enrolment({ ...who, tenantId: "acme" })).toMatchObject({ consumerId: "any" });
    expect(await ledger.enrolment({ ...who, tenantId: "other" })).toEqual({
      consumerId: "any",
      writes: [],
      erases: [],
    });
  });
});

describe("a partial scope", () => {
  test("gets its part in order with no gap, and cannot read the rest", async () => {
    const world = await createWorld({ registry: consumer("balances", ["credited"]) });
    const facts = await world.publish(
      ["closed", "credited", "closed", "closed", "credited", "credited"].map((factType) => ({ factType })),
    );
    const found = await Promise.all(facts.map((fact) => world.ledger.reader("acme", "balances").lookup(fact.factId)));
    expect(found.map((fact) => fact && fact.after)).toEqual([null, 0, null, null, 2, 5]);
    for (const reference of (await world.dispatch()).balances)
      expect(await world.inbox().handle(reference)).toBe("APPLIED");
    expect(await world.effects()).toEqual({ s: [2, 5, 6] });
  });

  test.each(["reader", "lookup"])(
    "applies a buffered fact once the missing one turns out to be out of scope (%s)",
    async (way) => {
      const world = await createWorld({ registry: consumer("balances", ["credited"]) });
      const reader = world.ledger.reader("acme", "balances");
      const inbox = world.inbox({ trustedLookup: way === "reader" ? reader : reader.lookup });
      const { publish } = world.ledger.publisher("acme");
      const [first, third] = await publish([submission("1", 0, 1), submission("3", 2, 3)]);
      expect(outcomes(await inbox.handleBatch([first, third]))).toEqual(["APPLIED", "GAP"]);
      await inbox.sweep();
      await publish([submission("2", 1, 2, { factType: "closed" })]);
      await inbox.sweep();
      expect(await world.effects()).toEqual({ s: [1, 3] });
    },
  );

  test("an edit holds from the current position on", async () => {
    const world = await createWorld();
    const both = [{ factType: "closed" }, {}];
    await world.publish(both);
    const inFlight = (await world.dispatch()).balances;
    await createAdmin({ pool: world.pool }).consumers.scope(
      { consumerId: "balances", factTypes: ["credited"] },
      OPERATOR,
    );
    await world.publish(both);
    await world.ledger.register(consumer("balances", "*"));
    await world.publish(both);
    await world.inbox().handleBatch([...(await world.dispatch()).balances, ...inFlight]);
    expect(await world.effects()).toEqual({ s: [1, 2, 4, 5, 6] });
    expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
  });
});

describe("dispatch", () => {
  test("moves a cursor only past what the queue accepted, and a broken queue holds back its own consumer alone", async () => {
    const world = await createWorld();
    await world.ledger.register(consumer("broken", "*"));
    await world.ledger.register(consumer("healthy", "*"));
    const facts = await world.publish(times(10));
    const send = async ({ consumerId }) =>
      ({ balances: 3, healthy: 10 })[consumerId] ?? Promise.reject(new Error("down"));
    const result = await world.ledger.dispatch({ tenantId: "acme", sender: { send }, backoff: () => 0 });
    expect(result).toMatchObject({ dispatched: 13, more: false });
    expect(result.failures.map((failure) => failure.consumerId).sort()).toEqual(["balances", "broken"]);
    const sent = await world.dispatch();
    expect(sent).toEqual({ balances: expect.any(Array), broken: expect.any(Array) });
    expect(sent.balances.map((reference) => reference.factId)).toEqual(facts.slice(3).map((fact) => fact.factId));
    expect(sent.broken).toHaveLength(10);
  });

  test("replay needs permission, and only delivers again", async () => {
    const world = await createWorld();
    await world.publish(times(3));
    await world.inbox().handleBatch((await world.dispatch()).balances);
    const reader = world.ledger.reader("acme", "balances");
    await expect(reader.replay(OPERATOR)).rejects.toMatchObject({ code: "REPLAY_NOT_ALLOWED" });
    await world.ledger.register(consumer("balances", "*", { replayAllowed: true }));
    await reader.replay({ ...OPERATOR, afterPosition: 1 });
    expect(outcomes(await world.inbox().handleBatch((await world.dispatch()).balances))).toEqual([
      "DUPLICATE",
      "DUPLICATE",
    ]);
  });
});

test("the reader does not believe bytes that were changed under their digest", async () => {
  const world = await createWorld();
  const [fact] = await world.publish([{ payload: { cents: 1 } }]);
  await world.db.superuser.query(
    `update factline.platform_fact set submission = replace(submission, '"cents":1', '"cents":9')`,
  );
  await expect(world.inbox().handle(fact)).rejects.toMatchObject({
    name: "FactReadUnavailable",
    code: "BAD_LEDGER_ANSWER",
  });
});

test("a tenant that always has new facts serves all of many consumers in turn", async () => {
  const consumers = times(20, (n) => ({
    consumerId: `c${n}`,
    sourceDomain: "billing",
    factTypes: "*",
    start: "beginning",
  }));
  const world = await createWorld({ registry: { consumers } });
  const served = new Set();
  const send = async ({ consumerId, references }) => (served.add(consumerId), references.length);
  for (const _ of times(2)) {
    await world.publish([{}]);
    await world.ledger.dispatch({ tenantId: "acme", sender: { send }, maxPages: 1 });
  }
  expect(served.size).toBe(20);
});
