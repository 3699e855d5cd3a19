import { run } from "../run.js";
import { sql } from "../sql.js";
import type { SystemQueries } from "../transaction.js";
import type { SqlFile } from "./files.js";

export interface RoutineFault {
  file: SqlFile;
  name: string;
  problem: string;
}

interface Routine {
  name: string;
  /** Arguments, result, language and settings. */
  header: string;
  body: string;
  /** The group roles that may call it. */
  callers: string;
}

const GROUP_ROLES = ["factline_system", "factline_tenant"];
const DEFINITION = /^create or replace function "?factline"?\."?(\w+)"?([^$]*)\sas (\$\w*\$)([^]*?)\3/im;
/** From the way Postgres prints a header to the way the files spell it. */
const SPELLINGS: [RegExp, string][] = [
  [/\binteger\b/g, "int"],
  [/double precision/g, "float8"],
  [/timestamp with time zone/g, "timestamptz"],
  [/ to /g, "="],
  [/::\w+(\[\])?|[\s'"]/g, ""],
  // Postgres leaves out a schema that is on the reader's path.
  [/factline\./g, ""],
];

/** Reads a file, or what `pg_get_functiondef` prints. So a file has its clauses in the order that Postgres prints them. */
function parse(text: string, callers: (role: string) => boolean): Routine {
  const [, name = "", header = "", , body = ""] = DEFINITION.exec(text.replaceAll("\r\n", "\n")) ?? [];
  return {
    name,
    header: SPELLINGS.reduce((spelt, [from, to]) => spelt.replace(from, to), header.toLowerCase()),
    body,
    callers: GROUP_ROLES.filter(callers).join(" and ") || "the owner alone",
  };
}

function problemOf(wanted: Routine, found: Routine[]): string | undefined {
  const [actual] = found;
  if (!actual) return "is missing";
  if (found.length > 1) return "exists with several lists of arguments";
  if (actual.header !== wanted.header) return "has other arguments or settings";
  if (actual.body !== wanted.body) return "has another text";
  return actual.callers === wanted.callers ? undefined : `is granted to ${actual.callers}, not to ${wanted.callers}`;
}

/** The routines that are not as their files would make them, in the order of the files. */
export async function routineFaults(db: SystemQueries, files: readonly SqlFile[]): Promise<RoutineFault[]> {
  const rows = await run<{ name: string; definition: string; grantees: string | null }>(
    db,
    sql`
      select proname::text as name, pg_get_functiondef(p.oid) as definition,
        (select string_agg(pg_get_userbyid(grantee), chr(10)) from aclexplode(proacl)) as grantees
      from pg_catalog.pg_proc p join pg_catalog.pg_namespace n on n.oid = pronamespace
      where nspname = 'factline' and prokind <> 'a'`,
  );
  return files.flatMap((file) => {
    const grant = /^grant execute .*/m.exec(file.text)?.[0] ?? "";
    const wanted = parse(file.text, (role) => grant.includes(role));
    const found = rows
      .filter((row) => row.name === wanted.name)
      .map((row) => parse(row.definition, (role) => row.grantees?.split("\n").includes(role) === true));
    const problem = problemOf(wanted, found);
    return problem ? { file, name: wanted.name, problem: `factline.${wanted.name} ${problem}` } : [];
  });
}
