/** What the operator's queries of outbox, ledger and inbox have in common. */
import type { Authority } from "../fact/fact.js";
import { audit } from "./audit.js";
import { ownTransaction, type TenantScope } from "./run.js";
import { list, type Sql, sql } from "./sql.js";
import type { FactTransaction, SystemQueries } from "./transaction.js";

export type Side = "outbox" | "inbox";

export interface Failure {
  side: Side;
  tenantId: string;
  consumerId: string | null;
  factId: string;
  digest: string;
  /** These four are null for a reference that the ledger does not vouch for. */
  sourceDomain: string | null;
  streamId: string | null;
  factType: string | null;
  version: number | null;
  code: string;
  /** The error's text, which may quote the payload. The outbox keeps codes only. */
  error: string | null;
  attempts: number;
  failedAt: string | null;
  /** Null for a dead letter. */
  nextAttemptAt: string | null;
  deadLetteredAt: string | null;
  /** An operator has skipped it, and the next sweep moves its stream on. */
  skipping: boolean;
}

/** The failures of one tenant that share a cause and a state. */
export interface FailureCount extends Pick<
  Failure,
  "side" | "tenantId" | "consumerId" | "sourceDomain" | "factType" | "code" | "skipping"
> {
  dead: boolean;
  facts: number;
  firstAt: string;
  lastAt: string;
}

/** Picks among one tenant's failures. */
export interface Selection {
  consumerId?: string;
  codes?: readonly string[];
  sourceDomain?: string;
  factType?: string | null;
  /** Each is a domain and a type, with a tab between. */
  types?: readonly string[];
  streamId?: string;
  factIds?: readonly string[];
  state?: "dead" | "retrying";
  /** Only what had failed by then. */
  asOf?: string;
}

/** How to read the failures of one side. */
export interface FailureTable {
  countAll(system: SystemQueries): Promise<FailureCount[]>;
  count(scope: TenantScope, selection: Selection): Promise<FailureCount[]>;
  /** In the order of consumer, id and digest, beyond the given three. */
  list(scope: TenantScope, selection: Selection, limit: number, after?: readonly string[]): Promise<Failure[]>;
}

/** Who acts, why, and what they asked for. */
export interface Order extends Authority {
  target: object;
}

/** RFC 3339 in UTC, whatever the session's zone. */
export function timeOf(column: Sql): Sql {
  return sql`to_char(${column} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US"Z"')`;
}

/** 0 for null. */
export function secondsSince(column: Sql): Sql {
  return sql`greatest(extract(epoch from now() - ${column}), 0)::float8`;
}

/** A further condition, if there is a value for it. */
export function and<T>(value: T | undefined, condition: (value: T) => Sql): Sql {
  return value === undefined ? sql`` : sql`and ${condition(value)}`;
}

/** The conditions on the columns that the outbox and the inbox's failures both have. */
export function selected(tenantId: string, selection: Selection): Sql {
  return sql`
    tenant_id = ${tenantId}
    ${and(selection.codes, (codes) => sql`last_error_code = any (${list(codes)})`)}
    ${and(selection.sourceDomain, (domain) => sql`source_domain = ${domain}`)}
    ${and(selection.factType, (type) => sql`fact_type is not distinct from ${type}`)}
    ${and(selection.types, (types) => sql`source_domain || chr(9) || fact_type = any (${list(types)})`)}
    ${and(selection.streamId, (stream) => sql`stream_id = ${stream}`)}
    ${and(selection.factIds, (ids) => sql`fact_id = any (${list(ids)})`)}`;
}

const AUDITED_IDS = 1000;

/** Changes facts' rows and audits that, in one transaction. */
export function changeAudited<Row extends { factId: string }>(
  scope: TenantScope,
  action: string,
  order: Order,
  change: (tx: FactTransaction) => Promise<Row[]>,
): Promise<Row[]> {
  return ownTransaction(scope, async (tx) => {
    const rows = await change(tx);
    const target = { ...order.target, factIds: rows.slice(0, AUDITED_IDS).map((row) => row.factId) };
    if (rows.length > 0) await audit(tx, { ...order, tenantId: scope.tenantId, action, target, affected: rows.length });
    return rows;
  });
}
