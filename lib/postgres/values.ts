import { FactError } from "../fact/errors.js";

const BOOL = 16;
const INT2 = 21;
const INT4 = 23;
const FLOAT8 = 701;

/** How factline reads the types that its own statements select, whatever parsers the host has given its driver. */
export const OWN_PARSERS: Partial<Record<number, (value: unknown) => unknown>> = {
  [BOOL]: (value) => /^(t|1)/.test(String(value)),
  [INT2]: Number,
  [INT4]: Number,
  [FLOAT8]: Number,
};

export interface Field {
  name: string;
  dataTypeID: number;
}

/** The rows of a result that has been through a host's parsers. An ORM that does not tell the types is taken at its word. */
export function ownRows({ rows, fields = [] }: { rows: Record<string, unknown>[]; fields?: Field[] }): unknown[] {
  for (const { name, dataTypeID } of fields) {
    const parse = OWN_PARSERS[dataTypeID];
    if (parse) for (const row of rows) if (row[name] !== null) row[name] = parse(row[name]);
  }
  return rows;
}

/** A select list whose values are known, for `assertReadable`. */
export const SAMPLES = "false as no, 1 as one, 0.5::float8 as half";

/** Refuses parsers that `ownRows` could not undo: under them, a false could pass for true. */
export function assertReadable(row: unknown): void {
  const { no, one, half } = row as Record<string, unknown>;
  if (no === false && one === 1 && half === 0.5) return;
  throw new FactError(
    "INVALID_OPTION",
    "The driver behind this `tenant` has a type parser of its own for boolean, integer or float8, and its ORM does not tell a result's types. Give it a pool with the driver's parsers for those three.",
  );
}
