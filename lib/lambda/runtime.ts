import { Logger } from "@aws-lambda-powertools/logger";
import { Metrics } from "@aws-lambda-powertools/metrics";
import type { SQSClient } from "@aws-sdk/client-sqs";
import { assertKnownKeys } from "../fact/options.js";
import type { Publisher } from "../fact/publisher.js";
import type { FactReader } from "../fact/reader.js";
import type { TokenSource } from "../http/client/token-signer.js";
import { checkRuntime } from "../postgres/schema/check-runtime.js";
import type { PoolLike } from "../postgres/flight.js";
import { systemQueries, tenantTransactions } from "../postgres/tenant-transactions.js";
import type { SystemQueries, TenantTransaction } from "../postgres/transaction.js";
import { createSqsClient, type SqsClient } from "../sqs/client.js";
import { lazyLog, type Log } from "./log.js";
import { createNeonPool, type NeonPool } from "./neon-pool.js";
import { once } from "./once.js";
import { readSecret } from "./secrets.js";
import {
  checkDatabaseUrl,
  type Environment,
  missingSetting,
  readSettings,
  type Secret,
  type Settings,
} from "./settings.js";

/** What the relay and the inbox need of a ledger, wherever it is. */
export interface LedgerClients {
  publisher(tenantId: string): Publisher;
  reader(tenantId: string, consumerId: string): FactReader;
}

/** The part of Powertools' metrics that factline uses. */
export interface MetricsSink {
  addMetric(name: string, unit: "Count" | "Seconds", value: number): unknown;
  publishStoredMetrics(): unknown;
}

/** Each option replaces what the settings would have made. What is given here is the giver's to close. */
export interface RuntimeOptions {
  /** `process.env` by default. */
  env?: Environment;
  /** A `pg` or Neon pool, in place of `DATABASE_URL`. */
  pool?: PoolLike;
  /** In place of `DATABASE_URL_FACT`. */
  ledgerPool?: PoolLike;
  /** In place of the publishers and readers. Dispatch still uses the ledger's database, unless `FACT_BASE_URL` is set. */
  ledger?: LedgerClients;
  /** In place of `FACT_SIGNING_KEY`. The subject is "relay", or a consumer's id. */
  token?: TokenSource;
  sqs?: SqsClient;
  logger?: Log;
  metrics?: MetricsSink;
}

/** A database whose role and schema have been checked. */
export interface Database {
  pool: PoolLike;
  tenant: TenantTransaction;
  system: SystemQueries;
}

/** What the functions of one process share. It connects to nothing before its first use. */
export interface Runtime {
  readonly options: RuntimeOptions;
  readonly env: Environment;
  readonly settings: Settings;
  readonly logger: Log;
  readonly metrics: MetricsSink;
  readonly sqs: SqsClient;
  database(): Promise<Database>;
  /** The ledger's own database if it has one, and otherwise the same as `database`. */
  ledgerDatabase(): Promise<Database>;
  /** Ends the connections that it opened. A Lambda function never needs to. */
  close(): Promise<void>;
}

const KEYS = ["env", "pool", "ledgerPool", "ledger", "token", "sqs", "logger", "metrics"];

function missingDatabase(): Error {
  return missingSetting("DATABASE_URL (or DATABASE_URL_PARAMETER)", "the URL that `factline role create` printed");
}

/** Fails at start, not at the first event, if there is no database to use. */
export function demandDatabase({ options, settings }: Runtime): void {
  if (!options.pool && !settings.databaseUrl) throw missingDatabase();
}

async function checked(pool: PoolLike): Promise<Database> {
  const system = systemQueries(pool);
  await checkRuntime(system);
  return { pool, system, tenant: tenantTransactions(pool) };
}

export function createRuntime(options: RuntimeOptions = {}): Runtime {
  assertKnownKeys(options, KEYS, "The options of createRuntime");
  const { env = process.env } = options;
  const settings = readSettings(env);
  const serviceName = env.POWERTOOLS_SERVICE_NAME || "factline";
  const pools: NeonPool[] = [];
  let { metrics } = options;
  let ownSqs: SQSClient | undefined;

  async function open(given: PoolLike | undefined, url: Secret | undefined): Promise<Database> {
    if (given) return checked(given);
    if (!url) throw missingDatabase();
    const pool = await createNeonPool(async () => checkDatabaseUrl(url.name, await readSecret(url)), settings);
    try {
      const database = await checked(pool);
      pools.push(pool);
      return database;
    } catch (error) {
      // The next try reads the secret again, so a corrected parameter needs no deploy.
      pool.end().catch(() => {});
      throw error;
    }
  }

  const database = once(() => open(options.pool, settings.databaseUrl));
  const ledgerIsApart = options.ledgerPool ?? settings.ledgerDatabaseUrl;
  return {
    options,
    env,
    settings,
    logger: options.logger ?? lazyLog(() => new Logger({ serviceName }) as Log),
    get metrics() {
      return (metrics ??= new Metrics({ namespace: "factline", serviceName }));
    },
    get sqs() {
      return options.sqs ?? (ownSqs ??= createSqsClient());
    },
    database,
    ledgerDatabase: ledgerIsApart ? once(() => open(options.ledgerPool, settings.ledgerDatabaseUrl)) : database,
    async close() {
      ownSqs?.destroy();
      await Promise.all(pools.splice(0).map((pool) => pool.end()));
    },
  };
}

let shared: Runtime | undefined;

/** The runtime of `process.env`, which every factory and middleware uses unless it is given another. */
export function defaultRuntime(): Runtime {
  return (shared ??= createRuntime());
}
