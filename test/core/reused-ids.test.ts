import { pruneOutbox, systemQueries } from "factline";
import { expect, test } from "vitest";
import { createSite } from "../admin/site.js";

const CONFLICT = { code: "FACT_ID_CONFLICT" };
const prune = (site) => pruneOutbox({ system: systemQueries(site.pool), tenant: site.tenant, retentionMs: 0 });
const erase = (site) => site.admin.erase({ tenantId: "acme", sourceDomain: "billing", streamId: "s" }, site.by);

test.for([
  ["erased", [erase]],
  ["erased and pruned", [erase, prune]],
  ["pruned and erased", [prune, erase]],
] as any)("the id of a fact that was %s is refused, whatever the payload", async ([, steps]: any) => {
  const site = await createSite();
  await site.deliver([{ factId: "f", payload: 1 }]);
  for (const step of steps) await step(site);
  for (const payload of [1, 2]) await expect(site.append([{ factId: "f", payload }])).rejects.toMatchObject(CONFLICT);
  expect(await site.append([{}])).toMatchObject([{ version: 2 }]);
});

test("the id of a voided fact is refused, also after pruning", async () => {
  const site = await createSite();
  const [{ factId }] = await site.publish([{ factType: "unknown" }]);
  await site.admin.failures.void({ factId }, site.by);
  for (const step of [() => {}, prune]) {
    await step(site);
    await expect(site.append([{ factId, factType: "unknown" }])).rejects.toMatchObject({
      ...CONFLICT,
      message: expect.stringContaining("voided"),
    });
  }
});

test("a caller's own id is known after its row is pruned, and uses up no version", async () => {
  const site = await createSite();
  const [first] = await site.deliver([{ factId: "f", payload: { cents: 1 } }]);
  expect(await prune(site)).toBe(1);
  for (const other of [{ payload: { cents: 2 } }, { streamId: "t" }, { factType: "closed" }]) {
    await expect(site.append([{ factId: "f", payload: { cents: 1 }, ...other }])).rejects.toMatchObject(CONFLICT);
  }
  expect(await site.deliver([{ factId: "f", payload: { cents: 1 } }, {}])).toMatchObject([first, { version: 2 }]);
  expect(await site.effects()).toEqual({ s: [1, 2] });
});

test("an id that only the ledger remembers takes effect once, and its stream goes on", async () => {
  const site = await createSite();
  const [{ factId }] = await site.deliver([{}]);
  await prune(site);
  expect(await site.rows("factline.platform_client_fact_pruned")).toEqual([]);
  await site.append([{ factId }, {}]);
  await site.heal();
  expect(await site.effects()).toEqual({ s: [1, 3] });
  expect(await site.admin.status()).toMatchObject({ attention: [], delivery: { blockedStreams: 0 } });
});
