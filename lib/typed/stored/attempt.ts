import type { StandardSchemaV1 } from "@standard-schema/spec";
import { canonicalJson } from "../../fact/canonical.js";
import { copyOf, type Path, same } from "./paths.js";

export type Schema = StandardSchemaV1;

export interface Parsed {
  output: unknown;
}

export type Refuse = (path: Path, problem: string, remedy: string) => never;

/** Parses a value that the schema may keep or change. Gives nothing if the schema refuses it or throws. */
export async function attemptInPlace(
  schema: Schema,
  value: unknown,
  around = <T>(parse: () => T): T => parse(),
): Promise<Parsed | undefined> {
  try {
    const result = await around(() => schema["~standard"].validate(value));
    return result.issues ? undefined : { output: result.value };
  } catch {
    return undefined;
  }
}

/** Parses a copy of a JSON value. */
export const attempt: typeof attemptInPlace = (schema, json, around) => attemptInPlace(schema, copyOf(json), around);

export async function gives(schema: Schema, json: unknown, output: unknown): Promise<boolean> {
  const parsed = await attempt(schema, json);
  return parsed !== undefined && same(parsed.output, output);
}

/** A value as it would be stored, or undefined if JSON cannot carry it. */
export function asJson(value: unknown): unknown {
  try {
    return JSON.parse(canonicalJson(value));
  } catch {
    return undefined;
  }
}
