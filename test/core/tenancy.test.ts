import { appendFactIntent, systemQueries, tenantsWithDueFacts, tenantTransactions } from "factline";
import { afterEach, expect, test, vi } from "vitest";
import { checkRuntime } from "../../lib/postgres/schema/check-runtime.js";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { createTestDatabase } from "../support/index.js";
import { createWorld, outcomes, times } from "./world.js";

afterEach(() => vi.unstubAllEnvs());

test("every table with a tenant has forced isolation and keys that start with the tenant", async () => {
  const { superuser } = await createTestDatabase();
  const { rows } = await superuser.query(`
    select relname, relrowsecurity and relforcerowsecurity as forced,
      exists (select from pg_policy where polrelid = c.oid and polname = 'tenant_isolation') as isolated,
      (select bool_and(indkey[0] = a.attnum) from pg_index where indrelid = c.oid and indisunique) as keyed
    from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attname = 'tenant_id' where relkind = 'r'`);
  expect(rows.length).toBeGreaterThan(12);
  expect(rows.filter((row) => !(row.forced && row.isolated && row.keyed))).toEqual([]);
  expect(
    (await superuser.query("select policyname from pg_policies where 'factline_system' = any (roles)")).rows,
  ).toEqual([]);
  const open =
    "select proname from pg_proc where prosecdef and (has_function_privilege('factline_tenant', oid, 'execute') or proconfig::text not like '%search_path%')";
  expect((await superuser.query(open)).rows).toEqual([]);
});

test.each([false, true])(
  "tenants take turns on one connection and see their own rows or none (PgBouncer: %s)",
  async (pgbouncer) => {
    const world = await createWorld({ pgbouncer });
    for (const tenantId of ["a", "b"]) await world.append([{ tenantId }]);
    const pool = world.db.pgPool({ max: 1 });
    const read = "select tenant_id from factline.platform_client_fact_outbox";
    for (const tenantId of ["a", "b", "a"]) {
      expect((await tenantTransactions(pool)(tenantId, (tx) => tx.query(read))).rows).toEqual([
        { tenant_id: tenantId },
      ]);
      expect((await pool.query(read)).rows).toEqual([]);
    }
    const intrusion = "insert into factline.platform_client_fact_stream values ('b', 'billing', 'x', 1)";
    await expect(tenantTransactions(pool)("a", (tx) => tx.query(intrusion))).rejects.toMatchObject({ code: "42501" });
    expect((await tenantsWithDueFacts(systemQueries(pool))).sort()).toEqual(["a", "b"]);
  },
);

test("two tenants use the same ids, and neither can tell", async () => {
  const world = await createWorld();
  const [a] = await world.publish([{ tenantId: "a", factId: "f", payload: "a's" }]);
  expect(await world.ledger.reader("b", "balances").lookup("f")).toBeNull();
  const [b] = await world.publish([{ tenantId: "b", factId: "f", payload: "b's" }]);
  const seen = [];
  const apply = (_tx, fact) => seen.push([fact.payload, fact.version, fact.position]);
  expect([
    await world.inbox({ tenantId: "a", apply }).handle(a),
    await world.inbox({ tenantId: "b", apply }).handle(b),
  ]).toEqual(["APPLIED", "APPLIED"]);
  expect(seen).toEqual([
    ["a's", 1, 1],
    ["b's", 1, 1],
  ]);
});

test("a role that sees across tenants is refused, with the remedy", async () => {
  const db = await createTestDatabase();
  await checkRuntime(db.pool);
  for (const pool of [db.owner, db.superuser]) {
    await expect(checkRuntime(pool)).rejects.toMatchObject({
      code: "UNSAFE_ROLE",
      message: expect.stringContaining("factline role create"),
    });
  }
});

test("quarantine is capped, and no tenant can read it", async () => {
  const world = await createWorld();
  await quarantine(
    systemQueries(world.pool),
    times(1005, (n) => ({ messageId: `m${n}`, reason: "UNREADABLE", body: "\0" })),
  );
  expect((await world.pool.query("select * from factline.platform_fact_quarantine")).rows).toHaveLength(1000);
  expect(
    (await world.tenant("acme", (tx) => tx.query("select * from factline.platform_fact_quarantine"))).rows,
  ).toEqual([]);
});

test.each(["pg", "neon"])("text of every kind arrives exactly, through %s", async (driver) => {
  const world = await createWorld({ driver });
  const tenantId = ` 株式会社 o'Brien\\ %s $1 `;
  const streamIds = ["注文 7", 'a"b\\', "NULL", "{a,b}", " ", "\uFFFF", "😀", "['x']"];
  const payload = {
    nul: "\0",
    odd: "\uFFFE\uFFFF\u2028\t\n\x7f",
    emoji: "👩🏽‍🚀",
    rtl: "\u202Eשלום",
    numbers: [1e21, 0.1, 5e-324],
    "": JSON.parse('{"__proto__":1}'),
  };
  const facts = await world.publish(
    streamIds.flatMap((streamId) => times(2, (n) => ({ tenantId, streamId, factId: `${streamId}${n}`, payload }))),
  );
  const seen = [];
  const inbox = world.inbox({
    tenantId,
    apply: (_tx, fact) => seen.push([fact.tenantId, fact.streamId, fact.payload]),
  });
  expect(new Set(outcomes(await inbox.handleBatch(facts.filter((fact) => fact.version === 2))))).toEqual(
    new Set(["GAP"]),
  );
  await inbox.handleBatch(
    (await world.dispatch(tenantId)).balances.filter((reference) => reference.factId.endsWith("1")),
  );
  expect(seen).toHaveLength(16);
  expect(seen).toEqual(expect.arrayContaining(streamIds.map((streamId) => [tenantId, streamId, payload])));
});

test("time zones change neither digests nor due times", async () => {
  const fact = { factId: "f", occurredAt: new Date("2027-03-14T09:30:00Z") };
  const [inUtc] = await (await createWorld()).append([fact]);
  vi.stubEnv("TZ", "America/Los_Angeles");
  const world = await createWorld({ pgbouncer: false });
  await world.db.superuser.query(`alter database "${world.db.name}" set timezone = 'Asia/Shanghai'`);
  const pool = world.db.pgPool();
  const tenant = tenantTransactions(pool);
  expect((await pool.query("show timezone")).rows).toEqual([{ TimeZone: "Asia/Shanghai" }]);
  expect(await tenant("acme", (tx) => appendFactIntent(tx, world.intent(fact)))).toEqual(inUtc);
  expect(await world.relay({ tenant })).toMatchObject({ exported: 1 });
  const failing = (backoff) => world.inbox({ tenant, backoff, apply: () => Promise.reject(new Error("no")) });
  await failing(() => 0).handleBatch([inUtc]);
  expect(await failing(() => 60_000).sweep()).toMatchObject({ RETRYING: 1 });
  expect(await world.inbox({ tenant }).sweep()).toMatchObject({ APPLIED: 0 });
  const [row] = await world.rows("factline.platform_client_fact_dead_letter");
  expect(Math.abs(row.next_attempt_at - Date.now())).toBeLessThanOrEqual(60_000);
});

test("pg's own pipeline mode works too", async () => {
  const world = await createWorld();
  const tenant = tenantTransactions(world.db.pgPool({ pipeline: true }));
  const facts = await world.append(times(2));
  await world.relay({ tenant });
  expect(outcomes(await world.inbox({ tenant }).handleBatch(facts))).toEqual(["APPLIED", "APPLIED"]);
});
