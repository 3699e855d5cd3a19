import { setTimeout as sleep } from "node:timers/promises";
import type { Delivery, FactKey } from "../checker/history.js";
import { type ConsumerId, CONSUMERS, type Service, SERVICES } from "../plan/cast.js";
import type { Random } from "../plan/random.js";
import { TIMES } from "../worker/protocol.js";
import type { World } from "../world/world.js";
import { BY, type Desk } from "./desk.js";

type Failing = Delivery & { consumerId: ConsumerId; code: string };

/** The failures of real facts that are not skipped yet, in both inboxes. */
async function failing(desk: Desk, condition: string): Promise<Failing[]> {
  const query = `
    select tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId", last_error_code as code
    from factline.platform_client_fact_dead_letter where version is not null and not skip and ${condition}`;
  return (await Promise.all(SERVICES.map((service) => desk.look<Failing>(service, query)))).flat();
}

/** Gives whether the operator was told that the skip took. */
async function skip(desk: Desk, failure: Failing): Promise<boolean> {
  const { code, ...delivery } = failure;
  const { service } = CONSUMERS[failure.consumerId];
  let tries = 0;
  const { affected } = await desk.insist(() => {
    tries++;
    return desk.admin(service, service).failures.skip({ ...failure, side: "inbox" }, BY);
  });
  // In a conflict the consumer has applied the id already, as another fact.
  const confirmed = affected > 0 && code !== "PROCESSED_FACT_CONFLICT";
  // A try that failed may have committed.
  if (affected > 0 || tries > 1) desk.recorder.actions.skips.push({ ...delivery, confirmed, ...desk.now(service) });
  return affected > 0;
}

/** Skips one poison fact, if any has died. Gives whether it did. */
export async function skipPoison(desk: Desk): Promise<boolean> {
  const [poison] = await failing(desk, "last_error_code = 'CHAOS_POISON' and dead_lettered_at is not null");
  return poison ? skip(desk, poison) : false;
}

/** Skips the facts whose ids a consumer had processed before the ledger's restore, under another digest. */
export async function skipConflicts(desk: Desk): Promise<void> {
  for (const conflict of await failing(desk, "last_error_code = 'PROCESSED_FACT_CONFLICT'")) {
    if (await skip(desk, conflict)) desk.log.add("operator: skipped PROCESSED_FACT_CONFLICT");
  }
}

/** One operator skips a fact, while another deploys the fix for it and retries its cause. */
export async function skipAndRetry(world: World, random: Random): Promise<boolean> {
  const { desk } = world;
  const troubleOf = (failure: Failing) => desk.recorder.planned(failure)?.payload.trouble;
  const curable = (
    await failing(desk, "last_error_code not in ('CHAOS_POISON', 'PROCESSED_FACT_CONFLICT', 'LEDGER_RESTORED')")
  ).filter((failure) => troubleOf(failure)?.consumerId === failure.consumerId && troubleOf(failure)?.kind !== "poison");
  if (curable.length === 0) return false;
  const failure = random.pick(curable);
  const { service } = CONSUMERS[failure.consumerId];
  const [skipAfterMs, retryAfterMs] = [random.pick([0, 0, 20, 50]), random.pick([0, 10, 30])];

  async function retry(): Promise<void> {
    world.cure(desk.recorder.planned(failure)!.payload.mark);
    await desk.insist(() => desk.admin(service, service).failures.retry({ side: "inbox", code: failure.code }, BY));
    void world.tick(service === "owner" ? "owner-sweep" : "sweep");
  }
  const [skipped] = await Promise.all([
    sleep(skipAfterMs).then(() => skip(desk, failure)),
    sleep(retryAfterMs).then(retry),
  ]);
  return skipped;
}

/** Retries the dead letters that the workload's passing rejections made, and no others. Gives how many. */
export async function retryRejected(desk: Desk): Promise<number> {
  let total = 0;
  for (const service of SERVICES) {
    const filter = { side: "inbox", code: "CHAOS_REJECTED", state: "dead" } as const;
    total += (await desk.insist(() => desk.admin(service, service).failures.retry(filter, BY))).affected;
  }
  return total;
}

/** Registers the type that the ledger has refused, and requeues its facts. Gives how many. */
export async function mendOutbox({ desk, registrar }: World): Promise<number> {
  await registrar.addLateType();
  const filter = { side: "outbox", code: "FACT_TYPE_NOT_REGISTERED", state: "dead" } as const;
  return (await desk.insist(() => desk.admin("owner", "owner").failures.retry(filter, BY))).affected;
}

/**
 * Reconciling and requeueing offer facts with the default back-off of up to five minutes, which no option shortens.
 * This retries the facts that they deferred, in place of that wait.
 */
export async function retryLongDeferred(desk: Desk): Promise<void> {
  for (const service of SERVICES) {
    const causes = await desk.look<{ tenantId: string; code: string }>(
      service,
      `select distinct tenant_id as "tenantId", last_error_code as code from factline.platform_client_fact_outbox
       where exported_at is null and dead_lettered_at is null and next_attempt_at > clock_timestamp() + $1 * interval '1 ms'`,
      [TIMES.longestBackoffMs],
    );
    for (const cause of causes) {
      const filter = { ...cause, side: "outbox", state: "retrying" } as const;
      await desk.insist(() => desk.admin(service, service).failures.retry(filter, BY));
      desk.log.add(`operator: retried ${cause.code}`);
    }
  }
}

export function outboxDeadLetters(desk: Desk, service: Service, code: string): Promise<FactKey[]> {
  return desk.look(
    service,
    `select tenant_id as "tenantId", fact_id as "factId" from factline.platform_client_fact_outbox
     where dead_lettered_at is not null and last_error_code = $1`,
    [code],
  );
}

export async function voidFact(desk: Desk, service: Service, { tenantId, factId }: FactKey): Promise<void> {
  desk.recorder.actions.voided.push({ tenantId, factId });
  await desk.insist(() => desk.admin(service, service).failures.void({ tenantId, factId }, BY));
}
