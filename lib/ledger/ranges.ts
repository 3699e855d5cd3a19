import type { StreamKey } from "../fact/fact.js";
import type { VersionRange } from "../fact/ranges.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { inStream } from "../postgres/streams.js";
import type { FactTransaction } from "../postgres/transaction.js";

/** The stored facts that reach into a range of a stream's versions. */
export function storedRanges(
  tx: FactTransaction,
  tenantId: string,
  within: StreamKey & VersionRange,
): Promise<VersionRange[]> {
  return run(
    tx,
    sql`
      select previous_version::float8 as "previousVersion", version::float8 as version from factline.platform_fact
      where tenant_id = ${tenantId} and ${inStream(within)} and version > 0
        and version > ${within.previousVersion}::bigint and previous_version < ${within.version}::bigint`,
  );
}
