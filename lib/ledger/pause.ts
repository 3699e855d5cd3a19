import type { Authority } from "../fact/fact.js";
import { FactError } from "../fact/errors.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";

/** Pauses or resumes a consumer in one tenant. Its cursor stays, so it goes on where it stopped. */
export function setPaused(
  { tenantId, tenant }: TenantScope,
  consumerId: string,
  paused: boolean,
  by: Authority,
): Promise<void> {
  return ownTransaction({ tenantId, tenant }, async (tx) => {
    const changed = await run(
      tx,
      sql`
        insert into factline.platform_fact_subscription (tenant_id, consumer_id, start, head, dispatched, confirmed, paused)
        select ${tenantId}, consumer_id, 0, 0, 0, 0, ${paused}::boolean from factline.platform_fact_consumer where consumer_id = ${consumerId}
        on conflict (tenant_id, consumer_id) do update set paused = excluded.paused
        returning 1 as one`,
    );
    if (changed.length === 0) {
      throw new FactError("CONSUMER_NOT_REGISTERED", `The consumer ${JSON.stringify(consumerId)} is not registered.`);
    }
    const action = paused ? "consumer.deactivate" : "consumer.activate";
    await audit(tx, { ...by, tenantId, action, target: { consumerId }, affected: 1 });
  });
}
