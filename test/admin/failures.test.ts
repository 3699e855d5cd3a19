import { FactRejected } from "factline";
import { describe, expect, test } from "vitest";
import { allPages, createSite, LATER, times } from "./site.js";

const down = { publish: () => Promise.reject(Object.assign(new Error("down"), { code: "HTTP_503" })) };
const forged = (factId) => ({ factId, digest: "0".repeat(64) });

describe.for(["pg", "neon"])("with the %s driver", (driver) => {
  test("failures are grouped by cause, and each group's filter picks exactly that group", async () => {
    const site = await createSite({ driver });
    for (const tenantId of ["acme", "globex"])
      await site.deliver(times(3, (n) => ({ tenantId, streamId: `s${n}`, payload: { fail: "no column" } })));
    await site.deliver([{ streamId: "r", payload: { reject: "negative" } }]);
    await site.publish(times(2, () => ({ streamId: "o", factType: "refunded" })));
    await site.inbox({ backoff: LATER }).handleBatch([forged("nothing")]);

    const { items, total, facts } = await site.admin.failures.groups();
    expect({ total, facts }).toEqual({ total: 4, facts: 10 });
    expect(items.map((group) => [group.side, group.code, group.facts, group.deadLetters, group.tenants])).toEqual([
      ["inbox", "APPLY_FAILED", 6, 0, 2],
      ["outbox", "FACT_TYPE_NOT_REGISTERED", 2, 2, 1],
      ["inbox", "BAD_AMOUNT", 1, 1, 1],
      ["inbox", "UNTRUSTED_FACT", 1, 0, 1],
    ]);
    expect(items[0].example).toMatchObject({ error: "Error: no column", attempts: 3, deadLetteredAt: null });
    for (const group of items) expect((await site.admin.failures.list(group.filter)).items).toHaveLength(group.facts);
  });
});

test("pages cover every failure once, across tenants and sides", async () => {
  const site = await createSite();
  for (const tenantId of ["b", "a b", "a", "東"]) {
    await site.deliver(times(3, (n) => ({ tenantId, factId: `in${n}`, streamId: `s${n}`, payload: { fail: "x" } })));
    await site.publish([{ tenantId, factId: "out", streamId: "o", factType: "refunded" }]);
  }
  const whole = await site.admin.failures.list();
  expect(whole).toMatchObject({ total: 16, next: null });
  for (const limit of [1, 3, 5])
    expect(await allPages((page) => site.admin.failures.list({}, page), limit)).toEqual(whole.items);
  expect((await site.admin.failures.list({ factId: "in2" })).total).toBe(4);
  expect((await site.admin.failures.list({ tenantId: "a", streamId: "s1" })).items).toMatchObject([{ factId: "in1" }]);
});

test("a retry revives dead letters and parked facts, in the chosen tenant alone, and is audited", async () => {
  const site = await createSite();
  for (const tenantId of ["acme", "globex"]) {
    await site.deliver([
      { tenantId, payload: { reject: "no" } },
      { tenantId },
      { tenantId, streamId: "f", payload: { fail: "x" } },
    ]);
  }
  await site.heal();
  expect(await site.effects()).toEqual({});

  const progress: any[] = [];
  const result = await site.admin.failures.retry(
    { tenantId: "acme" },
    { ...site.by, onProgress: (step) => progress.push(step) },
  );
  expect(result).toMatchObject({ affected: 2, inbox: 2, outbox: 0, tenants: 1, dryRun: false, stopped: false });
  expect(progress).toEqual([
    { done: 0, total: 2 },
    { done: 2, total: 2 },
  ]);
  await site.heal("acme");
  await site.heal("globex");
  expect(await site.effects()).toEqual({ s: [1, 2], f: [1] });
  expect(await site.effects({ tenantId: "globex" })).toEqual({});
  expect(await site.audited()).toEqual([["acme", "inbox.retry", 2]]);
});

test("a retried dead letter gets three fresh attempts", async () => {
  const site = await createSite();
  const references = await site.deliver([{ payload: { reject: "no" } }]);
  await site.admin.failures.retry({}, site.by);
  const outcomes: string[] = [];
  while (outcomes.length < 3)
    outcomes.push((await site.inbox({ apply: site.broken }).handleBatch(references))[0].outcome);
  expect(outcomes).toEqual(["RETRYING", "RETRYING", "DEAD_LETTERED"]);
});

