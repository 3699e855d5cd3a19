import { setTimeout as sleep } from "node:timers/promises";
import { appendFactIntent, tenantTransactions } from "factline";
import type { Scenario } from "../harness/bench.js";
import { counted, figure } from "../harness/figure.js";
import { checkProjection } from "../harness/projection.js";
import { atMost, targetRow } from "../harness/rows.js";
import { itemsOf, tenantName, type Item } from "../harness/workload.js";
import { deploy, memoryRow } from "../sides/factline-deployment.js";
import { inOutbox, intentOf } from "../sides/factline-seeds.js";

/** While one tenant's backlog drains, another sends a fact now and then. What counts is who goes before it. */
export const run: Scenario = async (bench) => {
  const backlog = bench.shape({ facts: 200_000, tenants: 1 });
  await using db = await bench.copy(inOutbox(backlog));
  await using functions = await deploy(db);
  const { relay, inbox } = functions;
  const tenant = tenantTransactions(functions.writers);
  const probes: (Item & { committedAt: number })[] = [];
  const waiting =
    "(select from factline.platform_client_fact_outbox where exported_at is null and dead_lettered_at is null limit 1) o";

  await functions.wake();
  for (const item of itemsOf({ ...backlog, facts: 1_000, streams: 1 })) {
    const probe = { ...item, tenantId: "quiet" };
    await sleep(500);
    await tenant(probe.tenantId, (tx) => appendFactIntent(tx, intentOf(probe)));
    probes.push({ ...probe, committedAt: Date.now() });
    await functions.wake();
    await sleep(500);
    if ((await db.count(waiting)) === 0) break;
  }
  await functions.applied(backlog.facts + probes.length);
  await functions.quiet();
  await checkProjection(db.admin, [...itemsOf(backlog), ...probes]);

  // The facts of one batch share the time at which its transaction began.
  const intakes = await db.admin.query("select distinct received_at from factline.platform_fact where tenant_id = $1", [
    tenantName(0),
  ]);
  const { rows } = await db.admin.query(`
    select fact_id, received_at, processed_at from factline.platform_fact join factline.platform_client_fact_processed using (tenant_id, fact_id)
    where tenant_id = 'quiet'`);
  const between = (times: number[], from: number, to: number) =>
    times.filter((time) => time > from && time < to).length;
  const delays = probes.map(({ factId, committedAt }) => {
    const { received_at, processed_at } = rows.find((row) => row.fact_id === factId);
    const own = inbox.invocations.find(({ messages }) => messages.some((body) => body.includes(factId)))!;
    return {
      relay:
        between(
          intakes.rows.map((row) => +row.received_at),
          committedAt,
          +received_at,
        ) / relay.count,
      inbox:
        between(
          inbox.invocations.map(({ startedAt }) => startedAt),
          +received_at,
          own.startedAt,
        ) / inbox.count,
      ms: processed_at - committedAt,
    };
  });

  const of = (name: keyof (typeof delays)[0], unit: string) =>
    figure(
      unit,
      delays.map((delay) => delay[name]),
    );
  const figures = { relay: of("relay", "batches"), inbox: of("inbox", "batches"), wait: of("ms", "ms") };
  const when = `with ${counted(backlog.facts)} facts of one tenant waiting`;
  const worst = Math.max(figures.relay.max, figures.inbox.max);
  bench.report(
    targetRow(`Most batches that go before another tenant's fact, ${when}`, atMost(1, " a worker"), worst, figures),
    memoryRow(when, functions),
  );
};
