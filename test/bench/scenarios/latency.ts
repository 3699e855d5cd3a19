import assert from "node:assert/strict";
import { join } from "node:path";
import { tenantTransactions } from "factline";
import { createRuntime, sendWakeUp } from "factline/lambda";
import { creditAccount } from "../../../functions/example/accounts.js";
import { startStack } from "../../../lib/local/index.js";
import type { Scenario } from "../harness/bench.js";
import { logins } from "../harness/databases.js";
import { figure, quantile } from "../harness/figure.js";
import { atMost, caseRow, targetRow } from "../harness/rows.js";
import { steadily } from "../harness/steadily.js";
import { until } from "../harness/until.js";
import { interleaved } from "../harness/workload.js";

const perSecond = 100;
/** A rate at which two cores, shared by the writer, the stack and Postgres, still have time to spare. */
const lightPerSecond = 20;
/** The compiled copy of the project, where the Serverless plugin is JavaScript. */
const directory = join(import.meta.dirname, "../../..");

export const run: Scenario = async (bench) => {
  await using db = await bench.copy();
  const stack = await startStack({ directory, ephemeral: true, databaseUrl: db.url("loopback", logins.owner) });
  db.closing.defer(stack.stop);
  const tenant = tenantTransactions(stack.databases.owner.pool);
  const { environment } = stack.service.functions.find(({ key }) => key === "relay")!;
  const runtime = createRuntime({ env: environment, sqs: stack.sqs.createClient() });
  let sent = 0;

  /** Gives each fact's milliseconds from commit to commit. Both are Postgres's own times. */
  async function credit(seconds: number, rate = perSecond): Promise<number[]> {
    const transactions = new Map<string, string>();
    await steadily(interleaved(bench.shape({ facts: seconds * rate })), rate, async (item) => {
      await tenant(item.tenantId, async (tx) => {
        const { factId } = await creditAccount(tx, item.tenantId, item.streamId, item.payload.cents);
        transactions.set(factId, (await tx.query("select pg_current_xact_id()::xid::text as id")).rows[0].id);
      });
      await sendWakeUp({ runtime });
    });
    sent += transactions.size;
    await until(
      "all are applied",
      async () => (await db.count("factline.platform_client_fact_processed")) === sent,
      100,
    );
    const { rows } = await db.admin.query(
      `select 1000 * extract(epoch from pg_xact_commit_timestamp(p.xmin) - pg_xact_commit_timestamp(appended))::float8 as ms
       from unnest($1::text[], $2::xid[]) as facts (fact_id, appended) join factline.platform_client_fact_processed p using (fact_id)`,
      [[...transactions.keys()], [...transactions.values()]],
    );
    return rows.map((row) => row.ms);
  }

  await credit(10);
  const runs: number[][] = [];
  while (runs.length < bench.settings.runs) runs.push(await credit(5));
  const light = await credit(10, lightPerSecond);
  const differing = "(table example_accounts except table example_balances) as differing";
  assert.equal(await db.count(differing), 0, "the consumer's balances differ from the owner's");

  for (const [name, share, limit] of [
    ["median", 0.5, 50],
    ["99th percentile", 0.99, 250],
  ] as const) {
    const what = `Commit to applied on the local stack, ${perSecond} facts a second: ${name}`;
    const factline = figure(
      "ms",
      runs.map((times) => quantile(times, share)),
    );
    bench.report(targetRow(what, atMost(limit, " ms"), quantile(runs.flat(), share), { factline }));
    const unhurried = figure("ms", [quantile(light, share)]);
    bench.report(caseRow(what.replace(`${perSecond} facts`, `${lightPerSecond} facts`), unhurried));
  }
};
