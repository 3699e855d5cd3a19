import { appendFactIntent, createLedger, relayFactIntents, tenantTransactions } from "factline";
import { postgresJsTransactions } from "factline/postgres-js";
import pg from "pg";
import postgres from "postgres";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkRuntime } from "../../lib/postgres/schema/check-runtime.js";
import { ORMS } from "../adapters/orms.js";
import { intent, range } from "../lambda/deployment.js";
import { emptyDatabase, migrateAs, migratedDatabase, NOTHING_TO_DO } from "./postgres.js";
import { EFFECTS_TABLE, effectsIn, faultsOf, recording, REGISTRY, serve } from "./service.js";

const WRITERS = range(6).map((n) => `writer-${n}`);
const TIMEOUTS = ["statement_timeout", "lock_timeout", "idle_in_transaction_session_timeout"];
const SETTINGS = `concat_ws(' ', ${["transaction_isolation", ...TIMEOUTS].map((name) => `current_setting('${name}')`)})`;
const OWN = "read committed 15min 0 1min";

/** A database that gives new connections these settings, and notes those in force at each write to some tables. */
async function hostWith(settings) {
  const db = await migratedDatabase();
  await db.owner.query(`${EFFECTS_TABLE};
    create table seen (write text, settings text);
    grant insert on seen to public;
    create function note() returns trigger language plpgsql as $$
      begin insert into public.seen values (tg_argv[0], ${SETTINGS}); return null; end $$;
    create trigger note after insert on effects execute function note('handler');
    create trigger note after update on factline.platform_client_fact_outbox execute function note('relay');
    create trigger note after insert on factline.platform_fact execute function note('intake');
    create trigger note after insert on factline.platform_client_fact_attempt execute function note('attempt')`);
  await createLedger({ pool: db.owner }).register(REGISTRY);
  for (const [name, value] of Object.entries(settings)) {
    await db.owner.query(`alter role test_runtime in database ${db.name} set ${name} = '${value}'`);
  }
  async function seen() {
    const { rows } = await db.owner.query(
      "select write, array_agg(distinct settings) as settings from seen group by 1",
    );
    return Object.fromEntries(rows.map(({ write, settings }) => [write, settings]));
  }
  return { db, seen };
}

describe.for(["repeatable read", "serializable"])("where the default isolation level is %s", (level) => {
  const host = { default_transaction_isolation: level, ...Object.fromEntries(TIMEOUTS.map((name) => [name, "50s"])) };
  const expected = { handler: [expect.stringMatching(`^${level} `)], relay: [OWN], intake: [OWN], attempt: [OWN] };

  async function expectNoOutage({ db, seen }, service, write) {
    await Promise.all(
      WRITERS.map(async (streamId) => {
        for (const _ of range(3)) {
          await write(streamId);
          await service.run();
        }
      }),
    );
    await service.run();
    expect(service.complaints()).toEqual([]);
    expect(await effectsIn(db.owner)).toEqual(
      Object.fromEntries(WRITERS.map((id) => [`acme balances ${id}`, range(3)])),
    );
    expect(await seen()).toEqual(expected);
  }

  test.for(["pg", "neon", "pipelined pg"])(
    "six writers cause no outage, and only handlers have it: %s",
    async (driver) => {
      const site = await hostWith(host);
      const pool = driver === "neon" ? site.db.neonPool() : site.db.pgPool({ pipeline: driver !== "pg" } as any);
      const service = await serve(pool);
      await expectNoOutage(site, service, (streamId) => service.append({ streamId }));
    },
  );

  test.for(Object.keys(ORMS))("the same holds with the `tenant` of %s", async (name) => {
    const site = await hostWith(host);
    const { tenant } = await ORMS[name](site.db);
    const publisher = createLedger({ pool: site.db.pool }).publisher("acme");
    await expectNoOutage(site, await serve(site.db.pool, [{ ...recording(), tenant }]), async (streamId) => {
      await tenant("acme", (tx) => appendFactIntent(tx, intent({ streamId })));
      await relayFactIntents({ tenantId: "acme", tenant, publisher });
    });
  });
});

