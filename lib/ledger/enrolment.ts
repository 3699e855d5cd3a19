import { runAlone, type TenantScope } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { Identity } from "./registry.js";

/** What the registry lets an identity do in one tenant. */
export interface Enrolment {
  /** The consumer that it reads as, or null. An entry for the tenant itself goes before one for "*". */
  consumerId: string | null;
  writes: string[];
  erases: string[];
}

export async function enrolmentOf(scope: TenantScope, { appId, subject }: Identity): Promise<Enrolment> {
  const rows = await runAlone<{ consumer_id: string | null; domains: string; erase_allowed: boolean }>(
    scope,
    sql`
      select consumer_id, to_json(source_domains)::text as domains, erase_allowed from factline.platform_fact_identity
      where tenant_id in (${scope.tenantId}, '*') and app_id = ${appId} and subject = ${subject}
      order by tenant_id = '*'`,
  );
  const domainsOf = (entries: typeof rows): string[] => entries.flatMap((row) => JSON.parse(row.domains) as string[]);
  return {
    consumerId: rows.find((row) => row.consumer_id !== null)?.consumer_id ?? null,
    writes: domainsOf(rows),
    erases: domainsOf(rows.filter((row) => row.erase_allowed)),
  };
}
