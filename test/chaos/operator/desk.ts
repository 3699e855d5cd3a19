import { setTimeout as sleep } from "node:timers/promises";
import { createLedger, FactInbox, type Ledger, tenantTransactions } from "factline";
import { type Admin, createAdmin } from "../../../lib/admin/index.js";
import type { Written } from "../checker/history.js";
import { type ConsumerId, CONSUMERS, type Part, type Service } from "../plan/cast.js";
import type { Database } from "../world/cluster.js";
import type { Recorder } from "../world/recorder.js";
import type { Tally } from "../world/switchboard.js";

export const BY = { actor: "chaos", reason: "a fault run" };
const TRIES = 50;

/** Turns the errors with these codes into `undefined`. */
export function allow(...codes: string[]): (error: { code?: string }) => undefined {
  return (error) => {
    if (!codes.includes(error?.code ?? "")) throw error;
  };
}

/** What a person on call works with: the product's own actions, a look at the tables, and a record for the checker. */
export class Desk {
  readonly ledger: Ledger;
  readonly #admins = new Map<string, Admin>();

  constructor(
    readonly databases: Record<Part, Database>,
    readonly recorder: Recorder,
    readonly log: Tally,
    private readonly postgresIsUp: () => Promise<unknown>,
  ) {
    this.ledger = createLedger({ pool: databases.ledger.pool });
  }

  /** The admin library for one service's outbox and one service's inbox. */
  admin(outbox: Service, inbox: Service): Admin {
    const key = `${outbox} ${inbox}`;
    const { pool } = this.databases[outbox];
    const [ledgerPool, inboxPool] = [this.databases.ledger.pool, this.databases[inbox].pool];
    const options = { pool, ...(ledgerPool !== pool && { ledgerPool }), ...(inboxPool !== pool && { inboxPool }) };
    if (!this.#admins.has(key)) this.#admins.set(key, createAdmin(options));
    return this.#admins.get(key)!;
  }

  /** A consumer's inbox, for what applies no fact. */
  inbox(tenantId: string, consumerId: ConsumerId): FactInbox {
    return new FactInbox({
      tenantId,
      consumerId,
      tenant: tenantTransactions(this.databases[CONSUMERS[consumerId].service].pool),
      trustedLookup: this.ledger.reader(tenantId, consumerId),
      apply: () => Promise.reject(new Error("The operator applies nothing.")),
    });
  }

  /** Postgres may restart under any action, so each is one that can be run again. */
  async insist<T>(action: () => Promise<T>): Promise<T> {
    for (let tries = 1; ; tries++) {
      try {
        await this.postgresIsUp();
        return await action();
      } catch (error) {
        if (tries === TRIES) throw error;
        await sleep(20);
      }
    }
  }

  async look<Row>(part: Part, text: string, values: unknown[] = []): Promise<Row[]> {
    return (await this.insist(() => this.databases[part].observer.query(text, values))).rows;
  }

  /** Places an action in time. Actions take turns with copies and restores, so any moment during one will do. */
  now(part: Part): Written {
    return { database: this.databases[part].name, at: Date.now() };
  }
}
