import { isDeepStrictEqual } from "node:util";

export type Path = readonly (string | number)[];

export function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    Object.prototype.toString.call(value) === "[object Object]" &&
    typeof (value as { toJSON?: unknown }).toJSON !== "function"
  );
}

export function isContainer(value: unknown): value is Record<string | number, unknown> {
  return Array.isArray(value) || isRecord(value);
}

/** Own members only, so that a key such as `constructor` or `__proto__` is a key like any other. */
export function memberOf(value: unknown, key: string | number): unknown {
  return isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export function valueAt(root: unknown, path: Path): unknown {
  return path.reduce(memberOf, root);
}

export function copyOf(json: unknown): unknown {
  return typeof json === "object" ? JSON.parse(JSON.stringify(json)) : json;
}

/** A copy of a JSON value with new members at some paths. An undefined member is left out. */
export function edited(json: unknown, paths: readonly Path[], memberAt: (path: Path) => unknown): unknown {
  const copy = copyOf(json);
  for (const path of paths) {
    const [parent, key, value] = [valueAt(copy, path.slice(0, -1)), path.at(-1)!, memberAt(path)];
    if (!isContainer(parent)) continue;
    if (value === undefined) delete parent[key];
    else Object.defineProperty(parent, key, { value, enumerable: true, writable: true, configurable: true });
  }
  return copy;
}

export const without = (json: unknown, paths: readonly Path[]): unknown => edited(json, paths, () => undefined);

export interface Differences {
  /** Keys that only the first value has. */
  missing: Path[];
  /** Keys that only the second has. */
  added: Path[];
  changed: Path[];
}

/** Where two values differ. An output may hold cycles, and functions, which are new at each parse and count as equal. */
export function compare(first: unknown, second: unknown): Differences {
  const found: Differences = { missing: [], added: [], changed: [] };
  const compared = new Map<unknown, unknown>();
  function visit(a: unknown, b: unknown, path: Path): void {
    if (a === b || (typeof a === "function" && typeof b === "function")) return;
    const lists = Array.isArray(a) && Array.isArray(b) && a.length === b.length;
    if (!lists && !(isRecord(a) && isRecord(b))) return void (isDeepStrictEqual(a, b) || found.changed.push(path));
    if (compared.get(a) === b) return;
    compared.set(a, b);
    for (const key of lists ? a.keys() : new Set([...Object.keys(a), ...Object.keys(b)])) {
      const [x, y] = [memberOf(a, key), memberOf(b, key)];
      if (x === y) continue;
      if (!lists && (x === undefined || y === undefined))
        found[x === undefined ? "added" : "missing"].push([...path, key]);
      else visit(x, y, [...path, key]);
    }
  }
  visit(first, second, []);
  return found;
}

export function same(first: unknown, second: unknown): boolean {
  const { missing, added, changed } = compare(first, second);
  return missing.length + added.length + changed.length === 0;
}
