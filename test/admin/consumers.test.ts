import { readGauges } from "factline/admin";
import { expect, test } from "vitest";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { allPages, createSite, times } from "./site.js";

const balances = {
  consumerId: "balances",
  sourceDomain: "billing",
  factTypes: "*" as const,
  start: "beginning" as const,
};

test("a rebuild has caught up only when every tenant has confirmed and applied everything", async () => {
  const site = await createSite();
  for (const tenantId of ["acme", "globex"])
    await site.publish([{ tenantId, payload: tenantId === "globex" ? { fail: "x" } : {} }]);
  await site.ledger.register({ consumers: [{ ...balances, consumerId: "v2" }] });
  const rebuild = async () => (await site.admin.consumers.list({ consumerId: "v2" })).items[0];
  const inbox = (tenantId, more = {}) => site.inbox({ tenantId, consumerId: "v2", ...more });

  expect(await rebuild()).toMatchObject({
    caughtUp: false,
    tenantsBehind: 2,
    registration: { tenants: 2, factTypes: "*" },
  });
  await inbox("acme").catchUp();
  await inbox("globex", { apply: site.broken }).catchUp();
  expect(await rebuild()).toMatchObject({ caughtUp: false, tenantsBehind: 1, unconfirmed: 0, retrying: 1 });
  await inbox("globex").sweep();
  expect(await rebuild()).toMatchObject({ caughtUp: true, tenantsBehind: 0 });
});

test("a scope edit is audited, and refuses a misspelt type or consumer", async () => {
  const { admin, by, audited } = await createSite();
  expect(await admin.consumers.scope({ consumerId: "balances", factTypes: ["closed"] }, by)).toBe(true);
  expect(await admin.consumers.scope({ consumerId: "balances", factTypes: ["closed"] }, by)).toBe(false);
  await expect(admin.consumers.scope({ consumerId: "balances", factTypes: ["clsoed"] }, by)).rejects.toThrow(
    /"clsoed"/,
  );
  await expect(admin.consumers.scope({ consumerId: "balance", factTypes: "*" }, by)).rejects.toThrow(/not registered/);
  expect((await admin.consumers.list()).items).toMatchObject([{ registration: { factTypes: ["closed"] } }]);
  expect(await audited()).toEqual([
    ["*", "consumer.scope", 1],
    ["*", "consumer.scope", 0],
  ]);
});

test("a replay sends facts again, only for a consumer that may replay", async () => {
  const site = await createSite();
  await site.deliver(times(3));
  const replay = (more = {}) => site.admin.consumers.replay({ consumerId: "balances", ...more }, site.by);
  await expect(replay()).rejects.toMatchObject({ code: "REPLAY_NOT_ALLOWED" });
  await site.ledger.register({ consumers: [{ ...balances, replayAllowed: true }] });
  await expect(replay({ afterPosition: 1 })).rejects.toThrow(/Name the tenant/);
  await replay({ tenantId: "acme", afterPosition: 1 });
  expect((await site.dispatch()).balances).toHaveLength(2);
});

test("a deleted consumer leaves nothing that alarms, cannot be registered again, and applies nothing twice if it is restored", async () => {
  const site = await createSite();
  await site.deliver([{}, { payload: { reject: "no" } }, {}]);
  expect(await site.admin.consumers.delete("balances", site.by)).toMatchObject({ failuresDropped: 1 });
  expect(await readGauges(site.pool)).toMatchObject({ inboxDeadLetters: 0, oldestUnappliedSeconds: 0 });
  expect((await site.admin.consumers.list()).items).toEqual([]);
  await expect(site.admin.consumers.delete("balances", site.by)).rejects.toMatchObject({
    code: "CONSUMER_NOT_REGISTERED",
  });

  for (const start of ["beginning", "now"]) {
    await expect(site.ledger.register({ consumers: [{ ...balances, start }] })).rejects.toMatchObject({
      code: "CONSUMER_DELETED",
      message: expect.stringContaining("factline consumers restore"),
    });
  }
  await site.publish([{}, { streamId: "meanwhile" }]);
  const restore = (id = "balances") => site.admin.consumers.restore(id, site.by);
  expect([await restore(), await restore()]).toEqual([true, false]);
  await expect(restore("never")).rejects.toMatchObject({ code: "CONSUMER_NOT_REGISTERED" });
  await site.ledger.register({ consumers: [balances] });
  await site.heal();
  expect(await site.effects()).toEqual({ s: [1, 2, 3, 4], meanwhile: [1] });
  expect(await site.admin.status()).toMatchObject({ attention: [] });
});

test("tenants are listed with their registration, and can be added", async () => {
  const site = await createSite({ registry: { tenants: ["acme", "idle"] } });
  await site.deliver(times(2));
  await site.publish([{ tenantId: "new" }]);
  const list = async () =>
    (await allPages(site.admin.tenants.list)).map((each) => [
      each.tenantId,
      each.registered,
      each.facts,
      each.outbox.deadLetters,
    ]);
  expect(await list()).toEqual([
    ["acme", true, 2, 0],
    ["idle", true, 0, 0],
    ["new", false, 0, 1],
  ]);
  expect(await site.admin.tenants.add(["new", "acme"])).toBe(1);
  expect((await list())[2]).toEqual(["new", true, 0, 1]);
});

test("quarantine is paged and cleared, and the audit log spans tenants, newest first", async () => {
  const { admin, by, pool } = await createSite();
  await quarantine(
    pool,
    times(3, (n) => ({ messageId: `m${n}`, reason: "NOT_JSON", body: "?" })),
  );
  expect((await allPages(admin.quarantine.list)).map((message) => message.messageId)).toEqual(["m3", "m2", "m1"]);
  for (const tenantId of ["b", "a", "b"]) await admin.consumers.pause({ consumerId: "balances", tenantId }, by);
  expect(await admin.quarantine.clear({ throughId: 2 }, by)).toBe(2);
  expect((await admin.quarantine.list()).total).toBe(1);

  expect((await allPages(admin.audit)).map((entry) => entry.tenantId)).toEqual(["*", "b", "a", "b"]);
  expect(await admin.audit({ limit: 1 })).toMatchObject({
    total: 4,
    items: [{ ...by, action: "quarantine.clear", affected: 2 }],
  });
  expect((await admin.audit({ tenantId: "b" })).total).toBe(2);
});

test("the buffered facts of a deleted consumer are dropped with an audit entry", async () => {
  const site = await createSite();
  const [, second] = await site.publish(times(2));
  await site.inbox().handle(second);
  expect(await site.admin.consumers.delete("balances", site.by)).toMatchObject({ failuresDropped: 0 });
  expect(await site.audited()).toContainEqual(["acme", "inbox.abandon", 1]);
});
