import { CompiledQuery, DummyDriver, Kysely, PostgresDialect, type Transaction } from "kysely";
import { FactError } from "../../fact/errors.js";
import { notATransaction, type OrmTransaction, type OrmTransactions, unsupportedOrm } from "./orm-transaction.js";
import { ormTransactions } from "./orm-transactions.js";

export type { OrmTransaction, OrmTransactions };

interface Emitter {
  on(event: "error", listener: () => void): unknown;
}

/** The `pg` or Neon pool of a `PostgresDialect`. */
export interface KyselyPool extends Emitter {
  on(event: "error", listener: () => void): unknown;
  on(event: "acquire", listener: (client: Emitter) => void): unknown;
}

const heard = new WeakSet<Emitter>();

/** A lost connection fails its statement, and also emits an error, which ends the process unless someone listens. */
function listenTo(emitter: Emitter): void {
  if (!heard.has(emitter)) emitter.on("error", () => {});
  heard.add(emitter);
}

let versionChecked: Promise<void> | undefined;

/** Kysely does not tell its version, so this tries it: an old one sends a transaction's statements after its end. */
async function checkVersion(): Promise<void> {
  const dialect = Object.assign(new PostgresDialect({} as never), { createDriver: () => new DummyDriver() });
  const ended = await new Kysely({ dialect }).transaction().execute(async (transaction) => transaction);
  try {
    await ended.executeQuery(CompiledQuery.raw(""));
  } catch {
    return;
  }
  throw unsupportedOrm("a Kysely that refuses statements after a transaction's end, as 0.28.21 does");
}

/** A transaction of Kysely, to append to. It needs no tenant setting. */
export function fromKysely<Schema>(db: Transaction<Schema>): OrmTransaction<Transaction<Schema>> {
  if (db?.isTransaction !== true) throw notATransaction("fromKysely", "db.transaction().execute");
  // A plugin such as CamelCasePlugin would rename the columns of factline's results.
  const plain = db.withoutPlugins();
  return {
    db,
    adoptsTenant: true,
    async query(text, values) {
      await (versionChecked ??= checkVersion());
      return plain.executeQuery(CompiledQuery.raw(text, values));
    },
  };
}

/**
 * Kysely's transactions, each confined to one tenant: a consumer's `tenant`. Kysely keeps its pool to itself and does
 * not listen for its connections' errors, so pass the pool too.
 */
export function kyselyTransactions<Schema>(db: Kysely<Schema>, pool: KyselyPool): OrmTransactions<Transaction<Schema>> {
  if (db?.isTransaction !== false || typeof pool?.on !== "function")
    throw new FactError("INVALID_OPTION", "kyselyTransactions needs the Kysely instance and the pool of its dialect.");
  if (!heard.has(pool)) pool.on("acquire", listenTo);
  listenTo(pool);
  return ormTransactions({
    outside: (text, values) => db.executeQuery(CompiledQuery.raw(text, values)),
    transaction: (work, own) =>
      (own ? db.transaction().setIsolationLevel("read committed") : db.transaction()).execute((transaction) =>
        work(fromKysely(transaction)),
      ),
  });
}
