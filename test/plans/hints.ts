// Finds the planner hints in the sources, and runs the plan tests without some of them.
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import ts from "typescript";
import { Sql } from "../../lib/postgres/sql.js";
import type { TestCluster } from "../support/global-setup.js";
import { administer, inOwnDatabase } from "./cluster.js";
import type { Fault } from "./meter.js";
import { faultsIn, STATES } from "./states.js";

export interface Hint {
  kind: "routine" | "library" | "index";
  file: string;
  line: number;
  text: string;
  /** The routine's file, the template with `HOLE` for each value, or the statement that makes the index. */
  source: string;
  at: number;
  replacement: string;
}

const ROOT = join(import.meta.dirname, "../..");
const HOLE = "\0";
/** Each hint, and what stands there without it. A query that spells out an index's predicate belongs to that index. */
const PATTERNS: [RegExp, string][] = [
  [/\bset (enable_\w+|jit|plan_cache_mode|work_mem) = \S+/g, ""],
  [/\bset local enable_\w+ = off;/g, ""],
  [/\bbetween ([\w.]+) and \1\b/g, "= $1"],
  [/\boffset 0\b/g, ""],
  [/(\w+\.)?head - (\w+\.)?dispatched > 0/g, "$2dispatched < $1head"],
  [/tenant_id = (?=\0 and ctid = any)/g, "'' <> "],
  [/\(select (?=clock_timestamp\(\)\)|coalesce\(\0::timestamptz)/g, "("],
];

const read = (file: string) => readFileSync(join(ROOT, file), "utf8");
const lineAt = (text: string, at: number) => text.slice(0, at).split("\n").length;
const filesIn = (folder: string, ending: string, recursive = false) =>
  readdirSync(join(ROOT, folder), { recursive, encoding: "utf8" })
    .filter((name) => name.endsWith(ending))
    .map((name) => `${folder}/${name}`);

function hintsIn(kind: Hint["kind"], file: string, source: string, firstLine = 1): Hint[] {
  return PATTERNS.flatMap(([pattern, template]) =>
    [...source.matchAll(pattern)].map((match) => {
      const replacement = template.replace(/\$(\d)/g, (_, group) => match[group] ?? "");
      const line = firstLine + lineAt(source, match.index) - 1;
      return { kind, file, line, text: match[0], source, at: match.index, replacement };
    }),
  );
}

function libraryHints(file: string): Hint[] {
  const text = read(file);
  const hints: Hint[] = [];
  ts.createSourceFile(file, text, ts.ScriptTarget.Latest).forEachChild(function visit(node) {
    if (ts.isTaggedTemplateExpression(node)) {
      const { template } = node;
      const pieces =
        "head" in template ? [template.head, ...template.templateSpans.map((span) => span.literal)] : [template];
      hints.push(...hintsIn("library", file, pieces.map((piece) => piece.text).join(HOLE), lineAt(text, template.pos)));
    }
    node.forEachChild(visit);
  });
  return hints;
}

function indexHints(file: string): Hint[] {
  const whole = read(file);
  return [...whole.matchAll(/^create (?:unique )?index [^;]*(where \w+ > 0);/gm)].map(
    ({ 0: source, 1: text, index }) => {
      return {
        kind: "index",
        file,
        line: lineAt(whole, index),
        text,
        source,
        at: source.indexOf(text),
        replacement: "",
      };
    },
  );
}

export function allHints(): Hint[] {
  return [
    ...filesIn("migrations/functions", ".sql").flatMap((file) => hintsIn("routine", file, read(file))),
    ...filesIn("lib", ".ts", true).flatMap(libraryHints),
    ...filesIn("migrations", ".sql").flatMap(indexHints),
  ];
}

const routineOf = (hint: Hint) => basename(hint.file, ".sql");
const tagOf = (hint: Hint) => `/* ${hint.file}:${hint.line} */`;

function without({ source, at, text, replacement }: Hint, tag = ""): string {
  return source.slice(0, at) + tag + replacement + source.slice(at + text.length);
}

function reaches(routine: string, other: string): boolean {
  const routines = filesIn("migrations/functions", ".sql").map((file) => basename(file, ".sql"));
  const called = [...read(`migrations/functions/${routine}.sql`).matchAll(/factline\.(\w+)\(/g)].map(
    (match) => match[1],
  );
  return (
    routine === other || called.some((name) => name !== routine && routines.includes(name) && reaches(name, other))
  );
}

/** Whether one run can judge both. A routine's settings also hold in the routines that it calls. */
export function independent(a: Hint, b: Hint): boolean {
  if (a.kind === "index" || b.kind === "index" || a.file === b.file) return false;
  if (a.kind === "library" || b.kind === "library") return true;
  return !reaches(routineOf(a), routineOf(b)) && !reaches(routineOf(b), routineOf(a));
}

export function explains(hint: Hint, { routines, statement, problem }: Fault): boolean {
  if (hint.kind === "index") return true;
  if (hint.kind === "library") return statement.includes(tagOf(hint));
  // A routine's result is written to a temporary file by the statement that calls it.
  const spilt = problem.includes("temporary") && statement.includes(`factline.${routineOf(hint)}(`);
  return spilt || routines.includes(routineOf(hint));
}

/** Gives the faults of one state after another. */
export async function* faultsWithout(hints: Hint[], cluster: TestCluster): AsyncGenerator<Fault[]> {
  const prototype: any = Sql.prototype;
  const { toStatement } = prototype;
  prototype.toStatement = function (values) {
    // Two files may have the same template.
    const found = hints.filter(({ source }) => source === this.strings.join(HOLE));
    const [hint] = found;
    return toStatement.call(
      hint ? new Sql(without(hint, found.map(tagOf).join("")).split(HOLE), this.parts) : this,
      values,
    );
  };
  try {
    for (const [name, state] of Object.entries(STATES)) {
      const faults = await inOwnDatabase(cluster, async (urls) => {
        for (const hint of hints.filter(({ kind }) => kind !== "library")) {
          const drop = hint.kind === "index" ? `drop index factline.${/index (\w+)/.exec(hint.source)![1]};` : "";
          await administer(urls.superuserUrl, drop + without(hint));
        }
        return faultsIn(state, urls);
      });
      yield faults.map((fault) => ({ ...fault, call: `${name}: ${fault.call}` }));
    }
  } finally {
    prototype.toStatement = toStatement;
  }
}
