import { Argument, type Command } from "commander";
import { addAuthorityOptions, authorise, type AuthorityOptions } from "../authority.js";
import { addCommand, single, tenantOption } from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT } from "../exit.js";
import { type OutputOptions, show } from "../output.js";

type Options = ConnectionOptions &
  OutputOptions &
  AuthorityOptions &
  Record<"tenant" | "app" | "subject", string> & { undo?: true };

const REVOKE = {
  key: "revoked",
  done: "Revoked. Registering does not bring it back.",
  none: "The registry has no such entry.",
};
const UNDO = {
  key: "reinstated",
  done: "The next `factline register` that lists it brings it back.",
  none: "No such entry is revoked.",
};

export function register(program: Command): void {
  const command = addCommand(program, "revoke", "remove a reader or a producer from the registry", [
    "factline revoke producer --tenant '*' --app billing --subject relay --reason \"key leaked\"",
  ])
    .addArgument(new Argument("<role>").choices(["reader", "producer"]))
    .addOption(tenantOption('the entry\'s tenantId, which may be "*"').makeOptionMandatory())
    .addOption(single("--app <id>", "the entry's appId").makeOptionMandatory())
    .addOption(single("--subject <id>", "the entry's subject").makeOptionMandatory())
    .option("--undo", "let the next `factline register` bring a revoked entry back");
  addConnectionOptions(addAuthorityOptions(command)).action((role: "reader" | "producer", options: Options) =>
    withAdmin(options, async (admin) => {
      const identity = { role, tenantId: options.tenant, appId: options.app, subject: options.subject };
      const changed = await admin[options.undo ? "reinstate" : "revoke"](identity, await authorise(options));
      const { key, done, none } = options.undo ? UNDO : REVOKE;
      show(options, { [key]: changed }, () => [changed ? done : `${none} One for every tenant has the tenant "*".`]);
      if (!changed) process.exitCode = EXIT.notFound;
    }),
  );
}
