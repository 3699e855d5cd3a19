import { run } from "../postgres/run.js";
import { sql, storable } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

export const QUARANTINE_ROWS = 1000;
export const QUARANTINE_DAYS = 14;
const BODY_CHARACTERS = 8192;

/** A message that cannot be read, or that names a consumer which this deployment lacks. */
export interface UnreadableMessage {
  messageId: string;
  /** A code, such as `UNKNOWN_CONSUMER`. */
  reason: string;
  body: string;
}

/** Drops the messages that are too old or too many. */
export async function pruneQuarantine(system: SystemQueries): Promise<number> {
  const dropped = await run(
    system,
    sql`
      delete from factline.platform_fact_quarantine
      where received_at < now() - make_interval(days => ${QUARANTINE_DAYS}::int)
        or id <= (select id from factline.platform_fact_quarantine order by id desc offset ${QUARANTINE_ROWS}::int limit 1)
      returning 1 as one`,
  );
  return dropped.length;
}

/** Keeps messages for an operator to look at. No fact is lost with them: catch-up brings whatever they named. */
export async function quarantine(system: SystemQueries, messages: readonly UnreadableMessage[]): Promise<void> {
  const rows = messages.map(({ messageId, reason, body }) => ({
    message_id: storable(messageId, 256),
    reason: storable(reason, 256),
    body: storable(body, BODY_CHARACTERS),
  }));
  await run(
    system,
    sql`
      insert into factline.platform_fact_quarantine (message_id, reason, body)
      select * from json_to_recordset(${JSON.stringify(rows)}::json) as given (message_id text, reason text, body text)`,
  );
  await pruneQuarantine(system);
}
