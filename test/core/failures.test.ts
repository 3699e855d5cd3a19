import { FactReadUnavailable, FactRejected } from "factline";
import { describe, expect, test } from "vitest";
import { createWorld, outcomes, range, times } from "./world.js";

const FAILURES = "factline.platform_client_fact_dead_letter";
const never = () => new Promise(() => {});

describe.each(["pg", "neon"])("an outage, through %s", (driver) => {
  test("fifty lost connections inside `apply` count nothing, even where `apply` turns them into rejections", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.publish([{}]);
    const apply = (tx) =>
      tx
        .query("select pg_terminate_backend(pg_backend_pid())")
        .catch(() => Promise.reject(new FactRejected("WRAPPED")));
    for (const _ of range(50))
      await expect(world.inbox({ apply }).handleBatch([fact])).rejects.not.toBeInstanceOf(FactRejected);
    expect(await world.rows(FAILURES)).toEqual([]);
    expect(await world.inbox().handle(fact)).toBe("APPLIED");
  });

  test("connections that died while idle are replaced", async () => {
    const world = await createWorld({ driver });
    const [fact] = await world.publish([{}]);
    await Promise.all(range(4).map(() => world.tenant("acme", (tx) => tx.query("select pg_sleep(0.02)"))));
    await world.db.superuser.query(
      "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database() and usename <> current_user",
    );
    expect(await world.inbox().handle(fact)).toBe("APPLIED");
    expect(await world.effects()).toEqual({ s: [1] });
  });
});

test("the ledger being away inside `apply` is an outage, and any other host being away is a fault", async () => {
  const world = await createWorld();
  const facts = await world.publish([{}]);
  const throwing = (error) => world.inbox({ apply: () => Promise.reject(error) }).handleBatch(facts);
  await expect(throwing(new FactReadUnavailable("away"))).rejects.toThrow("away");
  expect(await world.rows(FAILURES)).toEqual([]);
  expect(await throwing(Object.assign(new Error("reset"), { code: "ECONNRESET" }))).toMatchObject([
    { outcome: "RETRYING", code: "ECONNRESET" },
  ]);
});

test("a deadlock is retried at once, a few times, and never counted", async () => {
  const world = await createWorld();
  const [first, second] = await world.publish(times(2));
  let calls = 0;
  const failing = (count) => async (tx, fact) => {
    if (++calls <= count) await tx.query("do $$ begin raise exception 'deadlock' using errcode = '40P01'; end $$");
    await world.write(tx, [fact]);
  };
  expect(await world.inbox({ apply: failing(2) }).handle(first)).toBe("APPLIED");
  await expect(world.inbox({ apply: failing(Infinity) }).handleBatch([second])).rejects.toMatchObject({
    code: "40P01",
  });
  expect(calls).toBe(3 + 5);
  expect(await world.rows(FAILURES)).toEqual([]);
});

test("the third rejection makes a dead letter, for which `apply` is not called again", async () => {
  const world = await createWorld();
  const [fact, next] = await world.publish(times(2));
  let calls = 0;
  const apply = async (tx, rejected) => {
    calls++;
    await world.write(tx, [rejected]);
    throw new FactRejected("NO_SUCH_ACCOUNT");
  };
  for (const attempts of [1, 2, 3, 3]) {
    await expect(world.inbox({ apply }).handle(fact)).rejects.toMatchObject({
      code: "NO_SUCH_ACCOUNT",
      attempts,
      deadLettered: attempts === 3,
    });
  }
  await world.inbox({ apply }).sweep();
  expect(outcomes(await world.inbox({ apply }).handleBatch([fact, next]))).toEqual(["DEAD_LETTERED", "GAP"]);
  expect(calls).toBe(3);
  expect(await world.effects()).toEqual({});
});

