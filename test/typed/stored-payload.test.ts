import { randomUUID } from "node:crypto";
import { defineFact } from "factline";
import { makeFact } from "factline/testing";
import * as v from "valibot";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as z from "zod";
import * as mini from "zod/mini";

const password = "hunter2";
const random = () => randomUUID();
const today = () => new Date().toISOString().slice(0, 10);
const seconds = () => Math.floor(Date.now() / 1000);
const hundredfold = (n) => n * 100;
const rename = ({ a }: any) => ({ b: a });
const omit = ({ password: _, ...rest }: any) => rest;
const [text, number] = [expect.any(String), expect.any(Number)];
const withProto = (json) => JSON.parse(`{"__proto__":{"password":"${password}"},${json}}`);

/** The schema as a library that factline knows only through Standard Schema would offer it. */
const foreign = (schema) => ({
  "~standard": { version: 1, vendor: "other", validate: (value) => schema["~standard"].validate(value) },
});

afterEach(() => void vi.useRealTimers());

/** What is stored, having checked that a consumer now and one years later get the same from it. */
async function stored(schema, payload) {
  const definition = defineFact("a.b", schema);
  const fact = await makeFact(definition, { payload });
  const now = await definition.parse(structuredClone(fact));
  vi.setSystemTime(Date.now() + 1e11);
  expect(await definition.parse(structuredClone(fact))).toEqual(now);
  vi.useRealTimers();
  expect(JSON.stringify(fact)).not.toContain(password);
  return fact.payload;
}

const zItem = z.object({ id: z.string().default(random), n: z.number().default(2).transform(hundredfold) });
const vItem = v.object({
  id: v.optional(v.string(), random),
  n: v.pipe(v.optional(v.number(), 2), v.transform(hundredfold)),
});
const vInner = v.object({
  id: v.optional(v.string(), random),
  n: v.optional(v.pipe(v.number(), v.transform(hundredfold)), 2),
});
const item = { id: text, n: 2 };
const given = { password };

