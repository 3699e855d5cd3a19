export type { Backoff } from "./fact/backoff.js";
export { canonicalJson } from "./fact/canonical.js";
export { FactError, FactReadUnavailable, FactRejected, RetryLater } from "./fact/errors.js";
export type {
  Authority,
  DeliveredFact,
  Fact,
  FactMetadata,
  FactReference,
  StreamKey,
  StreamVersion,
  Tombstone,
  TrustedFact,
} from "./fact/fact.js";
export type { IntakeResult, LedgerPublisher, Publisher, PublishOptions, Receipt, Refusal } from "./fact/publisher.js";
export type { FactReader } from "./fact/reader.js";
export type { Sender, Shipment } from "./fact/sender.js";
export { type Submission, toSubmission } from "./fact/submission.js";

export { migrate, type MigrateResult } from "./postgres/schema/migrate.js";
export { createRuntimeRole } from "./postgres/schema/runtime-role.js";
export { systemQueries, tenantTransactions } from "./postgres/tenant-transactions.js";
export type { FactTransaction, SystemQueries, TenantTransaction } from "./postgres/transaction.js";

export { type AppendedFact, appendFactIntent, appendFactIntents, type AppendOptions } from "./outbox/append.js";
export { checkReceipts, type ReceiptCheckOptions } from "./outbox/check-receipts.js";
export { tenantsWithDueFacts } from "./outbox/due-tenants.js";
export type { FactIntent } from "./outbox/intent.js";
export { pruneOutbox } from "./outbox/prune.js";
export type { RelayFailure } from "./outbox/publish-batch.js";
export { relayFactIntents, type RelayOptions, type RelayResult } from "./outbox/relay.js";

export { createLedger, type Ledger, type LedgerOptions } from "./ledger/ledger.js";
export type { ConsumerEntry, ProducerEntry, ReaderEntry, Registry } from "./ledger/registry.js";

export type { InboxProgress } from "./inbox/catch-up.js";
export type { Consumer, PrepareContext } from "./inbox/consumer.js";
export type { Outcome } from "./inbox/decide.js";
export { inboxesToSweep } from "./inbox/due-inboxes.js";
export type { BatchOutcome, BatchResult } from "./inbox/entry.js";
export { FactInbox, type HealingResult, type InboxOptions } from "./inbox/inbox.js";
export { pruneInbox } from "./inbox/prune.js";

export { defineConsumer, type DefinedConsumer } from "./typed/define-consumer.js";
export { defineFact, type FactDefinition, type FactOf } from "./typed/define-fact.js";
export { registryOf } from "./typed/registry-of.js";
export { type StartProgress, startStreams } from "./typed/start-streams.js";

export { createFactPublisher, type FactPublisherOptions } from "./http/client/publisher.js";
export { createFactReader, type FactReaderOptions } from "./http/client/reader.js";
export { createTokenSigner, type TokenSignerOptions, type TokenSource } from "./http/client/token-signer.js";
