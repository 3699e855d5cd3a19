import { createFactPublisher, createFactReader, toSubmission } from "factline";
import { describe, expect, test } from "vitest";
import { fact, OPERATOR, startService } from "./service.js";

const service = await startService();
const { call, ledger } = service;
const unavailable = (code) => ({ name: "FactReadUnavailable", code });

describe("look-up", () => {
  test("an unknown id, another tenant's and one out of scope get one and the same 404", async () => {
    const [foreign, credited] = [await service.stored({ tenantId: "globex" }), await service.stored()];
    const shipped = await service.stored({ sourceDomain: "shipping", factType: "sent" });
    const ids = ["unknown", foreign.factId, credited.factId, shipped.factId];
    const answers = await Promise.all(ids.map((id) => call(`v1/facts/${id}`, { as: "closures" })));
    const reader = service.reader({ as: "closures" });

    expect(answers[0].outcome).toEqual([404, "FACT_NOT_FOUND"]);
    expect(new Set(answers.map((answer) => answer.text)).size).toBe(1);
    for (const id of ids) expect(await reader.lookup(id)).toBeNull();
    expect(await reader.lookupPage(ids)).toEqual([null, null, null, null]);
  });

  test.each(["intents", "..", ".", "a/b", "100%", "%2F", "a b?c#d", '"\\', "東😀", "urn:x:1"])(
    "the id %s is found alone and in a batch, for a tenant in any script",
    async (factId) => {
      const tenantId = "株式会社 東";
      const { digest } = await service.stored({ tenantId, factId });
      const reader = service.reader({ tenantId });

      expect(await reader.lookup(factId)).toMatchObject({ tenantId, factId, digest });
      expect(await reader.lookupPage(["unknown", factId])).toMatchObject([null, { factId, digest }]);
    },
  );

  test("the point route takes a percent-encoded id, and the batch route answers in plain JSON", async () => {
    const { digest, position, ...sent } = await service.stored({ factId: "a/b 東" });
    const entry = { digest, position, after: 0, fact: sent };
    const point = await call(`v1/facts/${encodeURIComponent(sent.factId)}`);

    expect(point.json).toEqual(entry);
    expect(point.headers.get("cache-control")).toBe("no-store");
    expect((await call("v1/facts/lookups", { body: { factIds: ["x", sent.factId] } })).json).toEqual({
      tenantId: "acme",
      entries: [null, entry],
    });
  });

  test("a token enrolled as another consumer is an outage, not a missing fact", async () => {
    const { factId } = await service.stored();

    await expect(service.reader({ as: "closures", consumerId: "balances" }).lookup(factId)).rejects.toMatchObject(
      unavailable("CONSUMER_MISMATCH"),
    );
  });
});

test("nothing is remembered: each change of permission or content shows in the next look-up", async () => {
  const own = await startService();
  const reader = own.reader();
  expect(await reader.lookup("late")).toBeNull();
  const { factId, sourceDomain, streamId } = await own.stored({ factId: "late" });
  const refused = async (code, as = "balances") => {
    expect((await own.call(`v1/facts/${factId}`, { as })).outcome).toEqual([403, code]);
    await expect(own.reader({ as }).lookup(factId)).rejects.toMatchObject(unavailable(code));
  };
  expect(await reader.lookup(factId)).toHaveProperty("payload");

  for (const target of [{ consumerId: "balances" }, { consumerId: "balances", tenantId: "acme" }]) {
    await own.ledger.deactivate(target, OPERATOR);
    await refused("CONSUMER_INACTIVE");
    await expect(reader.progress()).rejects.toMatchObject(unavailable("CONSUMER_INACTIVE"));
    await own.ledger.activate(target, OPERATOR);
  }
  await own.ledger.publisher("acme").erase({ sourceDomain, streamId }, OPERATOR);
  expect(await reader.lookup(factId)).toMatchObject({ tombstone: true });

  await own.ledger.revoke({ role: "reader", tenantId: "*", appId: "shop", subject: "balances" }, OPERATOR);
  await refused("NOT_ENROLLED");
  await own.ledger.deleteConsumer("closures", OPERATOR);
  expect((await own.call(`v1/facts/${factId}`, { as: "closures" })).status).toBe(403);
  await expect(own.reader({ as: "closures" }).lookup(factId)).rejects.toHaveProperty("name", "FactReadUnavailable");
});

