// Each part audits its share of an erasure, so one that a restore has undone in one part is remembered by another.
import { type StreamKey, streamKeyOf } from "../../fact/fact.js";
import type { VersionRange } from "../../fact/ranges.js";
import { timeOf } from "../../postgres/operator-sql.js";
import { runAlone, type TenantScope } from "../../postgres/run.js";
import { type Sql, sql } from "../../postgres/sql.js";
import { STREAM_KEY } from "../../postgres/streams.js";
import { groupBy } from "../paging.js";
import { find, type Run } from "./report.js";

/** A stream, some domains or, with neither, the whole tenant; and when one part erased it last, and the time before. */
interface Erased {
  domain: string | null;
  stream: string | null;
  domains: string | null;
  inInbox: boolean;
  at: string;
  before: string | null;
}

function erasuresIn(scope: TenantScope): Promise<Erased[]> {
  return runAlone(
    scope,
    sql`
      select target #>> '{erased,sourceDomain}' as domain, target #>> '{erased,streamId}' as stream,
        target #>> '{erased,sourceDomains}' as domains, action = 'inbox.erase' as "inInbox", ${timeOf(sql`max(at)`)} as at,
        ${timeOf(sql`(array_agg(at order by at desc))[2]`)} as before
      from factline.platform_fact_audit
      where tenant_id = ${scope.tenantId} and action in ('outbox.erase', 'ledger.erase', 'inbox.erase') group by target, 4`,
  );
}

/** An inbox may be erased long after the other parts, so its time counts only where they have forgotten that erasure. */
function withoutEchoes(erasures: readonly Erased[]): Erased[] {
  return [...groupBy(erasures, ({ domain, stream }) => `${domain}\t${stream}`).values()].flatMap((same) =>
    same.filter(
      ({ inInbox, before }) => !inInbox || !same.some((other) => !other.inInbox && other.at > (before ?? "")),
    ),
  );
}

/** The streams that have content which was there when they were erased. */
function unerased(
  scope: TenantScope,
  table: Sql,
  storedAt: Sql,
  erasures: Erased[],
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
  const erasures = withoutEchoes((await Promise.all(parts.map(erasuresIn))).flat());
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
