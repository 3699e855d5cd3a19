import { execFile } from "node:child_process";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { packagedFiles, SCHEMA_VERSION, scriptAfter, versionOf } from "../../lib/postgres/schema/files.js";
import { fileWith, temporaryFolder } from "../admin/files.js";
import { factlineWith } from "../cli/command.js";
import { CHECKOUT } from "../support/project.js";
import { releasedDatabase } from "../upgrade/released.js";
import { dumpOf, emptyDatabase, migrateAs, migratedDatabase, NOTHING_TO_DO, pgProgram, query } from "./postgres.js";
import { faultsOf } from "./service.js";

const { migrations, routines } = packagedFiles();
const schemaOf = (db) => dumpOf(db.superuserUrl, "--schema-only", "--schema=factline");
const NEW_SCHEMA = await schemaOf(await migratedDatabase());

async function expectMigrated(db) {
  expect(await schemaOf(db)).toBe(NEW_SCHEMA);
  expect(await faultsOf(db.pool)).toEqual([]);
  expect(await migrateAs(db.ownerUrl)).toEqual(NOTHING_TO_DO);
}

test("each routine has one file of its name, and no numbered migration makes one", () => {
  const made = (text) =>
    [...text.matchAll(/^\s*create (?:or replace )?(?:function|procedure) ([\w.]+)/gim)].map(([, name]) => name);
  for (const { name, text } of routines) expect(made(text)).toEqual([`factline.${name.replace(/^zz_|\.sql$/g, "")}`]);
  expect(migrations.flatMap(({ text }) => made(text))).toEqual([]);
});

test("every routine that runs as the owner has a fixed search_path", async () => {
  const db = await migratedDatabase();
  const { rows } = await db.owner.query(`
    select proname, 'search_path=pg_catalog, pg_temp' = any (proconfig) as fixed
    from pg_proc where pronamespace = 'factline'::regnamespace and prosecdef`);
  expect(rows.length).toBeGreaterThan(0);
  expect(rows.filter(({ fixed }) => !fixed)).toEqual([]);
});

test("each migration after the first release records its own row", async () => {
  const db = await migratedDatabase();
  expect(
    await query(db.ownerUrl, "select version::int, name from factline.platform_fact_migration order by 1"),
  ).toEqual(
    migrations.map((file) => ({ version: versionOf(file), name: file.name })).filter(({ version }) => version > 11),
  );
});

test("migrate() in a bundle makes factline's schema, beside an application's own migrations", async () => {
  const [db, folder] = await Promise.all([emptyDatabase(), temporaryFolder()]);
  await mkdir(join(folder, "migrations"));
  await writeFile(join(folder, "migrations/001_shop.sql"), "create table shop ()");
  const outfile = join(folder, "dist/app/main.mjs");
  await build({
    stdin: {
      resolveDir: CHECKOUT,
      contents: `
        import pg from "pg";
        import { migrate } from "./lib/index.ts";
        const client = new pg.Client(process.argv[2]);
        await client.connect();
        await migrate(client);
        await client.end();`,
    },
    bundle: true,
    platform: "node",
    format: "esm",
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
    outfile,
  });
  await promisify(execFile)(process.execPath, [outfile, db.ownerUrl], { cwd: folder });
  await expectMigrated(db);
  expect(await query(db.ownerUrl, "select to_regclass('shop') as shop")).toEqual([{ shop: null }]);
});

test("after a team's own tool has run the files one by one, migrate has nothing to do", async () => {
  const db = await emptyDatabase();
  for (const { text } of [...migrations, ...routines]) await query(db.ownerUrl, text);
  await expectMigrated(db);
});

test.for([
  ["the tables", 4],
  ["the numbered files", migrations.length],
] as const)("migrate takes over from a tool that has run %s", async ([, count]) => {
  const db = await emptyDatabase();
  for (const { text } of migrations.slice(0, count)) await query(db.ownerUrl, text);
  await migrateAs(db.ownerUrl);
  await expectMigrated(db);
});

test("the script for a new database is refused by a released one", async () => {
  const db = await releasedDatabase();
  await expect(query(db.ownerUrl, scriptAfter(0))).rejects.toThrow(/^SCHEMA_CONFLICT: The schema public has/);
});

test.for([
  ["a new database", emptyDatabase, []],
  ["a released one", releasedDatabase, ["--after", "11"]],
  ["one that is up to date", migratedDatabase, ["--after", String(SCHEMA_VERSION)]],
] as const)("`migrate --sql` gives psql the script for %s", async ([, database, flags]) => {
  const [db, { stdout }] = await Promise.all([database(), factlineWith()("migrate", "--sql", ...flags)]);
  const file = await fileWith(stdout);
  await pgProgram("psql", "-X", "--single-transaction", "--set=ON_ERROR_STOP=1", "--file", file, db.ownerUrl);
  await expectMigrated(db);
});

test.for([
  ["without --sql", ["--after", "11"]],
  ["beyond this release, whose routines would replace newer ones", ["--sql", "--after", String(SCHEMA_VERSION + 1)]],
] as const)("`migrate --after` is refused %s", async ([, flags]) => {
  expect(await factlineWith()("migrate", ...flags)).toMatchObject({ code: 2, stdout: "" });
});