test("a token in the query string is refused, whatever the header holds", async () => {
  const { factId } = await service.stored();
  const token = await service.token("balances");
  for (const query of [`access_token=${token}`, "token=", `x=${token}`, token, "%74oken=1"]) {
    for (const as of ["balances", null]) {
      const answer = await call(`v1/facts/${factId}?${query}`, { as });
      expect(answer.outcome).toEqual([401, "FACT_READ_URL_CREDENTIAL_REFUSED"]);
    }
  }
  expect((await call(`v1/facts/intents?token=${token}`, { as: "relay", body: fact() })).status).toBe(401);
  expect(JSON.stringify(service.lines)).not.toContain(token);
});

test.each([
  ["v1/nothing", undefined, 404, "ROUTE_NOT_FOUND", "/api/v1/"],
  ["v1/consumer/log", undefined, 405, "METHOD_NOT_ALLOWED", "POST"],
  ["v1/consumer/progress?verbose=1", undefined, 400, "INVALID_REQUEST", "query"],
  ["v1/facts/%ff", undefined, 400, "INVALID_REQUEST", "fact id"],
  ["v1/facts/a%0Ab", undefined, 400, "INVALID_REQUEST", "fact id"],
  ["v1/facts/lookups", { factIds: ["a", "b\nc"] }, 400, "INVALID_REQUEST", "factIds[1]"],
  ["v1/facts/lookups", { factIds: [] }, 400, "INVALID_REQUEST", "factIds"],
  ["v1/facts/lookups", { factIds: Array(1001).fill("a") }, 413, "BATCH_TOO_LARGE", "1000"],
  ["v1/facts/lookups", Buffer.from('{"factIds":["\xff"]}', "latin1"), 400, "MALFORMED_JSON", "UTF-8"],
  ["v1/consumer/log", { confirmed: -1 }, 400, "INVALID_REQUEST", "confirmed"],
  ["v1/consumer/log", '{"confirmed":1,"confirmed":2}', 400, "INVALID_REQUEST", "repeated key"],
  ["v1/consumer/replays", { ...OPERATOR, after: 5 }, 400, "INVALID_REQUEST", '"after"'],
  ["v1/consumer/replays", { actor: " ", reason: "x" }, 400, "INVALID_REQUEST", "actor"],
  ["v1/consumer/replays", OPERATOR, 403, "REPLAY_NOT_ALLOWED", "replayAllowed"],
  ["v1/streams/references", { streams: [], limit: 1e9 }, 400, "INVALID_REQUEST", "limit"],
])("bad request %#, to %s, gets a problem that names the cause", async (path, body, status, code, cause) => {
  const answer = await call(path, { body });

  expect(answer.outcome).toEqual([status, code]);
  expect(answer.json.detail).toContain(cause);
});

describe("baseUrl", () => {
  test("may end in a slash, and may hold a stage, even one named api", async () => {
    const { factId } = await service.stored();
    for (const stage of ["$default", "prod", "api"]) {
      const staged = await service.serve({}, { stage });
      for (const baseUrl of [staged.baseUrl, `${staged.baseUrl}/`]) {
        expect(await staged.reader({ baseUrl }).lookup(factId)).toMatchObject({ factId });
      }
    }
  });

  test("without /api, reader and publisher both name the cause", async () => {
    const options = { baseUrl: service.url, tenantId: "acme", token: "x", timeoutMs: 60_000 };

    await expect(createFactReader(options).lookup("a")).rejects.toMatchObject({
      ...unavailable("HTTP_404"),
      message: expect.stringContaining("does not end in /api"),
    });
    await expect(createFactPublisher(options).publish([toSubmission(fact())])).rejects.toThrow("does not end in /api");
  });
});

