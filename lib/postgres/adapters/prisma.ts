import { FactError } from "../../fact/errors.js";
import { sqlStateOf } from "../sql-errors.js";
import { notATransaction, type OrmTransaction, type OrmTransactions, unsupportedOrm } from "./orm-transaction.js";
import { ormTransactions } from "./orm-transactions.js";

export type { OrmTransaction, OrmTransactions };

interface RawQueries {
  $queryRawUnsafe(text: string, ...values: unknown[]): PromiseLike<unknown>;
}

/** Prisma takes `$connect` away from the client that it hands to a transaction's callback. */
export type PrismaTransactionLike = RawQueries & { $connect?: undefined };

export interface PrismaClientLike<Db> extends RawQueries {
  $connect(): unknown;
  $transaction<T>(
    work: (tx: Db) => Promise<T>,
    options?: { timeout?: number; isolationLevel?: "ReadCommitted" },
  ): Promise<T>;
}

/**
 * Beyond the longest `applyTimeoutMs`. Prisma's own 5 s would end a slow handler's transaction first, which looks like
 * an outage: the fact would never be parked, and would hold back its whole batch each time.
 */
const TIMEOUT_MS = 2 * 3_600_000;

/** Prisma's Rust engine reports a server's errors in another form, in which a fact's fault could pass for an outage. */
function assertVersion(db: object): void {
  const { _clientVersion: version = "", _engine: engine } = db as {
    _clientVersion?: string;
    _engine?: { name?: string };
  };
  if (Number.parseInt(version) < 7 && !(version.startsWith("6.19.") && engine?.name === "ClientEngine"))
    throw unsupportedOrm('Prisma 7 or later, or 6.19 with engineType = "client"');
}

const SCOPE = Symbol.for("prisma.client.transaction.scope_context");

/** Prisma refuses statements after a transaction's end, but sends those of an ended nested one in the one around it. */
function hasEnded(db: object): boolean {
  const scope = (db as { [SCOPE]?: { scopeId: string; scopeState?: { stack?: string[] } } })[SCOPE];
  return scope?.scopeState?.stack?.includes(scope.scopeId) === false;
}

/** An interactive transaction of Prisma, to append to. It needs no tenant setting. */
export function fromPrisma<Db extends PrismaTransactionLike>(db: Db): OrmTransaction<Db> {
  if (typeof db?.$queryRawUnsafe !== "function" || db.$connect !== undefined)
    throw notATransaction("fromPrisma", "prisma.$transaction");
  assertVersion(db);
  return {
    db,
    adoptsTenant: true,
    async query(text, values = []) {
      if (hasEnded(db)) throw notATransaction("fromPrisma", "prisma.$transaction");
      return { rows: (await db.$queryRawUnsafe(text, ...values)) as unknown[] };
    },
  };
}

/** Prisma's transactions, each confined to one tenant: a consumer's `tenant`. */
export function prismaTransactions<Db extends PrismaTransactionLike>(
  prisma: PrismaClientLike<Db>,
): OrmTransactions<Db> {
  if (typeof prisma?.$connect !== "function")
    throw new FactError("INVALID_OPTION", "prismaTransactions needs the PrismaClient, not one of its transactions.");
  assertVersion(prisma);
  return ormTransactions({
    outside: (text, values) => prisma.$queryRawUnsafe(text, ...values),
    transaction: (work, own) =>
      prisma.$transaction(
        async (db) => {
          const tx = fromPrisma(db);
          const result = await work(tx);
          // Prisma reports success where COMMIT, after a swallowed error, has rolled back.
          await tx.query("select 1").catch((error: unknown) => {
            if (sqlStateOf(error) !== "25P02") throw error;
            throw new FactError(
              "TRANSACTION_ABORTED",
              "Nothing was committed: a statement failed and its error was swallowed.",
            );
          });
          return result;
        },
        { timeout: TIMEOUT_MS, ...(own && { isolationLevel: "ReadCommitted" }) },
      ),
  });
}
