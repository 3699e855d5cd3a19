import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { appendFactIntent, appendFactIntents, defineFact, FactRejected, RetryLater, startStreams } from "factline";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { checkRuntime } from "../../lib/postgres/schema/check-runtime.js";
import { createWorld, outcomes } from "../core/world.js";
import { signal } from "../typed/signal.js";
import { ORMS } from "./orms.js";

const world = await createWorld();
const { superuser, owner } = world.db;
await owner.query(`
  create table orders (id int primary key);
  create table lines (id int primary key, order_id int references orders);
  grant select, insert on orders, lines to factline_tenant`);

const codeOf = (promise) =>
  promise.then(
    () => "no error",
    (error) => error.code,
  );
const rowsOf = async (table, tenantId) =>
  (await superuser.query(`select * from factline.platform_client_fact_${table} where tenant_id = $1`, [tenantId])).rows;

describe.each(Object.keys(ORMS))("%s", async (name) => {
  const orm = await ORMS[name](world.db);

  /** A tenant of the test's own. */
  function tenant(tenantId: string = randomUUID()) {
    const effect = (db, fact) =>
      orm.effect(db, { tenant: tenantId, consumer: "balances", stream: fact.streamId, version: fact.version });
    return {
      tenantId,
      effect,
      intent: (more = {}) => world.intent({ tenantId, ...more }),
      publish: (...streams) => world.publish(streams.map((streamId) => ({ tenantId, streamId }))),
      inbox: (more = {}) =>
        world.inbox({ tenantId, tenant: orm.tenant, apply: ({ db }, fact) => effect(db, fact), ...more }),
      effects: () => world.effects({ tenantId }),
      rows: (table) => rowsOf(table, tenantId),
    };
  }

  /** Handles the streams a, b and c in one batch, where `fail` runs after the effect of b's first fact. */
  async function withFailure(fail, more = {}) {
    const t = tenant();
    const references = await t.publish("a", "b", "b", "c");
    const apply = async ({ db }, fact) => {
      await t.effect(db, fact);
      if (fact.streamId === "b") await fail(db, fact, t);
    };
    const results = await t.inbox({ apply, backoff: () => 60_000, ...more }).handleBatch(references);
    expect(outcomes(results)).toEqual(["APPLIED", "RETRYING", "GAP", "APPLIED"]);
    expect(await t.effects()).toEqual({ a: [1], c: [1] });
    return { ...t, references, result: results[1] };
  }

  describe("append in the ORM's own transaction", () => {
    test("commits with the change, and the payload arrives as written", async () => {
      // Ids that an ORM might take for a date or a number.
      const t = tenant(new Date().toISOString());
      const payload = { text: "\0 \uffff 😀 ' \" \\ $1 ?", big: 1e21, snake_case: null };
      const appended = await orm.transaction(async (db) => {
        await t.effect(db, { streamId: "change", version: 0 });
        return {
          facts: await appendFactIntents(orm.from(db), [
            t.intent({ streamId: "007", payload }),
            t.intent({ streamId: "007" }),
          ]),
        };
      });
      expect(appended.facts.map((fact) => fact.version)).toEqual([1, 2]);
      expect(await t.effects()).toEqual({ change: [0] });
      await world.relay({ tenantId: t.tenantId });
      const stored = await world.ledger.reader(t.tenantId, "balances").lookup(appended.facts[0].factId);
      expect(stored).toMatchObject({ streamId: "007", digest: appended.facts[0].digest });
      expect(stored.payload).toEqual(payload);
    });

    test("rolls back with the change", async () => {
      const t = tenant();
      const work = async (db) => {
        await t.effect(db, { streamId: "change", version: 0 });
        await appendFactIntent(orm.from(db), t.intent());
        throw new Error("changed my mind");
      };
      await expect(orm.transaction(work)).rejects.toThrow("changed my mind");
      expect([await t.effects(), await t.rows("outbox"), await t.rows("stream")]).toEqual([{}, [], []]);
    });

    test("leaves the transaction without a tenant, so it can append for another and read none", async () => {
      const [one, other] = [tenant(), tenant()];
      await orm.transaction(async (db) => {
        await appendFactIntent(orm.from(db), one.intent());
        await appendFactIntent(orm.from(db), other.intent());
        expect(await orm.raw(db, "select digest from factline.platform_client_fact_outbox")).toHaveLength(0);
      });
      expect([(await one.rows("outbox")).length, (await other.rows("outbox")).length]).toEqual([1, 1]);
    });

    test("refuses what is not a transaction", () => {
      for (const notOne of [orm.root, world.pool, {}, undefined])
        expect(() => orm.from(notOne)).toThrow(expect.objectContaining({ code: "NOT_A_TRANSACTION" }));
    });

    test.each(["commit", "rollback"])("appends nothing once the transaction has ended in %s", async (end) => {
      const t = tenant();
      let kept;
      const work = async (db) => {
        kept = orm.from(db);
        if (end === "rollback") throw new Error(end);
      };
      await orm.transaction(work).catch(() => {});
      await expect(appendFactIntent(kept, t.intent())).rejects.toThrow();
      // Now the pool has lent the same connection to someone else.
      await orm.transaction(() => expect(appendFactIntent(kept, t.intent())).rejects.toThrow());
      expect(await t.rows("outbox")).toEqual([]);
    });

    test("wrapping an ended transaction again does not join the next one on its connection", async () => {
      const t = tenant();
      let ended;
      await orm.transaction(async (db) => void orm.from((ended = db)));
      await orm.transaction(() => expect(appendFactIntent(orm.from(ended), t.intent())).rejects.toThrow());
      expect(await t.rows("outbox")).toEqual([]);
    });

    test("keeps the codes of an append's errors", async () => {
      const t = tenant();
      const append = (more) => orm.transaction((db) => appendFactIntent(orm.from(db), t.intent(more)));
      const first = await append({ factId: "once", version: 5 });
      expect(await append({ factId: "once" })).toEqual(first);
      expect(await codeOf(append({ factId: "once", payload: 1 }))).toBe("FACT_ID_CONFLICT");
      expect(await codeOf(append({ version: 5 }))).toBe("STREAM_VERSION_CONFLICT");
      expect(await codeOf(append({ payload: NaN }))).toBe("INVALID_FACT");
      expect(await codeOf(orm.tenant("other", (tx) => appendFactIntent(tx, t.intent())))).toBe("WRONG_TENANT");
    });
  });

  describe("tenant transactions", () => {
    test("see one tenant each, and leave none on the connection", async () => {
      const [one, other] = [tenant(), tenant()];
      const visible = async (db) =>
        [...(await orm.raw(db, "select tenant_id as id from factline.platform_client_fact_outbox"))].map(
          (row) => row.id,
        );
      for (const t of [one, other]) await orm.tenant(t.tenantId, (tx) => appendFactIntent(tx, t.intent()));
      for (const t of [one, other]) expect(await orm.tenant(t.tenantId, ({ db }) => visible(db))).toEqual([t.tenantId]);
      expect(await visible(orm.root)).toEqual([]);
      expect(await codeOf(orm.tenant("", async () => {}))).toBe("INVALID_ID");
    });

    test("never report success after a swallowed error", async () => {
      const t = tenant();
      const work = async (tx) => {
        await appendFactIntent(tx, t.intent());
        await orm.unique(tx.db, 1).catch(() => {});
      };
      await expect(orm.tenant(t.tenantId, work)).rejects.toThrow();
      expect(await t.rows("outbox")).toEqual([]);
    });

    test("pass the functions' check of the login and the schema", async () => {
      await expect(orm.tenant("acme", checkRuntime)).resolves.toBeUndefined();
    });

    test("start streams from existing rows, giving way to a live write", async () => {
      const t = tenant();
      const [holding, retried] = [signal(), signal()];
      const live = world.tenant(t.tenantId, async (tx) => {
        await appendFactIntent(tx, t.intent());
        holding.send();
        await retried;
      });
      await holding;
      let lists = 0;
      const result = await startStreams({
        tenantId: t.tenantId,
        tenant: orm.tenant,
        fact: defineFact("billing.imported", z.null()),
        list: async (_, after) => (++lists > 1 && retried.send(), after ? [] : ["s"]),
        load: async (_, ids) => ids.map((streamId) => ({ streamId, payload: null })),
      }).finally(retried.send);
      await live;
      expect([result.appended, await t.rows("stream")]).toMatchObject([1, [{ version: "2" }]]);
    });

    test("carry the relay, catching up, gap repair and bootstrap", async () => {
      const t = tenant();
      const scope = { tenantId: t.tenantId, tenant: orm.tenant };
      const references = await world.append(["a", "a", "b", "c", "c"].map((streamId) => t.intent({ streamId })));
      expect(await world.relay(scope)).toMatchObject({ exported: 5 });
      const inbox = t.inbox();
      await inbox.bootstrap([{ sourceDomain: "billing", streamId: "c", version: 1 }], async () => {});
      expect(await inbox.handle(references[1])).toBe("GAP");
      await superuser.query(
        "update factline.platform_client_fact_watermark set repair_at = now() where tenant_id = $1 and repair_at is not null",
        [t.tenantId],
      );
      expect(await inbox.sweep()).toMatchObject({ APPLIED: 2 });
      expect(await inbox.catchUp()).toMatchObject({ APPLIED: 2 });
      expect(await inbox.progress()).toMatchObject({ caughtUp: true });
      expect(await t.effects()).toEqual({ a: [1, 2], b: [1], c: [2] });
      expect(await t.rows("attempt")).toEqual([]);
    });
  });

  describe("apply", () => {
    test("writes through the ORM once and in order", async () => {
      const t = tenant();
      const [first, second, third] = await t.publish("s", "s", "s");
      const inbox = t.inbox();
      expect(outcomes(await inbox.handleBatch([third]))).toEqual(["GAP"]);
      expect(outcomes(await inbox.handleBatch([second, first, first]))).toEqual(["APPLIED", "APPLIED", "DUPLICATE"]);
      expect(await t.effects()).toEqual({ s: [1, 2, 3] });
    });

    test("a failure undoes its writes, holds back its stream alone, and a fixed handler heals it", async () => {
      const t = await withFailure(() => Promise.reject(new TypeError("a bug")));
      expect(t.result).toMatchObject({ code: "APPLY_FAILED", attempts: 1 });
      expect(await t.inbox().handle(t.references[1])).toBe("APPLIED");
      expect(await t.effects()).toEqual({ a: [1], b: [1, 2], c: [1] });
    });

    test("a rejection keeps its code", async () => {
      const { result } = await withFailure(() => Promise.reject(new FactRejected("NO_SUCH_ACCOUNT")));
      expect(result.code).toBe("NO_SUCH_ACCOUNT");
    });

    test("a database error is the fact's fault", async () => {
      const { result } = await withFailure((db) => orm.unique(db, 1));
      expect(result.code).toBe(name === "prisma" ? "P2002" : "23505");
    });

    test("a swallowed database error is a fault too", async () => {
      const { result } = await withFailure((db) => orm.unique(db, 1).catch(() => {}));
      expect(["SWALLOWED_SQL_ERROR", "23505"]).toContain(result.code);
    });

    test("a deferred constraint that fails at commit is charged to its fact", async () => {
      const t = await withFailure((db) => orm.raw(db, "insert into deferred values (1)"));
      expect(await t.rows("dead_letter")).toMatchObject([{ attempts: 1, dead_lettered_at: null }]);
    });

    test("a deadlock is tried again at once, and counts for nothing", async () => {
      const t = tenant();
      const [reference] = await t.publish("s");
      const [mine, theirs] = [0, 1].map(() => 2 + Math.floor(Math.random() * 2 ** 30));
      const rival = await superuser.connect();
      // The rival never looks for the deadlock, so the handler is the one to find it.
      await rival.query(`begin; set local deadlock_timeout = '1h'; insert into uniques values (${theirs})`);
      let calls = 0;
      let rivalDone;
      const apply = async ({ db }, fact) => {
        await t.effect(db, fact);
        if (++calls > 1) return;
        await orm.unique(db, mine);
        rivalDone = rival.query(`insert into uniques values (${mine}); rollback`).finally(() => rival.release());
        const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
        await expect.poll(async () => (await superuser.query(waiting)).rowCount).toBe(1);
        await orm.unique(db, theirs);
      };
      expect(outcomes(await t.inbox({ apply }).handleBatch([reference]))).toEqual(["APPLIED"]);
      await rivalDone;
      expect([calls, await t.effects(), await t.rows("dead_letter")]).toEqual([2, { s: [1] }, []]);
    });

    test.each(["between statements", "in a statement"])("a connection killed %s is an outage", async (when) => {
      const t = tenant();
      const references = await t.publish("s");
      const apply = async ({ db }, fact) => {
        await t.effect(db, fact);
        const [{ pid }] = await orm.raw(db, "select pg_backend_pid() as pid");
        if (when === "in a statement") await orm.raw(db, `select pg_terminate_backend(${pid}), pg_sleep(60)::text`);
        await superuser.query("select pg_terminate_backend($1, 60000)", [pid]);
        await t.effect(db, fact);
      };
      await expect(t.inbox({ apply }).handleBatch(references)).rejects.toThrow();
      expect([await t.rows("dead_letter"), await t.effects()]).toEqual([[], {}]);
      expect(outcomes(await t.inbox().handleBatch(references))).toEqual(["APPLIED"]);
      expect(await t.effects()).toEqual({ s: [1] });
    });

    test.concurrent("a handler that hangs is parked, and cannot write after its deadline", async () => {
      const resume = signal();
      const late = [];
      const hang = (db, fact, t) => (late[late.length] = resume.then(() => t.effect(db, fact)));
      const t = await withFailure(hang, { applyTimeoutMs: 2000 });
      expect(t.result.code).toBe("APPLY_TIMEOUT");
      resume.send();
      expect((await Promise.allSettled(late)).map(({ status }) => status)).toEqual(["rejected"]);
      expect(await t.effects()).toEqual({ a: [1], c: [1] });
    });

    test.concurrent("a statement that hangs does not hold the inbox beyond the deadline", async () => {
      const t = await withFailure((db) => orm.raw(db, "select pg_sleep(600)::text"), { applyTimeoutMs: 2000 });
      expect(t.result.code).toBe("APPLY_TIMEOUT");
    });

    if (name === "prisma")
      test("a slow handler outlasts the client's own transaction time-out", async () => {
        const t = tenant();
        const apply = ({ db }, fact) => sleep(600).then(() => t.effect(db, fact));
        expect(outcomes(await t.inbox({ apply }).handleBatch(await t.publish("s")))).toEqual(["APPLIED"]);
      });

    if (name === "prisma")
      test("a nested write that is under way at a failure commits no part", async () => {
        const rival = await superuser.connect();
        await rival.query("insert into orders values (1)");
        await rival.query("begin; insert into lines values (1, 1)");
        let nested;
        const work = async ({ db }) => {
          nested = db.order
            .update({ where: { id: 1 }, data: { lines: { create: [{ id: 1 }], createMany: { data: [{ id: 2 }] } } } })
            .catch(() => "failed");
          const waiting =
            "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
          await expect.poll(async () => (await superuser.query(waiting)).rowCount).toBe(1);
          setImmediate(() => rival.query("rollback").finally(() => rival.release()));
          throw new Error("gave up");
        };
        await expect(orm.tenant("acme", work)).rejects.toThrow("gave up");
        expect([await nested, await world.rows("lines")]).toEqual(["failed", []]);
      });

    if (name.startsWith("drizzle"))
      test("has Drizzle's relational queries and nested transactions", async () => {
        const t = tenant();
        const apply = async ({ db }, fact) => {
          const undone = db.transaction(async (nested) => {
            await appendFactIntent(orm.from(nested), t.intent({ streamId: "undone" }));
            await orm.unique(nested, 1);
          });
          await expect(undone).rejects.toThrow();
          await db.transaction((nested) => t.effect(nested, fact));
          const where = (row, { eq }) => eq(row.tenant, t.tenantId);
          expect(await db.query.effects.findMany({ where })).toHaveLength(1);
        };
        expect(await t.inbox({ apply }).handle((await t.publish("s"))[0])).toBe("APPLIED");
        expect([await t.effects(), (await t.rows("outbox")).length]).toEqual([{ s: [1] }, 1]);
      });

    test("an outside effect is not repeated when a neighbour's apply rolls back", async () => {
      const prepared = [];
      const prepare = (fact) => void prepared.push(fact.streamId);
      await withFailure((db) => orm.unique(db, 1), { prepare });
      expect(prepared.sort()).toEqual(["a", "b", "c"]);
    });

    test("RetryLater sets when the fact is due", async () => {
      const t = await withFailure(() => Promise.reject(new RetryLater(7_200_000)));
      const [{ next_attempt_at: due }] = await t.rows("dead_letter");
      expect(Math.round((due - Date.now()) / 3_600_000)).toBe(2);
    });

    test("a follow-up fact commits with it, and names its cause and its trace", async () => {
      const t = tenant();
      const traceparent = `00-${"a".repeat(32)}-${"b".repeat(16)}-01`;
      const [cause] = await world.publish([t.intent({ metadata: { traceparent } })]);
      const apply = async (tx) => {
        await appendFactIntent(tx, t.intent({ streamId: "next" }));
        await appendFactIntent(orm.from(tx.db), t.intent({ streamId: "next" }));
      };
      await t.inbox({ apply }).handle(cause);
      const followUps = (await t.rows("outbox")).filter((row) => row.stream_id === "next");
      const metadata = { causationId: cause.factId, correlationId: cause.factId, traceparent };
      expect(followUps.map((row) => JSON.parse(row.submission).metadata)).toEqual([metadata, metadata]);
    });
  });
});
