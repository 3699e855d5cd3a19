import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { drizzle as drizzleOnNeon } from "drizzle-orm/neon-serverless";
import { drizzle as drizzleOnPg } from "drizzle-orm/node-postgres";
import { withReplicas } from "drizzle-orm/pg-core";
import { appendFactIntent, defineFact } from "factline";
import * as adapter from "factline/drizzle";
import { appendedFacts } from "factline/testing";
import { describe, expect, test } from "vitest";
import * as z from "zod";
import { createWorld } from "../core/world.js";
import { closeLater } from "../support/index.js";
import { bundled, ROOT, secondCopy } from "../support/second-copy.js";
import { signal } from "../typed/signal.js";
import { ORMS } from "./orms.js";

const { fromDrizzle, drizzleTransactions } = adapter;
const world = await createWorld();
const refused = { code: "NOT_A_TRANSACTION" };

function tenant() {
  const tenantId = randomUUID();
  return {
    tenantId,
    append: async (tx, from: any = fromDrizzle) => appendFactIntent(from(tx), world.intent({ tenantId })),
    count: async () => (await appendedFacts(world.tenant, { tenantId })).length,
  };
}

/** The transaction that `begin` hands out, once it has ended. */
async function ended(begin, end = "rollback") {
  let kept;
  await begin(async (tx) => {
    kept = tx;
    if (end === "rollback") throw new Error(end);
  }).catch(() => {});
  return kept;
}

async function onClient(drizzle, pool) {
  const client = await pool.connect();
  closeLater(() => client.release());
  const root = drizzle(client);
  return { root, from: fromDrizzle, transaction: (work) => root.transaction(work) };
}

const SINGLE_CLIENTS = {
  "drizzle on one pg client": () => onClient(drizzleOnPg, world.db.pgPool()),
  "drizzle on one neon client": () => onClient(drizzleOnNeon, world.db.neonPool()),
};

describe.each(Object.entries<any>({ ...ORMS, ...SINGLE_CLIENTS }))("%s", async (name, make) => {
  const orm = await make(world.db);

  test.each(["commit", "rollback"])("a transaction first wrapped after its %s joins no other", async (end) => {
    const t = tenant();
    const late = await ended(orm.transaction, end);
    await expect(t.append(late, orm.from)).rejects.toThrow();
    await orm.transaction(async (next) => {
      await t.append(next, orm.from);
      await expect(t.append(late, orm.from)).rejects.toThrow();
    });
    expect(await t.count()).toBe(1);
  });

  test("the branch that outlives a failed Promise.all appends nothing", async () => {
    const t = tenant();
    const resume = signal();
    let late;
    const work = (tx) => Promise.all([(late = resume.then(() => t.append(tx, orm.from))), Promise.reject(new Error())]);
    await expect(orm.transaction(work)).rejects.toThrow();
    await orm.transaction(async () => {
      resume.send();
      await expect(late).rejects.toThrow();
    });
    expect(await t.count()).toBe(0);
  });

  if (name === "prisma")
    test.each(["commit", "rollback"])("a nested transaction appends nothing after its %s", async (end) => {
      const t = tenant();
      await orm.transaction(async (outer) => {
        await outer.$transaction((nested) => t.append(nested, orm.from));
        const late = await ended((work) => outer.$transaction(work), end);
        await expect(t.append(late, orm.from)).rejects.toMatchObject(refused);
        await t.append(outer, orm.from);
      });
      expect(await t.count()).toBe(2);
    });

  if (!name.startsWith("drizzle")) return;
  const openers = [["its own", orm.transaction]];
  if (orm.tenant) openers.push(["factline's", (work, t) => orm.tenant(t.tenantId, ({ db }) => work(db))]);

  describe.each(openers)("in %s transaction", (_, transaction) => {
    test.each(["commit", "rollback"])("a nested one appends while it is open, and not after its %s", async (end) => {
      const t = tenant();
      await transaction(async (outer) => {
        await outer.transaction((nested) => nested.transaction(t.append));
        const late = await ended((work) => outer.transaction(work), end);
        await expect(t.append(late)).rejects.toMatchObject(refused);
        await outer.transaction(() => expect(t.append(late)).rejects.toMatchObject(refused));
        await t.append(outer);
      }, t);
      expect(await t.count()).toBe(2);
    });

    test("a nested one that begins after the end joins no other", async () => {
      const t = tenant();
      const late = await ended((work) => transaction(work, t));
      await transaction(() => expect(late.transaction(t.append)).rejects.toThrow(), t);
      expect(await t.count()).toBe(0);
    });

    test("a second copy of the adapter tells open from ended", async () => {
      const [t, copy] = [tenant(), await secondCopy("lib/postgres/adapters/drizzle.ts")];
      const late = await ended((work) => transaction(work, t));
      await transaction(async (next) => {
        await t.append(next, copy.fromDrizzle);
        await expect(t.append(late, copy.fromDrizzle)).rejects.toThrow();
      }, t);
      expect(await t.count()).toBe(1);
    });
  });

  if (name in SINGLE_CLIENTS)
    test("transactions that overlap on the client, and so are one, append nothing", async () => {
      const t = tenant();
      const work = (tx) => expect(t.append(tx)).rejects.toMatchObject(refused);
      await Promise.all([orm.transaction(work), orm.transaction(work)]);
      await orm.transaction(t.append);
      expect(await t.count()).toBe(1);
    });
});

