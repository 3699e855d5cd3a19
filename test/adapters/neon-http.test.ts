import { randomUUID } from "node:crypto";
import { neon, neonConfig } from "@neondatabase/serverless";
import { appendStatement, rethrowFactError } from "factline/neon";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { onAppend } from "../../lib/fact/appended.js";
import { createWorld } from "../core/world.js";
import { startNeonEndpoint } from "./neon-endpoint.js";

const world = await createWorld();
const endpoint = await startNeonEndpoint(world.pool);
neonConfig.fetchEndpoint = endpoint.url;
const sql = neon(world.db.url);

let tenantId;
beforeEach(() => void (tenantId = randomUUID()));
const intent = (more = {}) => world.intent({ tenantId, ...more });
const change = () =>
  sql`insert into effects (tenant, consumer, stream, version) values (${tenantId}, 'balances', 'change', 0)`;
const written = async () => ({
  changes: (await world.effects({ tenantId })).change?.length ?? 0,
  facts: (await world.rows("factline.platform_client_fact_outbox")).filter((row) => row.tenant_id === tenantId).length,
});

test("the change and its facts commit in one request, and are delivered as written", async () => {
  const before = endpoint.requests.length;
  const payload = { text: "\0 😀 ' \" \\ $1" };
  const append = appendStatement(sql, [
    intent({ streamId: "z", payload }),
    intent({ streamId: "a" }),
    intent({ streamId: "z" }),
  ]);
  const [, result] = await sql.transaction([change(), append]);
  expect(endpoint.requests.length - before).toBe(1);
  expect(await written()).toEqual({ changes: 1, facts: 3 });

  const facts = append.read(result);
  expect(facts.map((fact) => fact.version)).toEqual([1, 1, 2]);
  await world.relay({ tenantId });
  const stored = await world.ledger.reader(tenantId, "balances").lookup(facts[0].factId);
  expect(stored).toMatchObject({ digest: facts[0].digest, payload });
});

test.each([{ arrayMode: true }, { fullResults: true }, { arrayMode: true, fullResults: true }])(
  "reads a result of %o",
  async (options) => {
    const append = appendStatement(sql, intent({ version: 7 }));
    const [result] = await sql.transaction([append], options);
    expect(append.read(result)).toMatchObject([{ version: 7 }]);
  },
);

test("a later statement that fails takes the fact with it, and its error passes unchanged", async () => {
  const failing = sql.transaction([appendStatement(sql, intent()), sql`insert into uniques values (1)`]);
  await expect(failing.catch(rethrowFactError)).rejects.toMatchObject({ name: "NeonDbError", code: "23505" });
  expect(await written()).toEqual({ changes: 0, facts: 0 });
});

test("a refused append takes the change with it, and keeps its code", async () => {
  const append = appendStatement(sql, [intent({ version: 2 }), intent({ version: 2 })]);
  await expect(sql.transaction([change(), append]).catch(rethrowFactError)).rejects.toMatchObject({
    code: "STREAM_VERSION_CONFLICT",
  });
  expect(await written()).toEqual({ changes: 0, facts: 0 });
});

test("the append leaves no tenant behind, and respects one that is set", async () => {
  const [, rows] = await sql.transaction([
    appendStatement(sql, intent()),
    sql`select from factline.platform_client_fact_outbox`,
  ]);
  expect(rows).toEqual([]);
  const other = sql.transaction([
    sql`select set_config('app.current_tenant_id', 'other', true)`,
    appendStatement(sql, intent()),
  ]);
  await expect(other.catch(rethrowFactError)).rejects.toMatchObject({ code: "WRONG_TENANT" });
});

test("outside a transaction the statement is not sent", async () => {
  await expect(async () => await appendStatement(sql, intent())).rejects.toMatchObject({ code: "NOT_A_TRANSACTION" });
  expect(() => appendStatement(world.pool, intent())).toThrow(expect.objectContaining({ code: "INVALID_OPTION" }));
  expect(() => appendStatement(sql, [])).toThrow(expect.objectContaining({ code: "INVALID_FACT" }));
  expect(await written()).toEqual({ changes: 0, facts: 0 });
});

test("the relay's waker hears of the append, though nobody reads its result", async () => {
  const heard = [];
  onTestFinished(onAppend((tenant) => heard.push(tenant)));
  await sql.transaction([appendStatement(sql, intent())]);
  expect(heard).toEqual([tenantId]);
});
