import { isCount } from "../fact/envelope.js";
import { FactError } from "../fact/errors.js";
import type { StreamVersion } from "../fact/fact.js";
import { MAX_LOG_PAGE } from "../fact/limits.js";
import type { LedgerSource } from "../fact/reader.js";
import { audit } from "../postgres/audit.js";
import { ownTransaction, run, runAlone, type TenantScope } from "../postgres/run.js";
import { fieldsOf, list, sql } from "../postgres/sql.js";
import { givenStreams } from "../postgres/streams.js";
import { lookup } from "./lookup.js";

/** The ledger's own answers to one consumer. Every one of them passes the registry's gate afresh. */
export function ledgerSource(scope: TenantScope, consumerId: string): LedgerSource {
  const { tenantId } = scope;
  const reading = sql`factline.check_reader(${tenantId}, ${consumerId})`;
  const subscription = sql`tenant_id = ${tenantId} and consumer_id = ${consumerId}`;

  async function beyond(streams: readonly StreamVersion[], limit: number, anyType: boolean): Promise<string[][]> {
    const [row] = await runAlone<{ lines: string | null }>(
      scope,
      sql`
        select factline.read_streams(${tenantId}, ${consumerId}, ${list(streams.map((stream) => stream.sourceDomain))},
          ${list(streams.map((stream) => stream.streamId))}, ${list(streams.map((stream) => stream.version))}::bigint[],
          ${limit}::int, ${MAX_LOG_PAGE}::int, ${anyType}::boolean) as lines`,
    );
    return fieldsOf(row!.lines);
  }

  return {
    lookup: (factIds) => lookup(scope, consumerId, factIds),

    async readStreams(streams, limit) {
      return (await beyond(streams, limit, false)).map(([place, version, factId, digest]) => {
        const { sourceDomain, streamId } = streams[Number(place) - 1]!;
        return { sourceDomain, streamId, version: Number(version), factId: factId!, digest: digest! };
      });
    },

    async hasVersions(versions) {
      const below = versions.map((stream) => ({ ...stream, version: stream.version - 1 }));
      const next = new Map(
        (await beyond(below, 1, true)).map(([place, version]) => [Number(place) - 1, Number(version)]),
      );
      return versions.map((stream, index) => next.get(index) === stream.version);
    },

    async hidesBeyond(versions) {
      const rows = await runAlone<{ hides: boolean }>(
        scope,
        sql`
          select not reader.sees_all and exists (
            select from factline.platform_fact f, factline.platform_fact_scope s
            where f.tenant_id = ${tenantId} and f.source_domain = reader.source_domain and f.source_domain = given.domain
              and f.stream_id = given.stream and f.version > given.version and f.version > 0 and f.submission is not null
              and s.consumer_id = ${consumerId} and s.until_revision is null and (s.fact_types is null or f.fact_type = any (s.fact_types))
              and not exists (select from factline.scope_covering(${consumerId}, f.fact_type, f.revision))
          ) as hides
          from ${reading} reader, ${givenStreams(versions)} order by given.place`,
      );
      return rows.map((row) => row.hides);
    },

    async readLog(confirmed) {
      const [row] = await runAlone<{ after: string; through: string; head: string; lines: string | null }>(
        scope,
        sql`
          select after::text, through::text, head::text, factline.read_references(${tenantId}, ${consumerId}, after, through) as lines
          from ${reading},
            lateral (select least(head, greatest(start, least(confirmed, ${confirmed}::bigint))) as after) a,
            lateral (select least(head, after + ${MAX_LOG_PAGE}::int) as through) t`,
      );
      const references = fieldsOf(row!.lines).map(([factId, digest]) => ({ factId: factId!, digest: digest! }));
      return { from: Number(row!.after), through: Number(row!.through), head: Number(row!.head), references };
    },

    async confirm({ from, through }) {
      // A page that starts beyond the record was read before reconcile reset it, and must not skip what lies between.
      await runAlone(
        scope,
        sql`
          with moved as (
            update factline.platform_fact_subscription
            set confirmed = greatest(confirmed, least(head, ${through}::bigint)), confirmed_at = now()
            where ${subscription} and greatest(start, confirmed) >= ${from}::bigint
          )
          select source_domain from ${reading}`,
      );
    },

    async progress() {
      const [row] = await runAlone<Record<"head" | "dispatched" | "confirmed", string>>(
        scope,
        sql`select head::text, dispatched::text, confirmed::text from ${reading}`,
      );
      return { head: Number(row!.head), dispatched: Number(row!.dispatched), confirmed: Number(row!.confirmed) };
    },

    async replay({ afterPosition = 0, actor, reason }) {
      if (!isCount(afterPosition))
        throw new FactError("INVALID_OPTION", "afterPosition must be a whole number from 0.");
      await ownTransaction(scope, async (tx) => {
        const [consumer] = await run<{ replay_allowed: boolean }>(tx, sql`select replay_allowed from ${reading}`);
        if (!consumer!.replay_allowed) {
          throw new FactError(
            "REPLAY_NOT_ALLOWED",
            "This consumer may not replay. Register it with `replayAllowed: true`.",
          );
        }
        const rewound = await run(
          tx,
          sql`update factline.platform_fact_subscription set dispatched = least(dispatched, greatest(start, ${afterPosition}::bigint))
              where ${subscription} returning 1 as one`,
        );
        const target = { consumerId, afterPosition };
        await audit(tx, { tenantId, actor, reason, action: "consumer.replay", target, affected: rewound.length });
      });
    },
  };
}
