import { assertId } from "../fact/ids.js";
import { run } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";
import { checkInput, limitOf } from "./input.js";
import { knownTenants } from "./known-tenants.js";
import { byText } from "./paging.js";
import type { PartName } from "./parts.js";
import { type Site, Visit } from "./reach.js";
import type { Admin, Match } from "./types.js";

/** A fact, or with a domain a stream. */
interface Found {
  tenantId: string;
  sourceDomain: string | null;
}

export async function search(
  site: Site,
  id: string,
  options: { tenantId?: string; limit?: number } = {},
): ReturnType<Admin["search"]> {
  assertId(id, "The id");
  checkInput(options, ["tenantId"], ["limit"]);
  const limit = limitOf(options);
  const visit = new Visit(site);
  const tenants = options.tenantId === undefined ? await knownTenants(visit) : [options.tenantId];
  const findIn = (part: PartName): Promise<Found[] | undefined> =>
    visit.ask(part, ({ system }) =>
      run<Found>(
        system,
        sql`select tenant_id as "tenantId", source_domain as "sourceDomain" from factline.find_id(${part}, ${list(tenants)}, ${id})`,
      ),
    );
  const [appended = [], stored] = await Promise.all([findIn("outbox"), findIn("ledger")]);
  // To what the ledger knows, an inbox could only add references that nobody vouches for.
  const found = [...appended, ...(stored?.length ? stored : ((await findIn("inbox")) ?? []))];

  const matches = new Map<string, Match>();
  if (options.tenantId === undefined && tenants.includes(id)) matches.set("tenant", { kind: "tenant", tenantId: id });
  for (const { tenantId, sourceDomain } of found) {
    if (sourceDomain === null) matches.set(`fact\t${tenantId}`, { kind: "fact", tenantId, factId: id });
    else matches.set(`stream\t${tenantId}\t${sourceDomain}`, { kind: "stream", tenantId, sourceDomain, streamId: id });
  }
  const items = [...matches].sort(([a], [b]) => byText(a, b)).map(([, match]) => match);
  return { items: items.slice(0, limit), total: items.length, unreached: visit.unreached() };
}