test("Drizzle's transactions side by side on a pool all append, and keep their settings and results", async () => {
  const [t, db] = [tenant(), drizzleOnPg(world.pool)];
  await Promise.all([1, 2, 3].map(() => db.transaction(t.append)));
  const shown = await db.transaction((tx) => tx.execute("show transaction_isolation"), {
    isolationLevel: "serializable",
  });
  expect([await t.count(), shown.rows]).toEqual([3, [{ transaction_isolation: "serializable" }]]);
});

test("watchDrizzle takes a database with replicas, and nothing that is no database", async () => {
  const [t, primary] = [tenant(), drizzleOnPg(world.pool)];
  await adapter.watchDrizzle(withReplicas(primary, [primary])).transaction(t.append);
  expect(await t.count()).toBe(1);
  for (const other of [world.pool, undefined])
    expect(() => adapter.watchDrizzle(other as any)).toThrow(expect.objectContaining({ code: "INVALID_OPTION" }));
});

describe("a copy of drizzle-orm that the adapter does not import", () => {
  const otherDrizzle = async () => {
    const file = await bundled('export * from "drizzle-orm/node-postgres"', { packages: "bundle", external: ["pg"] });
    return (await import(file)).drizzle(world.db.pgPool({ max: 1 }));
  };

  test("is refused where its transaction began unseen, and is watched from then on", async () => {
    const [t, db] = [tenant(), await otherDrizzle()];
    const late = await ended((work) => db.transaction(work));
    const unseen = { ...refused, message: expect.stringContaining("watchDrizzle(db)") };
    await db.transaction(() => expect(t.append(late)).rejects.toMatchObject(unseen));
    await db.transaction(t.append);
    expect(await t.count()).toBe(1);
  });

  test.each(["watchDrizzle", "drizzleTransactions"])("works from the start after %s", async (call) => {
    const [t, db] = [tenant(), await otherDrizzle()];
    adapter[call](db);
    const late = await ended((work) => db.transaction(work));
    await db.transaction(async (next) => {
      await t.append(next);
      await expect(t.append(late)).rejects.toMatchObject(refused);
    });
    await drizzleTransactions(db)(t.tenantId, (tx) => t.append(tx.db));
    expect(await t.count()).toBe(2);
  });
});

describe("in a process of its own", async () => {
  const file = await bundled('export * from "./lib/postgres/adapters/drizzle.ts"');
  async function run(type, script) {
    const args = ["--no-warnings", `--input-type=${type}`, "-e", script, file, world.db.url];
    return (await promisify(execFile)(process.execPath, args, { cwd: ROOT })).stdout.trim().split("\n");
  }
  const ATTEMPT = `async (tx) => (await import(process.argv[1])).fromDrizzle(tx).query("select 1")`;
  const REPORT = `.then(() => console.log("open"), (error) => console.log(error.code))`;

  test("a CommonJS application's first transaction is seen", async () => {
    const script = `
      require(process.argv[1]);
      const db = require("drizzle-orm/node-postgres").drizzle(process.argv[2]);
      db.transaction(${ATTEMPT})${REPORT}.then(() => db.$client.end());`;
    expect(await run("commonjs", script)).toEqual(["open"]);
  });

  test("a transaction that began before the adapter was imported is refused, and the next is not", async () => {
    const script = `
      const db = (await import("drizzle-orm/node-postgres")).drizzle(process.argv[2]);
      for (const _ of [1, 2]) await db.transaction(${ATTEMPT})${REPORT};
      await db.$client.end();`;
    expect(await run("module", script)).toEqual(["NOT_A_TRANSACTION", "open"]);
  });
});

describe("a bare pg client", () => {
  async function begin(pool, tenantId) {
    const client = await pool.connect();
    await client.query("begin");
    await client.query("select set_config('app.current_tenant_id', $1, true)", [tenantId]);
    return client;
  }

  test("that is lent again while a schema is still checking appends nothing", async () => {
    const [t, pool, checked] = [tenant(), world.db.pgPool({ max: 1 }), signal()];
    const Slow = defineFact(
      "billing.slow",
      z.null().refine(() => checked.then(() => true)),
    );
    const client = await begin(pool, t.tenantId);
    const late = Slow.append(client, { tenantId: t.tenantId, streamId: "s", payload: null });
    await client.query("rollback").finally(client.release);
    const next = await begin(pool, t.tenantId);
    checked.send();
    const outcome = await late.catch((error) => error);
    await next.query("commit").finally(next.release);
    expect([outcome, await t.count()]).toMatchObject([{ code: "TRANSACTION_ENDED" }, 0]);
  });
});
