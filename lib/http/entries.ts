import type { LedgerEntry } from "../fact/reader.js";
import { demand } from "../fact/verify.js";

// A look-up's answer is ordinary JSON in a fixed layout: `fact` comes last in its entry, and each entry has a line to
// itself. Canonical JSON holds no line feed, so a reader cuts out the very bytes that it must hash, without parsing.
const HEAD =
  /^\{"digest":"([0-9a-f]{64})","position":(\d{1,16}),"after":(\d{1,16}),(?:"afterDigest":"([0-9a-f]{64})",)?"(fact|tombstone)":/;

export function writeEntry(entry: LedgerEntry | null, withAfterDigest: boolean): string {
  if (entry === null) return "null";
  const content =
    "tombstone" in entry ? `"tombstone":${JSON.stringify(entry.tombstone)}` : `"fact":${entry.submission}`;
  const afterDigest = withAfterDigest && entry.afterDigest ? `"afterDigest":"${entry.afterDigest}",` : "";
  return `{"digest":"${entry.digest}","position":${entry.position},"after":${entry.after},${afterDigest}${content}}`;
}

export function readEntry(line: string): LedgerEntry {
  const head = HEAD.exec(line);
  demand(head && line.endsWith("}"), "an entry is malformed");
  const digest = head[1]!;
  const position = Number(head[2]);
  const after = Number(head[3]);
  const content = line.slice(head[0].length, -1);
  if (head[5] === "fact") return { digest, position, after, afterDigest: head[4], submission: content };
  return { digest, position, after, afterDigest: head[4], tombstone: readJson(content) };
}

const opening = (tenantId: string): string => `{"tenantId":${JSON.stringify(tenantId)},"entries":[\n`;
const SEPARATOR = ",\n";
const CLOSING = "\n]}";

export function writePage(tenantId: string, lines: readonly string[]): string {
  return opening(tenantId) + lines.join(SEPARATOR) + CLOSING;
}

export function readPage(tenantId: string, body: string): (LedgerEntry | null)[] {
  const start = opening(tenantId);
  demand(body.startsWith(start) && body.endsWith(CLOSING), "it is not a page of this tenant's facts");
  const lines = body.slice(start.length, -CLOSING.length).split(SEPARATOR);
  return lines.map((line) => (line === "null" ? null : readEntry(line)));
}

/** Parses what a ledger sent. The parser's own message quotes the text, so it is not passed on. */
export function readJson<T>(text: string): T {
  try {
    return JSON.parse(text) as T;
  } catch {
    demand(false, "it is not JSON");
  }
}
