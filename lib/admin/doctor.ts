import { consumersWithoutSource, readIntake, registeredConsumers } from "../ledger/operator/registry.js";
import { outboxBacklog } from "../outbox/operator/counts.js";
import { checkOf } from "./checks.js";
import { checkDatabase } from "./doctor-database.js";
import { knownTenants } from "./known-tenants.js";
import { PARTS, type Site, Visit } from "./reach.js";
import { twinsAmong } from "./twins.js";
import type { Check } from "./types.js";

async function checkRegistry(site: Site): Promise<Check[]> {
  const subject = "registry";
  if (!site.pools.ledger) {
    return [{ name: "types", subject, result: "skipped", found: "The ledger's database is not among the settings." }];
  }
  const { system } = await site.database("ledger");
  const outbox = await site.openIfGiven("outbox");
  const [{ hasTenant, types }, consumers, backlog] = await Promise.all([
    readIntake(system),
    registeredConsumers(system),
    outbox ? outboxBacklog(outbox.system) : [],
  ]);
  const unknownTypes = backlog
    .filter((row) => !types.has(`${row.sourceDomain}\t${row.factType}`))
    .map(
      (row) =>
        `the outbox holds ${JSON.stringify(row.factType)} of ${JSON.stringify(row.sourceDomain)}, which is not registered`,
    );
  const unknownTenants = backlog
    .filter((row) => !hasTenant(row.tenantId))
    .map((row) => `the outbox holds facts of ${JSON.stringify(row.tenantId)}, which is not registered`);
  const paused = consumers
    .filter(({ active }) => !active)
    .map(({ consumerId }) => `${JSON.stringify(consumerId)} is paused`);
  const idle = [...(await consumersWithoutSource(system)), ...paused];
  return [
    checkOf("types", subject, types.size ? [...new Set(unknownTypes)] : ["no fact type is registered"], {
      ok: `${types.size} registered, and no other in the outbox`,
      remedy:
        'List them under "sources" and run `factline register FILE --requeue`. If the ledger is elsewhere, set DATABASE_URL_FACT or FACT_BASE_URL.',
    }),
    checkOf("tenants", subject, [...new Set(unknownTenants)], {
      ok: "every tenant with facts in the outbox is registered",
      remedy: "Run `factline tenants add TENANT`, then `factline failures retry --mended`.",
    }),
    checkOf("consumers", subject, idle, {
      ok: `${consumers.length} registered`,
      remedy: "Register a missing domain's types, or run `factline consumers resume ID`.",
      result: "warning",
    }),
  ];
}

async function checkSpellings(site: Site): Promise<Check> {
  const twins = twinsAmong(await knownTenants(new Visit(site)));
  return checkOf(
    "spellings",
    "tenants",
    twins.map((ids) => `${ids.map((id) => JSON.stringify(id)).join(" and ")} are separate tenants`),
    {
      ok: "no tenant is known under two spellings",
      remedy:
        "Their facts have no order between them, and erasing one leaves the other. Spell a tenant's id in one way where you append.",
      result: "warning",
    },
  );
}

export async function doctor(site: Site): Promise<Check[]> {
  const pools = new Set(PARTS.flatMap((part) => site.pools[part] ?? []));
  const databases = await Promise.all(
    [...pools].map((pool) => {
      const parts = PARTS.filter((part) => site.pools[part] === pool);
      return checkDatabase(pools.size === 1 ? "database" : `database of ${parts.join(" and ")}`, pool);
    }),
  );
  const checks = databases.flat();
  if (checks.every((check) => check.result !== "problem"))
    return [...checks, ...(await checkRegistry(site)), await checkSpellings(site)];
  return [...checks, { name: "types", subject: "registry", result: "skipped", found: "Mend the database first." }];
}
