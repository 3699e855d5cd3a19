import type { ScheduledEvent, SQSEvent } from "aws-lambda";
import pMap from "p-map";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import { assertKnownKeys, wholeNumber } from "../fact/options.js";
import { checkReceipts } from "../outbox/check-receipts.js";
import { tenantsWithDueFacts } from "../outbox/due-tenants.js";
import { pruneOutbox } from "../outbox/prune.js";
import { createSqsSender } from "../sqs/sender.js";
import { publishRelayGauges } from "./gauges.js";
import { CONCURRENCY, type FactHandler, factHandler, type Invocation } from "./invocation.js";
import { ledgerAccess, localLedger } from "./ledger-access.js";
import { setupErrorOf } from "./log.js";
import { once } from "./once.js";
import { type RelayRun, type RelayTuning, relayTurn } from "./relay-turn.js";
import type { Report } from "./report.js";
import { defaultRuntime, demandDatabase, type Runtime } from "./runtime.js";
import { missingSetting } from "./settings.js";
import { takeTurns } from "./take-turns.js";
import { sendWakeUp } from "./wake-relay.js";

export interface RelayHandlerOptions extends RelayTuning {
  runtime?: Runtime;
  /** Tenants served at once: 8 by default. */
  concurrency?: number;
  /** A subscription that is not behind gets a checkpoint, and a tenant's last receipt a check, after this long: 6 hours by default. */
  checkpointIdleMs?: number;
}

export type RelayEvent = ScheduledEvent | SQSEvent;

const KEYS = ["runtime", "concurrency", "checkpointIdleMs", "batchSize", "backoff", "leaseMs", "onFailure"];
/** What the turns leave for the last batches to end and for the schedule's chores, and what those leave in their turn. */
const TURNS_RESERVE_MS = 8000;
const CHORES_RESERVE_MS = 2000;
const CHECKPOINTS_AT_ONCE = 100;

/** Takes facts from the outbox to the ledger and on to the queues, on a schedule and when it is woken. */
export function createRelayHandler(options: RelayHandlerOptions = {}): FactHandler<RelayEvent, void> {
  assertKnownKeys(options, KEYS, "The options of createRelayHandler");
  const { runtime = defaultRuntime(), concurrency = CONCURRENCY, checkpointIdleMs, ...tuning } = options;
  const { queueUrl, remoteLedger, retentionMs } = runtime.settings;
  wholeNumber(concurrency, "concurrency", 1, 100);
  wholeNumber(checkpointIdleMs ?? 0, "checkpointIdleMs", 0);
  wholeNumber(tuning.batchSize ?? 1, "batchSize", 1, MAX_BATCH_FACTS);
  wholeNumber(tuning.leaseMs ?? 0, "leaseMs", 0);
  demandDatabase(runtime);
  if (!remoteLedger && !queueUrl) throw missingSetting("FACT_QUEUE_URL", "the queue that the relay sends facts to");
  const clients = ledgerAccess(runtime);
  const publisher: RelayRun["publisher"] = async (tenantId) => (await clients()).publisher(tenantId);
  let serving = 0;
  // With every worker busy, throughput counts for more than latency, and the others' messages are about to come.
  const company = (): number => (serving >= concurrency ? concurrency : 1);
  const dispatcher = remoteLedger
    ? undefined
    : { ledger: once(() => localLedger(runtime)), sender: createSqsSender({ client: runtime.sqs, queueUrl, company }) };

  /** A ledger that is down does not stop the run: the facts are deferred, and their rows say why. */
  async function dueTenants(report: Report): Promise<string[]> {
    const [toExport, toDispatch] = await Promise.allSettled([
      runtime.database().then(({ system }) => tenantsWithDueFacts(system)),
      dispatcher?.ledger().then((ledger) => ledger.tenantsToDispatch()) ?? [],
    ]);
    if (toExport.status === "rejected") throw toExport.reason;
    if (toDispatch.status === "fulfilled") return [...toExport.value, ...toDispatch.value];
    if (setupErrorOf(toDispatch.reason)) throw toDispatch.reason;
    report.outage(toDispatch.reason, { step: "dispatch" });
    return toExport.value;
  }

  async function sendCheckpoints(report: Report, signal: AbortSignal): Promise<void> {
    if (!dispatcher) return;
    const due = await (await dispatcher.ledger()).dueCheckpoints({ idleMs: checkpointIdleMs });
    await pMap(
      due,
      async (subscription) => {
        if (signal.aborted) return;
        const { tenantId, consumerId } = subscription;
        await dispatcher.sender
          .checkpoint(subscription, { signal })
          .catch((error: unknown) => report.outage(error, { tenantId, consumerId, step: "checkpoint" }));
      },
      { concurrency: CHECKPOINTS_AT_ONCE },
    );
  }

  async function doChores(invocation: Invocation): Promise<void> {
    const { report } = invocation;
    const signal = invocation.stopBefore(CHORES_RESERVE_MS);
    const { tenant, system } = await runtime.database();
    report.count("RelayRuns");
    await Promise.all([
      report.step("checkpoint", sendCheckpoints(report, signal)),
      report.step("gauges", publishRelayGauges(runtime, report)),
      report.step("receipts", checkReceipts({ tenant, system, publisher, idleMs: checkpointIdleMs, signal })),
      // Here as well as in the sweep, which a deployment without consumers does not have.
      report.step("prune", pruneOutbox({ tenant, system, retentionMs, signal })),
    ]);
  }

  return factHandler<RelayEvent, void>({
    runtime,
    tenants: (_event, { report }) => dueTenants(report),
    async run(event, invocation, { tenants }) {
      const { report } = invocation;
      const signal = invocation.stopBefore(TURNS_RESERVE_MS);
      const { tenant } = await runtime.database();
      const run: RelayRun = { tenant, publisher, dispatcher, tuning, report, signal };
      const unfinished = await takeTurns({
        waiting: tenants.map((scope) => scope.tenantId),
        turn(tenantId) {
          serving++;
          return relayTurn(run, tenantId).finally(() => serving--);
        },
        discover: async () => (await report.step("discovery", dueTenants(report))) ?? [],
        workers: concurrency,
        signal,
      });
      const woken = Array.isArray((event as Partial<SQSEvent> | null)?.Records);
      await Promise.all([unfinished && sendWakeUp({ runtime }), woken || doChores(invocation)]);
    },
  });
}
