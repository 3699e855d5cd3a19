import { FactError } from "../fact/errors.js";
import { consumerNotRegistered, registeredConsumers } from "../ledger/operator/registry.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";
import type { Database } from "./parts.js";
import { PARTS, type Visit } from "./reach.js";
import type { Narrowing } from "./types.js";

/** Reads each database once, however many parts it holds. */
export async function askEachDatabase<T>(visit: Visit, read: (database: Database) => Promise<T[]>): Promise<T[]> {
  const { pools } = visit.site;
  const parts = PARTS.filter((part) => !pools[part] || PARTS.find((first) => pools[first] === pools[part]) === part);
  return (await Promise.all(parts.map((part) => visit.ask(part, read)))).flatMap((rows) => rows ?? []);
}

export async function tenantsIn(system: SystemQueries): Promise<string[]> {
  return (await run<{ id: string }>(system, sql`select tenant_id as id from factline.known_tenants()`)).map(
    (row) => row.id,
  );
}

/** The tenants that any part knows, sorted. */
export async function knownTenants(visit: Visit): Promise<string[]> {
  return [...new Set(await askEachDatabase(visit, ({ system }) => tenantsIn(system)))].sort();
}

/** For a view that found nothing. A misspelt name has no failures either, and must not pass for a healthy one. */
export async function assertKnown(visit: Visit, { tenantId, consumerId }: Narrowing): Promise<void> {
  if (consumerId !== undefined) {
    const registered = await visit.ask("ledger", ({ system }) => registeredConsumers(system));
    if (registered?.every((each) => each.consumerId !== consumerId)) throw consumerNotRegistered(consumerId);
  }
  if (tenantId === undefined || (await knownTenants(visit)).includes(tenantId)) return;
  visit.demandAnswers();
  throw new FactError(
    "TENANT_NOT_FOUND",
    `No part knows the tenant ${JSON.stringify(tenantId)}. \`factline tenants\` lists those that are known.`,
  );
}
