// Copies the SQL files into a module, so that the package and every bundle of it carry them. The npm scripts run this.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";

function filesIn(folder) {
  const url = new URL(folder, import.meta.url);
  const names = readdirSync(url).filter((name) => name.endsWith(".sql"));
  return names
    .sort()
    .map((name) => ({ name, text: readFileSync(new URL(name, url), "utf8").replaceAll("\r\n", "\n") }));
}

const migrations = filesIn("./");
const source = `// Made by migrations/embed.js. Edit the SQL files, not this one.
export const SCHEMA_VERSION: number = ${Number.parseInt(migrations.at(-1).name, 10)};
export const MIGRATION_FILES = ${JSON.stringify(migrations, null, 2)};
export const ROUTINE_FILES = ${JSON.stringify(filesIn("./functions/"), null, 2)};
`;

// Through a rename, because another run may be reading the module.
const folder = new URL("../lib/postgres/schema/generated/", import.meta.url);
const draft = new URL(`${process.pid}.tmp`, folder);
mkdirSync(folder, { recursive: true });
writeFileSync(draft, source);
renameSync(draft, new URL("sql.ts", folder));
