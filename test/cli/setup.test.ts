import { randomBytes } from "node:crypto";
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { changeUrl } from "../../lib/local/database-url.js";
import { fileWith } from "../admin/files.js";
import { createSite } from "../admin/site.js";
import { createTestDatabase } from "../support/index.js";
import { factlineWith } from "./command.js";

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
