import { runAlone } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { readLastFact } from "./last-fact.js";
import { type InboxScope, inInbox } from "./scope.js";

/** The position of the tenant's log up to which a consumer holds every fact. */
export interface Confirmation {
  position: number;
  lastFact: string | null;
  /** Set once the ledger is found to have lost facts that it had at this time, in milliseconds. Reconciling clears it. */
  restoredAfter: number | null;
}

export async function readConfirmation(inbox: InboxScope): Promise<Confirmation> {
  const [row] = await runAlone<Confirmation>(
    inbox,
    sql`select position::float8, last_fact as "lastFact", extract(epoch from restored_after)::float8 * 1000 as "restoredAfter"
        from factline.platform_client_fact_confirmation where ${inInbox(inbox)}`,
  );
  return row ?? { position: 0, lastFact: null, restoredAfter: null };
}

/** It moves down only from where the caller found it: after a restore of the ledger, the old number means nothing. */
export async function moveConfirmation(
  inbox: InboxScope,
  from: number,
  to: number,
  lastFact: string | undefined,
): Promise<void> {
  await runAlone(
    inbox,
    sql`
      insert into factline.platform_client_fact_confirmation as c (tenant_id, consumer_id, position, last_fact)
      values (${inbox.tenantId}, ${inbox.consumerId}, ${to}::bigint, ${lastFact})
      on conflict (tenant_id, consumer_id) do update 
      set position = excluded.position,
        last_fact = coalesce(excluded.last_fact, case when c.position < excluded.position then c.last_fact end)
      where c.position = ${from}::bigint or c.position < excluded.position`,
  );
}

/** Leaves the row that `status`, the alarm and `reconcile` find. */
export async function noteRestore(inbox: InboxScope, restoredAfter: number): Promise<void> {
  await runAlone(
    inbox,
    sql`
      insert into factline.platform_client_fact_confirmation as c (tenant_id, consumer_id, position, restored_after)
      values (${inbox.tenantId}, ${inbox.consumerId}, 0, ${new Date(restoredAfter)}::timestamptz)
      on conflict (tenant_id, consumer_id) do update set restored_after = least(c.restored_after, excluded.restored_after)`,
  );
}

/** For reconciling: lowers the position to at most the given one. */
export async function resetConfirmation(
  inbox: InboxScope,
  position: number,
  restoredAfter: number | null,
): Promise<void> {
  await runAlone(
    inbox,
    sql`update factline.platform_client_fact_confirmation
        set position = least(position, ${position}::bigint), last_fact = null, 
          restored_after = to_timestamp(${restoredAfter}::float8 / 1000)
        where ${inInbox(inbox)}`,
  );
}

/**
 * When the ledger last had all that a confirmation stands for, if it has lost some of that. `lastPosition` is where it
 * has the confirmation's last fact, and `head` where its log ends.
 */
export function lostAfter(
  { position, lastFact }: Confirmation,
  lastPosition: number | undefined,
  head: number,
): number | undefined {
  if (lastFact !== null && !(lastPosition !== undefined && lastPosition <= position))
    return readLastFact(lastFact).seenAt;
  return position > head ? Date.now() : undefined;
}
