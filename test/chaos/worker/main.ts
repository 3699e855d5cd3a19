import { randomUUID } from "node:crypto";
import {
  createInboxHandler,
  createLedgerApiHandler,
  createRelayHandler,
  createRuntime,
  createSweepHandler,
} from "factline/lambda";
import { backoff, consumersOf } from "./consumers.js";
import { current } from "./invocation.js";
import { type Answer, type Invocation, type Role, TIMES } from "./protocol.js";
import { createWriter } from "./writer.js";

// One Lambda sandbox: the product's own handler, with its settings from the environment.

const ignore = (): void => {};
const keep = (message: string, fields?: { step?: unknown; code?: unknown }): void =>
  void current.logged.push([message, fields?.step, fields?.code].filter(Boolean).join(" "));

const runtime = createRuntime({
  logger: { debug: ignore, info: ignore, warn: keep, error: keep },
  metrics: { addMetric: ignore, publishStoredMetrics: ignore },
});
const batchSize = Number(process.env.CHAOS_BATCH_SIZE);
const { leaseMs, checkpointIdleMs } = TIMES;
/** It grows, or a relay would never come to the end of the thousands of facts that a restore holds back. */
const relayBackoff = (attempts: number): number =>
  Math.min(TIMES.backoffMs * 2 ** (attempts - 1), TIMES.longestBackoffMs);
const relay = () => createRelayHandler({ runtime, backoff: relayBackoff, batchSize, leaseMs, checkpointIdleMs });

const FACTORIES: Record<Role, () => (event: any, context: any) => Promise<unknown>> = {
  writer: () => createWriter(runtime),
  relay,
  "ledger-relay": relay,
  "ledger-api": () => createLedgerApiHandler({ runtime, backoff, leaseMs }),
  "consumer-relay": relay,
  inbox: () => createInboxHandler({ runtime, consumers: consumersOf("consumer") }),
  sweep: () => createSweepHandler({ runtime, consumers: consumersOf("consumer") }),
  "owner-inbox": () => createInboxHandler({ runtime, consumers: consumersOf("owner") }),
  "owner-sweep": () => createSweepHandler({ runtime, consumers: consumersOf("owner") }),
};
const handler = FACTORIES[process.argv[2] as Role]();

process.on("message", async ({ event, deadline, cured }: Invocation) => {
  Object.assign(current, { cured: new Set(cured), struck: new Set(), logged: [] });
  const context = { awsRequestId: randomUUID(), getRemainingTimeInMillis: () => deadline - Date.now() };
  const outcome = await handler(event, context).then(
    (result) => ({ result }),
    (error) => ({ error: String(error?.code ?? error?.message) }),
  );
  process.send!({ ...outcome, logged: current.logged } satisfies Answer);
});
process.on("disconnect", () => process.exit());
process.send!("ready");
