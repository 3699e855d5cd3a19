import type { Command } from "commander";
import type { ConsumerInfo } from "../../admin/index.js";
import { EVERY } from "../../fact/ids.js";
import { addAuthorityOptions, authorise, type AuthorityOptions } from "../authority.js";
import {
  addCommand,
  addGroup,
  addNarrowingOptions,
  type NarrowingOptions,
  single,
  tenantOption,
  wholeNumber,
} from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT } from "../exit.js";
import { counted, table, unreachedLines } from "../format.js";
import { type OutputOptions, show } from "../output.js";
import { withProgress } from "../progress.js";
import { DELIVERY_COLUMNS } from "../views/status.js";

type Options = ConnectionOptions & OutputOptions & AuthorityOptions & NarrowingOptions & { afterPosition?: number };

function stateOf({ registration }: ConsumerInfo): string | null {
  if (!registration) return null;
  if (!registration.active) return "paused";
  return registration.pausedTenants ? `paused in ${counted(registration.pausedTenants, "tenant")}` : "active";
}

const COLUMNS = {
  consumer: ({ consumerId }: ConsumerInfo) => consumerId,
  reads: ({ registration }: ConsumerInfo) =>
    registration && `${registration.sourceDomain}: ${[registration.factTypes].flat().join(", ")}`,
  state: stateOf,
  tenants: ({ registration }: ConsumerInfo) => registration && registration.tenants,
  "caught up": ({ caughtUp, tenantsBehind }: ConsumerInfo) =>
    caughtUp === null ? "unknown" : caughtUp ? "yes" : `no: ${counted(tenantsBehind, "tenant")} behind`,
  ...DELIVERY_COLUMNS,
};

const inTenant = (tenantId: string | undefined): string => (tenantId ? `in the tenant ${tenantId}` : "in all tenants");

function addSwitch(consumers: Command, name: "pause" | "resume", summary: string): void {
  const command = addCommand(consumers, `${name} <consumer>`, summary, [
    `factline consumers ${name} balances --reason "migration"`,
  ]);
  addAuthorityOptions(command.addOption(tenantOption("only in this tenant")));
  addConnectionOptions(command).action((consumerId: string, options: Options) =>
    withAdmin(options, async (admin) => {
      const target = { consumerId, tenantId: options.tenant };
      await admin.consumers[name](target, await authorise(options));
      const { registration } = (await admin.consumers.list(target)).items[0]!;
      const { active, pausedTenants } = registration!;
      const stillPaused = name === "resume" && (!active || pausedTenants > 0);
      const other = active
        ? `in ${counted(pausedTenants, "tenant")}: resume each with --tenant`
        : "in all tenants: resume it without --tenant";
      show(options, { ...target, active, pausedTenants }, () => [
        `${name === "pause" ? "Paused" : "Resumed"} ${consumerId} ${inTenant(options.tenant)}.`,
        ...(stillPaused ? [`It is still paused ${other}.`] : []),
      ]);
    }),
  );
}

export function register(program: Command): void {
  const consumers = addGroup(program, "consumers", "list, pause, resume, scope, replay, delete and restore consumers", [
    "factline consumers",
  ]);

  const list = addCommand(
    consumers,
    "list",
    "show each consumer, and whether it has caught up",
    ["factline consumers --consumer balances-v2"],
    true,
  );
  addConnectionOptions(addNarrowingOptions(list)).action(async (options: Options) => {
    const result = await withAdmin(options, (admin) =>
      admin.consumers.list({ tenantId: options.tenant, consumerId: options.consumer }),
    );
    show(options, result, ({ items }) => [
      ...(items.length ? table(items, COLUMNS) : ["No consumers."]),
      ...unreachedLines(result),
    ]);
  });

  addSwitch(consumers, "pause", "stop a consumer's dispatch and reads; nothing is lost");
  addSwitch(consumers, "resume", "let a paused consumer catch up");

  const scope = addCommand(consumers, "scope <consumer> <types...>", "set a consumer's fact types, from now on", [
    'factline consumers scope balances account.credited account.closed --reason "needs closings"',
    "factline consumers scope balances '*' --reason everything",
  ]);
  addConnectionOptions(addAuthorityOptions(scope, { confirms: true })).action(
    (consumerId: string, types: string[], options: Options) =>
      withAdmin(options, async (admin) => {
        const factTypes = types.length === 1 && types[0] === EVERY ? EVERY : types;
        const by = await authorise(
          options,
          `Have ${consumerId} read ${types.join(", ")}? It will never get later facts of other types.`,
        );
        const changed = await admin.consumers.scope({ consumerId, factTypes }, by);
        show(options, { consumerId, factTypes, changed }, () => [
          changed
            ? "The scope holds from now on. Registering adds any type that your code or registry file still lists."
            : "That is its scope already.",
        ]);
      }),
  );

  const replay = addCommand(consumers, "replay <consumer>", "send a consumer its facts again; none applies twice", [
    'factline consumers replay balances --tenant acme --after-position 1200 --reason "purged queue"',
  ])
    .addOption(tenantOption("only in this tenant"))
    .addOption(single("--after-position <n>", "only the facts beyond this position of the tenant's log", wholeNumber));
  addConnectionOptions(addAuthorityOptions(replay, { confirms: true })).action((consumerId: string, options: Options) =>
    withAdmin(options, async (admin) => {
      const target = { consumerId, tenantId: options.tenant, afterPosition: options.afterPosition };
      const by = await authorise(options, `Send ${consumerId} its facts again ${inTenant(options.tenant)}?`);
      const result = await withProgress("Rewinding", (run) => admin.consumers.replay(target, { ...by, ...run }));
      show(options, result, ({ tenants, pausedTenants, stopped }) => [
        `Rewound ${counted(tenants, "tenant")}${stopped ? ", and stopped early" : ""}. The relay sends their facts again.`,
        ...(pausedTenants ? [`Left out ${counted(pausedTenants, "tenant")} in which it is paused.`] : []),
      ]);
      if (result.stopped) process.exitCode = EXIT.stopped;
    }),
  );

  const remove = addCommand(consumers, "delete <consumer>", "remove a consumer, with its cursors and failures", [
    'factline consumers delete balances-v1 --reason "replaced by v2"',
  ]);
  addConnectionOptions(addAuthorityOptions(remove, { confirms: true })).action((consumerId: string, options: Options) =>
    withAdmin(options, async (admin) => {
      const by = await authorise(options, `Delete ${consumerId}, with its cursors and failures in every tenant?`);
      const result = await admin.consumers.delete(consumerId, by);
      show(options, result, () => [
        `Deleted ${consumerId} and ${counted(result.failuresDropped, "failure")}.`,
        ...unreachedLines(result),
      ]);
    }),
  );

  const restore = addCommand(
    consumers,
    "restore <consumer>",
    "bring a deleted consumer back; it goes on where it stopped",
    ['factline consumers restore balances --reason "deleted by mistake"'],
  );
  addConnectionOptions(addAuthorityOptions(restore)).action((consumerId: string, options: Options) =>
    withAdmin(options, async (admin) => {
      const restored = await admin.consumers.restore(consumerId, await authorise(options));
      show(options, { consumerId, restored }, () => [
        restored
          ? `Restored ${consumerId}. It gets the facts that it has not applied.`
          : `${consumerId} is registered already.`,
      ]);
    }),
  );
}
