import type { Command } from "commander";
import type { ActionResult, Admin } from "../../admin/index.js";
import { readRegistryFile } from "../../admin/registry-file.js";
import { errorCode, FactError } from "../../fact/errors.js";
import { createLedger } from "../../ledger/ledger.js";
import { consumersWithoutSource } from "../../ledger/operator/registry.js";
import { checkSchema } from "../../postgres/schema/check-runtime.js";
import { systemQueries } from "../../postgres/tenant-transactions.js";
import { addAuthorityOptions, agrees, type AuthorityOptions, isInteractive } from "../authority.js";
import { addCommand } from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { actionLines, takeAction } from "../failure-action.js";
import { note, type OutputOptions, show } from "../output.js";
import { sizeOf } from "../views/failures.js";
import { changesLines } from "../views/setup.js";

type Options = ConnectionOptions & OutputOptions & AuthorityOptions & { requeue?: boolean };

/** Requeues the dead letters that the registry now mends, if the operator wants that. Otherwise it only counts them. */
async function offerRequeue(admin: Admin, file: string, options: Options): Promise<ActionResult | null> {
  const plan = await admin.failures.retry({ mended: true }, { dryRun: true }).catch((error: unknown) => {
    if (options.requeue) throw error;
    // Registering needs only the ledger, and its owner may do it too. It has succeeded.
    if (errorCode(error, "") !== "PART_UNREACHABLE")
      note(`Dead letters were not looked for. ${(error as Error).message}`);
    return null;
  });
  if (!plan?.affected) return plan;
  const wanted =
    options.requeue ?? (isInteractive() && (await agrees(`This mends ${sizeOf(plan)}. Requeue them now?`)));
  if (!wanted) return plan;
  return takeAction(
    admin,
    "retry",
    { mended: true },
    { ...options, yes: true, reason: options.reason ?? `Registered ${file}` },
  );
}

function mendedLines(mended: ActionResult | null): string[] {
  if (!mended?.affected) return [];
  if (!mended.dryRun) return actionLines("retry", mended);
  return [`The registry now mends ${sizeOf(mended)}. Requeue them with \`factline failures retry --mended\`.`];
}

export function register(program: Command): void {
  const command = addCommand(program, "register <file>", "merge a registry file into the ledger's registry", [
    "factline register registry.json",
    "factline register registry.json --requeue",
  ])
    .option("--requeue", "also requeue the dead letters that this mends, without asking")
    .option("--no-requeue", "leave them, without asking");

  addConnectionOptions(addAuthorityOptions(command)).action(async (file: string, options: Options) => {
    const registry = await readRegistryFile(file);
    await withAdmin(options, async (admin, { pool, ledgerPool, remoteLedger }) => {
      const ledger = ledgerPool ?? (remoteLedger ? undefined : pool);
      if (!ledger) {
        throw new FactError(
          "SETTING_MISSING",
          "The registry is not changed over HTTP. Give the ledger's database as --ledger-database-url.",
        );
      }
      await checkSchema(systemQueries(ledger));
      const changes = await createLedger({ pool: ledger }).register(registry);
      for (const line of await consumersWithoutSource(systemQueries(ledger))) note(`The consumer ${line} yet.`);
      const mended = await offerRequeue(admin, file, options);
      show(options, { changes, mended }, () => [...changesLines(changes), ...mendedLines(mended)]);
    });
  });
}
