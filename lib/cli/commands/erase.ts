import type { Command } from "commander";
import type { EraseTarget } from "../../admin/index.js";
import { FactError } from "../../fact/errors.js";
import { addAuthorityOptions, authorise, type AuthorityOptions } from "../authority.js";
import { addCommand, single, tenantOption } from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT } from "../exit.js";
import { count, counted, flags } from "../format.js";
import { type OutputOptions, show } from "../output.js";

interface Options extends ConnectionOptions, OutputOptions, AuthorityOptions {
  tenant: string;
  domain?: string;
  stream?: string;
  wholeTenant?: true;
}

function targetOf({ tenant: tenantId, domain, stream, wholeTenant }: Options): EraseTarget {
  if (wholeTenant) return { tenantId, wholeTenant };
  if (domain && stream) return { tenantId, sourceDomain: domain, streamId: stream };
  throw new FactError("INVALID_USAGE", "Say what to erase: --domain with --stream, or --whole-tenant.");
}

function flagsOf(target: EraseTarget): string {
  if (!("streamId" in target)) return `${flags({ tenant: target.tenantId })} --whole-tenant`;
  return flags({ tenant: target.tenantId, domain: target.sourceDomain, stream: target.streamId });
}

export function register(program: Command): void {
  const command = addCommand(program, "erase", "remove a stream's or a tenant's content for good", [
    'factline erase --tenant acme --domain billing --stream account-7 --reason "request 481"',
    'factline erase --tenant acme --whole-tenant --reason "contract ended"',
  ])
    .addOption(tenantOption("the tenant").makeOptionMandatory())
    .addOption(single("--domain <name>", "the stream's source domain").conflicts("wholeTenant"))
    .addOption(single("--stream <id>", "the stream").conflicts("wholeTenant"))
    .option("--whole-tenant", "every stream of the tenant");

  addConnectionOptions(addAuthorityOptions(command, { confirms: true })).action((options: Options) =>
    withAdmin(options, async (admin) => {
      const target = targetOf(options);
      const what = "streamId" in target ? `the stream ${target.streamId} of ${target.sourceDomain}` : "EVERY stream";
      const by = await authorise(options, `Erase ${what} in the tenant ${target.tenantId}? This cannot be undone.`);
      const erasure = await admin.erase(target, by);
      const { outbox, ledger, inbox, quarantine, unreached, twins } = erasure;
      const nothing = outbox + ledger + inbox + quarantine === 0;
      show(options, erasure, () => [
        nothing
          ? "No content was found. It was erased before, or a name is misspelt."
          : `Erased ${counted(ledger, "fact")} in the ledger, ${count(outbox)} in the outbox, ${counted(inbox, "error text")} and ${counted(quarantine, "quarantined message")}.`,
        ...unreached.map((part) => `The ${part} was not at hand. Erase again where it is.`),
        ...twins.map(
          (twin) =>
            `Another spelling exists, and this did not erase it. If it is the same, run: factline erase ${flagsOf(twin)}`,
        ),
        "Projections, backups and other services' databases are not touched.",
      ]);
      if (unreached.length + twins.length > 0) process.exitCode = EXIT.attention;
      else if (nothing) process.exitCode = EXIT.notFound;
    }),
  );
}
