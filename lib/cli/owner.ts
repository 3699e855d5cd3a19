import type { Command } from "commander";
import { FactError } from "../fact/errors.js";
import { changeUrl } from "../local/database-url.js";
import type { PoolLike } from "../postgres/flight.js";
import { createRuntimeRole } from "../postgres/schema/runtime-role.js";
import { sqlStateOf } from "../postgres/sql-errors.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { openPool, urlOption } from "./database.js";

export interface OwnerOptions {
  databaseUrl?: string;
}

export function addOwnerOptions(command: Command): Command {
  return command.addOption(urlOption("--database-url", "the database, as the schema's owner (default: $DATABASE_URL)"));
}

/** Runs `work` on one connection of the schema's owner. */
export async function asOwner<T>(
  options: OwnerOptions,
  work: (client: FactTransaction, url: string, pool: PoolLike) => Promise<T>,
): Promise<T> {
  const url = options.databaseUrl ?? process.env.DATABASE_URL;
  if (!url) throw new FactError("SETTING_MISSING", "Set DATABASE_URL, or pass --database-url, as the schema's owner.");
  const pool = openPool(url, options.databaseUrl ? "--database-url" : "DATABASE_URL", 2);
  try {
    const client = await pool.connect();
    return await work(client, url, pool).finally(() => client.release());
  } catch (error) {
    if (sqlStateOf(error) !== "42501") throw error;
    throw new FactError(
      "OWNER_REQUIRED",
      `${(error as Error).message}. Connect as the schema's owner, who may create schemas and roles, not as the runtime role.`,
    );
  } finally {
    await pool.end();
  }
}

/** Makes a runtime login, and gives its URL. */
export async function createLogin(
  client: FactTransaction,
  ownerUrl: string,
  name: string | undefined,
): Promise<{ name: string; url: string }> {
  const login = await createRuntimeRole(client, { name });
  // A login in the query string would go before the new one, and would be the owner's.
  const url = new URL(ownerUrl);
  for (const key of ["user", "password"]) if (url.searchParams.has(key)) url.searchParams.delete(key);
  return { name: login.name, url: changeUrl(url.href, login) };
}
