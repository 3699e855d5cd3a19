import type { Sql, TransactionSql } from "postgres";
import { FactError } from "../../fact/errors.js";
import { notATransaction, type OrmTransaction, type OrmTransactions, unsupportedOrm } from "./orm-transaction.js";
import { ormTransactions } from "./orm-transactions.js";

export type { OrmTransaction, OrmTransactions };

type Types = Record<string, unknown>;

/** Version 3, which also lacks this, sends a transaction's statements after its end. A query that nothing awaits is not sent. */
function assertVersion<T extends Types>(sql: Sql<T> | TransactionSql<T>): void {
  if (typeof sql.unsafe("").transform !== "function")
    throw unsupportedOrm("a postgres.js that has .transform(false), as 4.4 does");
}

/** A transaction of postgres.js, to append to. It needs no tenant setting. */
export function fromPostgresJs<T extends Types>(db: TransactionSql<T>): OrmTransaction<TransactionSql<T>> {
  if (typeof db?.savepoint !== "function") throw notATransaction("fromPostgresJs", "sql.begin");
  assertVersion(db);
  return {
    db,
    adoptsTenant: true,
    // A transform such as postgres.camel would rename the columns of factline's results.
    async query(text, values = []) {
      const rows = await db.unsafe(text, values as never[]).transform(false);
      return { rows, fields: rows.columns?.map(({ name, type }) => ({ name, dataTypeID: type })) };
    },
  };
}

/** The transactions of postgres.js, each confined to one tenant: a consumer's `tenant`. */
export function postgresJsTransactions<T extends Types>(sql: Sql<T>): OrmTransactions<TransactionSql<T>> {
  if (typeof sql?.reserve !== "function")
    throw new FactError("INVALID_OPTION", "postgresJsTransactions needs what postgres() gives, not a transaction.");
  assertVersion(sql);
  return ormTransactions({
    outside: (text, values) => sql.unsafe(text, values as never[]),
    // In an object, or postgres.js would await the items of a result that is an array.
    transaction: async (work, own) =>
      (
        await sql.begin(own ? "isolation level read committed" : "", async (db) => ({
          result: await work(fromPostgresJs(db)),
        }))
      ).result,
  });
}
