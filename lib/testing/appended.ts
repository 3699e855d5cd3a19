import { deepStrictEqual } from "node:assert";
import { canonicalJson } from "../fact/canonical.js";
import type { Fact } from "../fact/fact.js";
import { assertKnownKeys } from "../fact/options.js";
import { runAlone } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { TenantTransaction } from "../postgres/transaction.js";
import type { FactDefinition } from "../typed/define-fact.js";

export interface AppendedFilter {
  tenantId: string;
  sourceDomain?: string;
  streamId?: string;
  factType?: string;
}

/** The committed facts in a tenant's outbox, exported or not, by stream and version. */
export async function appendedFacts(tenant: TenantTransaction, filter: AppendedFilter): Promise<Fact[]> {
  assertKnownKeys(filter, ["tenantId", "sourceDomain", "streamId", "factType"], "The filter");
  const { tenantId, sourceDomain, streamId, factType } = filter;
  const rows = await runAlone<{ submission: string }>(
    { tenantId, tenant },
    sql`
      select submission from factline.platform_client_fact_outbox
      where tenant_id = ${tenantId} and submission is not null and source_domain = coalesce(${sourceDomain}, source_domain)
        and stream_id = coalesce(${streamId}, stream_id) and fact_type = coalesce(${factType}, fact_type)
      order by source_domain, stream_id, version`,
  );
  return rows.map((row) => JSON.parse(row.submission) as Fact);
}

/** Throws an `AssertionError` unless the facts of this type have exactly these payloads, by stream and version. */
export async function assertAppended<Input>(
  tenant: TenantTransaction,
  definition: FactDefinition<string, Input>,
  where: Pick<AppendedFilter, "tenantId" | "streamId">,
  payloads: readonly NoInfer<Input>[],
): Promise<void> {
  const { sourceDomain, factType } = definition;
  const facts = await appendedFacts(tenant, { ...where, sourceDomain, factType });
  // As they would be stored, so that a default or a Date compares as the caller wrote it.
  const expected = await Promise.all(payloads.map((payload) => definition.intent({ streamId: "", ...where, payload })));
  // Parsed afresh on both sides: under some test runners, objects of two realms are never equal.
  const payloadsOf = (all: readonly { payload: unknown }[]): unknown[] =>
    all.map(({ payload }): unknown => JSON.parse(canonicalJson(payload)));
  deepStrictEqual(payloadsOf(facts), payloadsOf(expected));
}
