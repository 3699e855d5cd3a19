import { setTimeout as sleep } from "node:timers/promises";
import type { Part } from "./world/cluster.js";
import type { World } from "./world/world.js";

/** Rounds in a row without progress, after which the run is stuck. A slow machine makes rounds longer, not more. */
const PATIENCE = 40;
/** So that those rounds outlast every lease and back-off, however fast the machine. */
const IDLE_ROUND_MS = 100;

/** `work` is what is still to do, and must come to 0. `done` only grows. */
const MEASURES: Record<Part, string> = {
  owner: `
    select json_build_object('unexported facts', count(*)) as work, -count(*)::float8 as done
    from factline.platform_client_fact_outbox where exported_at is null`,
  ledger: `
    select json_build_object(
        'undispatched subscriptions', count(*) filter (where dispatched < head),
        'unconfirmed subscriptions', count(*) filter (where confirmed < head)) as work,
      sum(dispatched + confirmed)::float8 as done
    from factline.platform_fact_subscription`,
  consumer: `
    select json_build_object(
        'parked facts', (
          select count(*) from factline.platform_client_fact_dead_letter
          where dead_lettered_at is null or last_error_code = 'CHAOS_REJECTED'),
        'streams blocked by no dead letter', (
          select count(*) from factline.platform_client_fact_watermark w
          where (version < highest_version or repair_at is not null) and not exists (
            select from factline.platform_client_fact_dead_letter d
            where (d.tenant_id, d.consumer_id, d.source_domain, d.stream_id) = (w.tenant_id, w.consumer_id, w.source_domain, w.stream_id)
              and d.dead_lettered_at is not null))) as work,
      (select sum(version)::text from factline.platform_client_fact_watermark) as done`,
};

/** Every schedule fires once, the operator sees to the planted dead letters, and the inbox gets its turn. */
async function round(world: World): Promise<void> {
  const { operator, trigger } = world;
  await Promise.all([operator.mendOutbox(), operator.retryRejected()]);
  await Promise.all([world.tick("relay"), world.tick("ledger-relay"), world.tick("sweep")]);
  const enough = trigger.finished + 10;
  while (world.sqs.facts.messages.length > 0 && trigger.finished < enough && !world.anomalies.length) await sleep(10);
}

/** Runs rounds in a healed world until nothing is left to do. Gives what was left, if it stopped getting less. */
export async function converge(world: World): Promise<string | undefined> {
  const best = new Map<string, bigint>();
  for (let idle = 0; ;) {
    await round(world);
    const queued = world.sqs.facts.messages.length;
    const work: Record<string, number> = { "queued messages": queued };
    const done: Record<string, bigint> = { queue: BigInt(-queued) };
    // In the order that facts flow, so that none can slip from a part not yet read to one that has been.
    for (const [part, query] of Object.entries(MEASURES)) {
      const [row] = (await world.options.databases[part as Part].observer.query(query)).rows;
      Object.assign(work, row.work);
      done[part] = BigInt(row.done ?? 0);
    }
    const left = Object.entries(work).filter(([, count]) => count > 0);
    if (left.length === 0) return undefined;

    const better = Object.entries(done).filter(([name, value]) => !best.has(name) || value > best.get(name)!);
    for (const [name, value] of better) best.set(name, value);
    idle = better.length ? 0 : idle + 1;
    if (idle === PATIENCE || world.anomalies.length) return left.map(([what, count]) => `${count} ${what}`).join(", ");
    if (idle > 1) await sleep(IDLE_ROUND_MS);
  }
}
