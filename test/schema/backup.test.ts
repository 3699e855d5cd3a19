import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { mkdir, symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";
import { expect, inject, test } from "vitest";
import { changeUrl } from "../../lib/local/database-url.js";
import { temporaryFolder } from "../admin/files.js";
import { COMMAND } from "../cli/command.js";
import { CHECKOUT } from "../support/project.js";
import { databaseOfNewOwner, databaseOnNewServer, dumpOf, migratedDatabase, poolOn, query } from "./postgres.js";
import { effectsIn, expectDelivery, faultsOf, serve } from "./service.js";

const page = readFileSync("docs/backups.md", "utf8");
const [BACK_UP, RESTORE] = [...page.matchAll(/```sh\n(.*?)```/gs)].map(([, commands]) => commands);
const cluster = inject("cluster");

/** The example's tables and a service with one fact delivered and one waiting, and a project to run the page in. */
async function project() {
  const [db, folder] = await Promise.all([migratedDatabase(), temporaryFolder()]);
  await db.owner.query(readFileSync("functions/example/schema.sql", "utf8"));
  await db.superuser.query("insert into example_accounts values ('acme', 'a', 500, 1), ('globex', 'b', 700, 1)");
  const service = await expectDelivery(db.owner, db.pool);
  await service.append();

  await mkdir(join(folder, "node_modules"));
  await symlink(CHECKOUT, join(folder, "node_modules/factline"));
  await symlink(join(CHECKOUT, "functions"), join(folder, "functions"));
  const npx = `npx() { shift; ${COMMAND.map((word) => JSON.stringify(word)).join(" ")} "$@"; }`;
  const PATH = cluster.bin + delimiter + process.env.PATH;
  const run = (commands, OWNER_URL) =>
    promisify(execFile)("bash", ["-c", `${npx}\n${commands}`], { cwd: folder, env: { PATH, OWNER_URL } });
  return { db, run, hasDump: () => existsSync(join(folder, "backup.dump")) };
}

test.for([
  ["the same server", () => databaseOfNewOwner(cluster.superuserUrl)],
  ["a new server", databaseOnNewServer],
] as const)("the page's backup restores every row under another owner, on %s", async ([, newDatabase]) => {
  const [{ db, run }, target] = await Promise.all([project(), newDatabase()]);
  await run(BACK_UP, db.ownerUrl);
  const { stdout } = await run(RESTORE, target.ownerUrl);

  const rowsOf = ({ superuserUrl }) => dumpOf(superuserUrl, "--data-only", "--no-owner");
  expect(await rowsOf(target)).toBe(await rowsOf(db));
  expect(await query(target.ownerUrl, "select from example_accounts")).toHaveLength(2);

  const pool = poolOn(/^postgres:.*/m.exec(stdout)?.[0] ?? changeUrl(target.ownerUrl, cluster.runtime));
  expect(await faultsOf(pool)).toEqual([]);
  await (await serve(pool)).run();
  expect(await effectsIn(poolOn(target.ownerUrl))).toEqual({ "acme balances s": [1, 2] });
});

test.for([
  ["drop policy owner_access on example_accounts", /example_accounts.*Give the table a policy/],
  ["create policy less on example_accounts as restrictive using (cents > 600)", /example_accounts/],
  ["drop policy owner_access on factline.platform_fact", /platform_fact.*`factline migrate`/],
] as const)("the page's backup fails, where it would lack rows, after: %s", async ([damage, message]) => {
  const { db, run, hasDump } = await project();
  await db.owner.query(damage);
  await expect(run(BACK_UP, db.ownerUrl)).rejects.toMatchObject({ stderr: expect.stringMatching(message) });
  expect(hasDump()).toBe(false);
});
