// Each part audits its share of an erasure, so one that a restore has undone in one part is remembered by another.
import { type StreamKey, streamKeyOf } from "../../fact/fact.js";
import type { VersionRange } from "../../fact/ranges.js";
import { timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import { STREAM_KEY } from "../../postgres/streams.js";
import { find, type Run } from "./report.js";

/** The tenant's erasures as JSON: a stream, some domains or, with neither, all; and when. */
async function erasuresIn(scope: TenantScope): Promise<object[]> {
  return runAlone(
    scope,
    sql`
      select target #>> '{erased,sourceDomain}' as domain, target #>> '{erased,streamId}' as stream,
        target #>> '{erased,sourceDomains}' as domains, ${timeOf(sql`max(at)`)} as at
      from factline.platform_fact_audit
      where tenant_id = ${scope.tenantId} and action in ('outbox.erase', 'ledger.erase', 'inbox.erase') group by target`,
  );
}

/** The streams that have content which was there when they were erased. */
function unerased(
  scope: TenantScope,
  table: Sql,
  storedAt: Sql,
  erasures: object[],
): Promise<(StreamKey & VersionRange)[]> {
  const erased = sql`json_to_recordset(${JSON.stringify(erasures)}::json) erased (domain text, stream text, domains text, at timestamptz)`;
  const content = sql`tenant_id = ${scope.tenantId} and submission is not null and ${storedAt} < erased.at`;
  return runAlone(
    scope,
    sql`
      select ${STREAM_KEY}, min(previous_version)::float8 as "previousVersion", max(version)::float8 as version from (
        select source_domain, stream_id, previous_version, version
        from ${table} join ${erased} on source_domain = erased.domain and stream_id = erased.stream where ${content}
        union all
        select source_domain, stream_id, previous_version, version
        from ${table} join ${erased} on erased.stream is null and (domains::jsonb ? source_domain) is not false where ${content}
      ) kept group by source_domain, stream_id`,
  );
}

export async function findUndoneErasures(run: Run, parts: readonly TenantScope[]): Promise<void> {
  const erasures = (await Promise.all(parts.map(erasuresIn))).flat();
  if (erasures.length === 0) return;
  const streams = [
    ...(await unerased(run.ledger, sql`factline.platform_fact`, sql`received_at`, erasures)),
    ...(run.outbox
      ? await unerased(run.outbox, sql`factline.platform_client_fact_outbox`, sql`created_at`, erasures)
      : []),
  ];
  const listed = new Set(run.report.findings.filter(({ code }) => code === "ERASURE_UNDONE").map(streamKeyOf));
  for (const stream of streams) {
    const mine = run.options.sourceDomains?.includes(stream.sourceDomain) ?? true;
    if (mine && listed.size < listed.add(streamKeyOf(stream)).size) find(run, "ERASURE_UNDONE", stream);
  }
}
