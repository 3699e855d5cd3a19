import type { BatchResult } from "../inbox/entry.js";
import type { DispatchResult } from "../ledger/dispatch.js";
import type { RelayFailure } from "../outbox/publish-batch.js";
import type { Addressee } from "../sqs/message.js";
import { describeOutage, type Log, type LogFields, withFields } from "./log.js";
import type { Runtime } from "./runtime.js";

/** Lines that one invocation writes with one message. The rest are counted by code; the rows have them all. */
export const LINES_PER_MESSAGE = 20;
const CODES_IN_SUMMARY = 20;

export type MetricName =
  | "RelayRuns"
  | "SweepRuns"
  | "Outages"
  | "FactsExported"
  | "FactsDeferred"
  | "ReferencesDispatched"
  | "FactsApplied"
  | "FactsFailed"
  | "FactsDeadLettered"
  | "MessagesQuarantined"
  | "OutboxDeadLetters"
  | "InboxDeadLetters"
  | "QuarantinedMessages"
  | "TenantsToReconcile"
  | "OldestUnexportedSeconds"
  | "OldestUndispatchedSeconds"
  | "OldestUnappliedSeconds";

/** The log lines and metrics of one invocation. */
export class Report {
  readonly logger: Log;
  readonly #metrics = new Map<MetricName, number>();
  readonly #lines = new Map<string, number>();
  readonly #unlogged = new Map<string, number>();

  constructor(
    private readonly runtime: Runtime,
    context?: { awsRequestId?: string },
  ) {
    this.logger = withFields(runtime.logger, { requestId: context?.awsRequestId });
  }

  count(name: MetricName, by = 1): void {
    if (by > 0) this.#metrics.set(name, (this.#metrics.get(name) ?? 0) + by);
  }

  /** Unlike a count, it is published at zero too, so that its alarm can end. */
  gauge(name: MetricName, value: number): void {
    this.#metrics.set(name, value);
  }

  /** Writes a line, unless there have been enough like it. */
  log(level: keyof Log, message: string, fields: LogFields): void {
    const lines = this.#lines.get(message) ?? 0;
    this.#lines.set(message, lines + 1);
    if (lines < LINES_PER_MESSAGE) return this.logger[level](message, fields);
    const code = String(fields.code);
    const key = this.#unlogged.has(code) || this.#unlogged.size < CODES_IN_SUMMARY ? code : "other";
    this.#unlogged.set(key, (this.#unlogged.get(key) ?? 0) + 1);
  }

  outage(error: unknown, fields: LogFields = {}): void {
    this.count("Outages");
    this.log("error", "Outage", { ...fields, ...describeOutage(error) });
  }

  /** Waits for a step whose failure must not stop the others. */
  step<T>(step: string, work: Promise<T>): Promise<T | undefined> {
    return work.catch((error: unknown) => void this.outage(error, { step }));
  }

  notExported({ tenantId, factId, code, attempts, deadLettered }: RelayFailure): void {
    this.count(deadLettered ? "FactsDeadLettered" : "FactsDeferred");
    if (deadLettered) this.log("error", "Outbox dead letter", { tenantId, factId, code, attempts });
    else this.log("warn", "Export deferred", { tenantId, factId, code, attempts });
  }

  dispatched(tenantId: string, { dispatched, failures }: DispatchResult): void {
    this.count("ReferencesDispatched", dispatched);
    for (const { consumerId, code } of failures) this.outage({ code }, { tenantId, consumerId, step: "dispatch" });
  }

  handled({ tenantId, consumerId }: Addressee, result: BatchResult): void {
    const { factId, outcome, code, attempts } = result;
    if (outcome === "APPLIED") this.count("FactsApplied");
    // Without an error, a parked fact was met again and left alone.
    if (!("error" in result)) return;
    const fields = { tenantId, consumerId, factId, code, attempts };
    this.count("FactsFailed");
    if (outcome !== "DEAD_LETTERED") return this.log("warn", "Fact failed", fields);
    this.count("FactsDeadLettered");
    this.log("error", "Inbox dead letter", fields);
  }

  flush(): void {
    if (this.#unlogged.size) this.logger.warn("More of the same", { countsByCode: Object.fromEntries(this.#unlogged) });
    const { metrics } = this.runtime;
    for (const [name, value] of this.#metrics)
      metrics.addMetric(name, name.endsWith("Seconds") ? "Seconds" : "Count", value);
    if (this.#metrics.size) metrics.publishStoredMetrics();
    this.#metrics.clear();
    this.#unlogged.clear();
  }
}
