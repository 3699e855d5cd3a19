#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command } from "commander";
import { reportError } from "./exit.js";

/** Only the command that is asked for is loaded, so that none pays for another's imports. */
const COMMANDS: Record<string, () => Promise<{ register(program: Command): void }>> = {
  init: () => import("./commands/init.js"),
  registry: () => import("./commands/registry.js"),
  dev: () => import("./commands/dev.js"),
  setup: () => import("./commands/setup.js"),
  migrate: () => import("./commands/migrate.js"),
  role: () => import("./commands/role.js"),
  register: () => import("./commands/register.js"),
  keys: () => import("./commands/keys.js"),
  status: () => import("./commands/status.js"),
  failures: () => import("./commands/failures.js"),
  blocked: () => import("./commands/blocked.js"),
  trace: () => import("./commands/trace.js"),
  consumers: () => import("./commands/consumers.js"),
  tenants: () => import("./commands/tenants.js"),
  revoke: () => import("./commands/revoke.js"),
  quarantine: () => import("./commands/quarantine.js"),
  erase: () => import("./commands/erase.js"),
  reconcile: () => import("./commands/reconcile.js"),
  audit: () => import("./commands/audit.js"),
  doctor: () => import("./commands/doctor.js"),
  console: () => import("./commands/console.js"),
};

const { version } = createRequire(import.meta.url)("../../package.json") as { version: string };
const args = process.argv.slice(2);

// A reader that has seen enough, such as `head`, must not end an action half way.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

const program = new Command("factline")
  .description("set up, watch and mend factline's outbox, ledger and inboxes")
  .version(version)
  .enablePositionalOptions()
  .addHelpText("after", "\nExample:\n  DATABASE_URL=postgres://... factline status")
  .configureOutput({ outputError: () => {} })
  .exitOverride();

try {
  const asked = args[0] ?? "";
  const loaders = Object.hasOwn(COMMANDS, asked) ? [COMMANDS[asked]!] : Object.values(COMMANDS);
  for (const { register } of await Promise.all(loaders.map((load) => load()))) register(program);
  await program.parseAsync(args, { from: "user" });
} catch (error) {
  process.exitCode = reportError(error, args.includes("--json"));
}
