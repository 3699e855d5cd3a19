import { createRuntimeRole } from "factline";
import { expect, inject, test } from "vitest";
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import { databaseOfNewOwner, emptyDatabase, migrateAs, poolOn, query, uniqueName } from "./postgres.js";
import { expectDelivery, faultsOf } from "./service.js";

const { superuserUrl, owner: firstOwner } = inject("cluster");
const [{ server_version_num: serverVersion }] = await query(superuserUrl, "show server_version_num");
const createRole = (url) => withClient(url, (client) => createRuntimeRole(client, { name: uniqueName("runtime") }));

/** Expects a refusal that ends in a statement, runs that as `helperUrl`, and expects a login that works. */
async function expectRemedyToWork({ ownerUrl }, missing, helperUrl) {
  await migrateAs(ownerUrl);
  const error = await createRole(ownerUrl).catch((error) => error);
  expect(error).toMatchObject({ code: "OWNER_LACKS_RIGHT", message: expect.stringContaining(missing) });
  await query(helperUrl, error.message.split("run: ")[1]);
  const pool = poolOn(changeUrl(ownerUrl, await createRole(ownerUrl)));
  expect(await faultsOf(pool)).toEqual([]);
  await expectDelivery(poolOn(ownerUrl), pool);
}

test.skipIf(Number(serverVersion) < 160000)("a second owner on a server is told of the ADMIN OPTION", async () => {
  const db = await databaseOfNewOwner(superuserUrl);
  await expectRemedyToWork(db, "ADMIN OPTION", changeUrl(superuserUrl, firstOwner));
});

test("an owner that may not create roles can migrate, and is told what a login takes", async () => {
  const db = await databaseOfNewOwner(superuserUrl, "");
  await query(superuserUrl, `grant factline_tenant, factline_system to ${db.name} with admin option`);
  await expectRemedyToWork(db, "may not create roles", superuserUrl);
});

test("a login cannot be made before the schema", async () => {
  const db = await emptyDatabase();
  await expect(createRole(db.ownerUrl)).rejects.toMatchObject({ code: "SCHEMA_MISSING" });
});
