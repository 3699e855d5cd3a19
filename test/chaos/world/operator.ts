import { setTimeout as sleep } from "node:timers/promises";
import { createLedger, type Ledger, pruneInbox, systemQueries, tenantTransactions } from "factline";
import { type Admin, createAdmin } from "../../../lib/admin/index.js";
import type { ConsumerHistory, Delivery, Scope } from "../checker/history.js";
import { CONSUMER_IDS, type ConsumerId, CONSUMERS, DOMAINS, UNREGISTERED_TYPE } from "../plan/cast.js";
import type { Database, Part } from "./cluster.js";

export const APP_ID = "chaos";
const BY = { actor: "chaos", reason: "a fault run" };
const TRIES = 50;

export interface Stream {
  tenantId: string;
  sourceDomain: string;
  streamId: string;
}

/** Does what a person on call would, through the product's own actions, and keeps a record for the checker. */
export class Operator {
  readonly consumers: ConsumerHistory[] = [];
  readonly skipped: Delivery[] = [];
  readonly erased: Stream[] = [];
  readonly #ledger: Ledger;
  readonly #admin: Admin;

  constructor(
    private readonly databases: Record<Part, Database>,
    private readonly postgresIsUp: () => Promise<unknown>,
  ) {
    const { owner, ledger, consumer } = databases;
    this.#ledger = createLedger({ pool: ledger.pool });
    this.#admin = createAdmin(
      owner === ledger ? { pool: owner.pool } : { pool: owner.pool, ledgerPool: ledger.pool, inboxPool: consumer.pool },
    );
  }

  /** Postgres may restart under any action, so each is one that can be run again. */
  async #insist<T>(action: () => Promise<T>): Promise<T> {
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

  async #positions(): Promise<Record<string, number>> {
    const query = "select tenant_id, position::int from factline.platform_fact_log";
    const { rows } = await this.#insist(() => this.databases.ledger.observer.query(query));
    return Object.fromEntries(rows.map((row) => [row.tenant_id, row.position]));
  }

  async setUp(): Promise<void> {
    const anyTenant = { tenantId: "*", appId: APP_ID };
    await this.#ledger.register({
      tenants: "*",
      sources: Object.fromEntries(Object.entries(DOMAINS).map(([domain, types]) => [domain, Object.keys(types)])),
      producers: [{ ...anyTenant, subject: "relay", sourceDomains: Object.keys(DOMAINS) }],
      readers: CONSUMER_IDS.map((consumerId) => ({ ...anyTenant, subject: consumerId, consumerId })),
    });
    for (const consumerId of CONSUMER_IDS) {
      if (consumerId !== "latecomer") await this.register(consumerId, CONSUMERS[consumerId].factTypes, "beginning");
    }
  }

  /** Adds a consumer or, without `start`, edits its scope. */
  async register(consumerId: ConsumerId, factTypes: Scope["factTypes"], start?: "beginning" | "now"): Promise<void> {
    const { sourceDomain } = CONSUMERS[consumerId];
    const earliest = await this.#positions();
    const entry = { consumerId, sourceDomain, factTypes, start, replayAllowed: true };
    await this.#insist(() => this.#ledger.register({ consumers: [entry] }));
    const latest = await this.#positions();
    if (start) this.consumers.push({ consumerId, sourceDomain, scopes: [] });
    const { scopes } = this.consumers.find((consumer) => consumer.consumerId === consumerId)!;
    scopes.push(start === "beginning" ? { factTypes, earliest: {}, latest: {} } : { factTypes, earliest, latest });
  }

  async pause(target: { consumerId: string; tenantId?: string }, ms: number): Promise<void> {
    await this.#insist(() => this.#ledger.deactivate(target, BY));
    await sleep(ms);
    await this.#insist(() => this.#ledger.activate(target, BY));
  }

  /** Sends the consumer the tenant's last positions again. */
  async replay(tenantId: string, consumerId: string, positions: number): Promise<void> {
    const afterPosition = Math.max(0, ((await this.#positions())[tenantId] ?? 0) - positions);
    await this.#insist(() => this.#ledger.reader(tenantId, consumerId).replay({ afterPosition, ...BY }));
  }

  /** Runs the inbox's retention as if every row had expired, which leaves the watermarks alone to stop repeats. */
  pruneProcessed(): Promise<number> {
    const { pool } = this.databases.consumer;
    return this.#insist(() =>
      pruneInbox({ tenant: tenantTransactions(pool), system: systemQueries(pool), retentionMs: 1 }),
    );
  }

  async erase(stream: Stream): Promise<void> {
    this.erased.push(stream);
    await this.#insist(() => this.#admin.erase(stream, BY));
  }

  /** Registers the type that the ledger has refused, and requeues its facts. Gives how many. */
  async mendOutbox(): Promise<number> {
    await this.#insist(() => this.#ledger.register({ sources: { orders: [UNREGISTERED_TYPE] } }));
    return this.#retry({ side: "outbox", code: "FACT_TYPE_NOT_REGISTERED" });
  }

  /** Retries the dead letters that the workload's passing rejections made, and no others. Gives how many. */
  retryRejected(): Promise<number> {
    return this.#retry({ side: "inbox", code: "CHAOS_REJECTED" });
  }

  async #retry(filter: { side: "outbox" | "inbox"; code: string }): Promise<number> {
    return (await this.#insist(() => this.#admin.failures.retry({ ...filter, state: "dead" }, BY))).affected;
  }

  /** Skips one poison fact, if any has died. Gives whether it did. */
  async skipPoison(): Promise<boolean> {
    const { rows } = await this.#insist(() =>
      this.databases.consumer.observer.query<Delivery>(
        `select tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId"
         from factline.platform_client_fact_dead_letter
         where last_error_code = 'CHAOS_POISON' and dead_lettered_at is not null limit 1`,
      ),
    );
    for (const row of rows) {
      this.skipped.push(row);
      await this.#insist(() => this.#admin.failures.skip({ ...row, side: "inbox", code: "CHAOS_POISON" }, BY));
    }
    return rows.length > 0;
  }
}
