import { asJson, attempt, attemptInPlace, gives, type Refuse, type Schema } from "./attempt.js";
import { compare, copyOf, edited, isContainer, isRecord, type Path, same, valueAt, without } from "./paths.js";

// Where a schema does not show what it strips and fills in, it is asked: the payload is changed, and parsed again.

export interface OpenPlace {
  path: Path;
  /** Whether the schema names this key, so that only what lies below it is in question. */
  declared: boolean;
}

export interface Subject {
  schema: Schema;
  value: unknown;
  output: unknown;
  refuse: Refuse;
}

/** Each probe parses the whole payload. */
const MAX_PROBES = 1000;

/** A value that hardly any schema takes, so a schema that still gives the same output did not look at it. */
const junk = (): unknown => [[{ "factline probe": null }]];

/** The same key in all the items of a list is one question. */
function grouped(paths: Path[]): Path[][] {
  const groups = new Map<string, Path[]>();
  for (const path of paths) {
    const key = JSON.stringify(path.map((step) => (typeof step === "number" ? 0 : step)));
    if (groups.has(key)) groups.get(key)!.push(path);
    else groups.set(key, [path]);
  }
  return [...groups.values()];
}

/** Leaves out each group of keys that the output does not need, trying many at once. */
async function sift(
  subject: Subject,
  groups: Path[][],
  test: (value: unknown, paths: Path[]) => Promise<boolean>,
): Promise<unknown> {
  let { value } = subject;
  const pending = [groups];
  for (let probes = 0; pending.length > 0; probes++) {
    const part = pending.pop()!;
    const paths = part.flat().filter((path) => valueAt(value, path) !== undefined);
    if (paths.length === 0) continue;
    if (probes >= MAX_PROBES) {
      const problem = "is one of too many keys that a transform may or may not use";
      subject.refuse(paths[0]!, problem, "Name the keys in the schema, or move the transform into the handler");
    }
    const smaller = without(value, paths);
    if ((await gives(subject.schema, smaller, subject.output)) && (await test(value, paths))) value = smaller;
    else if (part.length > 1) pending.push(part.slice(part.length >> 1), part.slice(0, part.length >> 1));
  }
  return value;
}

/** Another text of the same format, as far as one can tell. */
function reworded(value: unknown): unknown {
  if (typeof value === "string")
    return value.replace(
      /[\p{L}\d]/u,
      (old) => ({ a: "b", A: "B", 1: "2" })[old] ?? (/\d/.test(old) ? "1" : /\p{Lu}/u.test(old) ? "A" : "a"),
    );
  if (Array.isArray(value)) return value.map(reworded);
  return isRecord(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, reworded(item)]))
    : value;
}

/**
 * For a step that does nothing but leave keys out of `before`. Those are not stored. If the schema also demands one, and
 * takes other text in it, it is content that nobody gets, and not a tag.
 */
export async function withoutOmitted(subject: Subject, before: unknown): Promise<unknown> {
  const { schema, output, refuse } = subject;
  const { missing, added, changed } = compare(before, output);
  if (missing.length === 0 || added.length + changed.length > 0) return subject.value;
  const groups = grouped(missing);
  const value = await sift(subject, groups, async () => true);
  for (const paths of groups) {
    const other = edited(value, paths, (path) => reworded(valueAt(value, path)));
    if (same(other, value) || !(await gives(schema, other, output))) continue;
    refuse(
      paths[0]!,
      "is dropped by the schema, which also demands it, so it would be stored though no consumer gets it",
      "Take it out of the schema, or make it optional",
    );
  }
  return value;
}

/** Adds the keys that the output has besides, where the schema takes them and gives them back: its defaults. */
async function withDefaults({ schema, value, output }: Subject, open: OpenPlace[]): Promise<unknown> {
  const added = open.flatMap(({ path }) =>
    compare(valueAt(value, path), valueAt(output, path)).added.map((below) => [...path, ...below]),
  );
  for (const paths of grouped(added)) {
    const givesBack = async (changed: unknown): Promise<boolean> => {
      const parsed = await attempt(schema, changed);
      return parsed !== undefined && paths.every((path) => same(valueAt(parsed.output, path), valueAt(output, path)));
    };
    const filled = edited(value, paths, (path) => asJson(valueAt(output, path)));
    if ((await givesBack(filled)) && !(await givesBack(edited(value, paths, junk)))) value = filled;
  }
  return value;
}

function objectsIn(output: unknown): Set<unknown> {
  const found = new Set([output]);
  for (const holder of found) {
    if (typeof holder !== "object" || holder === null) continue;
    const members: Iterable<unknown> =
      holder instanceof Map || holder instanceof Set ? holder.values() : Object.values(holder);
    for (const member of members) if (typeof member === "object") found.add(member);
  }
  return found;
}

/** The keys in open places that do not plainly reach the output. */
async function doubtfulKeys({ schema, value }: Subject, open: OpenPlace[]): Promise<Path[]> {
  // An object that the schema hands on as it is can be found in the output, wherever a transform has put it.
  const copy = copyOf(value);
  const output = (await attemptInPlace(schema, copy))?.output;
  const handedOn = objectsIn(output);
  const doubtful: Path[] = [];
  function visit(path: Path, declared: boolean): void {
    const [member, outcome] = [valueAt(value, path), valueAt(output, path)];
    const container = isContainer(member);
    if (container ? handedOn.has(valueAt(copy, path)) && same(member, valueAt(copy, path)) : member === outcome) return;
    if (!declared) doubtful.push(path);
    if (Array.isArray(member)) for (const at of member.keys()) visit([...path, at], true);
    else if (container) for (const key of Object.keys(member)) visit([...path, key], false);
  }
  for (const { path, declared } of open) visit(path, declared);
  return doubtful;
}

/** Gives the value with the defaults that can be found in its open places, and without the keys that are ignored there. */
export async function probeOpenPlaces(given: Subject, open: OpenPlace[]): Promise<unknown> {
  const { schema, output } = given;
  const subject = { ...given, value: await withDefaults(given, open) };
  // Leaving a key out also gives the same output where it holds its default, which may be another tomorrow.
  const ignored = (value: unknown, paths: Path[]): Promise<boolean> =>
    gives(schema, edited(value, paths, junk), output);
  const value = await sift(subject, grouped(await doubtfulKeys(subject, open)), ignored);
  return withoutOmitted({ ...subject, value }, value);
}
