import { spawnSync } from "node:child_process";
import pMap from "p-map";
import { expect, test } from "vitest";
import { word } from "../../lib/cli/format.js";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { createSite, times } from "../admin/site.js";
import { COMMAND, factlineWith, start } from "./command.js";

const SURE = ["--reason", "a test", "--yes"];
/** util-linux's `script` gives a command a terminal. */
const hasTerminal = spawnSync("script", ["--version"]).status === 0;

async function createTerminal(options = {}) {
  const site = await createSite(options);
  return { ...site, factline: factlineWith({ DATABASE_URL: site.db.url }) };
}

test("an action needs a target, a reason and a yes, and a slip of the hand never widens it", async () => {
  const { factline, deliver, audited } = await createTerminal();
  await deliver([{ payload: { reject: "no" } }]);
  const attempts = [
    [["skip", ...SURE], 2, /--all/],
    [["skip", "--all", "--yes"], 2, /--reason/],
    [["skip", "--all", "--reason", "why"], 2, /Skip 1 fact in 1 tenant\?.*pass --yes/],
    [["skip", "--all", "--tenant", "", ...SURE], 2, /It is empty/],
    [["skip", "--tenant", "globex", "--tenant", "acme", ...SURE], 2, /once/],
    [["skip", "--tennant", "acme", ...SURE], 2, /Did you mean --tenant/],
    [["--tenant", "globex", "skip", "--all", ...SURE], 2, /INVALID_USAGE/],
    [["skip", "--tenant", "globex", ...SURE], 4, /nothing to skip/],
  ] as const;
  for (const [[, code, message], result] of await pMap(
    attempts,
    async (each) => [each, await factline("failures", ...each[0])] as const,
    { concurrency: 2 },
  )) {
    expect([result.code, result.stdout + result.stderr]).toEqual([code, expect.stringMatching(message)]);
  }
  expect(await audited()).toEqual([]);
});

test.skipIf(!hasTerminal)("at a terminal it asks, takes no for an answer, and draws its progress", async () => {
  const site = await createSite();
  await site.deliver([{ factId: "bad", payload: { reject: "no" } }]);
  async function converse(...answers: [string, string][]) {
    const command = [...COMMAND, "failures", "skip", "bad"].map(word).join(" ");
    const { child, output, ended } = start(["script", "-qec", command, "/dev/null"], { DATABASE_URL: site.db.url });
    for (const [question, answer] of answers) {
      await expect.poll(() => output.stdout).toContain(question);
      child.stdin.write(answer);
    }
    return ended;
  }

  for (const refusal of ["\n", "\u0003"]) expect((await converse(["[y/N]", refusal])).code).toBe(130);
  expect(await site.audited()).toEqual([]);
  const { code, stdout } = await converse(["[y/N]", "y\n"], ["Reason", "booked by hand\n"]);
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Skipping \[.{30}\].*Skipped 1 fact/s)]);
  expect((await site.admin.audit()).items).toMatchObject([{ reason: "booked by hand" }]);
});

test("a consumer is paused, resumed, scoped, replayed and deleted", async () => {
  const consumers = [{ consumerId: "balances", sourceDomain: "billing", factTypes: "*", replayAllowed: true }];
  const { factline, deliver, audited } = await createTerminal({ registry: { consumers } });
  await deliver(times(2));
  const run = async (...args) => (await factline("consumers", ...args)).stdout;

  await run("pause", "balances", "--tenant", "acme", "--reason", "r");
  expect(await run("resume", "balances", "--reason", "r")).toContain("still paused in 1 tenant");
  await run("resume", "balances", "--tenant", "acme", "--reason", "r");
  await run("scope", "balances", "closed", ...SURE);
  expect(await run()).toMatch(/balances +billing: closed +active +1 +yes/);
  expect(await run("replay", "balances", ...SURE)).toContain("Rewound 1 tenant");
  await run("delete", "balances", ...SURE);
  expect((await audited()).map(([, action]) => action.split(".")[1])).toEqual([
    "deactivate",
    "activate",
    "activate",
    "scope",
    "replay",
    "delete",
  ]);
  expect((await factline("consumers", "pause", "balances", "--reason", "r")).code).toBe(4);
});

test("void, erase, reconcile, revoke, tenants and quarantine do their work", async () => {
  const producers = [{ tenantId: "*", appId: "shop", subject: "relay", sourceDomains: ["billing"] }];
  const site = await createTerminal({ registry: { producers } });
  const { factline } = site;
  await site.deliver([{ payload: { name: "Ada" } }, { factId: "lost", streamId: "t" }]);
  await site.publish([{ factId: "bad", streamId: "u", factType: "refunded" }]);
  await quarantine(site.pool, [{ messageId: "m", reason: "NOT_JSON", body: "?" }]);
  await site.db.superuser.query("delete from factline.platform_fact where fact_id = 'lost'");

  expect((await factline("failures", "void", "bad", ...SURE)).stdout).toContain("Voided 1 fact");
  expect((await factline("quarantine", "clear", ...SURE, "--json")).json).toEqual({ dropped: 1 });
  expect((await factline("erase", "--tenant", "acme", ...SURE)).code).toBe(2);
  const erased = await factline("erase", "--tenant", "acme", "--domain", "billing", "--stream", "s", ...SURE, "--json");
  expect(erased).toMatchObject({ code: 0, json: { outbox: 1, ledger: 1 } });
  expect((await factline("reconcile", "--all", ...SURE)).stdout).toContain(
    "Reconciled 1 tenant: 1 fact exported again",
  );
  expect((await factline("tenants", "add", "globex", "--json")).json).toEqual({ added: 1 });
  const revoke = ["revoke", "producer", "--tenant", "*", "--app", "shop", "--subject", "relay", "--reason", "r"];
  expect([(await factline(...revoke)).code, (await factline(...revoke)).code]).toEqual([0, 4]);
  expect((await factline("trace", "nothing")).code).toBe(4);
});
