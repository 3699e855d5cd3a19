import type { StreamKey, StreamVersion } from "../fact/fact.js";
import { list, type Sql, sql } from "./sql.js";

/** The select list that gives a `StreamKey`. */
export const STREAM_KEY = sql`source_domain as "sourceDomain", stream_id as "streamId"`;
/** The select list that gives a `StreamVersion`. A float8 is a number in every driver, and holds any version exactly. */
export const STREAM_VERSION = sql`${STREAM_KEY}, version::float8 as version`;

/** Streams as the table `given (domain, stream, version, place)`. */
export function givenStreams(streams: readonly StreamVersion[]): Sql {
  return sql`
    unnest(${list(streams.map((stream) => stream.sourceDomain))}, ${list(streams.map((stream) => stream.streamId))},
      ${list(streams.map((stream) => stream.version))}::bigint[]) with ordinality given (domain, stream, version, place)`;
}

export function inStream({ sourceDomain, streamId }: StreamKey): Sql {
  return sql`source_domain = ${sourceDomain} and stream_id = ${streamId}`;
}

/** For walking streams in the order of their key, a page at a time. */
export function beyondStream(last: StreamKey | undefined): Sql {
  return sql`(source_domain, stream_id) > (${last?.sourceDomain ?? ""}, ${last?.streamId ?? ""})`;
}
