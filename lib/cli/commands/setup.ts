import { existsSync } from "node:fs";
import type { Command } from "commander";
import { readRegistryFile } from "../../admin/registry-file.js";
import { FactError } from "../../fact/errors.js";
import { createLedger } from "../../ledger/ledger.js";
import type { Registry } from "../../ledger/registry.js";
import { projectRegistry, REGISTRY_FILE } from "../../local/project-registry.js";
import { migrate } from "../../postgres/schema/migrate.js";
import { DEFAULT_RUNTIME_ROLE, runtimeLogins } from "../../postgres/schema/runtime-role.js";
import { addCommand, single } from "../command.js";
import { note, type OutputOptions, show } from "../output.js";
import { addOwnerOptions, asOwner, createLogin, type OwnerOptions } from "../owner.js";
import { changesLines, migrationLines } from "../views/setup.js";

interface Options extends OwnerOptions, OutputOptions {
  role?: string;
  register: boolean;
}

const LEDGER_ELSEWHERE = ["DATABASE_URL_FACT", "DATABASE_URL_FACT_PARAMETER", "FACT_BASE_URL"];

async function registryFor(file: string | undefined, { register }: Options): Promise<Registry | undefined> {
  if (file !== undefined) {
    if (register) return readRegistryFile(file);
    throw new FactError("INVALID_USAGE", "Give a registry file or --no-register, not both.");
  }
  if (!register) return undefined;
  // A registry in the wrong database would make the other commands take that one for the ledger.
  const setting = LEDGER_ELSEWHERE.find((name) => process.env[name]);
  if (setting) note(`Nothing is registered, because ${setting} is set. For the ledger's own database, name the file.`);
  else if (existsSync(REGISTRY_FILE)) return projectRegistry(process.cwd());
  else note(`Nothing is registered, because this folder has no ${REGISTRY_FILE}.`);
  return undefined;
}

export function register(program: Command): void {
  const command = addCommand(
    program,
    "setup [file]",
    "migrate, register, and make the runtime login if there is none",
    ['factline setup --database-url "$OWNER_URL"', "factline setup registry.json --role billing_runtime"],
  )
    .addOption(single("--role <name>", `the login that must exist (default: any, or a new ${DEFAULT_RUNTIME_ROLE})`))
    .option("--no-register", "for a database that does not hold the ledger");
  addOwnerOptions(command).action(async (file: string | undefined, options: Options) => {
    const registry = await registryFor(file, options);
    const result = await asOwner(options, async (client, ownerUrl, pool) => {
      const migration = await migrate(client);
      const changes = registry ? await createLedger({ pool }).register(registry) : null;
      // Last, so that no later failure can lose the password.
      const logins = await runtimeLogins(client);
      const wanted = options.role ?? DEFAULT_RUNTIME_ROLE;
      const name = logins.includes(wanted) ? wanted : options.role === undefined ? logins[0] : undefined;
      const role = name === undefined ? await createLogin(client, ownerUrl, wanted) : { name, url: null };
      return { ...migration, changes, role };
    });
    show(options, result, ({ changes, role }) => [
      ...migrationLines(result),
      ...(changes ? changesLines(changes) : []),
      ...(role.url
        ? [`Created the role ${role.name}. Keep this URL: its password is not shown again.`, role.url]
        : [`The runtime login ${role.name} exists, and keeps its password. \`--role NAME\` makes another.`]),
    ]);
  });
}
