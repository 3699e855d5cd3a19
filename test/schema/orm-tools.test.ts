import { execFile } from "node:child_process";
import { readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { temporaryFolder } from "../admin/files.js";
import { CHECKOUT } from "../support/project.js";
import { dumpOf, emptyDatabase, migratedDatabase, query } from "./postgres.js";

/** A project whose ORM has no filter and no list of factline's tables, on a database that factline has migrated. */
async function projectWith(filesFor) {
  const [db, folder] = await Promise.all([migratedDatabase(), temporaryFolder()]);
  await symlink(join(CHECKOUT, "node_modules"), join(folder, "node_modules"));
  const write = (name, text) => writeFile(join(folder, name), text);
  for (const [name, text] of Object.entries(filesFor(db.ownerUrl))) await write(name, text);
  const factline = () => dumpOf(db.superuserUrl, "--schema=factline");
  const before = await factline();
  const env = { ...process.env, PRISMA_HIDE_UPDATE_MESSAGE: "1", NO_COLOR: "1" };

  return {
    write,
    async run(program, ...args) {
      const running = promisify(execFile)(join(folder, "node_modules/.bin", program), args, { cwd: folder, env });
      running.child.stdin!.end();
      const { stdout, stderr } = await running;
      expect(stdout + stderr).not.toMatch(/platform_|error|reset/i);
      return stdout;
    },
    async migrationsIn(name) {
      const paths = (await readdir(join(folder, name), { recursive: true })).filter((path) => path.endsWith(".sql"));
      return Promise.all(paths.sort().map((path) => readFile(join(folder, name, path), "utf8")));
    },
    async expectColumns(names) {
      const columns = "select column_name from information_schema.columns where table_name = 'orders' order by 1";
      expect((await query(db.ownerUrl, columns)).map((row) => row.column_name)).toEqual(names);
      expect(await factline()).toBe(before);
    },
  };
}

const drizzleSchema = (more = "") => `
  import { integer, pgTable, serial } from "drizzle-orm/pg-core";
  export const orders = pgTable("orders", { id: serial().primaryKey(), ${more} });`;
const drizzleFiles = (url) => ({
  "schema.ts": drizzleSchema(),
  "drizzle.config.json": JSON.stringify({ dialect: "postgresql", schema: "./schema.ts", dbCredentials: { url } }),
});

test("drizzle-kit push does not notice factline", async () => {
  const project = await projectWith(drizzleFiles);
  await project.run("drizzle-kit", "push", "--verbose");
  await project.expectColumns(["id"]);
  expect(await project.run("drizzle-kit", "push", "--verbose")).toContain("No changes detected");
});

test("drizzle-kit generate and migrate do not notice factline", async () => {
  const project = await projectWith(drizzleFiles);
  await project.write("schema.ts", drizzleSchema("cents: integer()"));
  await project.run("drizzle-kit", "generate");
  await project.run("drizzle-kit", "migrate");
  await project.expectColumns(["cents", "id"]);
  expect(await project.migrationsIn("drizzle")).toEqual([expect.not.stringMatching(/factline|platform_/)]);
});

const prismaSchema = (more = "") => `
  datasource db {
    provider = "postgresql"
  }
  model orders {
    id Int @id
    ${more}
  }`;
const prismaFiles = (datasource) => ({
  "schema.prisma": prismaSchema(),
  "prisma.config.ts": `export default ${JSON.stringify({ schema: "schema.prisma", datasource })};`,
});

test("prisma migrate dev does not notice factline", async () => {
  const { ownerUrl: shadowDatabaseUrl } = await emptyDatabase();
  const project = await projectWith((url) => prismaFiles({ url, shadowDatabaseUrl }));
  await project.run("prisma", "migrate", "dev", "--name", "first");
  await project.write("schema.prisma", prismaSchema("cents Int?"));
  await project.run("prisma", "migrate", "dev", "--name", "second");
  await project.expectColumns(["cents", "id"]);
  const clean = expect.not.stringMatching(/factline|platform_/);
  expect(await project.migrationsIn("migrations")).toEqual([clean, clean]);
});

test("prisma db push does not notice factline", async () => {
  const project = await projectWith((url) => prismaFiles({ url }));
  await project.run("prisma", "db", "push");
  await project.expectColumns(["id"]);
});
