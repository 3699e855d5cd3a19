import { expect, test } from "vitest";
import { createSite, times } from "../admin/site.js";

const entry = (more = {}) => ({
  consumers: [{ consumerId: "v2", sourceDomain: "billing", factTypes: ["credited"], start: "now", ...more }],
});

test.for([["*"], [["closed", "credited"]]])(
  "an older registry does not narrow the scope %j, and says so",
  async ([factTypes]) => {
    const site = await createSite();
    await site.ledger.register(entry({ factTypes }));
    expect(await site.ledger.register(entry())).toMatchObject({
      consumers: 0,
      notes: [expect.stringContaining("factline consumers scope")],
    });
    await site.publish([{ factType: "closed" }]);
    await site.inbox({ consumerId: "v2" }).catchUp();
    expect(await site.effects({ consumerId: "v2" })).toEqual({ s: [1] });

    expect(await site.admin.consumers.scope({ consumerId: "v2", factTypes: ["credited"] }, site.by)).toBe(true);
    expect((await site.admin.audit()).items).toMatchObject([
      { action: "consumer.scope", target: { before: factTypes } },
    ]);
    expect(await site.ledger.register(entry())).not.toHaveProperty("notes");
  },
);

test("a registry that swaps one type for another keeps both", async () => {
  const site = await createSite();
  await site.ledger.register(entry());
  expect(await site.ledger.register(entry({ factTypes: ["closed"] }))).toMatchObject({ consumers: 1 });
  expect((await site.admin.consumers.list({ consumerId: "v2" })).items[0].registration!.factTypes).toEqual([
    "closed",
    "credited",
  ]);
});

test("an older registry does not bring back an identity that was revoked", async () => {
  const site = await createSite();
  const who = { tenantId: "acme", appId: "shop", subject: "relay" };
  const registry = {
    producers: [who, { ...who, appId: "other" }].map((each) => ({ ...each, sourceDomains: ["billing"] })),
  };
  await site.ledger.register(registry);
  await site.admin.revoke({ ...who, role: "producer" }, site.by);
  expect((await site.ledger.register(registry)).notes).toEqual([expect.stringMatching(/"shop".+revoke --undo/)]);
  expect((await site.ledger.enrolment(who)).writes).toEqual([]);

  const reinstate = () => site.admin.reinstate({ ...who, role: "producer" }, site.by);
  expect([await reinstate(), await reinstate()]).toEqual([true, false]);
  expect(await site.ledger.register(registry)).toMatchObject({ identities: 1 });
  expect((await site.ledger.enrolment(who)).writes).toEqual(["billing"]);
});

test("a registry that names no queue clears a consumer's", async () => {
  const site = await createSite();
  const queue = "https://sqs.example.com/1/production.fifo";
  const after = async (more) => {
    const { consumers } = await site.ledger.register(entry(more));
    return [consumers, (await site.admin.consumers.list({ consumerId: "v2" })).items[0].registration!.queue];
  };
  for (const none of [{}, { queue: null }]) {
    expect([await after({ queue }), await after(none), await after(none)]).toEqual([
      [1, queue],
      [1, null],
      [0, null],
    ]);
  }
});

test("a snapshot is refused where the consumer started too late for the facts after it", async () => {
  const site = await createSite();
  await site.publish([...times(7), { factType: "closed" }]);
  await site.ledger.register(entry());
  const inbox = site.inbox({ consumerId: "v2" });
  const bootstrap = (version) => inbox.bootstrap([{ sourceDomain: "billing", streamId: "s", version }], () => {});
  await expect(bootstrap(5)).rejects.toMatchObject({
    code: "SNAPSHOT_TOO_OLD",
    message: expect.stringContaining("version 5"),
  });
  // Version 8 is of a type that it does not read.
  await bootstrap(7);
  await site.publish([{}]);
  await inbox.catchUp();
  expect(await site.effects({ consumerId: "v2" })).toEqual({ s: [9] });
});
