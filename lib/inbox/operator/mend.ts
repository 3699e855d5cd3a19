import type { Authority } from "../../fact/fact.js";
import { changeAudited, type Order, type Selection } from "../../postgres/operator-sql.js";
import { run, type TenantScope } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import { inInbox } from "../scope.js";
import { failing } from "./failures.js";

type Changed = { factId: string };

function makeDue(condition: Sql, skip: boolean): Sql {
  return sql`
    update factline.platform_client_fact_dead_letter
    set dead_lettered_at = null, rejections = 0, next_attempt_at = now(), skip = ${skip}::boolean
    where ${condition} returning fact_id as "factId"`;
}

/** Makes failures due, with a fresh count of rejections. Gives how many. A skip is final, so those are left alone. */
export async function retryFailures(scope: TenantScope, selection: Selection, order: Order): Promise<number> {
  const retry = makeDue(sql`${failing(scope.tenantId, selection)} and not skip`, false);
  return (await changeAudited(scope, "inbox.retry", order, (tx) => run<Changed>(tx, retry))).length;
}

/**
 * Marks failures as skipped, and gives how many. The sweep then moves each watermark through the inbox's own decision.
 * A reference that the ledger does not vouch for has no turn in any stream, and is only dropped.
 */
export async function skipFailures(scope: TenantScope, selection: Selection, order: Order): Promise<number> {
  const chosen = failing(scope.tenantId, selection);
  const skip = sql`
    with dropped as (
      delete from factline.platform_client_fact_dead_letter where ${chosen} and version is null returning fact_id as "factId"
    ), marked as (${makeDue(sql`${chosen} and version is not null`, true)})
    table dropped union all table marked`;
  return (await changeAudited(scope, "inbox.skip", order, (tx) => run<Changed>(tx, skip))).length;
}

/** Drops what a deleted consumer was waiting for, which nothing would ever settle. Gives how many failures it had. */
export async function abandonWork(scope: TenantScope, consumerId: string, by: Authority): Promise<number> {
  const own = inInbox({ ...scope, consumerId });
  const abandon = sql`
    with unblocked as (
      update factline.platform_client_fact_watermark set highest_version = version, blocked_since = null, repair_at = null
      where ${own} and repair_at is not null
    ), unbuffered as (
      delete from factline.platform_client_fact_gap where ${own} returning fact_id as "factId", false as failed
    ), dropped as (
      delete from factline.platform_client_fact_dead_letter where ${own} returning fact_id as "factId", true as failed
    )
    table dropped union all table unbuffered`;
  const order = { ...by, target: { consumerId } };
  const rows = await changeAudited(scope, "inbox.abandon", order, (tx) =>
    run<Changed & { failed: boolean }>(tx, abandon),
  );
  return rows.filter((row) => row.failed).length;
}
