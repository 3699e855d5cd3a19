import { readGauges } from "factline/admin";
import { expect, test } from "vitest";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { allPages, createSite, times } from "./site.js";

const AN_HOUR = expect.toSatisfy((seconds) => seconds >= 3600 && seconds < 4200);
const QUIET = {
  outboxDeadLetters: 0,
  oldestUnexportedSeconds: 0,
  oldestUndispatchedSeconds: 0,
  inboxDeadLetters: 0,
  oldestUnappliedSeconds: 0,
  quarantinedMessages: 0,
  tenantsToReconcile: 0,
};

function backdate({ db }) {
  return db.superuser.query(`
    update factline.platform_client_fact_outbox set created_at = created_at - interval '1 hour';
    update factline.platform_fact set received_at = received_at - interval '1 hour';
    update factline.platform_fact_consumer set registered_at = registered_at - interval '1 hour';
    update factline.platform_client_fact_watermark set blocked_since = blocked_since - interval '1 hour'`);
}

test("the gauges follow an old fact through outbox, ledger and inbox, and end at zero", async () => {
  const site = await createSite();
  await site.append([{}]);
  await backdate(site);
  expect(await readGauges(site.pool)).toEqual({ ...QUIET, oldestUnexportedSeconds: AN_HOUR });
  expect((await site.admin.status()).attention).toEqual([expect.stringContaining("Check that the relay runs")]);
  await site.relay();
  await backdate(site);
  expect(await readGauges(site.pool)).toEqual({
    ...QUIET,
    oldestUndispatchedSeconds: AN_HOUR,
    oldestUnappliedSeconds: AN_HOUR,
  });
  await site.dispatch();
  expect(await readGauges(site.pool)).toEqual({ ...QUIET, oldestUnappliedSeconds: AN_HOUR });
  await site.heal();
  expect(await readGauges(site.pool)).toEqual(QUIET);
  expect(await site.admin.status()).toMatchObject({
    attention: [],
    tenants: [],
    consumers: [{ consumerId: "balances", lagSeconds: 0 }],
  });
});

test("status and gauges count what is stuck, by consumer and tenant, the worst tenant first", async () => {
  const site = await createSite();
  await site.deliver([{ payload: { fail: "x" } }, {}, {}]);
  await site.deliver([{ tenantId: "globex", payload: { reject: "x" } }]);
  await site.publish([{ tenantId: "globex", streamId: "o", factType: "refunded" }]);
  await quarantine(site.pool, [{ messageId: "m", reason: "NOT_JSON", body: "?" }]);
  await backdate(site);

  const stuck = { outboxDeadLetters: 1, inboxDeadLetters: 1, quarantinedMessages: 1, oldestUnappliedSeconds: AN_HOUR };
  expect(await readGauges(site.pool)).toEqual({ ...QUIET, ...stuck });
  const status = await site.admin.status({ limit: 1 });
  expect(status).toMatchObject({
    outbox: { waiting: 0, deadLetters: 1 },
    consumers: [
      { consumerId: "balances", blockedStreams: 2, behind: 4, retrying: 1, deadLetters: 1, lagSeconds: AN_HOUR },
    ],
    tenants: [{ tenantId: "globex" }],
    tenantsWithWork: 2,
    unreached: [],
  });
  expect(status.attention).toHaveLength(3);
  expect((await site.admin.status({ tenantId: "acme" })).delivery).toMatchObject({
    retrying: 1,
    deadLetters: 0,
    behind: 3,
  });
  await expect(site.admin.status({ tenantId: "acne" })).rejects.toMatchObject({ code: "TENANT_NOT_FOUND" });
  await expect(site.admin.status({ consumerId: "balance" })).rejects.toMatchObject({ code: "CONSUMER_NOT_REGISTERED" });
});

