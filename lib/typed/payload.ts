import { isDeepStrictEqual } from "node:util";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { canonicalJson } from "../fact/canonical.js";
import { FactError } from "../fact/errors.js";
import { atAnotherTime, awaitNextMillisecond } from "./stored/another-time.js";
import { attempt } from "./stored/attempt.js";
import { compare, type Path } from "./stored/paths.js";
import { probeOpenPlaces } from "./stored/probe.js";
import { Walk } from "./stored/walk.js";

const SHOWN_ISSUES = 5;

function name(path: readonly PropertyKey[]): string {
  return ["payload", ...path.map(String)].join(".").slice(0, 200);
}

function describe({ path = [], message }: StandardSchemaV1.Issue): string {
  return `${name(path.map((step) => (typeof step === "object" ? step.key : step)))}: ${message}`.slice(0, 300);
}

/** The schema's output for a value. `problem` opens the error's message. */
export async function parsePayload(schema: StandardSchemaV1, value: unknown, problem: string): Promise<unknown> {
  const result = await schema["~standard"].validate(value);
  if (!result.issues) return result.value;
  throw new FactError("INVALID_PAYLOAD", `${problem} ${result.issues.slice(0, SHOWN_ISSUES).map(describe).join("; ")}`);
}

/** Schemas that have given the same output in two different milliseconds. */
const timed = new WeakSet<StandardSchemaV1>();

/** The first place where a later reader of `stored` would get something else than `output`. */
async function unsteadyPlace(schema: StandardSchemaV1, stored: unknown, output: unknown): Promise<Path | undefined> {
  // Moving the clock reaches neither asynchronous code nor a function that holds on to `Date.now`.
  if (!timed.has(schema)) awaitNextMillisecond();
  // A check may rightly fail at another time, which says nothing about the output.
  const again = (await attempt(schema, stored, atAnotherTime)) ?? (await attempt(schema, stored));
  if (!again) return [];
  const { missing, added, changed } = compare(output, again.output);
  const place = changed[0] ?? missing[0] ?? added[0];
  if (!place) timed.add(schema);
  return place;
}

/**
 * Checks a payload as consumers will get it, which is as JSON, and gives what to store. That is the schema's input, so
 * that a transform runs once on the way to a handler, without the keys that it strips and with its defaults filled in.
 */
export async function storedPayload(schema: StandardSchemaV1, payload: unknown, factType: string): Promise<unknown> {
  const text = canonicalJson(payload, "payload");
  // A schema may change its argument, so each use gets a copy.
  const first = await parsePayload(schema, JSON.parse(text), `As JSON, this does not fit the schema of ${factType}.`);
  const input: unknown = JSON.parse(text);
  if (isDeepStrictEqual(input, first)) return input;

  const refuse = (path: Path, message: string, remedy: string): never => {
    throw new FactError("INVALID_PAYLOAD", `${factType} cannot be stored: ${name(path)} ${message}. ${remedy}.`);
  };
  const walk = new Walk(refuse);
  let stored = await walk.settle(schema, input, [], { output: first });
  let parsed = isDeepStrictEqual(stored, input) ? { output: first } : await attempt(schema, stored);
  let { open } = walk;
  if (!parsed) {
    // One part of the schema demands what another strips or fills in, so it can only be tried as a whole.
    [stored, parsed, open] = [input, { output: first }, [{ path: [], declared: true }]];
  }
  const { output } = parsed;
  if (isDeepStrictEqual(stored, output)) return stored;
  if (open.length > 0) stored = await probeOpenPlaces({ schema, value: stored, output, refuse }, open);

  const place = await unsteadyPlace(schema, stored, output);
  if (!place) return stored;
  return refuse(
    place,
    "differs from one parse to the next, so consumers would not agree on it",
    "Pass the value in the payload, or make it a default that comes before any transform",
  );
}
