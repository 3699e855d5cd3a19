// Counts the work of every statement of a session, those inside routines included, from the plans that auto_explain sends.
import type pg from "pg";

export interface Fault {
  call: string;
  /** The routines under way, innermost first. None for a statement of the library. */
  routines: string[];
  problem: string;
  statement: string;
  plan?: string;
}

export interface Budget {
  /** The rows that any one statement may read. */
  rows: number;
  /** More for the statements of some routines. */
  routines?: Record<string, number>;
  /** More for the library's statements that match. */
  statements?: [RegExp, number][];
  /** Whether PL/pgSQL must have all of its plans ready. */
  cached?: boolean;
}

/** Only a superuser may watch, so the runtime role gets a switch. JIT is read from the plan, and never really runs. */
export const SWITCH = `
  create function public.watch(p_on boolean) returns void language plpgsql security definer as $$
  begin
    load 'auto_explain';
    set auto_explain.log_format = json; set auto_explain.log_level = notice; set auto_explain.log_nested_statements = on;
    set auto_explain.log_analyze = on; set auto_explain.log_timing = off; set auto_explain.log_buffers = on;
    set auto_explain.log_settings = on; set jit_expressions = off; set client_min_messages = log; set log_min_messages = fatal;
    perform set_config('auto_explain.log_min_duration', case when p_on then '0' else '-1' end, false),
      set_config('log_planner_stats', p_on::text, false);
  end $$`;

const JIT_ABOVE_COST = 100_000;
const ENTRIES_PER_PAGE = 50;
/** A batch leaves old versions of its rows, which the next scan still visits. */
const PAGES_OF_DEAD_ROWS = 20;
/** Every fact passes through these indexes. Unlike an index scan, a bitmap scan marks no entry as dead, so it would read them all again until the next vacuum. */
const BITMAP_OF_A_QUEUE = /Bitmap Index Scan \w+_(outbox_due|unsent|unconfirmed|blocked|attempt_pkey) \([1-9]/;

const sum = (items, value) => (items ?? []).reduce((total, item) => total + value(item), 0);
const pagesOf = (node) => node["Shared Hit Blocks"] + node["Shared Read Blocks"];

function rowsRead(node): number {
  if (node["Relation Name"]?.startsWith("pg_")) return 0;
  const loops = node["Actual Loops"];
  const removed = sum(["Filter", "Join Filter", "Index Recheck"], (by) => node[`Rows Removed by ${by}`] ?? 0) * loops;
  const below = sum(node.Plans, rowsRead);
  if (!/^(Seq|Index|Index Only|Bitmap Index|Tid) Scan$/.test(node["Node Type"])) return below + removed;
  const rows = node["Actual Rows"] * loops + removed;
  // An index scan does not report the entries that it passes over. They show as pages that its rows do not explain.
  const unexplained = pagesOf(node) - sum(node.Plans, pagesOf) - 4 * loops - 3 * rows - PAGES_OF_DEAD_ROWS;
  return below + rows + (node["Index Name"] ? Math.max(0, unexplained) * ENTRIES_PER_PAGE : 0);
}

function outline(node, indent = ""): string {
  const on = node["Index Name"] ?? node["Relation Name"] ?? "";
  const line = `${indent}${node["Node Type"]} ${on} (${node["Actual Loops"]} loops, ${Math.round(rowsRead(node))} read)`;
  return [line, ...(node.Plans ?? []).map((child) => outline(child, `${indent}  `))].join("\n");
}

function faultsOf({ message = "", where = "" }, budget: Budget): Omit<Fault, "call">[] {
  const routines = [...where.matchAll(/^(?:PL\/pgSQL|SQL) function "?(?:factline\.)?(\w+)/gm)].map((match) => match[1]);
  if (routines.includes("watch")) return [];
  if (message === "PLANNER STATISTICS") {
    const kept = /^PL\/pgSQL function.*/m.exec(where)?.[0];
    const again = budget.cached && kept && !kept.endsWith("EXECUTE") && !/^SQL function/m.test(where);
    return again ? [{ routines, problem: "is planned again", statement: where }] : [];
  }
  if (!message.startsWith("duration:")) return [];
  const { Plan: plan, Settings: settings, "Query Text": statement } = JSON.parse(message.slice(message.indexOf("{")));
  const rows = Math.round(rowsRead(plan));
  const more = (budget.statements ?? []).map(([pattern, limit]) =>
    routines.length === 0 && pattern.test(statement) ? limit : 0,
  );
  const allowed = Math.max(budget.rows, budget.routines?.[routines[0]] ?? 0, ...more);
  return [
    rows > allowed && `reads ${rows} rows, and may read ${allowed}`,
    plan["Total Cost"] > JIT_ABOVE_COST && settings?.jit !== "off" && "is compiled by JIT",
    routines.length > 0 && BITMAP_OF_A_QUEUE.test(outline(plan)) && "scans a queue by bitmap",
    plan["Temp Written Blocks"] > 0 && "writes a temporary file",
  ].flatMap((problem) => (problem ? { routines, problem, statement, plan: outline(plan) } : []));
}

export type Measure = <T>(call: string, budget: Budget, work: () => Promise<T>) => Promise<T>;

/** For a pool of one connection, which it has not opened yet. What goes over its budget is added to `faults`. */
export function meter(pool: pg.Pool, faults: Fault[]): Measure {
  let notices: { message?: string; where?: string }[] = [];
  pool.on("connect", (client) => client.on("notice", (notice) => notices.push(notice)));
  return async (call, budget, work) => {
    await pool.query("select public.watch(true)");
    notices = [];
    const result = await work();
    const heard = notices.splice(0);
    await pool.query("select public.watch(false)");
    if (!heard.some(({ message }) => message?.startsWith("duration:"))) throw new Error(`${call} showed no plan.`);
    for (const notice of heard) faults.push(...faultsOf(notice, budget).map((fault) => ({ call, ...fault })));
    return result;
  };
}
