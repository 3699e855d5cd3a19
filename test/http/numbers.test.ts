import fc from "fast-check";
import { expect, test } from "vitest";
import { offeredFacts } from "../../lib/http/server/offered-facts.js";
import { fact, startService, withPayload } from "./service.js";

const offer = (text) => offeredFacts({ text, damaged: undefined }, 120 * 1024)[0] as any;
const withField = (more, literal) => JSON.stringify(fact(more)).replace('"?"', literal);
const refusal = (text) => ({ code: "INVALID_FACT", message: expect.stringContaining(text) });

test.each([
  ["9007199254740993e0", "is an integer"],
  ["-9007199254740993E+0", "is an integer"],
  ["9.007199254740993e15", "is an integer"],
  ["0.0009007199254740993e19", "is an integer"],
  ["9007199254740993000e-3", "is an integer"],
  ["9007199254740993.000e00", "is an integer"],
  ["1.2345678901234567891e30", "is an integer"],
  ["9007199254740993.5", "is an integer"],
  ["1e-400", "is too small"],
  ["-2e-324", "is too small"],
  ["1e-99999999999999999999999", "is too small"],
  ["1e309", "is Infinity"],
  ["-1e99999999999999999999999", "is -Infinity"],
])("%s is refused in a payload and in metadata", (literal, problem) => {
  expect(offer(withPayload(`{"n":[${literal}]}`))).toMatchObject(refusal(`payload.n[0] ${problem}`));
  expect(offer(withField({ metadata: { n: "?" } }, literal))).toMatchObject(refusal(`metadata.n ${problem}`));
});

test.each([
  "1e+21",
  "1E23",
  "1.2345678901234568e+30",
  "1234567890123456800000000000000",
  "1.152921504606846976e18",
  "-11529215046068470e2",
  "9007199254740992.0e0",
  "1.7976931348623157E308",
  "4.9E-324",
  "0e99999999999999999999999",
  "-0.000e-400",
  "333333333.33333329",
  "0.99999999999999999999",
])("%s passes", (literal) => {
  expect(JSON.parse(offer(withPayload(literal)).submission).payload).toBe(Number(literal) + 0);
});

test("an integer's spelling never decides whether it passes", () => {
  const integers = fc.oneof(
    fc.bigInt(1n, 10n ** 25n),
    fc.double({ min: 1, noDefaultInfinity: true, noNaN: true }).map((double) => BigInt(Math.floor(double))),
  );
  fc.assert(
    fc.property(integers, fc.nat(), fc.nat(3), (integer, place, zeros) => {
      const digits = String(integer);
      const point = 1 + (place % digits.length);
      const spelt = `${digits.slice(0, point)}.${digits.slice(point)}${"0".repeat(zeros + 1)}e${digits.length - point}`;
      const { code } = offer(withPayload(spelt));
      expect(code).toBe(offer(withPayload(digits)).code);
      if (BigInt(Number(integer)) === integer) expect(code).toBeUndefined();
    }),
    { seed: 754, numRuns: 2000 },
  );
});

test("a version is never rounded to a whole number", () => {
  expect(offer(withField({ version: "?" }, "1.00000000000000000001"))).toMatchObject(refusal("version is not a whole"));
  expect(offer(withField({ previousVersion: "?" }, "1e-400"))).toMatchObject(refusal("previousVersion is too small"));
  expect(offer(withField({ version: "?" }, "10e-1")).code).toBeUndefined();
});

test("a number of millions of digits is judged at once", () => {
  const zeros = "0".repeat(2_000_000);
  const started = performance.now();
  expect(offer(withPayload(`1${zeros}e-2000000`)).code).toBeUndefined();
  expect(offer(withPayload(`9007199254740992.${zeros}1`)).code).toBe("INVALID_FACT");
  expect(offer(withPayload(`1e1${zeros}`)).code).toBe("INVALID_FACT");
  expect(performance.now() - started).toBeLessThan(5000);
});

test("over HTTP such a number refuses its own fact, and the batch goes on", async () => {
  const service = await startService();
  const { results } = (await service.post(`{"facts":[${withPayload("9007199254740993e0")},${withPayload("1e21")}]}`))
    .json;
  expect(results.map((result) => result.code)).toEqual(["INVALID_FACT", undefined]);
});
