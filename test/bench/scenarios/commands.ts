import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bench, Scenario } from "../harness/bench.js";
import { logins, type Seed } from "../harness/databases.js";
import { counted, figure } from "../harness/figure.js";
import { consumerId } from "../harness/projection.js";
import { atMost, caseRow, targetRow } from "../harness/rows.js";
import { tenantName, type Shape } from "../harness/workload.js";
import { history, historyFacts, oldFactId } from "../sides/factline-history.js";
import { factTypes, sourceDomain } from "../sides/factline-seeds.js";
import { connect, handleAll, referencesIn } from "../sides/factline.js";

const program = join(import.meta.dirname, "../../../lib/cli/main.js");
const needsAttention = 3;

/** A bad deploy: the ledger has the facts, and the real inbox has failed on every one. */
const allFailed = (shape: Shape): Seed => ({
  key: ["all failed", shape],
  from: history(shape),
  async fill(db) {
    await db.admin.query("truncate factline.platform_client_fact_processed, factline.platform_client_fact_watermark");
    const { eachTenant, inbox } = await connect(db);
    const references = await referencesIn(db);
    const fail = () => Promise.reject(new Error('column "cents" does not exist'));
    await eachTenant(shape, (tenantId) => handleAll(inbox(tenantId, consumerId, fail), references.get(tenantId)!));
    assert.equal(await db.count("factline.platform_client_fact_dead_letter"), shape.facts);
  },
});

/** From the start of the process to its end. Its JSON must hold `expected`. */
function command(bench: Bench, url: string, words: string, expected = ""): () => Promise<number> {
  return () =>
    bench.seconds(async () => {
      const { status, stdout, stderr } = spawnSync(process.execPath, [program, ...words.split(" "), "--json"], {
        env: { PATH: process.env.PATH, DATABASE_URL: url },
        encoding: "utf8",
        maxBuffer: Infinity,
      });
      assert.ok(status === 0 || status === needsAttention, `exit code ${status}: ${stdout}${stderr}`);
      assert.ok(JSON.stringify(JSON.parse(stdout)).includes(expected), `no ${expected} in ${stdout.slice(0, 500)}`);
    });
}

async function afterBadDeploy(bench: Bench): Promise<void> {
  const shape = bench.shape({ facts: 40_000, streams: 40_000, tenants: bench.scaled(800) });
  const scene = `${counted(shape.facts)} failed facts in ${shape.tenants} tenants`;
  await using db = await bench.copy(allFailed(shape));
  const asRuntime = (words: string, expected?: string) => command(bench, db.url(), words, expected);
  const asOwner = (words: string) => command(bench, db.url("loopback", logins.owner), words);

  const figures = await bench.interleave(scene, "s", {
    status: asRuntime("status", `"retrying":${shape.facts}`),
    failures: asRuntime("failures", `"facts":${shape.facts}`),
  });
  for (const [name, factline] of Object.entries(figures)) {
    bench.report(targetRow(`\`${name}\` with ${scene}`, atMost(2, " s"), factline.median, { factline }));
  }

  const registry = join(import.meta.dirname, "registry.json");
  writeFileSync(registry, JSON.stringify({ sources: { shipping: ["parcel.sent"] } }));
  const reason = "--reason benchmark";
  const why = `${reason} --yes`;
  const [first, second] = [tenantName(0), tenantName(1)];
  // Each runs once, in this order, as the later ones change the scene.
  const others = {
    blocked: asRuntime("blocked", `"total":${shape.facts}`),
    "failures list": asRuntime("failures list", `"total":${shape.facts}`),
    "failures show": asRuntime(`failures show ${oldFactId(1)} --tenant ${first}`, oldFactId(1)),
    "consumers list": asRuntime("consumers list", consumerId),
    "tenants list": asRuntime("tenants list"),
    "quarantine list": asRuntime("quarantine list"),
    doctor: asRuntime("doctor"),
    "reconcile --all": asRuntime(`reconcile --all ${why}`),
    "failures retry --all": asRuntime(`failures retry --all ${why}`, `"affected":${shape.facts}`),
    "failures skip --tenant": asRuntime(`failures skip --tenant ${first} ${why}`),
    "erase --whole-tenant": asRuntime(`erase --tenant ${second} --whole-tenant ${why}`),
    "consumers pause": asRuntime(`consumers pause ${consumerId} ${reason}`),
    "consumers resume": asRuntime(`consumers resume ${consumerId} ${reason}`),
    "consumers scope": asRuntime(`consumers scope ${consumerId} ${factTypes[0]} ${why}`),
    "consumers replay": asRuntime(`consumers replay ${consumerId} ${why}`),
    "consumers delete": asRuntime(`consumers delete ${consumerId} ${why}`),
    audit: asRuntime("audit", "benchmark"),
    register: asRuntime(`register ${registry}`),
    migrate: asOwner("migrate"),
    "role create": asOwner(`role create ${db.name}`),
    "keys create": asRuntime("keys create --app bench"),
  };
  for (const [name, measure] of Object.entries(others)) {
    await measure().then(
      (seconds) => bench.report(caseRow(`\`${name}\` with ${scene}`, figure("s", [seconds]))),
      (error) => bench.fail(name, error),
    );
  }
}

async function onLongHistory(bench: Bench): Promise<void> {
  const shape = bench.shape({ facts: historyFacts });
  const ledger = `a ledger of ${counted(shape.facts)} facts`;
  await using db = await bench.shared(history(shape));
  const factId = oldFactId(Math.ceil(shape.facts / shape.tenants / 2));
  const tenant = `--tenant ${tenantName(0)}`;
  const { status, ...traces } = await bench.interleave(ledger, "s", {
    "a fact": command(bench, db.url(), `trace ${factId} ${tenant}`, '"applied"'),
    "a fact whose tenant is not known": command(bench, db.url(), `trace ${factId}`, '"applied"'),
    "a stream": command(bench, db.url(), `trace account-0 ${tenant} --domain ${sourceDomain}`, '"applied"'),
    status: command(bench, db.url(), "status"),
  });
  for (const [what, factline] of Object.entries(traces)) {
    bench.report(targetRow(`\`trace\` of ${what}, on ${ledger}`, atMost(0.5, " s"), factline.median, { factline }));
  }
  bench.report(caseRow(`\`status\` on ${ledger}`, status));
}

export const run: Scenario = async (bench) => {
  await afterBadDeploy(bench).catch((error) => bench.fail("after a bad deploy", error));
  await onLongHistory(bench);
};
