import { is, sql, type TablesRelationalConfig } from "drizzle-orm";
import { type PgDatabase, type PgDialect, type PgQueryResultHKT, PgTransaction } from "drizzle-orm/pg-core";
import type { Sql, TransactionSql } from "postgres";
import { FactError } from "../../fact/errors.js";
import { fly, type PooledClient, type PoolLike } from "../flight.js";
import { sqlStateOf } from "../sql-errors.js";
import { tenantTransactions } from "../tenant-transactions.js";
import type { FactTransaction } from "../transaction.js";
import { inScope, type Scope, scopeOf, watchCopyOf, watchInstalledDrizzle } from "./drizzle-scope.js";
import { notATransaction, type OrmTransaction, type OrmTransactions, unsupportedOrm } from "./orm-transaction.js";
import { fromPostgresJs, postgresJsTransactions } from "./postgres-js.js";

export type { OrmTransaction, OrmTransactions };

// By the time `fromDrizzle` meets a transaction, it is too late to see it begin.
watchInstalledDrizzle();

type Database = PgDatabase<PgQueryResultHKT, Record<string, unknown>, TablesRelationalConfig>;
type Transaction = PgTransaction<PgQueryResultHKT, Record<string, unknown>, TablesRelationalConfig>;

export type DrizzleTransactionOf<Db extends { transaction: (work: never) => unknown }> = Parameters<
  Parameters<Db["transaction"]>[0]
>[0];

/** Postgres refuses these outside a transaction, and inside one they leave nothing behind. */
const DEMAND_TRANSACTION = [{ text: "savepoint factline" }, { text: "release factline" }];
const NO_TRANSACTION = "25P01";
/** In the place of `instanceof OpenTransaction`, which another copy of this module would fail. */
const OPENED_BY_FACTLINE = Symbol.for("factline.drizzle.opened");

/** On `pg` and Neon, Drizzle still sends a transaction's statements after its end, into whatever the client does next. */
function whileOpen(scope: Scope, client: PooledClient): FactTransaction["query"] {
  return async (text, values = []) => {
    assertOpen(scope);
    const together = !client.pipeline && values.every((value) => value === null || typeof value === "string");
    try {
      if (together) return (await fly(client, [...DEMAND_TRANSACTION, { text, values }])).at(-1)!;
      await fly(client, DEMAND_TRANSACTION);
      assertOpen(scope);
      return await client.query(text, values);
    } catch (error) {
      throw sqlStateOf(error) === NO_TRANSACTION ? notATransaction("fromDrizzle", "db.transaction") : error;
    }
  };
}

function assertOpen(scope: Scope | undefined): void {
  const state = scope?.state();
  if (state === "ended") throw notATransaction("fromDrizzle", "db.transaction");
  if (state === "overlapped") {
    throw new FactError(
      "NOT_A_TRANSACTION",
      "Two calls of db.transaction overlap on a single client, so one would commit the other's facts. Give Drizzle a pool.",
    );
  }
}

/** For a driver that refuses statements after a transaction's end by itself, but not after a savepoint's. */
function within(scope: Scope | undefined, tx: FactTransaction): FactTransaction["query"] {
  return async (text, values) => {
    assertOpen(scope);
    return tx.query(text, values);
  };
}

/** A transaction of Drizzle, to append to. It needs no tenant setting. */
export function fromDrizzle<Db extends { rollback(): never }>(db: Db): OrmTransaction<Db> {
  if (!is(db, PgTransaction)) throw notATransaction("fromDrizzle", "db.transaction");
  const { client } = db._.session as unknown as { client?: TransactionSql | PooledClient };
  const scope = scopeOf(db);
  if (typeof client === "function") return { db, adoptsTenant: true, query: within(scope, fromPostgresJs(client)) };
  if (client && OPENED_BY_FACTLINE in db) return { db, adoptsTenant: true, query: within(scope, client) };
  if (typeof client?.getTypeParser !== "function")
    throw unsupportedOrm("Drizzle on node-postgres, neon-serverless or postgres-js");
  if (scope) return { db, adoptsTenant: true, query: whileOpen(scope, client) };
  watchCopyOf(db);
  throw new FactError(
    "NOT_A_TRANSACTION",
    "factline did not see this Drizzle transaction begin, so it cannot tell whether it is still open. Call watchDrizzle(db), from factline/drizzle, where you make db.",
  );
}

