import { attempt, type Schema } from "./attempt.js";
import { copyOf } from "./paths.js";

// Standard Schema gives only a schema's output, from which the default under a transform cannot be recovered. zod 4 and
// valibot also show how a schema is built. What is read here is a guide: the schema itself parses the result.

/** What becomes of members that a schema does not name. */
export type Rest = Schema | "stripped" | "kept";

export type Layout =
  | { kind: "object"; entries: Record<string, Schema>; rest: Rest }
  | { kind: "list"; items: Schema[]; rest: Rest }
  | { kind: "union"; options: Schema[] }
  | { kind: "intersection"; parts: Schema[] }
  | { kind: "lazy"; inner(value: unknown): Schema | Promise<Schema> }
  /** `inner` parses the value, or the default in the place of one of `blanks`. */
  | { kind: "optional"; inner: Schema; blanks: unknown[]; inputDefault?: () => unknown }
  /** Where it `applies`, the output is not from `inner`. */
  | { kind: "fallback"; inner: Schema; applies(value: unknown): boolean | Promise<boolean>; output?: () => unknown }
  /** What `inner` gives goes on to a transform or to another schema. */
  | { kind: "pipe"; inner: Schema }
  | { kind: "unknown" };

interface ZodSchema extends Schema {
  _zod: {
    values?: unknown;
    innerType: Schema;
    def: Record<"element" | "keyType" | "valueType" | "innerType" | "left" | "right" | "in", ZodSchema> & {
      type: string;
      mode?: string;
      checks?: { _zod: { def: { check: string } } }[];
      shape: Record<string, Schema>;
      catchall?: ZodSchema;
      items: Schema[];
      rest?: Schema | null;
      options: Schema[];
      defaultValue: unknown;
    };
  };
}

function zodLayout({ _zod: internals }: ZodSchema): Layout {
  const { def } = internals;
  const inner = def.innerType;
  // A transform that hides among the checks.
  if (def.checks?.some((check) => check._zod.def.check === "overwrite")) return { kind: "unknown" };
  switch (def.type) {
    case "object":
      return { kind: "object", entries: def.shape, rest: def.catchall ?? "stripped" };
    case "record":
      if (def.keyType._zod.values || def.mode === "loose") return { kind: "unknown" };
      return { kind: "object", entries: {}, rest: def.valueType };
    case "array":
      return { kind: "list", items: [], rest: def.element };
    case "tuple":
      return { kind: "list", items: def.items, rest: def.rest ?? "stripped" };
    case "union":
      return { kind: "union", options: def.options };
    case "intersection":
      return { kind: "intersection", parts: [def.left, def.right] };
    case "lazy":
      return { kind: "lazy", inner: () => internals.innerType };
    case "optional":
    case "nonoptional":
    case "readonly":
      return { kind: "optional", inner, blanks: [] };
    case "nullable":
      return { kind: "optional", inner, blanks: [null] };
    case "prefault":
      return { kind: "optional", inner, blanks: [undefined], inputDefault: () => def.defaultValue };
    case "default":
      return { kind: "fallback", inner, applies: (value) => value === undefined };
    case "catch":
      return { kind: "fallback", inner, applies: async (value) => !(await attempt(inner, value)) };
    case "pipe":
      return { kind: "pipe", inner: def.in };
    default:
      return { kind: "unknown" };
  }
}

interface ValibotSchema extends Schema, Record<"item" | "value" | "rest" | "wrapped", Schema> {
  kind: string;
  type: string;
  entries: Record<string, Schema>;
  items: Schema[];
  options: Schema[];
  getter: (value: unknown) => Schema | Promise<Schema>;
  default?: unknown;
  fallback?: unknown;
  pipe?: [ValibotSchema, ...{ kind: string }[]];
  "~run"(dataset: { value: unknown }, config: object): unknown;
}

const valueOf = (given: unknown): unknown => (typeof given === "function" ? (given as () => unknown)() : given);

/** `fallback` and `pipe` both copy the members of the schema that they wrap. */
function valibotFallback(schema: ValibotSchema): Layout {
  const inner = { ...schema, fallback: undefined };
  if (schema.pipe?.[0].fallback === schema.fallback) {
    // An object gives a missing key this fallback without running the pipe.
    const applies = (value: unknown): boolean => value === undefined && schema.default === undefined;
    return { kind: "fallback", inner, applies, output: () => valueOf(schema.fallback) };
  }
  async function applies(value: unknown): Promise<boolean> {
    let asked = false;
    await { ...schema, fallback: () => (asked = true) }["~run"]({ value: copyOf(value) }, {});
    return asked;
  }
  return { kind: "fallback", inner, applies };
}

function valibotLayout(schema: ValibotSchema): Layout {
  if (schema.fallback !== undefined) return valibotFallback(schema);
  if (schema.pipe) {
    const [inner, ...steps] = schema.pipe;
    const changes = steps.some(({ kind }) => kind === "schema" || kind === "transformation");
    return changes ? { kind: "pipe", inner } : { kind: "lazy", inner: () => inner };
  }
  const rest = schema.rest ?? (schema.type.startsWith("loose_") ? "kept" : "stripped");
  const optional = (...blanks: unknown[]): Layout => ({
    kind: "optional",
    inner: schema.wrapped,
    blanks,
    inputDefault: () => valueOf(schema.default),
  });
  switch (schema.type) {
    case "object":
    case "loose_object":
    case "strict_object":
    case "object_with_rest":
      return { kind: "object", entries: schema.entries, rest };
    case "record":
      return { kind: "object", entries: {}, rest: schema.value };
    case "array":
      return { kind: "list", items: [], rest: schema.item };
    case "tuple":
    case "loose_tuple":
    case "strict_tuple":
    case "tuple_with_rest":
      return { kind: "list", items: schema.items, rest };
    case "union":
    case "variant":
      return { kind: "union", options: schema.options };
    case "intersect":
      return { kind: "intersection", parts: schema.options };
    case "lazy":
      return { kind: "lazy", inner: schema.getter };
    case "optional":
    case "exact_optional":
    case "undefinedable":
      return optional(undefined);
    case "nullable":
      return optional(null);
    case "nullish":
      return optional(undefined, null);
    case "non_optional":
    case "non_nullable":
    case "non_nullish":
      return optional();
    default:
      return { kind: "unknown" };
  }
}

const layouts = new WeakMap<Schema, Layout>();

export function layoutOf(schema: Schema): Layout {
  let layout = layouts.get(schema);
  if (layout) return layout;
  const { vendor } = schema["~standard"];
  if (vendor === "zod" && "_zod" in schema) layout = zodLayout(schema as ZodSchema);
  else if (vendor === "valibot" && "~run" in schema) layout = valibotLayout(schema as ValibotSchema);
  else layout = { kind: "unknown" };
  layouts.set(schema, layout);
  return layout;
}
