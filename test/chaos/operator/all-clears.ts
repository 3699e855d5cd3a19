import type { AllClear } from "../checker/history.js";
import { CONSUMERS, producerOf } from "../plan/cast.js";
import type { World } from "../world/world.js";
import { PAIRS } from "./reconcile.js";

/** Asks every way there is whether all is well, for each consumer in each tenant. Gives the answers that say so. */
export async function askAllClears({ desk, registrar, options }: World): Promise<AllClear[]> {
  const allClears: AllClear[] = [];
  for (const consumerId of registrar.registered()) {
    const admin = desk.admin(producerOf(consumerId), CONSUMERS[consumerId].service);
    for (const tenantId of options.tenants) {
      const asked = { tenantId, consumerId };
      const [{ attention, outbox, delivery }, { items }, progress] = await desk.insist(() =>
        Promise.all([admin.status(asked), admin.consumers.list(asked), desk.inbox(tenantId, consumerId).progress()]),
      );
      // Work that is young needs no attention, so `status` says that all is well only if it also counts none.
      const work = outbox.waiting + delivery.unsent + delivery.unconfirmed + delivery.paused + delivery.blockedStreams;
      if (attention.length === 0 && work === 0) allClears.push({ ...asked, by: "status" });
      if (items[0]?.caughtUp) allClears.push({ ...asked, by: "caughtUp" });
      if (progress.caughtUp) allClears.push({ ...asked, by: "progress" });
    }
  }
  return allClears;
}

/** What `status` says that names `reconcile` as its remedy. */
export async function callsForReconcile({ desk }: World): Promise<string[]> {
  const statuses = await Promise.all(PAIRS.map((pair) => desk.insist(() => desk.admin(...pair).status())));
  return [...new Set(statuses.flatMap(({ attention }) => attention.filter((line) => line.includes("reconcile"))))];
}
