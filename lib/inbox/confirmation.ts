import { runAlone } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { InboxContext } from "./context.js";
import { positionsOf, readLastFact } from "./last-fact.js";
import { type InboxScope, inInbox } from "./scope.js";

/** The position of the tenant's log up to which a consumer holds every fact. */
export interface Confirmation {
  position: number;
  lastFact: string | null;
  /** Set once the ledger is found to have lost facts that it had at this time, in milliseconds. Reconciling clears it. */
  restoredAfter: number | null;
  /** Names the copy of the database that this was read from. A restore changes it, and so does a restart. */
  copy: string;
}

/** A restore starts another server, or makes another database, or fills the table anew. */
const COPY = sql`concat_ws(' ', extract(epoch from pg_postmaster_start_time()),
  (select oid from pg_database where datname = current_database()),
  pg_relation_filenode('factline.platform_client_fact_confirmation'))`;

export async function readConfirmation(inbox: InboxScope): Promise<Confirmation> {
  const [row] = await runAlone<Confirmation>(
    inbox,
    sql`
      select coalesce(position, 0)::float8 as position, last_fact as "lastFact",
        extract(epoch from restored_after)::float8 * 1000 as "restoredAfter", copy
      from (select ${COPY} as copy) here left join factline.platform_client_fact_confirmation on ${inInbox(inbox)}`,
  );
  return row!;
}

/**
 * Moves it from where the caller found it, and gives whether it was still there. What the caller has checked since then
 * says nothing of another copy of the database.
 */
export async function moveConfirmation(
  inbox: InboxScope,
  found: Confirmation,
  to: number,
  lastFact: string | undefined,
): Promise<boolean> {
  const moved = await runAlone(
    inbox,
    sql`
      insert into factline.platform_client_fact_confirmation as c (tenant_id, consumer_id, position, last_fact)
      select ${inbox.tenantId}, ${inbox.consumerId}, ${to}::bigint, ${lastFact}
      where ${COPY} = ${found.copy}
        and (${found.position}::bigint = 0 or exists (select from factline.platform_client_fact_confirmation where ${inInbox(inbox)}))
      on conflict (tenant_id, consumer_id) do update
      set position = excluded.position,
        last_fact = coalesce(excluded.last_fact, case when c.position < excluded.position then c.last_fact end)
      where c.position = ${found.position}::bigint
      returning 1 as one`,
  );
  return moved.length > 0;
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

/** Notes a restore of the ledger if there was one, and gives whether one is waiting to be reconciled. */
export async function checkForRestore(context: InboxContext, own: Confirmation, head: number): Promise<boolean> {
  const [lastPosition] = await positionsOf(context, own.lastFact === null ? [] : [own.lastFact]);
  const after = lostAfter(own, lastPosition, head);
  if (after !== undefined && after < (own.restoredAfter ?? Infinity)) await noteRestore(context, after);
  return after !== undefined || own.restoredAfter !== null;
}