describe("stripped keys are not stored, and defaults are", () => {
  test.each<[string, any, any, any]>([
    ["zod", zItem, given, item],
    ["zod, nested", z.object({ a: zItem.nullable().optional(), b: zItem.optional() }), { a: given }, { a: item }],
    ["zod, array", z.array(zItem).readonly(), [given, { n: 3 }], [item, { id: text, n: 3 }]],
    ["zod, record", z.record(z.string(), zItem), withProto('"k":{}'), { k: item }],
    ["zod, record of an enum", z.record(z.enum(["k"]), z.string().default(random)), {}, { k: text }],
    ["zod, tuple", z.tuple([zItem], zItem), [given, given], [item, item]],
    ["zod, tuple with a default", z.tuple([z.int(), z.string().default(random)]), [1], [1, text]],
    ["zod, union", z.union([z.object({ password: z.string(), k: z.int() }), zItem]), given, item],
    [
      "zod, discriminated union",
      z.discriminatedUnion("k", [z.object({ k: z.literal(1) }), zItem.extend({ k: z.literal(2) })]),
      { k: 2, password },
      { k: 2, ...item },
    ],
    ["zod, intersection", zItem.and(z.object({ k: z.int() })), { k: 1, password }, { k: 1, ...item }],
    ["zod, lazy", z.lazy(() => zItem), given, item],
    ["zod, catchall", z.object({}).catchall(zItem), { k: given }, { k: item }],
    ["zod, prefault", z.object({ a: zItem.prefault({}) }), given, { a: item }],
    ["zod, async", zItem.refine(async () => true).transform(async (a) => [a]), given, item],
    ["zod, __proto__", zItem, withProto('"n":2'), item],
    ["zod, loose with __proto__", zItem.loose(), withProto('"k":1'), { k: 1, ...item }],
    ["zod, rename", z.object({ a: zItem }).transform(rename), { a: given, b: password }, { a: item }],
    ["zod, renamed clock", z.object({ a: z.string().default(today) }).transform(rename), given, { a: text }],
    [
      "zod, clock under a transform",
      z.object({
        at: z
          .number()
          .default(Date.now)
          .transform((at) => new Date(at)),
      }),
      given,
      { at: number },
    ],
    ["zod, default of a Date", z.object({ at: z.coerce.date().default(() => new Date()) }), given, { at: text }],
    ["zod, constant that JSON cannot carry", z.object({ n: z.string().transform(BigInt).default(0n) }), given, {}],
    ["zod, catch", z.object({ a: z.string().catch(random) }), { a: given }, { a: text }],
    ["zod, catch of a missing key", z.object({ a: z.number().catch(seconds) }), given, { a: number }],
    ["zod, catch that does not fire", zItem.catch({ id: "", n: 0 }), given, item],
    ["zod, catch of another type", z.object({ a: z.string().transform(BigInt).catch(0n) }), { a: given }, { a: null }],
    ["zod, loose under a rename", z.looseObject({ a: z.int() }).transform(rename), { a: 1, password }, { a: 1 }],
    ["zod, any under a rename", z.any().transform(rename), { a: 1, password }, { a: 1 }],
    ["zod, preprocess", z.preprocess((value) => value, zItem), given, { id: text }],
    [
      "zod, preprocess that renames",
      z.preprocess(rename, z.object({ b: zItem })),
      { a: { id: "i", password } },
      { a: { id: "i" } },
    ],
    ["zod, omitted by a transform", zItem.extend({ password: z.string().optional() }).transform(omit), given, item],
    ["zod, overwrite", z.object({ n: z.int().default(2) }).overwrite(({ n }) => ({ n: n * 2 })), given, {}],
    ["zod/mini", mini.object({ a: mini._default(mini.string(), random) }), given, { a: text }],
    ["valibot", vInner, given, item],
    ["valibot, pipe around a default", vItem, given, item],
    ["valibot, nested", v.object({ a: v.nullish(vInner), b: v.optional(vInner) }), { a: given }, { a: item }],
    ["valibot, default for null", v.object({ a: v.nullable(v.string(), random) }), { a: null }, { a: text }],
    ["valibot, array", v.pipe(v.array(vInner), v.minLength(1)), [given], [item]],
    ["valibot, record", v.record(v.string(), vInner), withProto(`"k":{},"constructor":"${password}"`), { k: item }],
    ["valibot, tuple", v.tuple([vInner]), [given, password], [item]],
    ["valibot, tuple with rest", v.tupleWithRest([vInner], vInner), [given, given], [item, item]],
    ["valibot, union", v.union([v.object({ password: v.string(), k: v.number() }), vInner]), given, item],
    [
      "valibot, variant",
      v.variant("k", [v.object({ k: v.literal(2), ...vInner.entries })]),
      { k: 2, password },
      { k: 2, ...item },
    ],
    ["valibot, intersect", v.intersect([vInner, v.object({ k: v.number() })]), { k: 1, password }, { k: 1, ...item }],
    ["valibot, lazy", v.lazy(() => vInner), given, item],
    ["valibot, rest", v.objectWithRest({}, vInner), { k: given }, { k: item }],
    ["valibot, rename", v.pipe(v.object({ a: vInner }), v.transform(rename)), { a: given, password }, { a: item }],
    ["valibot, fallback", v.object({ a: v.fallback(v.string(), random) }), { a: given }, { a: text }],
    ["valibot, fallback of a missing key", v.object({ a: v.fallback(v.number(), seconds) }), given, { a: number }],
    ["valibot, fallback that does not fire", v.fallback(vInner, { id: "", n: 0 }), given, item],
    ["valibot, async", v.objectAsync({ a: v.optionalAsync(vInner, async () => ({})) }), given, { a: item }],
    ["another library", foreign(zItem), given, { id: text }],
    ["another library, array", foreign(z.array(zItem)), [given, given], [{ id: text }, { id: text }]],
    ["another library, clock", foreign(z.object({ a: z.string().default(today) })), given, { a: text }],
    [
      "another library, rename",
      foreign(z.object({ a: z.int() }).transform(rename)),
      { a: 1, b: password, password },
      { a: 1 },
    ],
    ["another library, __proto__", foreign(zItem), withProto('"id":"i"'), { id: "i" }],
  ])("%s", async (_, schema, payload, expected) => {
    expect(await stored(schema, payload)).toEqual(expected);
  });
});

