import { defineFact } from "factline";
import fc from "fast-check";
import * as v from "valibot";
import { expect, test } from "vitest";
import * as z from "zod";

const SECRET = "hunter2";

/** One schema in both libraries, and a payload that fits it. An undefined payload is a missing key. */
interface Sample {
  zod: any;
  valibot: any;
  payload: unknown;
}

const double = (n) => n * 2;
const leaves: Sample[] = [
  { zod: z.number(), valibot: v.number(), payload: 1 },
  { zod: z.unknown(), valibot: v.unknown(), payload: { any: [1] } },
  { zod: z.number().transform(double), valibot: v.pipe(v.number(), v.transform(double)), payload: 3 },
  { zod: z.number().catch(7), valibot: v.fallback(v.number(), 7), payload: { SECRET } },
];
const missing: Sample[] = [
  { zod: z.number().optional(), valibot: v.optional(v.number()) },
  { zod: z.number().default(4), valibot: v.optional(v.number(), 4) },
  { zod: z.number().default(4).optional(), valibot: v.optional(v.optional(v.number(), 4)) },
  { zod: z.number().default(4).transform(double), valibot: v.pipe(v.optional(v.number(), 4), v.transform(double)) },
  { zod: z.number().transform(double).default(5), valibot: v.optional(v.pipe(v.number(), v.transform(double)), 5) },
  { zod: z.number().catch(6).transform(double), valibot: v.pipe(v.fallback(v.number(), 6), v.transform(double)) },
].map((sample) => ({ ...sample, payload: undefined }));

const around =
  (change): ((inner: Sample) => Sample) =>
  (inner) => ({
    zod: inner.zod.transform(change),
    valibot: v.pipe(inner.valibot, v.transform(change)),
    payload: inner.payload,
  });
const wrappers: ((inner: Sample) => Sample)[] = [
  around((inner) => ({ renamed: inner })),
  around((inner) => new Map([["k", inner]])),
  (s) => ({ zod: z.array(s.zod), valibot: v.array(s.valibot), payload: [s.payload, s.payload] }),
  (s) => ({ zod: z.tuple([s.zod]), valibot: v.tuple([s.valibot]), payload: [s.payload] }),
  (s) => ({ zod: z.record(z.string(), s.zod), valibot: v.record(v.string(), s.valibot), payload: { k: s.payload } }),
  (s) => ({ ...s, zod: z.union([z.string(), s.zod]), valibot: v.union([v.string(), s.valibot]) }),
  (s) => ({ ...s, zod: s.zod.nullish(), valibot: v.nullish(s.valibot) }),
  (s) => ({ ...s, zod: s.zod.catch(null), valibot: v.fallback(s.valibot, null) }),
  (s) => ({ ...s, zod: z.preprocess((value) => value, s.zod), valibot: v.pipe(v.unknown(), s.valibot) }),
];

const { sample } = fc.letrec<{ sample: Sample }>((tie) => ({
  sample: fc.oneof(
    { maxDepth: 5 },
    fc.constantFrom(...leaves.slice(0, 3)),
    fc.tuple(tie("sample"), fc.constantFrom(...wrappers)).map(([inner, wrap]) => wrap(inner)),
    fc.tuple(tie("sample"), fc.constantFrom(...missing, ...leaves)).map(([a, b]) => ({
      zod: z.object({ a: a.zod, b: b.zod }),
      valibot: v.object({ a: a.valibot, b: b.valibot }),
      payload: { a: a.payload, b: b.payload, SECRET },
    })),
  ),
}));

test.each(["zod", "valibot"])("with %s, what is stored means what was appended, and has no stripped key", (library) =>
  fc.assert(
    fc.asyncProperty(sample, async (drawn) => {
      const schema = drawn[library];
      const parse = (value) => schema["~standard"].validate(JSON.parse(JSON.stringify(value)));
      const { payload } = await defineFact("a.b", schema).intent({
        tenantId: "t",
        streamId: "s",
        payload: drawn.payload,
      });
      expect(await parse(payload)).toEqual(await parse(drawn.payload));
      expect(JSON.stringify(payload)).not.toContain(SECRET);
    }),
    { seed: 5252, numRuns: 2000 },
  ),
);
