import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

/** What the alarms watch, over all tenants. An age is 0 where nothing waits, and leaves out paused consumers. */
export interface Gauges {
  outboxDeadLetters: number;
  oldestUnexportedSeconds: number;
  oldestUndispatchedSeconds: number;
  inboxDeadLetters: number;
  /** Of a blocked stream or, in the ledger's database, of a fact that its consumer has not confirmed. */
  oldestUnappliedSeconds: number;
  quarantinedMessages: number;
  /** Tenants in which the outbox or an inbox has noticed that the ledger was restored. */
  tenantsToReconcile: number;
}

/** The gauges of the parts that live in one database. One statement, whose cost follows open work alone. */
export async function readGauges(system: SystemQueries): Promise<Gauges> {
  const [gauges] = await run<Gauges>(
    system,
    sql`
      select outbox_dead_letters::int as "outboxDeadLetters", oldest_unexported as "oldestUnexportedSeconds",
        oldest_undispatched as "oldestUndispatchedSeconds", inbox_dead_letters::int as "inboxDeadLetters",
        oldest_unapplied as "oldestUnappliedSeconds", quarantined::int as "quarantinedMessages",
        restores::int as "tenantsToReconcile"
      from factline.gauges()`,
  );
  return gauges!;
}
