/** What client and server agree on. Each path is relative to the API's root. */
export const PATHS = {
  intents: "v1/facts/intents",
  fact: "v1/facts/{factId}",
  lookups: "v1/facts/lookups",
  voids: "v1/facts/voids",
  erasures: "v1/facts/erasures",
  streams: "v1/streams/references",
  versions: "v1/streams/versions",
  log: "v1/consumer/log",
  confirmations: "v1/consumer/confirmations",
  progress: "v1/consumer/progress",
  replays: "v1/consumer/replays",
} as const;

/**
 * A caller says, percent-encoded, whom it takes its token to be for. Without that, a token mixed up with another would
 * get "not found" for real facts, and make dead letters of them.
 */
export const TENANT_HEADER = "factline-tenant";
export const CONSUMER_HEADER = "factline-consumer";

/** A relay's highest receipt, as `POSITION:FACT_ID` with the id percent-encoded, or `0` if it has none. */
export const LAST_RECEIPT_HEADER = "factline-last-receipt";
/** Asks for `afterDigest` in look-ups. Readers cut entries apart by their layout, so it is sent only to one that asks. */
export const AFTER_DIGEST_HEADER = "factline-after-digest";

/** The largest request body, and what a page of facts is cut to. In base64 it still fits Lambda's 6 MB. */
export const MAX_BODY_BYTES = 4 * 1024 * 1024;
const ENVELOPE_BYTES = 4096;

/**
 * How many of the first texts, at least one, fit a page. Lambda counts a body after it is escaped into the event's or the
 * response's JSON, which doubles every quote and backslash.
 */
export function countThatFit(texts: readonly string[]): number {
  let room = MAX_BODY_BYTES - ENVELOPE_BYTES;
  // A UTF-16 unit of canonical JSON takes at most three bytes, escaped or not, so most pages need no counting.
  if (texts.reduce((sum, text) => sum + text.length * 3 + 3, 0) <= room) return texts.length;
  const beyond = texts.findIndex((text) => (room -= Buffer.byteLength(JSON.stringify(text)) + 1) < 0);
  return beyond < 0 ? texts.length : Math.max(1, beyond);
}