test("a fault is parked, left alone until it is due, never a dead letter, and healed by a fix", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(3));
  const bug = new TypeError("a bug");
  const broken = world.inbox({ apply: () => Promise.reject(bug), backoff: undefined });
  for (const _ of range(12)) await expect(broken.handle(facts[0])).rejects.toBe(bug);
  expect(await broken.handleBatch(facts)).toMatchObject([
    { outcome: "RETRYING", attempts: 12 },
    { outcome: "GAP" },
    { outcome: "GAP" },
  ]);
  const [row] = await world.rows(FAILURES);
  expect(row).toMatchObject({ kind: "fault", attempts: 12, last_error: "TypeError: a bug", dead_lettered_at: null });
  expect(row.next_attempt_at - row.last_failed_at).toBeGreaterThan(149_000);
  expect(row.next_attempt_at - row.last_failed_at).toBeLessThan(305_000);
  expect(await world.inbox().sweep()).toMatchObject({ APPLIED: 0 });
  await world.db.superuser.query(`update ${FAILURES} set next_attempt_at = now()`);
  expect(await world.inbox().sweep()).toMatchObject({ APPLIED: 3 });
  expect(await world.rows(FAILURES)).toEqual([]);
});

test("whatever is thrown, its row is written", async () => {
  const world = await createWorld();
  const unreadable = Object.defineProperty(new Error(), "message", { get: () => expect.unreachable() });
  const thrown = [
    new Error("a\0b\ud800"),
    new Error("x".repeat(5e6)),
    undefined,
    null,
    1n,
    Symbol("s"),
    Object.create(null),
    unreadable,
    new FactRejected("a\0\n"),
  ];
  const facts = await world.publish(thrown.map((_, n) => ({ streamId: `s${n}`, payload: n })));
  const results = await world.inbox({ apply: (_tx, fact) => Promise.reject(thrown[fact.payload]) }).handleBatch(facts);
  expect(outcomes(results)).toEqual(thrown.map(() => "RETRYING"));
  const rows = await world.rows(FAILURES, "stream_id");
  expect(rows.map((row) => row.last_error.length <= 2000)).toEqual(thrown.map(() => true));
  expect(rows[0].last_error).toBe("Error: a\uFFFDb\uFFFD");
});

const WAYS_TO_FAIL = {
  "an error before any statement": [() => Promise.reject(new Error("no")), "APPLY_FAILED"],
  "an error after a write": [
    (tx) => tx.query("insert into uniques values (2)").then(() => Promise.reject(new Error("no"))),
    "APPLY_FAILED",
  ],
  "a failing statement": [(tx) => tx.query("insert into uniques values (1)"), "23505"],
  "a swallowed error": [(tx) => tx.query("insert into uniques values (1)").catch(() => {}), "SWALLOWED_SQL_ERROR"],
  "an error that nobody awaits": [(tx) => void tx.query("insert into uniques values (1)"), expect.any(String)],
  "a deferred constraint": [(tx) => tx.query("insert into deferred values (1)"), "23505"],
  "its own COMMIT": [(tx) => tx.query("COMMIT"), "TRANSACTION_CONTROL"],
  "a hang": [never, "APPLY_TIMEOUT"],
  "a hanging statement": [(tx) => tx.query("select pg_sleep(600)"), "APPLY_TIMEOUT"],
};

describe.each(["apply", "applyBatch", "apply in a host's transactions"])(
  "a failing fact holds back its own stream alone: %s",
  (mode) => {
    test.each(Object.entries(WAYS_TO_FAIL))("%s", async (_name, [fail, code]) => {
      const world = await createWorld();
      const facts = await world.publish(["a", "b", "c"].flatMap((streamId) => times(3, () => ({ streamId }))));
      const applyBatch = async (tx, batch) => {
        if (batch.some((fact) => fact.streamId === "b" && fact.version === 2)) return fail(tx);
        await world.write(tx, batch);
      };
      const handler = mode === "applyBatch" ? { applyBatch } : { apply: (tx, fact) => applyBatch(tx, [fact]) };
      const host = mode.includes("host") && { tenant: (tenantId, work) => world.tenant(tenantId, work) };
      const results = await world
        .inbox({ ...handler, ...host, applyTimeoutMs: code === "APPLY_TIMEOUT" ? 1000 : undefined })
        .handleBatch(facts);
      expect(outcomes(results).slice(3, 6)).toEqual(["APPLIED", "RETRYING", "GAP"]);
      expect(await world.effects()).toEqual({ a: [1, 2, 3], b: [1], c: [1, 2, 3] });
      expect(await world.rows(FAILURES)).toMatchObject([
        { stream_id: "b", version: "2", kind: "fault", attempts: 1, last_error_code: code },
      ]);
      expect(await world.rows("factline.platform_client_fact_attempt")).toEqual([]);
      await world.inbox().sweep();
      expect((await world.effects()).b).toEqual([1, 2, 3]);
    });
  },
);