/**
 * Lets `fromDrizzle` take the transactions of a copy of drizzle-orm that factline does not import, such as one in a
 * bundle of its own. Call it before the first of them begins. Gives `db`.
 */
export function watchDrizzle<Db extends { transaction: (work: never) => unknown }>(db: Db): Db {
  // What `withReplicas` gives is a plain object, whose transactions are its primary's.
  if (!watchCopyOf((db as { $primary?: object } | undefined)?.$primary ?? db))
    throw new FactError("INVALID_OPTION", "watchDrizzle needs what drizzle() gives for Postgres.");
  return db;
}

/** A Drizzle transaction with the settings of `db`, on a connection where one is open. */
class OpenTransaction extends PgTransaction<PgQueryResultHKT, Record<string, unknown>, TablesRelationalConfig> {
  readonly [OPENED_BY_FACTLINE] = true;

  constructor(
    private readonly root: Database,
    private readonly client: unknown,
    depth = 0,
  ) {
    const { session, schema, fullSchema, tableNamesMap } = root._;
    const { dialect } = root as unknown as { dialect: PgDialect };
    const bound = Object.create(session, { client: { value: client } }) as typeof session;
    super(dialect, bound, schema && { schema, fullSchema, tableNamesMap }, depth);
  }

  override async transaction<T>(work: (tx: Transaction) => Promise<T>): Promise<T> {
    const nested = (client: unknown): Promise<T> => work(new OpenTransaction(this.root, client, this.nestedIndex + 1));
    if (typeof this.client === "function") return (this.client as TransactionSql).savepoint(nested) as Promise<T>;
    const savepoint = `savepoint sp${this.nestedIndex + 1}`;
    await this.execute(sql.raw(savepoint));
    try {
      const result = await nested(this.client);
      await this.execute(sql.raw(`release ${savepoint}`));
      return result;
    } catch (error) {
      await this.execute(sql.raw(`rollback to ${savepoint}`));
      throw error;
    }
  }
}

/**
 * Drizzle transactions, each confined to one tenant: a consumer's `tenant`. factline opens them on Drizzle's pool itself,
 * because `db.transaction` lets work write after a rollback, and keeps a connection for good if BEGIN fails on it.
 */
export function drizzleTransactions<Db extends { transaction: (work: never) => unknown; $client: unknown }>(
  db: Db,
): OrmTransactions<DrizzleTransactionOf<Db>> {
  const driver = db?.$client as Partial<PoolLike & Sql> | undefined;
  if (typeof driver?.reserve !== "function" && typeof driver?.idleCount !== "number") {
    throw new FactError(
      "INVALID_OPTION",
      "drizzleTransactions needs a database on a pg or Neon Pool, or on postgres.js. A single client and neon-http cannot hold transactions side by side.",
    );
  }
  watchCopyOf(db);
  type Tx = OrmTransaction<DrizzleTransactionOf<Db>>;
  const run = <T>(work: (tx: Tx) => Promise<T>, tx: FactTransaction, client: unknown): Promise<T> =>
    inScope(new OpenTransaction(db as unknown as Database, client), (opened) =>
      work({ db: opened as DrizzleTransactionOf<Db>, query: (text, values) => tx.query(text, values) }),
    );
  if (driver.reserve) {
    const tenant = postgresJsTransactions(driver as Sql);
    return (tenantId, work, options) => tenant(tenantId, (tx) => run(work, tx, tx.db), options);
  }
  const tenant = tenantTransactions(driver as PoolLike);
  return (tenantId, work, options) => tenant(tenantId, (tx) => run(work, tx, tx), options);
}