test("a skip moves the stream past the fact, drops a forged reference, and no retry takes it back", async () => {
  const site = await createSite();
  await site.deliver([
    {},
    { factId: "bad", payload: { reject: "no" } },
    {},
    { factId: "oops", streamId: "t", payload: { reject: "no" } },
  ]);
  await site.inbox().handleBatch([forged("nothing")]);

  expect(await site.admin.failures.skip({}, site.by)).toMatchObject({ affected: 3 });
  for (const filter of [{ factId: "oops" }, { code: "BAD_AMOUNT" }, {}]) {
    for (const how of [{ dryRun: true }, site.by])
      expect(await site.admin.failures.retry(filter, how)).toMatchObject({ affected: 0 });
  }
  await site.heal();
  expect(await site.effects()).toEqual({ s: [1, 3] });
  expect(await site.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
  expect((await site.admin.traceFact({ tenantId: "acme", factId: "bad" })).consumers).toMatchObject([
    { state: "skipped" },
  ]);
  const [skip] = await site.rows("factline.platform_fact_audit", "at");
  expect(skip.target.factIds.sort()).toEqual(["bad", "nothing", "oops"]);
});

test("a dry run changes nothing, and the action that follows leaves alone what has failed since", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "seen", payload: { reject: "no" } }]);
  const before = await site.rows("factline.platform_client_fact_dead_letter");
  const plan = await site.admin.failures.skip({}, { dryRun: true });
  expect(plan).toMatchObject({ dryRun: true, affected: 1 });
  expect(await site.rows("factline.platform_client_fact_dead_letter")).toEqual(before);
  expect(await site.audited()).toEqual([]);

  await site.deliver([{ factId: "unseen", streamId: "t", payload: { reject: "no" } }]);
  expect(await site.admin.failures.skip({}, { ...site.by, asOf: plan.asOf })).toMatchObject({ affected: 1 });
  expect((await site.admin.failures.list()).items.map((each) => [each.factId, each.skipping])).toEqual([
    ["seen", true],
    ["unseen", false],
  ]);
});

test("a requeue keeps the row's identity, and is followed to the receipt or the new rejection", async () => {
  const site = await createSite();
  await site.publish([
    { factId: "a", factType: "refunded" },
    { factId: "b", streamId: "t", factType: "moved" },
  ]);
  await site.append([{ factId: "c", streamId: "u" }]);
  const [before] = await site.rows("factline.platform_client_fact_outbox", "fact_id");
  await site.ledger.register({ sources: { billing: ["refunded"] } });

  const { affected, requeued } = await site.admin.failures.retry({ side: "outbox" }, site.by);
  expect({ affected, requeued }).toEqual({
    affected: 2,
    requeued: { exported: 1, pending: 0, rejected: { FACT_TYPE_NOT_REGISTERED: 1 } },
  });
  const [a, b, c] = await site.rows("factline.platform_client_fact_outbox", "fact_id");
  expect(a).toEqual({ ...before, exported_at: expect.any(Date), dead_lettered_at: null, last_error_code: null });
  expect(b).toMatchObject({ attempts: 2, dead_lettered_at: expect.any(Date) });
  expect(c).toMatchObject({ exported_at: null, attempts: 0 });
  expect(await site.rows("factline.platform_client_fact_relay")).toEqual([]);
});

test("a retry ends the back-off of facts that met an outage, and a void leaves them alone", async () => {
  const site = await createSite();
  await site.append(times(2));
  await site.relay({ publisher: down, backoff: () => 300_000 });
  expect((await site.admin.failures.groups()).items).toMatchObject([{ code: "HTTP_503", facts: 2, deadLetters: 0 }]);
  expect((await site.admin.failures.void({}, site.by)).affected).toBe(0);
  expect((await site.admin.failures.retry({}, site.by)).requeued.exported).toBe(2);
});

test("`mended` picks the dead letters whose tenant and type are both registered now", async () => {
  const site = await createSite({ registry: { tenants: ["acme"] } });
  await site.publish([{ factType: "refunded" }, { streamId: "t", factType: "moved" }]);
  await site.publish([{ tenantId: "globex" }, { tenantId: "globex", streamId: "t", factType: "moved" }]);
  await site.publish([{ tenantId: "initech" }]);
  await site.ledger.register({ tenants: ["globex"], sources: { billing: ["refunded"] } });
  expect(await site.admin.failures.retry({ mended: true }, site.by)).toMatchObject({
    affected: 2,
    requeued: { exported: 2, rejected: {} },
  });
  expect((await site.admin.failures.list()).total).toBe(3);
});

test("a void leaves a tombstone and no content, and the stream goes on", async () => {
  const site = await createSite();
  await site.deliver([{}]);
  await site.publish([{ factId: "bad", factType: "refunded", payload: { secret: 1 } }, {}]);
  await site.heal();
  expect(await site.effects()).toEqual({ s: [1] });

  expect(await site.admin.failures.void({ factId: "bad" }, site.by)).toMatchObject({ affected: 1, outbox: 1 });
  await site.heal();
  expect(await site.effects()).toEqual({ s: [1, 3] });
  expect(await site.admin.traceFact({ tenantId: "acme", factId: "bad" })).toMatchObject({
    tombstone: true,
    submission: null,
  });
  expect(JSON.stringify(await site.rows("factline.platform_client_fact_outbox"))).not.toContain("secret");
  expect(await site.audited()).toEqual([
    ["acme", "ledger.void", 1],
    ["acme", "outbox.void", 1],
  ]);
});

