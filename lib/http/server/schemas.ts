import * as z from "zod/mini";
import { assertContext } from "../../fact/envelope.js";
import { isId } from "../../fact/ids.js";
import { MAX_BATCH_FACTS, MAX_ID_BYTES, MAX_LOG_PAGE } from "../../fact/limits.js";
import { PROBLEMS, type ProblemCode } from "./problem.js";

function isTime(occurredAt: string): boolean {
  try {
    assertContext({ occurredAt });
    return true;
  } catch {
    return false;
  }
}

const id = z
  .string()
  .check(
    z.minLength(1),
    z.maxLength(MAX_ID_BYTES),
    z.refine(isId, "Expected up to 256 bytes and no control character"),
  );
const digest = z.string().check(z.regex(/^[0-9a-f]{64}$/));
const count = z.int().check(z.minimum(0));
const version = z.int().check(z.minimum(1));
const batchOf = <T extends z.ZodMiniType>(item: T): z.ZodMiniArray<T> =>
  z.array(item).check(z.maxLength(MAX_BATCH_FACTS));
const words = (most: number): z.ZodMiniString => z.string().check(z.regex(/\S/), z.maxLength(most));

const stream = { sourceDomain: id, streamId: id };
const header = { tenantId: id, factId: id, ...stream, factType: id, version, previousVersion: count };
const reference = { factId: id, digest };
const vouched = { digest, position: version, after: count, afterDigest: z.optional(digest) };
// The audit log has 2,000 characters for the actor, and the verified identity comes first.
const authority = { actor: words(900), reason: words(2000) };
const tenant = { tenantId: id };

const Fact = z.strictObject({
  ...header,
  occurredAt: z.stringFormat("date-time", isTime),
  payload: z.unknown(),
  metadata: z.optional(z.record(z.string(), z.unknown())),
});
const Receipt = z.object({ ...reference, position: version });
const Refusal = z.object({ factId: z.nullable(id), code: z.string(), message: z.string() });
const Entry = z.union([z.object({ ...vouched, fact: Fact }), z.object({ ...vouched, tombstone: z.object(header) })]);

/** The API's documents, under their names in OpenAPI. Intake applies `Fact`'s rules through `assertFact`. */
export const schemas = {
  Id: id,
  Digest: digest,
  Count: count,
  Ordinal: version,
  Fact,
  Receipt,
  Refusal,
  Entry,
  IntakeRequest: z.union([Fact, z.strictObject({ facts: batchOf(Fact) })]),
  IntakeAnswer: z.union([Receipt, z.object({ ...tenant, results: z.array(z.union([Receipt, Refusal])) })]),
  VoidRequest: z.strictObject({ facts: batchOf(z.strictObject({ ...header, digest })), ...authority }),
  EraseRequest: z.strictObject({ target: z.union([z.literal("tenant"), z.strictObject(stream)]), ...authority }),
  EraseAnswer: z.object({ ...tenant, erased: count, sourceDomains: z.array(id) }),
  LookupRequest: z.strictObject({ factIds: batchOf(id).check(z.minLength(1)) }),
  LookupAnswer: z.object({ ...tenant, entries: z.array(z.nullable(Entry)) }),
  StreamsRequest: z.strictObject({
    streams: batchOf(z.strictObject({ ...stream, version: count })),
    limit: z.int().check(z.minimum(1), z.maximum(MAX_LOG_PAGE)),
  }),
  StreamsAnswer: z.object({ ...tenant, references: z.array(z.array(z.object({ version, ...reference }))) }),
  VersionsRequest: z.strictObject({ versions: batchOf(z.strictObject({ ...stream, version })) }),
  VersionsAnswer: z.object({ ...tenant, present: z.array(z.boolean()), hidesBeyond: z.array(z.boolean()) }),
  LogRequest: z.strictObject({ confirmed: count }),
  LogAnswer: z.object({
    ...tenant,
    from: count,
    through: count,
    head: count,
    references: z.array(z.object(reference)),
  }),
  ConfirmRequest: z.strictObject({ from: count, through: count }),
  ProgressAnswer: z.object({ ...tenant, head: count, dispatched: count, confirmed: count }),
  ReplayRequest: z.strictObject({ afterPosition: z.optional(count), ...authority }),
  Done: z.object(tenant),
  Problem: z.object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.enum(Object.keys(PROBLEMS) as ProblemCode[]),
    detail: z.string(),
  }),
};

export type SchemaName = keyof typeof schemas;
