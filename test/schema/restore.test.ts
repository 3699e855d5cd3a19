import { join } from "node:path";
import {
  createLedger,
  createRuntimeRole,
  inboxesToSweep,
  pruneInbox,
  pruneOutbox,
  systemQueries,
  tenantsWithDueFacts,
  tenantTransactions,
} from "factline";
import { createAdmin, readGauges } from "factline/admin";
import { expect, inject, test } from "vitest";
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import { temporaryFolder } from "../admin/files.js";
import { createLogin, databaseOnNewServer, migrateAs, migratedDatabase, pgProgram, poolOn, query } from "./postgres.js";
import { effectsIn, expectDelivery, faultsOf, REGISTRY, serve } from "./service.js";

const NAMES_MIGRATE = { code: expect.any(String), message: expect.stringContaining("`factline migrate`") };

/** A service that has delivered one fact and has another in its outbox, and a dump of it. */
async function dumpedService() {
  const db = await migratedDatabase();
  const service = await expectDelivery(db.owner, db.pool);
  await service.admin.status();
  await service.append();
  const dump = join(await temporaryFolder(), "backup.dump");
  await pgProgram("pg_dump", "--format=custom", "--file", dump, db.superuserUrl);
  return { db, service, dump };
}

/** Each call that looks for work across tenants, made without the checks of a function's start. */
function bareCalls(pool) {
  const [system, tenant, ledger] = [systemQueries(pool), tenantTransactions(pool), createLedger({ pool })];
  return [
    () => tenantsWithDueFacts(system),
    () => tenantsWithDueFacts(pool),
    () => inboxesToSweep(system, ["balances"]),
    () => ledger.tenantsToDispatch(),
    () => ledger.dueCheckpoints(),
    () => ledger.register(REGISTRY),
    () => readGauges(system),
    () => pruneOutbox({ system, tenant }),
    () => pruneInbox({ system, tenant }),
  ];
}

const adminCalls = (admin) => [
  () => admin.status(),
  () => admin.activity(),
  () => admin.failures.list(),
  () => admin.blockedStreams(),
  () => admin.tenants.list(),
  () => admin.consumers.list(),
  () => admin.search("s"),
  () => admin.audit(),
];

test.for(["--no-owner", "--no-owner --no-acl"])(
  "after pg_restore %s as another owner, everything refuses until migrate, and then delivery goes on",
  async (flags) => {
    const { db, service: warm, dump } = await dumpedService();
    // Under the same name, so that the functions reconnect and check nothing again.
    const owner = await createLogin(db.superuserUrl);
    await query(inject("cluster").superuserUrl, `drop database ${db.name} with (force)`);
    await query(inject("cluster").superuserUrl, `create database ${db.name} owner ${owner.name}`);
    await pgProgram("pg_restore", ...flags.split(" "), "--exit-on-error", "--dbname", owner.url, dump);

    const cold = await serve(db.pool);
    const functions = [warm.relay, warm.sweep, cold.relay, cold.sweep];
    for (const call of [...functions, ...bareCalls(db.pool), ...adminCalls(warm.admin), ...adminCalls(cold.admin)]) {
      await expect(call(), String(call)).rejects.toMatchObject(NAMES_MIGRATE);
    }
    expect(warm.complaints()).toContainEqual(expect.objectContaining({ reason: NAMES_MIGRATE.message }));
    expect(await faultsOf(db.pool)).toMatchObject([{ result: "problem", remedy: NAMES_MIGRATE.message }]);

    await migrateAs(owner.url);
    await query(owner.url, "grant insert on effects to factline_tenant");
    expect(await faultsOf(db.pool)).toEqual([]);
    await warm.run();
    await warm.append();
    await cold.run();
    expect(await effectsIn(poolOn(owner.url))).toEqual({ "acme balances s": [1, 2, 3] });
  },
);

test("after a restore on a server that lacks the roles, migrate makes them, and delivery goes on", async () => {
  const [{ dump }, { ownerUrl }] = await Promise.all([dumpedService(), databaseOnNewServer()]);
  await expect(pgProgram("pg_restore", "--no-owner", "--dbname", ownerUrl, dump)).rejects.toMatchObject({
    stderr: expect.stringContaining('role "factline_tenant" does not exist'),
  });
  await expect(withClient(ownerUrl, createRuntimeRole)).rejects.toMatchObject(NAMES_MIGRATE);
  const stranger = poolOn((await createLogin(ownerUrl)).url);
  for (const call of bareCalls(stranger)) await expect(call(), String(call)).rejects.toMatchObject(NAMES_MIGRATE);
  await expect(createAdmin({ pool: stranger }).status()).rejects.toMatchObject({ code: "ROLE_LACKS_GRANTS" });

  await migrateAs(ownerUrl);
  await query(ownerUrl, "grant insert on effects to factline_tenant");
  const pool = poolOn(changeUrl(ownerUrl, await withClient(ownerUrl, createRuntimeRole)));
  expect(await faultsOf(pool)).toEqual([]);
  await (await serve(pool)).run();
  expect(await effectsIn(poolOn(ownerUrl))).toEqual({ "acme balances s": [1, 2] });
});

test("a routine that runs as the owner asserts that it sees each forced table that it, or a helper of it, names", async () => {
  const db = await migratedDatabase();
  const { rows: routines } = await db.owner.query(
    "select proname as name, prosecdef as definer, prosrc as text from pg_proc where pronamespace = 'factline'::regnamespace",
  );
  const { rows } = await db.owner.query("select relname from pg_class where relforcerowsecurity");
  const forced = rows.map(({ relname }) => relname);
  const ASSERTION = /assert_visible\([^)]*\)/g;
  const namesIn = (text) => [...text.matchAll(/\bfactline\.(\w+)/g)].map(([, name]) => name);

  /** A helper that is a definer itself makes its own assertion. */
  function unasserted({ text }, asserted: string[] = []): string[] {
    const covered = [...asserted, ...namesIn(text.match(ASSERTION)?.join() ?? "")];
    return namesIn(text.replace(/--.*/g, "").replace(ASSERTION, "")).flatMap((name) => {
      const helper = routines.find((routine) => routine.name === name && !routine.definer);
      if (helper && name !== "assert_visible") return unasserted(helper, covered);
      return forced.includes(name) && !covered.includes(name) ? [name] : [];
    });
  }

  expect(unasserted({ text: "select from factline.platform_fact_log" })).toEqual(["platform_fact_log"]);
  const definers = routines.filter(({ definer }) => definer);
  expect(definers.length).toBeGreaterThan(0);
  expect(definers.flatMap((routine) => unasserted(routine).map((table) => `${routine.name}: ${table}`))).toEqual([]);
  expect(definers.filter(({ text }) => !text.includes("assert_visible(")).map(({ name }) => name)).toEqual([]);
});
