import type { TenantScope } from "../postgres/run.js";
import { type Sql, sql } from "../postgres/sql.js";

/** One consumer's way to its rows in one tenant. */
export interface InboxScope extends TenantScope {
  consumerId: string;
}

export function inInbox({ tenantId, consumerId }: InboxScope): Sql {
  return sql`tenant_id = ${tenantId} and consumer_id = ${consumerId}`;
}
