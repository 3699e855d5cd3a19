import { randomUUID } from "node:crypto";
import { pruneInbox, systemQueries } from "factline";
import { readGauges } from "factline/admin";
import { expect, test } from "vitest";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { encodeFacts } from "../../lib/sqs/message.js";
import { createSite, range, times } from "./site.js";

const FAILURES = "factline.platform_client_fact_dead_letter";
const forged = (count) => times(count, () => ({ factId: randomUUID(), digest: "7".repeat(64) }));

test("the rows of forged references are bounded, raise no alarm, and expire", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "real", payload: { fail: "x" } }]);
  for (const n of range(20)) await site.inbox({ tenantId: n % 2 ? "acme" : `nobody-${n}` }).handleBatch(forged(500));
  expect(await site.rows(FAILURES)).toHaveLength(11 * 100 + 1);
  const prune = () => pruneInbox({ system: systemQueries(site.pool), tenant: site.tenant });
  await prune();
  expect(await site.rows(FAILURES)).toHaveLength(1000 + 1);

  await site.admin.failures.retry({ factId: "real" }, site.by);
  for (const _ of range(2)) await site.heal();
  expect((await site.admin.failures.list({ state: "dead", factType: null })).total).toBeGreaterThan(0);
  expect(await readGauges(site.pool)).toMatchObject({ inboxDeadLetters: 0, tenantsToReconcile: 0 });
  expect(await site.admin.status()).toMatchObject({ attention: [] });

  await site.deliver([{ factId: "old and real", payload: { reject: "x" } }]);
  await site.db.superuser.query(`update ${FAILURES} set first_failed_at = now() - interval '25 hours'`);
  await prune();
  expect(await site.rows(FAILURES)).toMatchObject([{ fact_id: "old and real" }]);
});

test("erasing drops only its own tenant's quarantined messages", async () => {
  const site = await createSite();
  const bodies = {
    "acme's stream": '{"v":2, "tenantId": "acme", "streamId": "7"}',
    "acme's text": "acme: stream 7",
    "acme's other stream": '{"v":2,"tenantId":"acme","streamId":"77"}',
    "acme's references": encodeFacts({ tenantId: "acme", consumerId: "gone" }, forged(1)),
    "globex's stream": '{"v":2,"tenantId":"globex","streamId":"7","buyer":"acme"}',
    "acme-eu's stream": '{"v":2,"tenantId":"acme-eu","streamId":"7"}',
    "acme-eu's text": "acme-eu: stream 7",
  };
  await quarantine(
    site.pool,
    Object.entries(bodies).map(([messageId, body]) => ({ messageId, reason: "UNKNOWN_FORMAT", body })),
  );
  const left = async () => (await site.rows("factline.platform_fact_quarantine")).map((row) => row.message_id);
  await site.admin.erase({ tenantId: "acme", sourceDomain: "billing", streamId: "7" }, site.by);
  expect(await left()).toEqual(Object.keys(bodies).slice(2));
  await site.admin.erase({ tenantId: "acme", wholeTenant: true }, site.by);
  expect(await left()).toEqual(Object.keys(bodies).slice(4));
});

test("erase and doctor name another spelling of a tenant, and erase that of a stream", async () => {
  const site = await createSite();
  const lower = "0198c0de-1a2b-7c3d-8e4f-abcdef012345";
  const [upper, bare] = [lower.toUpperCase(), lower.replaceAll("-", "")];
  for (const tenantId of [lower, upper, bare, "acme"]) await site.publish([{ tenantId, streamId: lower }]);
  await site.publish([{ streamId: upper }]);

  expect((await site.admin.doctor()).filter((check) => check.result !== "ok")).toMatchObject([
    { name: "spellings", result: "warning", found: expect.stringMatching(`"${upper}" and "${lower}" and "${bare}"`) },
  ]);
  const twins = async (target) => (await site.admin.erase(target, site.by)).twins;
  const stream = { sourceDomain: "billing", streamId: lower };
  expect(await twins({ tenantId: "acme", ...stream })).toEqual([{ tenantId: "acme", ...stream, streamId: upper }]);
  expect(await twins({ tenantId: lower, ...stream })).toEqual(
    [upper, bare].map((tenantId) => ({ tenantId, ...stream })),
  );
  expect(await twins({ tenantId: lower, wholeTenant: true })).toEqual(
    [upper, bare].map((tenantId) => ({ tenantId, wholeTenant: true })),
  );
});
