import type { FactReference } from "../fact/fact.js";
import { runAlone } from "../postgres/run.js";
import { fieldsOf, list, sql } from "../postgres/sql.js";
import type { InboxContext } from "./context.js";
import { deliver, type DeliveryOptions } from "./deliver.js";
import { readerOf } from "./trusted-lookup.js";

export interface InboxProgress {
  /** No fact of this consumer lies beyond this position of the tenant's log. */
  head: number;
  /** The consumer holds every fact up to this position. */
  confirmed: number;
  /** Streams that hold facts which they have not applied. */
  blockedStreams: number;
  /** Everything that the ledger has for this consumer is confirmed and applied. */
  caughtUp: boolean;
}

async function confirmedHere(context: InboxContext): Promise<number> {
  const [row] = await runAlone<{ position: string }>(
    context,
    sql`select position::text from factline.platform_client_fact_confirmation
        where tenant_id = ${context.tenantId} and consumer_id = ${context.consumerId}`,
  );
  return Number(row?.position ?? 0);
}

async function notHeld(context: InboxContext, references: readonly FactReference[]): Promise<FactReference[]> {
  if (references.length === 0) return [];
  const [row] = await runAlone<{ places: string | null }>(
    context,
    sql`
      select factline.not_held(${context.tenantId}, ${context.consumerId},
        ${list(references.map((reference) => reference.factId))}, ${list(references.map((reference) => reference.digest))}) as places`,
  );
  return fieldsOf(row!.places).map(([place]) => references[Number(place) - 1]!);
}

/** Reads the log from the last confirmed position to its present head, handles what never arrived, and confirms. */
export async function catchUp(context: InboxContext, options: DeliveryOptions): Promise<void> {
  const reader = readerOf(context, "Catching up");
  let confirmed = await confirmedHere(context);
  // The head as first seen, or a busy tenant would keep this going for ever.
  let goal = Infinity;
  do {
    const page = await reader.readLog(confirmed);
    goal = Math.min(goal, page.head);
    await deliver(context, await notHeld(context, page.references), options);
    if (page.through !== confirmed) {
      // It may move down: after the ledger was restored, the old number means nothing.
      await runAlone(
        context,
        sql`
          insert into factline.platform_client_fact_confirmation (tenant_id, consumer_id, position)
          values (${context.tenantId}, ${context.consumerId}, ${page.through}::bigint)
          on conflict (tenant_id, consumer_id) do update set position = excluded.position`,
      );
    }
    await reader.confirm(page);
    confirmed = page.through;
  } while (confirmed < goal && !options.signal?.aborted);
}

export async function progressOf(context: InboxContext): Promise<InboxProgress> {
  const ledger = await readerOf(context, "Reading progress").progress();
  const confirmed = Math.min(ledger.confirmed, await confirmedHere(context));
  const [row] = await runAlone<{ blocked: number }>(
    context,
    sql`select count(*)::int as blocked from factline.platform_client_fact_watermark
        where tenant_id = ${context.tenantId} and consumer_id = ${context.consumerId} and repair_at is not null`,
  );
  return {
    head: ledger.head,
    confirmed,
    blockedStreams: row!.blocked,
    caughtUp: confirmed >= ledger.head && row!.blocked === 0,
  };
}
