import { SERVICES } from "../plan/cast.js";
import type { World } from "./world.js";

const EXAMPLES = 4;

/** The first row that holds back each of a few streams. */
const QUERIES = {
  outbox: `
    select distinct on (tenant_id, stream_id) tenant_id, stream_id, fact_id, previous_version, version, last_error_code,
      dead_lettered_at is not null as dead, round(extract(epoch from next_attempt_at - now()))::int as due_in_s
    from factline.platform_client_fact_outbox where exported_at is null order by tenant_id, stream_id, version`,
  failure: `
    select tenant_id, consumer_id, stream_id, fact_id, version, last_error_code, skip, dead_lettered_at is not null as dead
    from factline.platform_client_fact_dead_letter where version is not null and last_error_code <> 'CHAOS_POISON'`,
  watermark: `
    select tenant_id, consumer_id, stream_id, version, highest_version
    from factline.platform_client_fact_watermark where version < highest_version or repair_at is not null`,
};

/** Some of the rows that a stuck run leaves, a line each. The databases are gone by the time anyone could look. */
export async function leftovers({ desk }: World): Promise<string[]> {
  const lines: string[] = [];
  for (const service of SERVICES) {
    for (const [what, query] of Object.entries(QUERIES)) {
      const rows = await desk.look(service, `${query} limit ${EXAMPLES}`);
      lines.push(...rows.map((row) => `${service}'s ${what}: ${JSON.stringify(row)}`));
    }
  }
  return lines;
}
