import { setTimeout as sleep } from "node:timers/promises";
import { mendOutbox, retryLongDeferred, retryRejected } from "./operator/failures.js";
import { clearIdConflicts } from "./operator/reconcile.js";
import { type Part, SERVICES } from "./plan/cast.js";
import { SCHEDULED } from "./worker/protocol.js";
import type { World } from "./world/world.js";

/** So that rounds without progress outlast every lease and back-off, however fast the machine. */
const IDLE_ROUND_MS = 100;

/** `work` is what is still to do, and must come to 0. `done` only grows. */
const OUTBOX = `
  select json_build_object('unexported facts', count(*) filter (where exported_at is null)) as work,
    count(exported_at) as done
  from factline.platform_client_fact_outbox`;
const LEDGER = `
  select json_build_object(
      'undispatched subscriptions', count(*) filter (where dispatched < head),
      'unconfirmed subscriptions', count(*) filter (where confirmed < head)) as work,
    sum(dispatched + confirmed)::text as done
  from factline.platform_fact_subscription`;
const INBOX = `
  select json_build_object(
      'parked facts', (
        select count(*) from factline.platform_client_fact_dead_letter
        where dead_lettered_at is null or (version is not null and last_error_code <> 'CHAOS_POISON')),
      'streams blocked by no dead letter', (
        select count(*) from factline.platform_client_fact_watermark w
        where (version < highest_version or repair_at is not null) and not exists (
          select from factline.platform_client_fact_dead_letter d
          where (d.tenant_id, d.consumer_id, d.source_domain, d.stream_id) = (w.tenant_id, w.consumer_id, w.source_domain, w.stream_id)
            and d.dead_lettered_at is not null))) as work,
    (select sum(version)::text from factline.platform_client_fact_watermark) as done`;

const MEASURES: [Part, string][] = [
  ["owner", OUTBOX],
  ["consumer", OUTBOX],
  ["ledger", LEDGER],
  ["consumer", INBOX],
  ["owner", INBOX],
];

/** Every schedule fires once, the operator sees to the dead letters that have a cause, and the inboxes get their turn. */
async function round(world: World): Promise<void> {
  const { desk, triggers, sqs } = world;
  await Promise.all([mendOutbox(world), retryRejected(desk)]);
  if (desk.recorder.restores.length > 0) await clearIdConflicts(desk).then(() => retryLongDeferred(desk));
  await Promise.all(SCHEDULED.map((role) => world.tick(role)));
  const finished = (): number => triggers.reduce((sum, trigger) => sum + trigger.finished, 0);
  const enough = finished() + 15;
  while (sqs.queued() > 0 && finished() < enough && !world.anomalies.length) await sleep(10);
}

/** A restored consumer is behind by its own record alone, until its next checkpoint. */
async function behindByOwnRecord({ desk }: World): Promise<number> {
  const read = (part: Part, column: string, table: string) =>
    desk.look<{ key: string; position: number }>(
      part,
      `select tenant_id || chr(9) || consumer_id as key, ${column}::int as position from factline.${table}`,
    );
  const own = await Promise.all(
    SERVICES.map((service) => read(service, "position", "platform_client_fact_confirmation")),
  );
  const confirmed = new Map(own.flat().map(({ key, position }) => [key, position]));
  const heads = await read("ledger", "head", "platform_fact_subscription");
  return heads.filter(({ key, position }) => (confirmed.get(key) ?? 0) < position).length;
}

async function measure(world: World) {
  const work = new Map([["queued messages", world.sqs.queued()]]);
  const done = [BigInt(-world.sqs.queued())];
  for (const [part, query] of MEASURES) {
    const [row] = await world.desk.look<{ work: Record<string, number>; done: string | null }>(part, query);
    for (const [what, count] of Object.entries(row!.work)) work.set(`${what} (${part})`, count);
    done.push(BigInt(row!.done ?? 0));
  }
  const behind = await behindByOwnRecord(world);
  work.set("inboxes behind by their own record", behind);
  done.push(BigInt(-behind));
  return { left: [...work].flatMap(([what, count]) => (count > 0 ? [`${count} ${what}`] : [])).join(", "), done };
}

/**
 * Runs rounds in a healed world until nothing is left to do, or `patience` rounds in a row bring no progress. A slow
 * machine makes rounds longer, not more. Gives what was left.
 */
export async function converge(world: World, patience: number): Promise<string | undefined> {
  const best: bigint[] = [];
  for (let idle = 0; ;) {
    await round(world);
    // Follow-ups flow in a circle, so a fact could slip past any order of reading a world that moves.
    const { left, done } = await world.whileStill(() => measure(world));
    if (!left) return undefined;

    idle++;
    for (const [index, value] of done.entries()) {
      if (best[index] === undefined || value > best[index]) [best[index], idle] = [value, 0];
    }
    if (idle === patience || world.anomalies.length) return left;
    if (idle > 1) await sleep(IDLE_ROUND_MS);
  }
}
