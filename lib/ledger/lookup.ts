import { MAX_BATCH_BYTES } from "../fact/limits.js";
import type { LedgerEntry } from "../fact/reader.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { list, sql } from "../postgres/sql.js";

function entryOf(line: string, tenantId: string, factId: string): LedgerEntry {
  const firstTab = line.indexOf("\t");
  const secondTab = line.indexOf("\t", firstTab + 1);
  const position = Number(line.slice(0, firstTab));
  const after = Number(line.slice(firstTab + 1, secondTab));
  const thirdTab = line.indexOf("\t", secondTab + 1);
  const afterDigest = line.slice(secondTab + 1, thirdTab) || undefined;
  const digest = line.slice(thirdTab + 1, thirdTab + 65);
  const content = line.slice(thirdTab + 66);
  if (!content.startsWith("[")) return { position, after, afterDigest, digest, submission: content };
  const [sourceDomain, streamId, factType, version, previousVersion] = JSON.parse(content) as [
    string,
    string,
    string,
    number,
    number,
  ];
  return {
    position,
    after,
    afterDigest,
    digest,
    tombstone: { tenantId, factId, sourceDomain, streamId, factType, version, previousVersion },
  };
}

export async function lookup(
  scope: TenantScope,
  consumerId: string,
  factIds: readonly string[],
): Promise<(LedgerEntry | null)[]> {
  const [row] = await runAlone<{ lines: string | null }>(
    scope,
    sql`select factline.lookup(${scope.tenantId}, ${consumerId}, ${list(factIds)}, ${MAX_BATCH_BYTES}::int) as lines`,
  );
  const lines = row!.lines?.split("\n") ?? [];
  return lines.map((line, index) => (line ? entryOf(line, scope.tenantId, factIds[index]!) : null));
}
