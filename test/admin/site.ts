import { FactRejected } from "factline";
import { createAdmin } from "factline/admin";
import { createWorld, OPERATOR } from "../core/world.js";

export { OPERATOR, range, times } from "../core/world.js";
export const LATER = () => 3_600_000;

/** A world with the admin library on it, and a consumer that fails on the facts whose payload asks for it. */
export async function createSite(options = {} as any) {
  const world = await createWorld(options);
  const broken = async (tx, fact) => {
    if (fact.payload.reject) throw new FactRejected("BAD_AMOUNT", fact.payload.reject);
    if (fact.payload.fail) throw new Error(fact.payload.fail);
    await world.write(tx, [fact]);
  };

  return {
    ...world,
    admin: createAdmin({ pool: world.pool }),
    broken,
    /** Takes facts all the way to the broken consumer: a rejected one until it is a dead letter, a faulty one until it is parked. */
    async deliver(intents, inbox = {}) {
      const tenantId = intents[0].tenantId ?? "acme";
      const references = await world.publish(intents);
      await world.dispatch(tenantId);
      const backoff = (attempts) => (attempts < 3 ? 0 : LATER());
      const consumer = world.inbox({ tenantId, apply: broken, backoff, ...inbox });
      for (let attempt = 0; attempt < 3; attempt++) await consumer.handleBatch(references);
      await consumer.catchUp();
      return references;
    },
    /** What the schedule would do, after a deploy that works. */
    async heal(tenantId = "acme") {
      await world.relay({ tenantId });
      await world.dispatch(tenantId);
      await world.inbox({ tenantId }).sweep();
      await world.inbox({ tenantId }).catchUp();
    },
    async audited() {
      const rows = await world.rows("factline.platform_fact_audit", "at");
      return rows.map((row) => [row.tenant_id, row.action, row.affected]);
    },
    by: OPERATOR,
  };
}

/** Every item of a list, read in small pages. */
export async function allPages(read, limit = 2) {
  const items: any[] = [];
  for (let cursor = undefined; ;) {
    const page = await read({ limit, cursor });
    items.push(...page.items);
    if (page.next === null) return items;
    cursor = page.next;
  }
}