test("a pause, a replay, a rebuild and old facts of other consumers make nothing look old", async () => {
  const consumer = { sourceDomain: "billing", factTypes: "*", start: "beginning" };
  const consumers = [{ ...consumer, consumerId: "balances", factTypes: ["closed"], replayAllowed: true }];
  const site = await createSite({ registry: { consumers } });
  await site.deliver([{ factType: "closed" }]);
  await site.publish([{}]);
  await site.deliver([{ tenantId: "paused", factType: "closed", payload: { fail: "x" } }]);
  await site.publish([{ tenantId: "paused", factType: "closed" }]);
  await backdate(site);

  await site.admin.consumers.pause({ consumerId: "balances", tenantId: "paused" }, site.by);
  await site.publish([{ factType: "closed" }]);
  expect(await site.admin.consumers.replay({ consumerId: "balances" }, site.by)).toEqual({
    tenants: 1,
    pausedTenants: 1,
    stopped: false,
  });
  await site.ledger.register({ consumers: [{ ...consumer, consumerId: "rebuild" }] } as any);
  const { oldestUndispatchedSeconds, oldestUnappliedSeconds } = await readGauges(site.pool);
  for (const age of [oldestUndispatchedSeconds, oldestUnappliedSeconds])
    expect(age).toSatisfy((age) => age > 0 && age < 600);
});

test("a blocked stream names its blocker: in the inbox, in the outbox, or not yet arrived", async () => {
  const site = await createSite();
  await site.deliver([{}, { factId: "poison", payload: { reject: "negative" } }, {}, {}]);
  const [, second] = await site.publish([{ factId: "stuck", streamId: "t", factType: "refunded" }, { streamId: "t" }]);
  await site.inbox().handle(second);
  const [, late] = await site.publish(times(2, () => ({ tenantId: "globex" })));
  await site.inbox({ tenantId: "globex" }).handle(late);

  expect(await allPages(site.admin.blockedStreams, 1)).toMatchObject([
    {
      streamId: "s",
      watermark: 1,
      highestVersion: 4,
      failure: { factId: "poison", side: "inbox", error: "FactRejected: negative" },
    },
    { streamId: "t", watermark: 0, highestVersion: 2, failure: { factId: "stuck", side: "outbox" } },
    { tenantId: "globex", failure: null },
  ]);
  expect((await site.admin.blockedStreams({ tenantId: "acme" })).total).toBe(2);
});

test("activity puts exports, applies, failures and lag in their steps", async () => {
  const site = await createSite();
  await site.deliver([...times(3), { streamId: "f", payload: { fail: "x" } }]);
  await site.deliver([{ tenantId: "globex" }]);
  const then = new Date(Math.floor(Date.now() / 60_000) * 60_000 - 10 * 60_000);
  const at = `timestamptz '${then.toISOString()}' + interval '30 s'`;
  await site.db.superuser.query(`
    update factline.platform_client_fact_outbox set exported_at = ${at}, created_at = ${at} - interval '7 s';
    update factline.platform_fact set received_at = ${at} - interval '20 s';
    update factline.platform_client_fact_processed set processed_at = ${at};
    update factline.platform_client_fact_dead_letter set first_failed_at = ${at}`);

  const busy = async (options) =>
    (await site.admin.activity(options)).steps.filter((step) => step.exported || step.applied || step.failed);
  const step = { at: then.toISOString(), exportLagSeconds: 7, applyLagSeconds: 20 };
  expect(await busy({})).toEqual([{ ...step, exported: 5, applied: 4, failed: 1 }]);
  expect(await busy({ tenantId: "globex" })).toEqual([{ ...step, exported: 1, applied: 1, failed: 0 }]);
  expect(await busy({ minutes: 5 })).toEqual([]);
});

test("the functions that cross tenants give no fact id, stream id, payload or error text", async () => {
  const site = await createSite();
  const secret = (more) => ({ factId: `secret-${JSON.stringify(more)}`, streamId: "secret", ...more });
  await site.deliver([secret({ payload: { fail: "secret" } })]);
  await site.publish([secret({ factType: "refunded" }), secret({})]);
  const { rows } = await site.db.pool.query(
    "select proname from pg_proc where pronamespace = 'factline'::regnamespace and prosecdef and pronargs = 0 and has_function_privilege(oid, 'execute')",
  );
  const answers = await Promise.all(
    rows.map(async ({ proname }) => (await site.db.pool.query(`select * from factline.${proname}()`)).rows),
  );
  expect(JSON.stringify(answers)).toContain("APPLY_FAILED");
  expect(JSON.stringify(answers)).not.toContain("secret");

  const search = site.tenant("globex", (tx) =>
    tx.query("select * from factline.find_id('ledger', '{acme}', 'secret')"),
  );
  await expect(search).rejects.toThrow(/WRONG_TENANT/);
});