describe("lists and switches", () => {
  const entry = { tenantId: "acme", appId: "shop", subject: "listed", consumerId: "balances" };
  const progress = async (ledger, as, tenantId = "acme") =>
    (await ledger.call("v1/consumer/progress", { as, tenantId })).outcome;

  test("a tenant's own entry holds for it alone, and goes before the one for every tenant", async () => {
    const { factId } = await service.stored({ tenantId: "globex" });
    const both = { appId: "shop", subject: "both" };
    await ledger.register({
      readers: [
        { ...entry, subject: "local" },
        { ...both, tenantId: "*", consumerId: "balances" },
        { ...both, tenantId: "globex", consumerId: "closures" },
      ],
    });

    expect(await progress(service, "local")).toEqual([200, undefined]);
    expect(await progress(service, "local", "globex")).toEqual([403, "NOT_ENROLLED"]);
    expect(await service.reader({ as: "both", tenantId: "globex" }).lookup(factId)).toBeNull();
  });

  test("FACT_READERS_JSON is the whole list of readers", async () => {
    const gone = { ...entry, subject: "gone", consumerId: "deleted" };
    const listing = await service.serve({ FACT_READERS_JSON: JSON.stringify([entry, gone]) });

    expect(await progress(listing, "listed")).toEqual([200, undefined]);
    expect(await progress(listing, "listed", "globex")).toEqual([403, "NOT_ENROLLED"]);
    expect(await progress(listing, "balances")).toEqual([403, "NOT_ENROLLED"]);
    expect(await progress(listing, "gone")).toEqual([403, "CONSUMER_NOT_REGISTERED"]);
    expect(await progress(await service.serve({ FACT_READERS_JSON: "[]" }), "balances")).toEqual([403, "NOT_ENROLLED"]);
  });

  test.each([
    ["a wildcard", JSON.stringify([{ ...entry, tenantId: "*" }])],
    ["one identity twice", JSON.stringify([entry, { ...entry, consumerId: "closures" }])],
    ["no JSON", "[{"],
  ])("FACT_READERS_JSON with %s closes the read routes, and does not fall back", async (_, list) => {
    const listing = await service.serve({ FACT_READERS_JSON: list });

    expect(await progress(listing, "balances")).toEqual([503, "LEDGER_NOT_CONFIGURED"]);
    expect((await listing.post(fact())).status).toBe(200);
  });

  test.each(["", "0", "true"])("PLATFORM_FACT_READ_ENABLED=%s leaves the read routes off", async (value) => {
    const closed = await service.serve({ PLATFORM_FACT_READ_ENABLED: value });

    await expect(closed.reader().lookup("unknown")).rejects.toMatchObject(unavailable("ROUTE_DISABLED"));
    expect((await closed.post(fact())).status).toBe(200);
  });

  test("a read-only ledger serves readers, takes nothing in and touches no queue", async () => {
    const { factId } = await service.stored({ factType: "closed" });
    const readOnly = await service.serve({ PLATFORM_FACT_INTAKE_ENABLED: "", FACT_QUEUE_URL: "" });
    const sent = service.sqs.requestCount();

    expect(await readOnly.reader().lookup(factId)).toMatchObject({ factId });
    await readOnly.reader({ as: "closures" }).replay(OPERATOR);
    for (const route of ["intents", "voids", "erasures"]) {
      expect((await readOnly.call(`v1/facts/${route}`, { as: "eraser", body: {} })).json.code).toBe("ROUTE_DISABLED");
    }
    expect(service.sqs.requestCount()).toBe(sent);
    expect(readOnly.published).toEqual({});
  });
});

describe("tombstones", () => {
  const voided = (more) => {
    const sent = fact(more);
    return { ...sent, digest: toSubmission(sent).digest };
  };

  test("a producer voids in its own domains only", async () => {
    const [own, foreign] = [voided({}), voided({ sourceDomain: "shipping" })];
    const publisher = service.publisher();

    await expect(publisher.void([own, foreign], OPERATOR)).rejects.toMatchObject({ code: "DOMAIN_NOT_ALLOWED" });
    expect(await service.reader().lookup(own.factId)).toBeNull();
    await publisher.void([own], OPERATOR);
    expect(await service.reader().lookup(own.factId)).toMatchObject({ tombstone: true, digest: own.digest });
  });

  test("a tombstone under the id and digest of another domain's fact is no receipt for that fact", async () => {
    const shipped = toSubmission(fact({ sourceDomain: "shipping", factType: "sent" }));
    await service.publisher().void([{ ...fact(), ...shipped }], OPERATOR);

    expect(await ledger.publisher("acme").publish([shipped])).toMatchObject([{ code: "FACT_ID_CONFLICT" }]);
  });

  test("erasing needs eraseAllowed, and a whole tenant means the eraser's domains in that tenant", async () => {
    const own = await startService();
    const billed = await own.stored();
    const foreign = await own.stored({ tenantId: "globex" });
    const shipped = await own.stored({ sourceDomain: "shipping", factType: "sent" });
    const eraser = own.publisher({ as: "eraser" });
    const refused = { code: "ERASE_NOT_ALLOWED" };

    await expect(own.publisher().erase(billed, OPERATOR)).rejects.toMatchObject(refused);
    await expect(own.publisher().erase("tenant", OPERATOR)).rejects.toMatchObject(refused);
    await expect(eraser.erase(shipped, OPERATOR)).rejects.toMatchObject(refused);
    expect(await eraser.erase("tenant", OPERATOR)).toBe(1);
    const { rows } = await own.db.superuser.query(
      "select fact_id from factline.platform_fact where submission is not null",
    );
    expect(rows.map((row) => row.fact_id).sort()).toEqual([foreign.factId, shipped.factId].sort());
  });

  test("the audit log has the verified identity before the caller's word", async () => {
    const by = { actor: "alice", reason: "audited" };
    await service.publisher().void([voided({})], by);
    await service.publisher({ as: "eraser" }).erase(await service.stored(), by);
    await service.reader({ as: "closures" }).replay(by);
    const { rows } = await service.db.superuser.query(
      "select action, actor from factline.platform_fact_audit where reason = 'audited' order by action",
    );

    expect(rows).toEqual([
      { action: "consumer.replay", actor: 'app "shop", subject "closures", for alice' },
      { action: "ledger.erase", actor: 'app "shop", subject "eraser", for alice' },
      { action: "ledger.void", actor: 'app "shop", subject "relay", for alice' },
    ]);
  });
});

