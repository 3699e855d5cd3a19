import { readGauges } from "../admin/gauges.js";
import type { Report } from "./report.js";
import type { Runtime } from "./runtime.js";

// Gauges are read from the rows on every scheduled run, so an alarm stays on for as long as its cause stands.

export async function publishRelayGauges(runtime: Runtime, report: Report): Promise<void> {
  const database = await runtime.database();
  const own = await readGauges(database.system);
  report.gauge("OutboxDeadLetters", own.outboxDeadLetters);
  report.gauge("OldestUnexportedSeconds", own.oldestUnexportedSeconds);
  report.gauge("TenantsToReconcile", own.tenantsToReconcile);
  if (runtime.settings.remoteLedger) return;

  const ledgerDatabase = await runtime.ledgerDatabase();
  const ledger = ledgerDatabase === database ? own : await readGauges(ledgerDatabase.system);
  report.gauge("OldestUndispatchedSeconds", ledger.oldestUndispatchedSeconds);
  // Only the ledger can tell of facts that no inbox has seen.
  report.gauge("OldestUnappliedSeconds", ledger.oldestUnappliedSeconds);
}

export async function publishSweepGauges(runtime: Runtime, report: Report): Promise<void> {
  const gauges = await readGauges((await runtime.database()).system);
  report.gauge("InboxDeadLetters", gauges.inboxDeadLetters);
  report.gauge("OldestUnappliedSeconds", gauges.oldestUnappliedSeconds);
  report.gauge("QuarantinedMessages", gauges.quarantinedMessages);
  report.gauge("TenantsToReconcile", gauges.tenantsToReconcile);
}
