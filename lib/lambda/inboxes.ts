import { FactError } from "../fact/errors.js";
import { assertKnownKeys } from "../fact/options.js";
import { type Consumer, type ConsumerHandlers, DEFAULT_APPLY_TIMEOUT_MS, HANDLER_KEYS } from "../inbox/consumer.js";
import { TRANSACTION_MS } from "../inbox/context.js";
import type { DeliveryOptions } from "../inbox/deliver.js";
import { FactInbox } from "../inbox/inbox.js";
import { checkRuntime } from "../postgres/schema/check-runtime.js";
import type { TenantTransaction } from "../postgres/transaction.js";
import type { Addressee } from "../sqs/message.js";
import { ledgerAccess } from "./ledger-access.js";
import type { Runtime } from "./runtime.js";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- each consumer of a list has a transaction type of its own
export type AnyConsumer = Consumer<any, any>;

/** For writing down how the last transaction ended, and for answering. */
const CLOSING_MS = 3000;

/** A deployment's consumers, and their inboxes in any tenant. */
export interface Inboxes {
  consumerIds: string[];
  /** How long before the deadline no further transaction may start. */
  reserveMs: number;
  open(addressee: Addressee): Promise<FactInbox>;
}

type Transactions = (tenantId: string) => Promise<TenantTransaction>;

function handlersOf(consumer: AnyConsumer): ConsumerHandlers {
  const bound = (member: unknown): unknown => (typeof member === "function" ? member.bind(consumer) : member);
  return Object.fromEntries(HANDLER_KEYS.map((key) => [key, bound(consumer[key])]));
}

function transactionsOf({ tenant }: AnyConsumer, runtime: Runtime): Transactions {
  if (!tenant) return async () => (await runtime.database()).tenant;
  let checked = false;
  return async (tenantId) => {
    // Under a real tenant: the host's transactions may know no other.
    if (!checked) await tenant(tenantId, checkRuntime);
    checked = true;
    return tenant;
  };
}

/** Checks the consumers and the ledger's settings now, so that a mistake stops the function at its start. */
export function inboxesOf(consumers: readonly AnyConsumer[], runtime: Runtime): Inboxes {
  if (!Array.isArray(consumers)) throw new FactError("INVALID_OPTION", "consumers must be an array.");
  const ledger = ledgerAccess(runtime);
  const byId = new Map<string, { handlers: ConsumerHandlers; transactions: Transactions }>();
  for (const consumer of consumers as AnyConsumer[]) {
    assertKnownKeys(consumer, ["consumerId", "tenant", "registration", "sources", ...HANDLER_KEYS], "A consumer");
    const { consumerId, tenant = () => Promise.reject() } = consumer;
    const handlers = handlersOf(consumer);
    // The inbox's constructor is the one judge of a consumer.
    new FactInbox({ ...handlers, tenantId: "any", consumerId, tenant });
    if (byId.has(consumerId))
      throw new FactError("INVALID_OPTION", `Two consumers are named ${JSON.stringify(consumerId)}.`);
    byId.set(consumerId, { handlers, transactions: transactionsOf(consumer, runtime) });
  }

  // What `prepare` has done is written down however late it is, so both deadlines may follow the signal.
  const longestCalls = [...byId.values()].map(
    ({ handlers }) => (handlers.applyTimeoutMs ?? DEFAULT_APPLY_TIMEOUT_MS) * (handlers.prepare ? 2 : 1),
  );
  return {
    consumerIds: [...byId.keys()],
    reserveMs: Math.max(0, ...longestCalls) + TRANSACTION_MS + CLOSING_MS,
    async open({ tenantId, consumerId }) {
      const { handlers, transactions } = byId.get(consumerId)!;
      const [tenant, clients] = await Promise.all([transactions(tenantId), ledger()]);
      const trustedLookup = clients.reader(tenantId, consumerId);
      return new FactInbox({ ...handlers, tenantId, consumerId, tenant, trustedLookup });
    },
  };
}

/**
 * Ends healing at the first lasting result after `ms`. A timer could cut short, every time, the search for a fact that takes
 * longer than that to fail, or a page of the log whose facts leave no row and so would all be read again.
 */
export function forOneTurn(ms: number, { signal, onResult }: Required<DeliveryOptions>): DeliveryOptions {
  const turn = new AbortController();
  const endsAt = Date.now() + ms;
  return {
    signal: AbortSignal.any([signal, turn.signal]),
    onResult(result) {
      onResult(result);
      const lasting = result.outcome !== "STALE" && result.code !== "GAP_BUFFER_FULL";
      if (lasting && !turn.signal.aborted && Date.now() >= endsAt) turn.abort();
    },
  };
}

/** An operator stopped this consumer. Its facts wait as in an outage, but there is nothing to raise an alarm for. */
export function isPaused(error: unknown): boolean {
  return error instanceof FactError && error.code === "CONSUMER_INACTIVE";
}
