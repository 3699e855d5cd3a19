import { FactError } from "../fact/errors.js";
import type { FactReference } from "../fact/fact.js";
import { assertKnownKeys, wholeNumber } from "../fact/options.js";
import type { Shipment } from "../fact/sender.js";
import type { Consumer } from "../inbox/consumer.js";
import type { BatchResult } from "../inbox/entry.js";
import { FactInbox } from "../inbox/inbox.js";
import type { Ledger } from "../ledger/ledger.js";
import { tenantsWithDueFacts } from "../outbox/due-tenants.js";
import { relayFactIntents } from "../outbox/relay.js";
import { runAlone } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries, TenantTransaction } from "../postgres/transaction.js";
import { shuffledMessages } from "./shuffle.js";

export interface DrainOptions {
  /** Delivers every fact one to three times, in an order that this seed decides. */
  shuffle?: number;
  /** Gives failures in the result. By default they are thrown. */
  allowFailures?: boolean;
}

export interface DrainFailure {
  tenantId: string;
  /** Absent where the ledger refused the fact. */
  consumerId?: string;
  factId: string;
  code: string;
  /** What the handler threw, if it was called. */
  error?: unknown;
}

export interface DrainResult {
  applied: number;
  failures: DrainFailure[];
}

export interface Path {
  tenant: TenantTransaction;
  system: SystemQueries;
  ledger: Ledger;
  consumers: ReadonlyMap<string, Consumer>;
  /** The tenants that have had facts, and so may have parked ones. */
  tenantIds: Set<string>;
}

/** Follow-up facts this many generations deep are taken for a loop. */
const MAX_ROUNDS = 100;
const DAY_MS = 86_400_000;

class Drain {
  applied = 0;
  /** By tenant, consumer and fact, since one fact may be delivered many times. */
  readonly failures = new Map<string, DrainFailure>();

  constructor(
    private readonly path: Path,
    private readonly seed: number | undefined,
  ) {}

  async run(): Promise<void> {
    for (const tenantId of this.path.tenantIds) await this.#retryParked(tenantId);
    for (let round = 0; round < MAX_ROUNDS; round++) {
      for (const tenantId of await tenantsWithDueFacts(this.path.system)) await this.#relay(tenantId);
      const tenantIds = await this.path.ledger.tenantsToDispatch();
      if (tenantIds.length === 0) return;
      for (const tenantId of tenantIds) await this.#dispatch(tenantId);
    }
    throw new FactError(
      "DRAIN_ENDLESS",
      `Handlers still append facts after ${MAX_ROUNDS} rounds: they feed each other.`,
    );
  }

  /** Makes each parked fact due, whatever its back-off or `RetryLater` said, and delivers it again. */
  async #retryParked(tenantId: string): Promise<void> {
    const parked = await runAlone<FactReference & { consumerId: string }>(
      { tenantId, tenant: this.path.tenant },
      sql`update factline.platform_client_fact_dead_letter set next_attempt_at = now() where tenant_id = ${tenantId}
          returning consumer_id as "consumerId", fact_id as "factId", digest`,
    );
    for (const { consumerId, ...reference } of parked) await this.#deliver(tenantId, consumerId, [reference]);
  }

  async #relay(tenantId: string): Promise<void> {
    await relayFactIntents({
      tenantId,
      tenant: this.path.tenant,
      publisher: this.path.ledger.publisher(tenantId),
      onFailure: ({ factId, code, error }) =>
        this.failures.set(`${tenantId}\t\t${factId}`, { tenantId, factId, code, error }),
    });
  }

  async #dispatch(tenantId: string): Promise<void> {
    this.path.tenantIds.add(tenantId);
    const shipments: Shipment[] = [];
    const send = async (shipment: Shipment): Promise<number> => {
      shipments.push(shipment);
      return shipment.references.length;
    };
    await this.path.ledger.dispatch({ tenantId, sender: { send } });
    for (const { consumerId, references } of shipments) {
      const messages = this.seed === undefined ? [references] : shuffledMessages(references, this.seed);
      for (const message of messages) await this.#deliver(tenantId, consumerId, message);
    }
  }

  async #deliver(tenantId: string, consumerId: string, references: FactReference[]): Promise<void> {
    const { tenant, ledger, consumers } = this.path;
    const consumer = consumers.get(consumerId);
    if (!consumer)
      throw new FactError("UNKNOWN_CONSUMER", `Give the consumer ${consumerId} to the test bed's register.`);
    const onResult = ({ factId, outcome, code, error }: BatchResult): void => {
      const key = `${tenantId}\t${consumerId}\t${factId}`;
      if (outcome === "APPLIED") this.applied++;
      if ((outcome === "RETRYING" || outcome === "DEAD_LETTERED") && !this.failures.has(key))
        this.failures.set(key, { tenantId, consumerId, factId, code: code!, error });
    };
    const trustedLookup = ledger.reader(tenantId, consumerId);
    // With a long back-off a failing fact has one attempt a drain, however slow the machine.
    const inbox = new FactInbox({ tenantId, tenant, trustedLookup, ...consumer, backoff: () => DAY_MS });
    await inbox.handleBatch(references, { onResult });
  }
}

/** Takes every committed fact from the outbox to its consumers, and then the facts that they append. */
export async function drain(path: Path, options: DrainOptions = {}): Promise<DrainResult> {
  assertKnownKeys(options, ["shuffle", "allowFailures"], "The options of drain");
  const run = new Drain(
    path,
    options.shuffle === undefined ? undefined : wholeNumber(options.shuffle, "shuffle", 0, 2 ** 53 - 1),
  );
  await run.run();
  const failures = [...run.failures.values()];
  if (failures.length === 0 || options.allowFailures) return { applied: run.applied, failures };
  const lines = failures
    .slice(0, 10)
    .map(({ consumerId = "the ledger", factId, code }) => `${code} in ${consumerId} for ${factId}`);
  throw new FactError("DRAIN_FAILED", `${failures.length} of the facts failed: ${lines.join("; ")}.`, {
    cause: failures[0]!.error,
  });
}