test("an action whose audit entry cannot be written changes nothing", async () => {
  const site = await createSite();
  await site.deliver([{ payload: { reject: "no" } }]);
  await site.db.owner.query("revoke insert on factline.platform_fact_audit from factline_tenant, factline_system");
  await expect(site.admin.failures.skip({}, site.by)).rejects.toThrow(/permission denied/);
  expect((await site.admin.failures.list({ state: "dead" })).items).toMatchObject([{ skipping: false }]);
});

test("a stopped action counts exactly what it did", async () => {
  const site = await createSite();
  for (const n of times(12, String)) await site.deliver([{ tenantId: n, payload: { reject: "no" } }]);
  const control = new AbortController();
  const onProgress = ({ done }) => void (done && control.abort());
  const { stopped, affected } = await site.admin.failures.retry({}, { ...site.by, onProgress, signal: control.signal });
  expect({ stopped, affected }).toEqual({ stopped: true, affected: 8 });
  expect((await site.admin.failures.list({ state: "dead" })).total).toBe(4);
});

test("input that could widen an action is refused", async () => {
  const { admin, by } = await createSite();
  const { retry, skip, list } = admin.failures as any;
  await expect(skip({ tenant: "acme" }, by)).rejects.toThrow(/unknown key "tenant"/);
  await expect(skip({ tenantId: "" }, by)).rejects.toThrow(/tenantId must not be empty/);
  await expect(skip({ tenantId: null }, by)).rejects.toThrow(/tenantId must be a string/);
  await expect(skip(undefined, by)).rejects.toThrow(/must be an object/);
  await expect(skip({}, { ...by, dryrun: true })).rejects.toThrow(/unknown key "dryrun"/);
  await expect(skip({}, { ...by, asOf: "2027-02-31T00:00:00Z" })).rejects.toThrow(/asOf/);
  await expect(skip({ side: "outbox" }, by)).rejects.toThrow(/void it/);
  await expect(admin.failures.void({ consumerId: "balances" }, by)).rejects.toThrow(/skip it/);
  await expect(retry({ state: "daed" }, by)).rejects.toThrow(/state must be/);
  await expect(retry({}, { actor: "me" })).rejects.toThrow(/give its reason/);
  await expect(list({}, { cursor: "nonsense" })).rejects.toThrow(/cursor/);
});

test("a skip does not start when an older failure has come to fit its filter since the count", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "seen", payload: { reject: "no" } }]);
  const [other] = await site.deliver([{ streamId: "t", payload: { fail: "x" } }]);
  const filter = { code: "BAD_AMOUNT" };
  const { asOf, affected: atMost } = await site.admin.failures.skip(filter, { dryRun: true });
  const skip = () => site.admin.failures.skip(filter, { ...site.by, asOf, atMost });

  await site.deliver([{ streamId: "new", payload: { reject: "no" } }]);
  expect(await skip()).toMatchObject({ affected: 1 });

  const apply = () => Promise.reject(new FactRejected("BAD_AMOUNT", "no"));
  await expect(site.inbox({ apply }).handle(other)).rejects.toMatchObject(filter);
  await expect(skip()).rejects.toMatchObject({ code: "FAILURES_CHANGED" });
  expect((await site.admin.failures.list()).items.filter((each) => each.skipping)).toMatchObject([{ factId: "seen" }]);
});

test("no view lets a misspelt tenant or consumer pass for a healthy one", async () => {
  const { admin, deliver } = await createSite();
  await deliver([{}]);
  for (const view of [admin.failures.groups, admin.failures.list, admin.blockedStreams, admin.consumers.list]) {
    await expect(view({ tenantId: "acne" })).rejects.toMatchObject({ code: "TENANT_NOT_FOUND" });
    await expect(view({ consumerId: "balance" })).rejects.toMatchObject({ code: "CONSUMER_NOT_REGISTERED" });
    expect(await view({ tenantId: "acme", consumerId: "balances" })).toMatchObject({ unreached: [] });
  }
});

test("a skip that meets an attempt under way waits for it, and counts no fact that has applied", async () => {
  const site = await createSite({ pgbouncer: false });
  const [fact] = await site.deliver([{ payload: { fail: "x" } }]);
  let skip;
  const waiting = "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
  const apply = async (tx, delivered) => {
    skip = site.admin.failures.skip({}, site.by);
    await expect.poll(async () => (await site.db.superuser.query(waiting)).rowCount).toBe(1);
    await site.write(tx, [delivered]);
  };
  expect(await site.inbox({ apply }).handle(fact)).toBe("APPLIED");
  expect(await skip).toMatchObject({ affected: 0 });
});
