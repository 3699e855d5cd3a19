import { setTimeout as sleep } from "node:timers/promises";
import { PooledTransaction } from "./pooled-transaction.js";
import { isContention, translated } from "./sql-errors.js";
import type { Sql } from "./sql.js";
import { isPooled } from "./tenant-transactions.js";
import type { FactTransaction, TenantTransaction } from "./transaction.js";
import { ownRows } from "./values.js";

/** One tenant's way to the data. */
export interface TenantScope {
  tenantId: string;
  tenant: TenantTransaction;
}

async function rowsOf<Row>(result: ReturnType<FactTransaction["query"]>): Promise<Row[]> {
  try {
    return ownRows(await result) as Row[];
  } catch (error) {
    throw translated(error);
  }
}

/** Drivers differ on bigints, dates and JSON, so select text and int, and wrap bigints in `Number`. */
export function run<Row>(tx: FactTransaction, query: Sql): Promise<Row[]> {
  const statement = query.toStatement();
  return rowsOf(tx instanceof PooledTransaction ? tx.send(statement) : tx.query(statement.text, statement.values));
}

/** Runs a transaction's last statement. Where `tenant` allows it, COMMIT travels along. */
export function runLast<Row>(tenant: TenantTransaction, tx: FactTransaction, query: Sql): Promise<Row[]> {
  return isPooled(tenant) ? rowsOf((tx as PooledTransaction).finish(query.toStatement())) : run(tx, query);
}

const CONTENTION_TRIES = 8;

/**
 * A transaction of factline's own statements. `work` may run again: others lock the same rows in an order of their own,
 * and a host's own `tenant` function may keep a stricter isolation level.
 */
export async function ownTransaction<T>(scope: TenantScope, work: (tx: FactTransaction) => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await scope.tenant(scope.tenantId, work, { own: true });
    } catch (error) {
      if (!isContention(error) || tries === CONTENTION_TRIES) throw error;
      await sleep(Math.random() * 2 ** tries);
    }
  }
}

/** Runs one statement as a transaction, in one round trip where it can. The statement must be safe to run twice. */
export function runAlone<Row>(scope: TenantScope, query: Sql): Promise<Row[]> {
  return ownTransaction(scope, (tx) => runLast<Row>(scope.tenant, tx, query));
}
