import { readdirSync, readFileSync } from "node:fs";
import { createRuntimeRole, FactRejected } from "factline";
import ts from "typescript";
import { expect, inject, test } from "vitest";
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import { packagedFiles } from "../../lib/postgres/schema/files.js";
import { OPERATOR } from "../lambda/deployment.js";
import {
  createLogin,
  databaseOfNewOwner,
  emptyDatabase,
  migrateAs,
  migratedDatabase,
  NOTHING_TO_DO,
  poolOn,
  query,
  uniqueName,
} from "./postgres.js";
import { EFFECTS_TABLE, effectsIn, expectDelivery, faultsOf, recording, serve } from "./service.js";

const pathOf = async (url) => (await query(url, "show search_path"))[0].search_path;
const newLoginUrl = async (ownerUrl) =>
  changeUrl(
    ownerUrl,
    await withClient(ownerUrl, (client) => createRuntimeRole(client, { name: uniqueName("runtime") })),
  );

/** The text of each string and template in a source file. */
function literalsIn(path) {
  const texts: string[] = [];
  function visit(node) {
    if (ts.isStringLiteralLike(node) || ts.isTemplateLiteralToken(node)) texts.push(node.text);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(path, readFileSync(path, "utf8"), ts.ScriptTarget.Latest));
  return texts.join("\n;\n");
}

test("no SQL names a table or a routine without its schema", () => {
  const { routines } = packagedFiles();
  const names = routines.map(({ text }) => /^create or replace \w+ factline\.(\w+)/m.exec(text)![1]);
  const unqualified = new RegExp(
    String.raw`\b(from|join|into|update|table|using|truncate)\s+platform_\w*|,\s*platform_\w+\s+(where|\w+\s)|'platform_\w+'::reg|(?<![.\w])(${names.join("|")})\(`,
    "gi",
  );
  const found = (text) => text.replace(/--.*/g, "").match(unqualified) ?? [];
  expect(found("select append($1) from platform_fact join factline.platform_fact_log")).toHaveLength(2);

  const sources = (readdirSync("lib", { recursive: true }) as string[])
    .filter((path) => path.endsWith(".ts") && !path.includes("generated"))
    .map((path) => ({ name: path, text: literalsIn(`lib/${path}`) }))
    .map(({ name, text }) => ({ name, text: /\b(select|insert|update|delete)\b/.test(text) ? text : "" }));
  expect(sources.filter(({ text }) => text.includes("factline.platform_")).length).toBeGreaterThan(20);
  const faults = [...sources, ...routines].flatMap(({ name, text }) => found(text).map((use) => `${name}: ${use}`));
  expect(faults).toEqual([]);
});

test("the functions and the operator's calls work with an empty search_path", async () => {
  const db = await emptyDatabase();
  const withoutPath = (url) => `${url}?options=${encodeURIComponent("-c search_path=")}`;
  await migrateAs(withoutPath(db.ownerUrl));
  await db.owner.query(EFFECTS_TABLE);
  const pool = poolOn(withoutPath(db.url));
  expect((await pool.query("select current_schemas(false)::text as path")).rows).toEqual([{ path: "{}" }]);
  const { apply, ...consumer } = recording();
  const service = await serve(pool, [
    {
      ...consumer,
      apply: (tx, fact) => (fact.payload.bad ? Promise.reject(new FactRejected("BAD")) : apply(tx, fact)),
    },
  ]);
  const { admin } = service;
  await service.register();
  const { factId } = await service.append();
  for (const more of [{ payload: { bad: true } }, {}, { factType: "unknown" }, {}]) await service.append(more);
  await service.send({ group: "junk", body: "junk" });
  for (let period = 0; period < 3; period++) await service.run();

  const stream = { tenantId: "acme", sourceDomain: "billing", streamId: "s" };
  await admin.status();
  await admin.activity();
  await admin.traceFact({ tenantId: "acme", factId });
  await admin.traceStream(stream);
  expect((await admin.search(factId)).total).toBe(1);
  expect((await admin.blockedStreams()).total).toBe(1);
  expect((await admin.failures.retry({ side: "outbox" }, OPERATOR)).affected).toBe(1);
  expect((await admin.failures.skip({}, OPERATOR)).affected).toBe(1);
  expect((await admin.failures.void({}, OPERATOR)).affected).toBe(1);
  expect(await admin.quarantine.clear({}, OPERATOR)).toBe(1);
  await service.run();
  await service.run();
  expect(await effectsIn(db.owner)).toEqual({ "acme balances s": [1, 3, 5] });
  expect((await admin.reconcile({ tenantId: "acme" }, OPERATOR)).findings).toEqual([]);
  expect((await admin.erase(stream, OPERATOR)).ledger).toBeGreaterThan(0);
  await admin.consumers.delete("balances", OPERATOR);
  expect(await faultsOf(pool)).toMatchObject([{ name: "path", result: "warning" }]);
});

test("an owner with a search_path of its own can migrate, make a login and run the service", async () => {
  const { superuserUrl } = inject("cluster");
  const { name, ownerUrl } = await databaseOfNewOwner(superuserUrl);
  await query(superuserUrl, `grant factline_tenant, factline_system to ${name} with admin option`);
  await query(ownerUrl, `create schema shop; alter role ${name} set search_path = shop`);
  await migrateAs(ownerUrl);
  const url = await newLoginUrl(ownerUrl);

  const service = await expectDelivery(poolOn(ownerUrl), poolOn(url));
  expect((await service.admin.status()).unreached).toEqual([]);
  expect(await migrateAs(ownerUrl)).toEqual(NOTHING_TO_DO);
  expect([await pathOf(ownerUrl), await pathOf(url)]).toEqual(["shop", '"$user", public, factline']);
});

test("a new login gets factline after the database's own path", async () => {
  const db = await migratedDatabase();
  await db.owner.query(`alter database ${db.name} set search_path = "My Shop", public`);
  expect(await pathOf(await newLoginUrl(db.ownerUrl))).toBe('"My Shop", public, factline');
});

test.for([
  ["shop, public", "shop, public, factline"],
  ["''", "factline"],
  ["factline, shop", "factline, shop"],
  [`"a; b", not_factline`, `"a; b", not_factline, factline`],
])("migrate turns a login's path %s into %s, in this database alone", async ([before, after]) => {
  const db = await migratedDatabase();
  const login = await createLogin(db.ownerUrl, "in role factline_tenant, factline_system");
  await db.owner.query(`alter role ${login.name} set search_path = ${before}`);
  const elsewhere = changeUrl(login.url, { database: "postgres" });
  const own = await pathOf(elsewhere);
  await migrateAs(db.ownerUrl);
  await migrateAs(db.ownerUrl);
  expect([await pathOf(login.url), await pathOf(elsewhere)]).toEqual([after, own]);
});

test("a login that is dropped while migrate runs gives the error that migrate passes over", async () => {
  const db = await migratedDatabase();
  const { name } = await createLogin(db.ownerUrl);
  const [{ oid }] = await query(db.ownerUrl, `select '${name}'::regrole::oid`);
  await db.owner.query(`drop role ${name}`);
  await expect(db.owner.query("select factline.extend_path($1::oid, false)", [oid])).rejects.toMatchObject({
    code: "42704",
  });
});