describe("an append is refused, with the path", () => {
  const adding = (make) => z.object({}).transform(() => ({ deep: { a: make() } }));

  test.each<[string, any, any, string]>([
    ["a transform that is random", adding(random), {}, "payload.deep.a differs"],
    ["a transform that reads the clock", adding(Date.now), {}, "payload.deep.a differs"],
    ["a transform that reads the date", adding(today), {}, "payload.deep.a differs"],
    ["an async one", z.object({}).transform(async () => ({ a: Date.now() })), {}, "payload.a differs"],
    ["one of valibot", v.object({ a: v.pipe(v.null(), v.transform(seconds)) }), { a: null }, "payload.a differs"],
    [
      "a default that the schema does not take",
      z.object({ a: z.date().default(() => new Date()) }),
      {},
      "payload.a differs",
    ],
    [
      "a default after a transform",
      z.object({ a: z.int().transform(hundredfold).default(seconds) }),
      {},
      "payload.a differs",
    ],
    [
      "a catch after a transform",
      z.array(z.int().transform(hundredfold).catch(Math.random)),
      [""],
      "payload.0 differs",
    ],
    [
      "a renamed default of another library",
      foreign(z.object({ a: z.string().default(today) }).transform(rename)),
      {},
      "payload.b differs",
    ],
    [
      "a key that is demanded and then dropped",
      z.array(z.object({ password: z.string() }).transform(omit)),
      [given],
      "payload.0.password is dropped",
    ],
    [
      "the same in valibot",
      v.pipe(v.object({ password: v.string() }), v.transform(omit)),
      given,
      "payload.password is dropped",
    ],
    [
      "a stripped key that chooses a union's option",
      z.object({ u: z.union([z.strictObject({ a: z.int() }).transform(rename), z.object({ a: z.int() })]) }),
      { u: { a: 1, password } },
      "payload.u fits another option",
    ],
  ])("%s", async (_, schema, payload, problem) => {
    const error = await stored(schema, payload).catch((error) => error);
    expect(error).toMatchObject({ code: "INVALID_PAYLOAD", message: expect.stringContaining(problem) });
    expect(error.message).not.toContain(password);
  });
});

describe("what a consumer needs is stored", () => {
  const many = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`k${n}`, { n }]));

  test.each<[string, any, any]>([
    [
      "a renamed key that equals its default",
      z.object({ a: z.enum(["x"]).default("x") }).transform(rename),
      { a: "x" },
    ],
    [
      "the same in another library",
      foreign(z.object({ a: z.string().default(today) }).transform(rename)),
      { a: today() },
    ],
    ["a tag that a transform drops", z.object({ password: z.literal("v1") }).transform(omit), { password: "v1" }],
    ["a large value of any shape, renamed", z.object({ a: z.unknown() }).transform(rename), { a: many }],
    ["a record made into a Map", z.record(z.string(), z.any()).transform((r) => new Map(Object.entries(r))), many],
    ["a time that must lie in the past", z.coerce.date().refine((at) => +at <= Date.now()), new Date().toISOString()],
  ])("%s", async (_, schema, payload) => {
    expect(await stored(schema, payload)).toEqual(payload);
  });

  test("an output may hold functions", async () => {
    const schema = z.int().transform((n) => ({ get: () => n }));
    expect((await makeFact(defineFact("a.b", schema), { payload: 1 })).payload).toBe(1);
  });
});

test("a payload that the schema leaves as it is takes one parse", async () => {
  const check = vi.fn(() => true);
  await makeFact(defineFact("a.b", z.object({ n: z.int() }).refine(check)), { payload: { n: 1 } });
  expect(check).toHaveBeenCalledTimes(1);
});

test("the process keeps its clock, even where a transform throws at another time", async () => {
  const [clock, started] = [Date, Date.now()];
  const schema = z.int().transform((n) => (Date.now() < started ? expect.unreachable() : n + 1));
  expect(await stored(schema, 1)).toBe(1);
  expect(Date).toBe(clock);
});
