import { FactError } from "../fact/errors.js";
import { assertTenantId } from "../fact/ids.js";
import { apartFromHandler } from "../fact/lineage.js";
import type { PoolLike, WireStatement } from "./flight.js";
import { PooledTransaction } from "./pooled-transaction.js";
import type { SystemQueries, TenantTransaction } from "./transaction.js";

const ours = new WeakSet<object>();

function adopt(pool: PoolLike): void {
  if (typeof pool?.connect !== "function" || typeof pool.idleCount !== "number") {
    throw new FactError("INVALID_OPTION", "Expected a Pool of pg or @neondatabase/serverless, not a single client.");
  }
  // The pool drops an idle connection that fails, but with no listener the event would end the process.
  if (!ours.has(pool)) pool.on("error", () => {});
  ours.add(pool);
}

/** Transactions on a `pg` or Neon pool, each confined to one tenant by row-level security. */
export function tenantTransactions(pool: PoolLike): TenantTransaction {
  adopt(pool);
  const tenant: TenantTransaction = async (tenantId, work, options) => {
    assertTenantId(tenantId);
    const tx = new PooledTransaction(pool, tenantId, options?.own === true);
    try {
      const result = await apartFromHandler(() => work(tx));
      await tx.commit();
      return result;
    } finally {
      await tx.release();
    }
  };
  ours.add(tenant);
  return tenant;
}

/** Whether `tenant` is factline's own, so that no host code runs between its work and its commit. */
export function isPooled(tenant: TenantTransaction): boolean {
  return ours.has(tenant);
}

/** Runs factline's statements that have no tenant. It outlives idle connections that have died, so one may run twice. */
export function systemQueries(pool: PoolLike): SystemQueries {
  adopt(pool);
  return {
    async query(text, values) {
      const tx = new PooledTransaction(pool, undefined, true);
      try {
        return await tx.finish({ text, values: values as WireStatement["values"] });
      } finally {
        await tx.release();
      }
    },
  };
}
