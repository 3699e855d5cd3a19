import { MIGRATION_FILES, ROUTINE_FILES } from "./generated/sql.js";

export { SCHEMA_VERSION } from "./generated/sql.js";

export interface SqlFile {
  name: string;
  text: string;
}

/** The SQL of one release, each list in the order of its names. */
export interface SchemaFiles {
  migrations: readonly SqlFile[];
  routines: readonly SqlFile[];
}

export function packagedFiles(): SchemaFiles {
  return { migrations: MIGRATION_FILES, routines: ROUTINE_FILES };
}

export function versionOf({ name }: SqlFile): number {
  return Number.parseInt(name, 10);
}

/** What another migration tool must run on a database at the given version, as one script. */
export function scriptAfter(version: number): string {
  const { migrations, routines } = packagedFiles();
  const files = [...migrations.filter((file) => versionOf(file) > version), ...routines];
  return files.map(({ name, text }) => `-- ${name}\n${text}`).join("\n");
}
