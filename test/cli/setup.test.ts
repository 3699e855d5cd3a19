import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { changeUrl } from "../../lib/local/database-url.js";
import { fileWith, temporaryFolder } from "../admin/files.js";
import { createSite } from "../admin/site.js";
import { databaseOnNewServer, NOTHING_TO_DO } from "../schema/postgres.js";
import { REGISTRY } from "../schema/service.js";
import { createTestDatabase } from "../support/index.js";
import { COMMAND, factlineWith, start } from "./command.js";

test("two migrations at once both succeed, and each file runs once", async () => {
  const db = await createTestDatabase({ migrated: false });
  // Both wait at the migration's lock, so that they truly overlap.
  const gate = await db.superuser.connect();
  await gate.query("select pg_advisory_lock(hashtextextended('platform_fact_migration', 0))");
  const runs = [1, 2].map(() => factlineWith({ DATABASE_URL: db.ownerUrl })("migrate", "--json"));
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'";
  await expect.poll(async () => (await db.superuser.query(waiting)).rowCount).toBe(2);
  gate.release(true);

  const results = await Promise.all(runs);
  expect(results.map((result) => result.code)).toEqual([0, 0]);
  expect(results.flatMap((result) => result.json.applied)).toEqual(
    readdirSync("migrations")
      .filter((name) => name.endsWith(".sql"))
      .sort(),
  );
});

test("the URL that `role create` prints is all that the other commands need", async () => {
  const db = await createTestDatabase();
  const name = `runtime_${randomBytes(6).toString("hex")}`;
  const created = await factlineWith()("role", "create", name, "--database-url", db.ownerUrl);
  const factline = factlineWith({ DATABASE_URL: created.stdout.trim() });

  const registered = await factline(
    "register",
    await fileWith('{"tenants": "*", "sources": {"billing": ["credited"]}}'),
  );
  expect(registered).toMatchObject({
    code: 0,
    stdout: "New or changed: 1 tenant, 1 fact type, 0 consumers, 0 identities.\n",
  });
  expect(await factline("doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("0 problems") });
  expect(await factline("role", "create", `${name}_2`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^OWNER_REQUIRED/),
  });
});

test("`setup` migrates, registers and makes the login once, and is safe to repeat", async () => {
  const { ownerUrl } = await databaseOnNewServer();
  const file = await fileWith(JSON.stringify(REGISTRY));
  const setup = (...args) => factlineWith({ DATABASE_URL: ownerUrl })("setup", ...args);

  const { json: first } = await setup(file, "--json");
  expect(first).toMatchObject({
    applied: expect.arrayContaining(["001_outbox_inbox.sql"]),
    changes: { tenants: 1, factTypes: 1, consumers: 1 },
    role: { name: "factline_runtime" },
  });
  expect((await setup(file, "--json")).json).toEqual({
    ...NOTHING_TO_DO,
    changes: { tenants: 0, factTypes: 0, consumers: 0, identities: 0 },
    role: { name: "factline_runtime", url: null },
  });
  expect((await setup(file)).stdout).toContain("factline_runtime exists, and keeps its password");

  const another = await setup("--no-register", "--role", "second");
  for (const DATABASE_URL of [first.role.url, another.stdout.trim().split("\n").at(-1)]) {
    expect(await factlineWith({ DATABASE_URL })("doctor")).toMatchObject({ code: 0 });
  }
  expect((await setup("--no-register", "--role", "second", "--json")).json.role).toEqual({ name: "second", url: null });
  expect((await setup("--no-register", "--role", "postgres", "--json")).json.error.code).toBe("ROLE_EXISTS");
});

test("`setup` registers the project's own registry, unless there is none or the ledger is elsewhere", async () => {
  const [db, empty] = await Promise.all([createTestDatabase(), temporaryFolder()]);
  const setup = (env, ...args) => factlineWith({ DATABASE_URL: db.ownerUrl, ...env })("setup", "--json", ...args);
  const consumers = async () => (await db.owner.query("select consumer_id from factline.platform_fact_consumer")).rows;

  const inEmptyFolder = ["bash", "-c", 'cd "$0" && "$@"', empty, ...COMMAND, "setup"];
  expect(await start(inEmptyFolder, { DATABASE_URL: db.ownerUrl }).ended).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("has no registry.json"),
  });
  expect(await setup({ FACT_BASE_URL: "http://127.0.0.1:1/api" })).toMatchObject({
    json: { changes: null },
    stderr: expect.stringContaining("FACT_BASE_URL is set"),
  });
  expect((await setup({}, "--no-register")).json.changes).toBeNull();
  expect(await consumers()).toEqual([]);
  expect((await setup({})).json.changes).toMatchObject({ consumers: 1 });
  expect(await consumers()).toHaveLength(1);
});

test("`setup` changes nothing if its file or its login is wrong", async () => {
  const db = await createTestDatabase({ migrated: false });
  const setup = async (DATABASE_URL, ...args) =>
    (await factlineWith({ DATABASE_URL })("setup", "--json", ...args)).json.error.code;
  expect(await setup(db.ownerUrl, await fileWith('{"tenant": "*"}'))).toBe("INVALID_REGISTRY");
  expect(await setup(db.ownerUrl, "registry.json", "--no-register")).toBe("INVALID_USAGE");
  expect(await setup(db.url, "--no-register")).toBe("OWNER_REQUIRED");
  expect((await db.owner.query("select to_regnamespace('factline') as schema")).rows).toEqual([{ schema: null }]);
});

test("`register` offers to requeue what it mends, and follows it to the receipt", async () => {
  const site = await createSite();
  await site.publish([{ factType: "refunded" }, { streamId: "t", factType: "moved" }]);
  const factline = factlineWith({ DATABASE_URL: site.db.url });
  const file = await fileWith('{"sources": {"billing": ["refunded"]}}');

  expect((await factline("register", file)).stdout).toContain("now mends 1 fact in 1 tenant");
  expect((await site.admin.failures.list()).total).toBe(2);
  expect(await factline("register", file, "--requeue")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 got a receipt"),
  });
  expect(await factline("failures", "retry", "--all", "--reason", "again", "--yes")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("1 rejected again: FACT_TYPE_NOT_REGISTERED"),
  });
});

test("`register` says when a consumer reads a domain that nobody has registered", async () => {
  const { db } = await createSite();
  const file = await fileWith('{"consumers": [{"consumerId": "v2", "sourceDomain": "Billing", "factTypes": "*"}]}');
  const { code, stderr } = await factlineWith({ DATABASE_URL: db.url })("register", file);
  expect([code, stderr]).toEqual([0, 'The consumer "v2" reads "Billing", which has no fact types yet.\n']);
});

test("a wrong setting is named, and no password is shown", async () => {
  const db = await createTestDatabase();
  const results = await Promise.all([
    factlineWith()("status", "--json"),
    factlineWith({ DATABASE_URL: db.url })(
      "status",
      "--json",
      "--database-url",
      "psql postgres://u:hunter2@127.0.0.1/d",
    ),
    factlineWith({ DATABASE_URL: changeUrl(db.directUrl, { password: "hunter2", database: "absent" }) })(
      "status",
      "--json",
    ),
  ]);
  expect(results.map(({ code, json }) => [code, json.error.code])).toEqual([
    [2, "SETTING_MISSING"],
    [2, "INVALID_SETTING"],
    [1, "DATABASE_UNREACHABLE"],
  ]);
  expect(JSON.stringify(results)).not.toContain("hunter2");
});
