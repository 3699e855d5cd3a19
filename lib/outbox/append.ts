import { announceAppend } from "../fact/appended.js";
import { FactError } from "../fact/errors.js";
import { compareStreams, type FactReference } from "../fact/fact.js";
import { maxFactBytes } from "../fact/limits.js";
import { assertKnownKeys } from "../fact/options.js";
import { run } from "../postgres/run.js";
import { fieldsOf, type Sql, sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type CheckedIntent, checkIntent, type FactIntent } from "./intent.js";

export interface AppendedFact extends FactReference {
  version: number;
}

export interface AppendOptions {
  /** Overrides the `FACT_MAX_BYTES` setting. */
  maxFactBytes?: number;
}

export const MAX_APPEND_FACTS = 100_000;
export const MAX_APPEND_BYTES = 64 * 1024 * 1024;

export interface AppendPlan {
  query: Sql;
  /** Turns the statement's rows into a result for each intent, in the caller's order. */
  read(rows: readonly unknown[]): AppendedFact[];
}

function checkAll(intents: readonly FactIntent[], limit: number): CheckedIntent[] {
  const tooMany = (): Error =>
    new FactError("BATCH_TOO_LARGE", `One append takes ${MAX_APPEND_FACTS} facts and 64 MiB at most. Split it up.`);
  if (intents.length > MAX_APPEND_FACTS) throw tooMany();
  let bytes = 0;
  return intents.map((intent, index) => {
    let fact: CheckedIntent;
    try {
      fact = checkIntent(intent, limit);
    } catch (error) {
      if (error instanceof FactError && intents.length > 1) error.message = `Fact ${index}: ${error.message}`;
      throw error;
    }
    if ((bytes += Buffer.byteLength(fact.content) + fact.opening.length + fact.closing.length) > MAX_APPEND_BYTES)
      throw tooMany();
    if (fact.tenantId === intents[0]!.tenantId) return fact;
    throw new FactError(
      "WRONG_TENANT",
      `Fact ${index} is for another tenant than fact 0. One append serves one tenant.`,
    );
  });
}

/** The one statement that appends one or more facts, for callers that must send it themselves. */
export function planAppend(
  intents: readonly FactIntent[],
  adoptTenant: boolean,
  options: AppendOptions = {},
): AppendPlan {
  assertKnownKeys(options, ["maxFactBytes"], "The options of an append");
  const limit = maxFactBytes(options.maxFactBytes);
  const facts = checkAll(intents, limit);
  // A stable sort: each stream keeps the caller's order, and all writers lock heads in the same one.
  const order = facts.map((_, index) => index).sort((a, b) => compareStreams(facts[a]!, facts[b]!));
  let streamEnd = 0;
  const lines = order.map((index, place) => {
    const fact = facts[index]!;
    const opensStream = place === streamEnd;
    while (opensStream && streamEnd < order.length && compareStreams(fact, facts[order[streamEnd]!]!) === 0)
      streamEnd++;
    const { factId, sourceDomain, streamId, factType, version, idGiven, opening, content, closing } = fact;
    const count = opensStream ? streamEnd - place : undefined;
    return [factId, sourceDomain, streamId, factType, version, count, opening, content, closing, idGiven ? 1 : ""].join(
      "\t",
    );
  });
  const { tenantId } = facts[0]!;
  return {
    query: sql`select factline.append(${tenantId}, ${adoptTenant}::boolean, ${limit}::int, ${lines.join("\n")}) as lines`,
    read(rows) {
      announceAppend(tenantId);
      const results = new Array<AppendedFact>(facts.length);
      fieldsOf((rows[0] as { lines: string }).lines).forEach(([digest, version], place) => {
        const index = order[place]!;
        results[index] = { factId: facts[index]!.factId, digest: digest!, version: Number(version) };
      });
      return results;
    },
  };
}

/** Appends one tenant's facts in the caller's transaction, with one statement. All are appended, or none. */
export async function appendFactIntents(
  tx: FactTransaction,
  intents: readonly FactIntent[],
  options?: AppendOptions,
): Promise<AppendedFact[]> {
  if (intents.length === 0) return [];
  if (typeof tx?.query !== "function") {
    throw new FactError(
      "NOT_A_TRANSACTION",
      "An append needs a transaction. Wrap an ORM's own with its adapter, such as fromPrisma(tx).",
    );
  }
  // A pool, or a client between transactions, would commit the fact apart from the change that it tells of.
  if ("idleCount" in tx || (tx as { getTransactionStatus?(): string }).getTransactionStatus?.() === "I") {
    throw new FactError(
      "NO_TENANT",
      "This is not a transaction with a tenant. Append inside tenantTransactions(pool)(tenantId, ...).",
    );
  }
  const plan = planAppend(intents, tx.adoptsTenant === true, options);
  return plan.read(await run(tx, plan.query));
}

/** Appends a fact in the caller's transaction, with one statement. It holds the stream's head until that commits. */
export async function appendFactIntent(
  tx: FactTransaction,
  intent: FactIntent,
  options?: AppendOptions,
): Promise<AppendedFact> {
  return (await appendFactIntents(tx, [intent], options))[0]!;
}