test("a handler may recover from an error with a savepoint", async () => {
  const world = await createWorld();
  const [fact] = await world.publish([{}]);
  const apply = async (tx) => {
    await tx.query("savepoint mine");
    await tx.query("insert into uniques values (1)").catch(() => tx.query("rollback to savepoint mine"));
  };
  expect(await world.inbox({ apply }).handle(fact)).toBe("APPLIED");
});

test("a handler that outlives its deadline cannot write", async () => {
  const world = await createWorld();
  const [fact] = await world.publish([{}]);
  let kept;
  await expect(
    world.inbox({ apply: (tx) => ((kept = tx), never()), applyTimeoutMs: 20 }).handle(fact),
  ).rejects.toMatchObject({ code: "APPLY_TIMEOUT" });
  await expect(kept.query("insert into uniques values (2)")).rejects.toMatchObject({ code: "TRANSACTION_ENDED" });
});

test("a successor that fails while the buffer drains is charged to itself", async () => {
  const world = await createWorld();
  const [first, second] = await world.publish(times(2));
  const inbox = world.inbox({
    apply: (tx, fact) => (fact.version === 2 ? Promise.reject(new FactRejected("BAD")) : world.write(tx, [fact])),
  });
  expect([await inbox.handle(second), await inbox.handle(first)]).toEqual(["GAP", "APPLIED"]);
  expect(await world.rows(FAILURES)).toMatchObject([{ fact_id: second.factId, attempts: 1 }]);
});

test("a fact that is applied again after a rollback is the ledger's copy again", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(2, () => ({ payload: { cents: 1 } })));
  const seen = [];
  const apply = async (tx, fact) => {
    seen.push(fact.payload.cents++);
    if (fact.version++ === 2) await tx.query("select 1 / 0");
  };
  expect(outcomes(await world.inbox({ apply }).handleBatch(facts))).toEqual(["APPLIED", "RETRYING"]);
  expect(seen).toEqual([1, 1, 1]);
});

test("an aborted signal stops between transactions, with progress committed", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(1200));
  const inbox = world.inbox({ applyBatch: (tx, batch) => world.write(tx, batch) });
  await expect(inbox.handleBatch(facts, { signal: AbortSignal.abort() })).rejects.toMatchObject({
    code: "OUT_OF_TIME",
  });
  expect(await world.effects()).toEqual({ s: range(1000) });
  expect(await world.rows("factline.platform_client_fact_attempt")).toEqual([]);
});

test.each([
  ["hangs", never],
  ["fails", (tx) => tx.query("select 1 / 0")],
])("a batch that %s just as each call's time runs out still comes to an end", async (_name, fail) => {
  const world = await createWorld();
  const facts = await world.publish(times(8, (n) => ({ streamId: `s${n}` })));
  let time;
  const applyBatch = (tx, batch) =>
    batch.some((fact) => fact.streamId === "s1") ? (time.abort(), fail(tx)) : world.write(tx, batch);
  const inbox = world.inbox({ applyBatch, applyTimeoutMs: 1000, backoff: () => 300_000 });
  let results;
  for (let calls = 0; !results && calls < 8; calls++) {
    time = new AbortController();
    results = await inbox
      .handleBatch(facts, { signal: time.signal })
      .catch((error) => void expect(error.code).toBe("OUT_OF_TIME"));
  }
  expect(Object.keys(await world.effects())).toHaveLength(7);
  expect(await world.rows(FAILURES)).toMatchObject([{ stream_id: "s1", attempts: 1 }]);
  expect(await world.rows("factline.platform_client_fact_attempt")).toEqual([]);
});

