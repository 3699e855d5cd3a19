import { errorCode, FactError } from "../fact/errors.js";
import type { LedgerPublisher } from "../fact/publisher.js";
import type { FactReader } from "../fact/reader.js";
import { hasRegistry } from "../ledger/operator/registry.js";
import type { Ledger } from "../ledger/ledger.js";
import { checkRuntime } from "../postgres/schema/check-runtime.js";
import type { PoolLike } from "../postgres/flight.js";
import type { TenantScope } from "../postgres/run.js";
import { isConnectionTrouble, sqlStateOf } from "../postgres/sql-errors.js";
import { systemQueries, tenantTransactions } from "../postgres/tenant-transactions.js";
import type { Database, PartName, Parts } from "./parts.js";
import type { Unreached } from "./types.js";

/** What the admin library asks of a ledger that is not in a database at hand. */
export interface RemoteLedger {
  publisher(tenantId: string): LedgerPublisher;
  reader(tenantId: string, consumerId: string): Pick<FactReader, "replay" | "progress">;
}

export interface AdminOptions {
  /** The service's database, as the runtime role. Alone, it holds all three parts. */
  pool?: PoolLike;
  /** The ledger's own database. */
  ledgerPool?: PoolLike;
  /** The consumers' database, where that is not `pool`. */
  inboxPool?: PoolLike;
  /** The ledger over HTTP. It takes requeued facts, tombstones and replays, but cannot be inspected. */
  remoteLedger?: RemoteLedger;
  /** The size limit of the ledger's intake, for requeued facts. Overrides the `FACT_MAX_BYTES` setting. */
  maxFactBytes?: number;
  /** How many tenants are worked on at once: 8 by default. */
  concurrency?: number;
}

export const PARTS = ["outbox", "ledger", "inbox"] as const;

class NotConfigured extends FactError {
  constructor(message: string) {
    super("PART_UNREACHABLE", message);
  }
}

function isUnreachable(error: unknown): boolean {
  if (error instanceof FactError) return /^(PART|DATABASE)_UNREACHABLE$/.test(error.code);
  const refused = /^(28|3D)/.test(sqlStateOf(error) ?? "");
  return refused || (isConnectionTrouble(error) && !(error instanceof TypeError));
}

/** Where the parts are. Each database is checked as the handlers check it, once. */
export class Site {
  readonly pools: Record<PartName, PoolLike | undefined>;
  readonly #checked = new Map<PoolLike, Promise<Database>>();
  #ledgerInUse: boolean;

  constructor(readonly options: AdminOptions & { concurrency: number }) {
    const { pool, ledgerPool, inboxPool, remoteLedger } = options;
    this.pools = { outbox: pool, ledger: ledgerPool ?? (remoteLedger ? undefined : pool), inbox: inboxPool ?? pool };
    this.#ledgerInUse = ledgerPool !== undefined;
  }

  /** A part's database, even that of a ledger in which nothing is registered yet. */
  async database(part: PartName): Promise<Database> {
    const pool = this.pools[part];
    if (!pool) {
      const setting = part === "ledger" ? "DATABASE_URL_FACT" : "DATABASE_URL";
      throw new NotConfigured(`The ${part}'s database is not among the settings. Give it as ${setting}.`);
    }
    if (!this.#checked.has(pool)) {
      const database = { tenant: tenantTransactions(pool), system: systemQueries(pool) };
      const checked = checkRuntime(database.system).then(() => database);
      this.#checked.set(pool, checked);
      checked.catch(() => this.#checked.delete(pool));
    }
    return this.#checked.get(pool)!;
  }

  async open(part: PartName): Promise<Database> {
    const database = await this.database(part);
    // Every database has the ledger's tables. Were a setting forgotten, tombstones would go to a ledger that nobody reads.
    if (part === "ledger" && !(this.#ledgerInUse ||= await hasRegistry(database.system))) {
      throw new NotConfigured(
        "Nothing is registered in this database. If the ledger is elsewhere, set DATABASE_URL_FACT or FACT_BASE_URL; if not, run `factline register`.",
      );
    }
    return database;
  }

  /** Like `open`, but a part that is not among the settings is no error. */
  openIfGiven(part: PartName): Promise<Database | undefined> {
    return this.open(part).catch((error: unknown) => {
      if (error instanceof NotConfigured) return undefined;
      throw error;
    });
  }

  /** The ledger in this process, on a database that has been opened. */
  async #ledger(): Promise<Ledger> {
    const { createLedger } = await import("../ledger/ledger.js");
    return createLedger({ pool: this.pools.ledger!, maxFactBytes: this.options.maxFactBytes });
  }

  async localLedger({ evenUnused = false } = {}): Promise<Ledger> {
    await (evenUnused ? this.database("ledger") : this.open("ledger"));
    return this.#ledger();
  }

  /** The way into the ledger, if there is one. */
  async ledgerClient(): Promise<RemoteLedger | undefined> {
    return (await this.openIfGiven("ledger")) ? this.#ledger() : this.options.remoteLedger;
  }

  async parts(): Promise<Parts> {
    const [outbox, ledger, inbox] = await Promise.all(PARTS.map((part) => this.openIfGiven(part)));
    const client = await this.ledgerClient();
    return { outbox, ledger, inbox, publisher: client && ((tenantId) => client.publisher(tenantId)) };
  }
}

/** One reading of the parts. It goes on without those that it cannot reach, and keeps a list of them. */
export class Visit {
  readonly #missed = new Map<PartName, unknown>();
  #answered = false;

  constructor(readonly site: Site) {}

  async ask<T>(part: PartName, read: (database: Database) => Promise<T>): Promise<T | undefined> {
    if (this.#missed.has(part)) return undefined;
    try {
      const result = await read(await this.site.open(part));
      this.#answered = true;
      return result;
    } catch (error) {
      if (!isUnreachable(error)) throw error;
      this.#missed.set(part, error);
      return undefined;
    }
  }

  askIn<T>(tenantId: string, part: PartName, read: (scope: TenantScope) => Promise<T>): Promise<T | undefined> {
    return this.ask(part, ({ tenant }) => read({ tenantId, tenant }));
  }

  /** Throws where no part answered, since an empty result would pass for good news. */
  unreached(): Unreached[] {
    if (!this.#answered && this.#missed.size > 0) throw this.#outage() ?? [...this.#missed.values()][0];
    return PARTS.filter((part) => this.#missed.has(part)).map((part) => {
      const error = this.#missed.get(part);
      const code = error instanceof NotConfigured ? "NOT_CONFIGURED" : errorCode(error, "DATABASE_UNREACHABLE");
      return { part, code, reason: (error as Error).message || code };
    });
  }

  /** For a conclusion that a part which is down would make wrong. */
  demandAnswers(): void {
    const outage = this.#outage();
    if (outage) throw outage;
  }

  #outage(): unknown {
    return [...this.#missed.values()].find((error) => !(error instanceof NotConfigured));
  }
}
