import type { StreamKey } from "../fact/fact.js";
import { run } from "../postgres/run.js";
import { fieldsOf, list, sql } from "../postgres/sql.js";
import type { FactTransaction } from "../postgres/transaction.js";
import type { InboxContext } from "./context.js";
import type { Entry } from "./entry.js";
import { writeLastFact } from "./last-fact.js";

export interface StreamState extends StreamKey {
  watermark: number;
  /** The fact that set the watermark. It is not known for a stream that has had none since release 0.1. */
  lastFact: string | undefined;
  /** The group's highest version, to which taking the lock has provisionally raised the watermark. */
  reach: number;
  highest: number;
  wasBlocked: boolean;
  buffered: ReadonlySet<number>;
}

export interface FailureRow {
  code: string;
  attempts: number;
  /** False for a row left by a reference that the ledger did not vouch for. */
  vouched: boolean;
  dead: boolean;
  due: boolean;
  skip: boolean;
}

/** What the database knows of a group of entries, read under their streams' locks. */
export interface InboxState {
  streams: Map<string, StreamState>;
  processed: Map<Entry, string>;
  failures: Map<Entry, FailureRow>;
}

const NONE: ReadonlySet<number> = new Set();

/** Locks the streams of a group, which is in stream order, and reads their state. */
export async function open(tx: FactTransaction, context: InboxContext, group: readonly Entry[]): Promise<InboxState> {
  const streams = new Map<string, StreamState>();
  const lastFacts: string[] = [];
  group.forEach(({ factId, digest, fact }, index) => {
    if (!fact || group[index + 1]?.fact?.streamKey === fact.streamKey) return;
    const { sourceDomain, streamId, version: reach } = fact;
    lastFacts.push(writeLastFact({ factId, digest }, fact.seenAt));
    streams.set(fact.streamKey, {
      sourceDomain,
      streamId,
      watermark: 0,
      lastFact: undefined,
      reach,
      highest: reach,
      wasBlocked: false,
      buffered: NONE,
    });
  });
  const locks = [...streams.values()];
  const [row] = await run<Record<"streams" | "processed" | "buffered" | "failures", string | null>>(
    tx,
    sql`
      select streams, processed, buffered, failures from factline.open_streams(
        ${context.tenantId}, ${context.consumerId}, ${context.timeoutMs}::int,
        ${list(locks.map((stream) => stream.sourceDomain))}, ${list(locks.map((stream) => stream.streamId))},
        ${list(locks.map((stream) => stream.reach))}::bigint[], ${list(lastFacts)},
        ${list(group.map((entry) => entry.factId))}, ${list(group.map((entry) => entry.digest))})`,
  );

  for (const [domain, id, watermark, highest, blocked, lastFact] of fieldsOf(row!.streams)) {
    const stream = streams.get(`${domain}\t${id}`)!;
    stream.watermark = Number(watermark);
    stream.lastFact = lastFact;
    stream.highest = Number(highest);
    stream.wasBlocked = blocked === "1";
  }
  for (const [domain, id, versions] of fieldsOf(row!.buffered)) {
    streams.get(`${domain}\t${id}`)!.buffered = new Set(versions!.split(",").map(Number));
  }
  const at = (place: string | undefined): Entry => group[Number(place) - 1]!;
  const processed = new Map(fieldsOf(row!.processed).map(([place, digest]) => [at(place), digest!]));
  const failures = new Map<Entry, FailureRow>();
  for (const [place, code, attempts, ...flags] of fieldsOf(row!.failures)) {
    const [vouched = false, dead = false, due = false, skip = false] = flags.map((flag) => flag === "1");
    failures.set(at(place), { code: code!, attempts: Number(attempts), vouched, dead, due, skip });
  }
  return { streams, processed, failures };
}
