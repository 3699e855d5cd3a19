import { appendFactIntents, FactInbox, relayFactIntents } from "factline";
import { expect, test } from "vitest";
import { createTestDatabase } from "../support/index.js";
import { fakeServer, startService } from "./service.js";

const [service, owner] = await Promise.all([startService(), createTestDatabase()]);
const tenantId = "acme";
const relay = (publisher) => relayFactIntents({ tenantId, tenant: owner.tenant, publisher, backoff: () => 0 });

async function append(streamId, sourceDomain = "billing", factType = "credited") {
  const intent = { tenantId, sourceDomain, streamId, factType, payload: {} };
  const [{ factId, digest }] = await owner.tenant(tenantId, (tx) => appendFactIntents(tx, [intent]));
  const row = async () => {
    const { rows } = await owner.superuser.query(
      `select last_error_code as code, dead_lettered_at is not null as dead, exported_at is not null as exported,
         extract(epoch from next_attempt_at - now())::float8 as wait
       from factline.platform_client_fact_outbox where fact_id = $1`,
      [factId],
    );
    return rows[0];
  };
  return { factId, digest, row };
}

test.each<[string, () => Promise<object> | object, string]>([
  ["a baseUrl without /api", () => ({ baseUrl: service.url }), "HTTP_404"],
  ["a bad token", () => ({ token: "open-sesame" }), "TOKEN_INVALID"],
  ["another tenant's token", () => ({ token: () => service.token("relay", "globex") }), "TENANT_MISMATCH"],
  ["an identity that is not enrolled", () => ({ as: "stranger" }), "NOT_ENROLLED"],
  [
    "a rejection of no fact in particular",
    async () => ({
      baseUrl: (await fakeServer((_, response) => response.writeHead(422).end('{"code":"INVALID_FACT"}'))).baseUrl,
    }),
    "INVALID_FACT",
  ],
])("%s makes no dead letter on either side, and mending it is enough", async (name, mistake, code) => {
  const wrong = await mistake();
  const { factId, digest, row } = await append(name);
  const inbox = (trustedLookup) =>
    new FactInbox({ tenantId, consumerId: "balances", tenant: owner.tenant, trustedLookup, apply() {} });

  for (let attempt = 0; attempt < 4; attempt++) await relay(service.publisher(wrong));
  expect(await row()).toMatchObject({ code, dead: false, exported: false });
  expect(await relay(service.publisher())).toEqual({ exported: 1, deferred: 0, deadLettered: 0 });

  for (let attempt = 0; attempt < 4; attempt++) {
    await expect(inbox(service.reader(wrong)).handle({ factId, digest })).rejects.toMatchObject({
      name: "FactReadUnavailable",
      code,
    });
  }
  expect((await owner.superuser.query("select * from factline.platform_client_fact_dead_letter")).rows).toEqual([]);
  expect(await inbox(service.reader()).handle({ factId, digest })).toBe("APPLIED");
});

test("a domain that the token may not write waits, holds back no other, and goes out once it is allowed", async () => {
  const [shipped] = [await append("s", "shipping", "sent"), await append("s")];

  expect(await relay(service.publisher())).toEqual({ exported: 1, deferred: 1, deadLettered: 0 });
  expect(await shipped.row()).toMatchObject({ code: "DOMAIN_NOT_ALLOWED", dead: false });
  const producer = { tenantId, appId: "shop", subject: "relay", sourceDomains: ["shipping"] };
  await service.ledger.register({ producers: [producer] });
  expect(await relay(service.publisher())).toMatchObject({ exported: 1 });
});

test("the relay stays away for as long as Retry-After asks", async () => {
  const busy = await fakeServer((_, response) => response.writeHead(429, { "retry-after": "240" }).end());
  const { row } = await append("later");
  await relay(service.publisher({ baseUrl: busy.baseUrl }));
  await relay(service.publisher({ baseUrl: busy.baseUrl }));

  expect(busy.requests).toHaveLength(1);
  expect((await row()).wait).toBeGreaterThan(120);
});
