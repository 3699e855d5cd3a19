import pMap from "p-map";
import { EVERY } from "../fact/ids.js";
import { timeOf } from "../postgres/operator-sql.js";
import { run, runAlone } from "../postgres/run.js";
import { type Sql, sql } from "../postgres/sql.js";
import { checkInput, isTime, limitOf } from "./input.js";
import { askEachDatabase } from "./known-tenants.js";
import { byText, pageOf, readCursor, sum } from "./paging.js";
import type { Database } from "./parts.js";
import { type Site, Visit } from "./reach.js";
import type { Admin, AuditRecord, PageOptions } from "./types.js";

const LAST = ["infinity", "ffffffff-ffff-ffff-ffff-ffffffffffff"];
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

function readAs<Row>({ tenant, system }: Database, tenantId: string, query: Sql): Promise<Row[]> {
  return tenantId === EVERY ? run(system, query) : runAlone({ tenantId, tenant }, query);
}

async function entriesOf(database: Database, tenantId: string, before: Sql, limit: number): Promise<AuditRecord[]> {
  const rows = await readAs<Omit<AuditRecord, "target"> & { target: string }>(
    database,
    tenantId,
    sql`
      select id::text, tenant_id as "tenantId", ${timeOf(sql`at`)} as at, actor, reason, action, target::text, affected
      from factline.platform_fact_audit a where tenant_id = ${tenantId} and (at, id) < (${before})
      order by a.at desc, a.id desc limit ${limit}::int`,
  );
  return rows.map((row) => ({ ...row, target: JSON.parse(row.target) as AuditRecord["target"] }));
}

export async function auditLog(
  site: Site,
  options: { tenantId?: string } & PageOptions = {},
): ReturnType<Admin["audit"]> {
  checkInput(options, ["tenantId"], ["limit", "cursor"]);
  const limit = limitOf(options);
  const [at, id] =
    readCursor(options.cursor, (key) => key.length === 2 && isTime(key[0]) && UUID.test(key[1]!)) ?? LAST;
  const before = sql`${at}::timestamptz, ${id}::uuid`;
  const only = options.tenantId;

  const visit = new Visit(site);
  const databases = await askEachDatabase(visit, async (database) => {
    const [counted] = await readAs<{ total: number }>(
      database,
      only ?? EVERY,
      only === undefined
        ? sql`select coalesce(max(entries), 0)::int as total from factline.audit_tenants(${LAST[0]}::timestamptz, ${LAST[1]}::uuid, 1)`
        : sql`select count(*)::int as total from factline.platform_fact_audit where tenant_id = ${only}`,
    );
    const tenants =
      only === undefined
        ? await run<{ id: string }>(
            database.system,
            sql`select tenant_id as id from factline.audit_tenants(${before}, ${limit + 1}::int)`,
          )
        : [{ id: only }];
    const entries = await pMap(tenants, (tenant) => entriesOf(database, tenant.id, before, limit + 1), {
      concurrency: site.options.concurrency,
    });
    return [{ total: counted!.total, entries: entries.flat() }];
  });
  const found = databases.flatMap((each) => each.entries).sort((a, b) => byText(b.at, a.at) || byText(b.id, a.id));
  const total = sum(databases, (each) => each.total);
  return { ...pageOf(found, limit, total, (entry) => [entry.at, entry.id]), unreached: visit.unreached() };
}