test.each(["begin; select 1; commit", "/* done */ commit", "-- done\nEND;", "select ';'; rollback"])(
  "a handler cannot end the transaction with %j, which would move the watermark past facts that never applied",
  async (text) => {
    const world = await createWorld();
    const facts = await world.publish(times(3));
    const apply = (tx) => tx.query(text).then(() => Promise.reject(new Error("no")));
    const [first] = await world.inbox({ apply }).handleBatch(facts);
    expect(first).toMatchObject({ outcome: "RETRYING", code: "TRANSACTION_CONTROL" });
    await world.inbox().sweep();
    expect(await world.effects()).toEqual({ s: [1, 2, 3] });
  },
);

test("a handler's texts, comments and blocks may speak of committing", async () => {
  const world = await createWorld();
  const [fact] = await world.publish([{}]);
  const text = `select 'a; commit', E'\\'; commit' as "b; end"; do $x$ begin null; end $x$; -- ; commit`;
  expect(await world.inbox({ apply: (tx) => tx.query(text) }).handle(fact)).toBe("APPLIED");
});

test("a parked fact that the ledger lacks for a while goes on when the ledger has it again", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(2));
  await world.inbox({ apply: () => Promise.reject(new Error("a bug")) }).handleBatch(facts);
  const restored = world.inbox({ trustedLookup: async () => null });
  for (const _ of range(3)) await restored.handleBatch([facts[0]]);
  expect(await world.rows(FAILURES)).toMatchObject([
    { last_error_code: "LEDGER_RESTORED", stream_id: "s", dead_lettered_at: null },
  ]);
  await world.inbox().sweep();
  expect(await world.effects()).toEqual({ s: [1, 2] });
  expect(await world.rows(FAILURES)).toEqual([]);
});

test("rejections of an early reference are not charged to the fact, even if they land while it is applied", async () => {
  const world = await createWorld();
  const facts = await world.publish([{}]);
  const early = world.inbox({ trustedLookup: async () => null });
  const apply = async () => {
    for (const _ of range(3)) await early.handleBatch(facts);
    throw new Error("a bug");
  };
  expect(await world.inbox({ apply }).handleBatch(facts)).toMatchObject([{ outcome: "RETRYING", attempts: 1 }]);
  expect(await world.rows(FAILURES)).toMatchObject([{ version: "1", rejections: 0 }]);
});

test("a handler that blocks the process until the server gives up on it is a fault, not an outage", async () => {
  const world = await createWorld();
  const facts = await world.publish([{}]);
  const apply = async (tx) => {
    await tx.query("set local idle_in_transaction_session_timeout = 1");
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1100);
  };
  expect(await world.inbox({ apply, applyTimeoutMs: 1000 }).handleBatch(facts)).toMatchObject([
    { outcome: "RETRYING", code: "APPLY_TIMEOUT" },
  ]);
});

test("a COMMIT that gets past the loan, as an ORM's would, commits nothing and loses nothing", async () => {
  const world = await createWorld();
  const facts = await world.publish(times(3));
  let own;
  const tenant = (tenantId, work) => world.tenant(tenantId, (tx) => work((own = tx)));
  const apply = async (tx, fact) => {
    await world.write(tx, [fact]);
    if (fact.version === 2) await own.query("commit");
  };
  const results = await world.inbox({ tenant, apply }).handleBatch(facts);
  expect(outcomes(results)).toEqual(["APPLIED", "RETRYING", "GAP"]);
  expect((await world.rows(FAILURES))[0].last_error).toContain("TRANSACTION_CONTROL");
  await world.inbox().sweep();
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});
