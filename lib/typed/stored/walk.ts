import { asJson, attempt, attemptInPlace, gives, type Parsed, type Refuse, type Schema } from "./attempt.js";
import { type Layout, layoutOf, type Rest } from "./layout.js";
import { isContainer, isRecord, memberOf, type Path, same } from "./paths.js";
import { type OpenPlace, withoutOmitted } from "./probe.js";

type Of<Kind> = Extract<Layout, { kind: Kind }>;

/** The JSON from which a schema gives this output, if the output's own is such. */
async function inputFor(schema: Schema, parsed: Parsed | undefined): Promise<unknown> {
  const json = parsed?.output === undefined ? undefined : asJson(parsed.output);
  return json !== undefined && (await gives(schema, json, parsed!.output)) ? json : undefined;
}

async function firstToFit(options: Schema[], value: unknown): Promise<(Parsed & { option: Schema }) | undefined> {
  for (const option of options) {
    const parsed = await attempt(option, value);
    if (parsed) return { ...parsed, option };
  }
  return undefined;
}

/** Whatever either part of an intersection keeps. */
function merged(a: unknown, b: unknown): unknown {
  if (Array.isArray(a) && Array.isArray(b))
    return Array.from({ length: Math.max(a.length, b.length) }, (_, at) => merged(a[at], b[at]));
  if (!isRecord(a) || !isRecord(b)) return a === undefined ? b : a;
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  return Object.fromEntries([...keys].map((key) => [key, merged(memberOf(a, key), memberOf(b, key))]));
}

/** Follows a schema down a payload that fits it, to leave out what it strips and to fill in its defaults. */
export class Walk {
  /** Where the schema's layout did not tell. */
  readonly open: OpenPlace[] = [];

  constructor(private readonly refuse: Refuse) {}

  /**
   * Gives what to store for `value`; undefined stands for a missing key in both. `seen` is the output for this place,
   * unless a transform above hides it.
   */
  async settle(schema: Schema, value: unknown, path: Path, seen?: Parsed): Promise<unknown> {
    if (seen && value === seen.output) return value;
    const layout = layoutOf(schema);
    switch (layout.kind) {
      case "object":
        return isRecord(value) ? this.#object(layout, value, path, seen) : value;
      case "list":
        return Array.isArray(value) ? this.#list(layout, value, path, seen) : value;
      case "union":
        return this.#union(layout, value, path, seen);
      case "intersection": {
        const parts: unknown[] = [];
        for (const part of layout.parts) parts.push(await this.settle(part, value, path));
        return parts.reduce(merged, undefined);
      }
      case "lazy":
        return this.settle(await layout.inner(value), value, path, seen);
      case "optional":
        return this.#optional(schema, layout, value, path, seen);
      case "fallback":
        return this.#fallback(schema, layout, value, path, seen);
      case "pipe":
        return this.#pipe(schema, layout, value, path);
      case "unknown":
        if (isContainer(value)) this.open.push({ path, declared: true });
        return value;
    }
  }

  async #member(schema: Rest, parent: object, key: string | number, path: Path, seen?: Parsed): Promise<unknown> {
    if (schema === "stripped") return undefined;
    const value = memberOf(parent, key);
    if (schema === "kept") return value;
    return this.settle(schema, value, [...path, key], seen && { output: memberOf(seen.output, key) });
  }

  async #object({ entries, rest }: Of<"object">, value: object, path: Path, seen?: Parsed): Promise<unknown> {
    const members: [string, unknown][] = [];
    const keys = rest === "stripped" ? Object.keys(entries) : new Set([...Object.keys(entries), ...Object.keys(value)]);
    for (const key of keys) {
      const named = Object.hasOwn(entries, key);
      const member = await this.#member(named ? entries[key]! : rest, value, key, path, seen);
      if (member === undefined) continue;
      members.push([key, member]);
      // Libraries skip some keys to protect prototypes, and a transform may drop what a loose object lets through.
      const loose = !named && (rest === "kept" || Object.keys(entries).length > 0);
      if (loose || key in Object.prototype || key === "prototype")
        this.open.push({ path: [...path, key], declared: false });
    }
    return Object.fromEntries(members);
  }

  async #list({ items, rest }: Of<"list">, value: unknown[], path: Path, seen?: Parsed): Promise<unknown> {
    const settled: unknown[] = [];
    for (let at = 0; at < Math.max(items.length, value.length); at++) {
      const item = await this.#member(items[at] ?? rest, value, at, path, seen);
      if (item === undefined) break;
      settled.push(item);
    }
    return settled;
  }

  async #union({ options }: Of<"union">, value: unknown, path: Path, seen?: Parsed): Promise<unknown> {
    const chosen = await firstToFit(options, value);
    if (!chosen) return value;
    const settled = await this.settle(chosen.option, value, path, seen);
    if (same(settled, value)) return settled;
    const earlier = await firstToFit(options.slice(0, options.indexOf(chosen.option)), settled);
    if (!earlier || (await gives(chosen.option, settled, earlier.output))) return settled;
    return this.refuse(
      path,
      "fits another option of its union once unknown keys are stripped and defaults are filled in",
      "Tell the options apart by a key of their own",
    );
  }

  async #optional(schema: Schema, layout: Of<"optional">, value: unknown, path: Path, seen?: Parsed): Promise<unknown> {
    const { inner, blanks, inputDefault } = layout;
    if (!blanks.includes(value)) {
      // Whether a default further in applies to a missing key is the wrapper's to say.
      const staysMissing = value === undefined && (seen ?? (await attempt(schema, value)))?.output === undefined;
      return staysMissing ? value : this.settle(inner, value, path, seen);
    }
    const known = await inputFor(schema, seen);
    if (known !== undefined) return known;
    const given: unknown = await inputDefault?.();
    const json = given === undefined ? undefined : asJson(given);
    if (json === undefined) return value;
    if (!same(json, given)) {
      const parsed = await attemptInPlace(inner, given);
      if (!parsed || !(await gives(inner, json, parsed.output))) return value;
    }
    return this.settle(inner, json, path);
  }

  async #fallback(schema: Schema, layout: Of<"fallback">, value: unknown, path: Path, seen?: Parsed): Promise<unknown> {
    if (!(await layout.applies(value))) return this.settle(layout.inner, value, path, seen);
    const parsed = seen ?? (layout.output ? { output: await layout.output() } : await attempt(schema, value));
    const known = await inputFor(schema, parsed);
    if (known !== undefined) return known;
    if (value === undefined || !parsed) return value;
    // The schema throws this value away, so any other that it throws away will do.
    for (const blank of [null, false]) if (await gives(schema, blank, parsed.output)) return blank;
    if (isContainer(value)) this.open.push({ path, declared: true });
    return value;
  }

  async #pipe(schema: Schema, { inner }: Of<"pipe">, value: unknown, path: Path): Promise<unknown> {
    const settled = await this.settle(inner, value, path);
    if (!isContainer(settled)) return settled;
    const [before, after] = [await attempt(inner, settled), await attempt(schema, settled)];
    if (!before || !after) return settled;
    const refuse: Refuse = (below, ...why) => this.refuse([...path, ...below], ...why);
    return withoutOmitted({ schema, value: settled, output: after.output, refuse }, before.output);
  }
}
