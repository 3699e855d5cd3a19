import type { Command } from "commander";
import { FactError } from "../../fact/errors.js";
import { SCHEMA_VERSION, scriptAfter } from "../../postgres/schema/files.js";
import { migrate } from "../../postgres/schema/migrate.js";
import { addCommand, single, wholeNumber } from "../command.js";
import { type OutputOptions, printJson, show } from "../output.js";
import { addOwnerOptions, asOwner, type OwnerOptions } from "../owner.js";
import { migrationLines } from "../views/setup.js";

interface Options extends OwnerOptions, OutputOptions {
  sql?: true;
  after?: number;
}

export function register(program: Command): void {
  const command = addCommand(program, "migrate", "create, update or repair factline's schema in one database", [
    'factline migrate --database-url "$OWNER_URL"',
    "factline migrate --sql --after 11 > upgrade.sql",
  ])
    .option("--sql", "print the SQL for your own migration tool, and connect to nothing")
    .addOption(single("--after <version>", "with --sql: for a database that is at this version", wholeNumber));
  addOwnerOptions(command).action(async (options: Options) => {
    if (!options.sql) {
      if (options.after !== undefined) throw new FactError("INVALID_USAGE", "--after goes with --sql.");
      return show(options, await asOwner(options, migrate), migrationLines);
    }
    if ((options.after ?? 0) > SCHEMA_VERSION) {
      throw new FactError(
        "INVALID_USAGE",
        `This factline's schema ends at version ${SCHEMA_VERSION}. Use a newer one.`,
      );
    }
    const sql = scriptAfter(options.after ?? 0);
    if (options.json) printJson({ sql });
    else process.stdout.write(sql);
  });
}
