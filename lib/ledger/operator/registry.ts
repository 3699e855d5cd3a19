import { FactError } from "../../fact/errors.js";
import type { Authority } from "../../fact/fact.js";
import { EVERY } from "../../fact/ids.js";
import { run } from "../../postgres/run.js";
import { sql } from "../../postgres/sql.js";
import type { SystemQueries } from "../../postgres/transaction.js";
import { amendRegistry } from "../registry.js";

export interface RegisteredConsumer {
  consumerId: string;
  sourceDomain: string;
  factTypes: "*" | string[];
  queue: string | null;
  replayAllowed: boolean;
  active: boolean;
}

export interface Intake {
  /** The number of facts in each tenant's log. */
  facts: Map<string, number>;
  hasTenant(tenantId: string): boolean;
  /** Each is a domain and a type, with a tab between. */
  types: Set<string>;
}

export function consumerNotRegistered(consumerId: string): FactError {
  return new FactError(
    "CONSUMER_NOT_REGISTERED",
    `The consumer ${JSON.stringify(consumerId)} is not registered. \`factline consumers\` lists those that are.`,
  );
}

export async function registeredConsumers(system: SystemQueries): Promise<RegisteredConsumer[]> {
  const rows = await run<Omit<RegisteredConsumer, "factTypes"> & { factTypes: string | null }>(
    system,
    sql`
      select consumer_id as "consumerId", source_domain as "sourceDomain", to_json(fact_types)::text as "factTypes", queue,
        replay_allowed as "replayAllowed", active
      from factline.platform_fact_consumer join factline.platform_fact_scope using (consumer_id) where until_revision is null order by 1`,
  );
  return rows.map((row) => ({ ...row, factTypes: row.factTypes ? (JSON.parse(row.factTypes) as string[]) : EVERY }));
}

/** What the registry lets in. */
export async function readIntake(system: SystemQueries): Promise<Intake> {
  const [tenants, types] = await Promise.all([
    run<{ id: string; registered: boolean; facts: number }>(
      system,
      sql`select tenant_id as id, registered, facts::float8 from factline.tenant_counts()`,
    ),
    run<{ name: string }>(
      system,
      sql`select source_domain || chr(9) || fact_type as name from factline.platform_fact_type`,
    ),
  ]);
  const registered = new Set(tenants.filter((tenant) => tenant.registered).map((tenant) => tenant.id));
  return {
    facts: new Map(tenants.map((tenant) => [tenant.id, tenant.facts])),
    hasTenant: (tenantId) => registered.has(tenantId) || registered.has(EVERY),
    types: new Set(types.map((type) => type.name)),
  };
}

/** Consumers whose domain has no fact types. Their producer may register later, or the domain is misspelt. */
export function consumersWithoutSource(system: SystemQueries): Promise<string[]> {
  return run<{ id: string; domain: string }>(
    system,
    sql`
      select consumer_id as id, source_domain as domain from factline.platform_fact_consumer c
      where not exists (select from factline.platform_fact_type where source_domain = c.source_domain) order by 1`,
  ).then((rows) =>
    rows.map(({ id, domain }) => `${JSON.stringify(id)} reads ${JSON.stringify(domain)}, which has no fact types`),
  );
}

export async function hasRegistry(system: SystemQueries): Promise<boolean> {
  const [row] = await run<{ used: boolean }>(
    system,
    sql`select exists (select from factline.platform_fact_type) or exists (select from factline.platform_fact_consumer) as used`,
  );
  return row!.used;
}

/** Gives a consumer other fact types, from now on. Gives whether they differ. */
export async function editScope(
  system: SystemQueries,
  consumerId: string,
  factTypes: unknown,
  by: Authority,
): Promise<boolean> {
  const { parseRegistry } = await import("../registry-schema.js");
  parseRegistry({ consumers: [{ consumerId, sourceDomain: "any", factTypes }] });
  return amendRegistry(system, "consumer.scope", { consumerId, factTypes }, by);
}

export async function deletedConsumers(system: SystemQueries): Promise<string[]> {
  const rows = await run<{ id: string }>(
    system,
    sql`select distinct target ->> 'consumerId' as id from factline.platform_fact_audit where tenant_id = '*' and action = 'consumer.delete'`,
  );
  return rows.map((row) => row.id);
}
