import type { Command } from "commander";
import { addCommand, addGroup } from "../command.js";
import { note, type OutputOptions, show } from "../output.js";
import { addOwnerOptions, asOwner, createLogin, type OwnerOptions } from "../owner.js";

export function register(program: Command): void {
  const role = addGroup(program, "role", "make the login that the functions run as", ["factline role create"]);
  addOwnerOptions(
    addCommand(role, "create [name]", "make a runtime login (factline_runtime by default) and print its URL", [
      'export DATABASE_URL=$(factline role create --database-url "$OWNER_URL")',
    ]),
  ).action(async (name: string | undefined, options: OwnerOptions & OutputOptions) => {
    const result = await asOwner(options, (client, ownerUrl) => createLogin(client, ownerUrl, name));
    show(options, result, ({ url }) => [url]);
    note(`Created the role ${result.name}. Keep this URL: its password is not shown again.`);
  });
}