describe("where the host's time-outs are short", () => {
  // The statement that replaces them runs under the host's statement_timeout, and a busy machine needs over 1 ms for it.
  const options = "-c lock_timeout=1 -c idle_in_transaction_session_timeout=1 -c statement_timeout=1000";

  /** Holds a lock until `work` has waited for it longer than any of the time-outs. */
  async function behindLock(db, lock, work) {
    const gate = await db.superuser.connect();
    await gate.query(`begin; ${lock}`);
    const working = work();
    const waited = `select from pg_stat_activity
      where datname = current_database() and wait_event_type = 'Lock' and now() - query_start > '1100 ms'`;
    const waiting = expect.poll(async () => (await db.superuser.query(waited)).rowCount).toBeGreaterThan(0);
    try {
      await Promise.race([working, waiting]);
    } finally {
      gate.release(true);
    }
    return working;
  }

  test("the relay waits for a lock, and takes its facts to the queue", async () => {
    const { db, seen } = await hostWith({});
    const [hurried, calm] = await Promise.all([serve(db.pgPool({ options })), serve(db.pool)]);
    await calm.append();
    await behindLock(db, "lock factline.platform_fact_log", hurried.relay);
    expect(hurried.complaints()).toEqual([]);
    expect(await seen()).toEqual({ relay: [OWN], intake: [OWN] });
    expect((await hurried.admin.status()).unreached).toEqual([]);
  });

  test("migrate waits for its turn, and makes the schema", async () => {
    const db = await emptyDatabase();
    const url = `${db.ownerUrl}?options=${encodeURIComponent(options)}`;
    const lock = "select pg_advisory_xact_lock(hashtextextended('platform_fact_migration', 0))";
    await behindLock(db, lock, () => migrateAs(url));
    expect(await migrateAs(db.ownerUrl)).toEqual(NOTHING_TO_DO);
  });

  test("the settings of an own transaction end with it", async () => {
    const { db } = await hostWith({ statement_timeout: "50s" });
    const pool = db.pgPool({ max: 1 });
    await tenantTransactions(pool)("acme", (tx) => tx.query("select"), { own: true });
    await createLedger({ pool }).tenantsToDispatch();
    expect((await pool.query(`select ${SETTINGS} as settings`)).rows).toEqual([{ settings: "read committed 50s 0 0" }]);
  });
});

describe("where the host has type parsers of its own", () => {
  const { BOOL, INT2, INT4, INT8, FLOAT8, NUMERIC, JSON: JSON_, JSONB, TIMESTAMPTZ } = pg.types.builtins;
  const ODD = new Map<number, (text: string) => unknown>([
    ...[BOOL, FLOAT8, JSON_, JSONB, TIMESTAMPTZ].map((oid): any => [oid, String]),
    ...[INT2, INT4, INT8].map((oid): any => [oid, BigInt]),
    [NUMERIC, Number],
  ]);

  /** The driver's own table, which every pool of `pg` and every ORM on one then has. */
  function setOddParsers(except: number[] = []) {
    for (const [oid, parser] of [...ODD].filter(([oid]) => !except.includes(oid))) {
      const usual = pg.types.getTypeParser(oid);
      onTestFinished(() => pg.types.setTypeParser(oid, usual));
      pg.types.setTypeParser(oid, parser);
    }
  }

  test("an ORM that hides its results' types is refused, and not misread", async () => {
    const db = await migratedDatabase();
    setOddParsers();
    const { tenant } = ORMS.kysely(db);
    const refusal = { code: "INVALID_OPTION", message: expect.stringContaining("type parser") };
    const publisher = createLedger({ pool: db.pool }).publisher("acme");
    expect(await tenant("acme", (tx) => appendFactIntent(tx, intent()))).toMatchObject({ version: 1 });
    await expect(tenant("acme", checkRuntime)).rejects.toMatchObject(refusal);
    await expect(relayFactIntents({ tenantId: "acme", tenant, publisher })).rejects.toMatchObject(refusal);
  });

  function oddPostgresJs({ url }) {
    const types = Object.fromEntries(
      [...ODD].map(([oid, parse]) => [oid, { to: oid, from: [oid], serialize: String, parse }]),
    );
    const sql = postgres(url, { prepare: false, types });
    onTestFinished(() => sql.end({ timeout: 0 }));
    return { tenant: postgresJsTransactions(sql) };
  }
  const hosts = { ...ORMS, "postgres.js": oddPostgresJs };

  test.for(["pg", "pipelined pg", ...Object.keys(hosts)])("facts are delivered and counted, on %s", async (name) => {
    const db = await emptyDatabase();
    // These two do not tell a result's types, and Prisma itself fails on such parsers.
    setOddParsers(/prisma|kysely/.test(name) ? [BOOL, INT2, INT4, FLOAT8, ...(name === "prisma" ? [INT8] : [])] : []);
    await migrateAs(db.ownerUrl);
    await db.owner.query(EFFECTS_TABLE);
    const pool = db.pgPool({ pipeline: name === "pipelined pg" } as any);
    const { tenant = tenantTransactions(pool) } = (await hosts[name]?.(db)) ?? {};
    const service = await serve(pool, [{ ...recording(), tenant }]);
    await service.register();
    for (const version of range(2)) {
      expect(await tenant("acme", (tx) => appendFactIntent(tx, intent()))).toMatchObject({ version });
    }
    expect((await service.admin.status()).outbox).toMatchObject({ waiting: 2 });
    const publisher = createLedger({ pool }).publisher("acme");
    expect(await relayFactIntents({ tenantId: "acme", tenant, publisher })).toMatchObject({ exported: 2 });
    await service.run();
    expect(service.complaints()).toEqual([]);
    expect(await effectsIn(db.owner)).toEqual({ "acme balances s": [1, 2] });
    expect(await faultsOf(pool)).toEqual([]);
  });
});