test("the longest ids, all quotes, fit Lambda's limit on the healing routes", async () => {
  const own = await startService();
  const long = (n) => String(n).padEnd(256, '"');
  const facts = Array.from({ length: 5000 }, (_, n) =>
    fact({ factId: long(n), streamId: long("s"), version: n + 1, previousVersion: n }),
  );
  await own.publisher().publish(facts.map((sent) => toSubmission(sent)));
  const reader = own.reader();

  expect((await reader.readLog(0)).references).toHaveLength(5000);
  expect(await reader.readStreams([{ ...facts[0], version: 0 }], 5000)).toHaveLength(5000);
  expect(own.refused).toEqual({ requests: 0, responses: 0 });
});

describe("the function", () => {
  test("answers 503 when its database is away, and tells the caller nothing of it", async () => {
    const pool = { connect: () => Promise.reject(new Error("password hunter2 refused")), on() {} };
    const broken = await service.serve({}, { pool });
    const answer = await broken.call("v1/facts/a");

    expect(answer.outcome).toEqual([503, "LEDGER_UNAVAILABLE"]);
    expect(answer.text + JSON.stringify(broken.lines)).not.toContain("hunter2");
    expect(broken.published).toEqual({ Outages: 1 });
    await expect(broken.reader().lookup("a")).rejects.toMatchObject({ retryAfterMs: 1000 });
  });

  test("refuses to serve as a role that sees every tenant, and logs the remedy", async () => {
    const unsafe = await service.serve({}, { pool: service.db.superuser });

    expect((await unsafe.call("v1/consumer/progress")).status).toBe(503);
    expect(unsafe.lines).toMatchObject([{ code: "UNSAFE_ROLE", reason: expect.stringContaining("role create") }]);
  });

  test("says which trigger it needs", async () => {
    let handler;
    await service.serve({}, { extend: (made) => (handler = made) });

    await expect(handler({ httpMethod: "GET", requestContext: {} }, {})).rejects.toThrow("payload format 2.0");
  });

  test("is behind a gateway that holds it to Lambda's limit, counted after escaping", async () => {
    const body = '"'.repeat(3.1 * 2 ** 20);
    const wordy = await service.serve({}, { extend: () => async () => ({ statusCode: 200, body }) });

    expect([(await wordy.post(body)).status, (await wordy.call("v1/facts/a")).status]).toEqual([413, 500]);
    expect(wordy.refused).toEqual({ requests: 1, responses: 1 });
  });

  test("takes users' middleware, which sees the token's tenant and every answer", async () => {
    const after = ({ context, response }) => {
      response.headers["x-tenants"] = context.tenants.map((scope) => scope.tenantId).join();
    };
    const extended = await service.serve({}, { extend: (handler) => handler.use({ after }) });

    expect((await extended.call("v1/facts/a", { tenantId: "globex" })).headers.get("x-tenants")).toBe("globex");
    expect((await extended.call("v1/facts/a", { as: null })).headers.get("x-tenants")).toBe("");
  });
});
