import type { Command } from "commander";
import type { FailureFilter, PageOptions, Side } from "../../admin/index.js";
import { FactError } from "../../fact/errors.js";
import { addAuthorityOptions, type AuthorityOptions } from "../authority.js";
import {
  addCommand,
  addGroup,
  addNarrowingOptions,
  addPageOptions,
  limitOption,
  type NarrowingOptions,
  pageOf,
  single,
} from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT, hasOutage } from "../exit.js";
import { type Action, actionLines, takeAction } from "../failure-action.js";
import { pageLines, shortened, unreachedLines } from "../format.js";
import { type OutputOptions, show } from "../output.js";
import { failureLines, groupsLines, placeOf } from "../views/failures.js";

interface Options extends ConnectionOptions, OutputOptions, NarrowingOptions, PageOptions, AuthorityOptions {
  side?: Side;
  code?: string;
  domain?: string;
  type?: string;
  unvouched?: true;
  stream?: string;
  state?: FailureFilter["state"];
  mended?: true;
  all?: true;
  dryRun?: true;
}

function addFilterOptions(command: Command): Command {
  addNarrowingOptions(command.optionsGroup("Filter:"))
    .addOption(single("--side <side>", "outbox or inbox"))
    .addOption(single("--code <code>", "only this error code"))
    .addOption(single("--domain <name>", "only this source domain"))
    .addOption(single("--type <name>", "only this fact type").conflicts("unvouched"))
    .addOption(single("--stream <id>", "only this stream"))
    .addOption(single("--state <state>", "dead or retrying"))
    .option("--mended", "only outbox dead letters whose tenant and type are registered by now")
    .option("--unvouched", "only references that the ledger does not vouch for");
  return addConnectionOptions(command);
}

function filterOf(options: Options, factId?: string): FailureFilter {
  const {
    side,
    tenant: tenantId,
    consumer: consumerId,
    code,
    domain: sourceDomain,
    stream: streamId,
    state,
    mended,
  } = options;
  const factType = options.unvouched ? null : options.type;
  return { side, tenantId, consumerId, code, sourceDomain, factType, streamId, factId, state, mended };
}

function addAction(failures: Command, action: Action, summary: string, examples: string[]): void {
  const command = addCommand(failures, `${action} [fact]`, summary, examples)
    .option("--all", "every failure, where no fact or filter is given")
    .option("--dry-run", "count, and change nothing");
  addFilterOptions(addAuthorityOptions(command, { confirms: true })).action(
    async (factId: string | undefined, options: Options) => {
      const filter = filterOf(options, factId);
      if (!options.all && Object.values(filter).every((value) => value === undefined)) {
        throw new FactError("INVALID_USAGE", `Say what to ${action}: a fact's id, a filter, or --all.`);
      }
      const result = await withAdmin(options, (admin) => takeAction(admin, action, filter, options));
      show(options, result, () => actionLines(action, result));
      if (result.affected === 0 && !options.all) process.exitCode ??= EXIT.notFound;
    },
  );
}

function addViews(failures: Command): void {
  const groups = addCommand(failures, "causes", "group failures by cause", ["factline failures --state dead"], true);
  addFilterOptions(groups.addOption(limitOption("causes"))).action(async (options: Options) => {
    const causes = await withAdmin(options, (admin) =>
      admin.failures.groups(filterOf(options), { limit: options.limit ?? 20 }),
    );
    show(options, causes, groupsLines);
    if (causes.total > causes.items.filter((group) => group.factType === null).length || hasOutage(causes))
      process.exitCode = EXIT.attention;
  });

  const list = addCommand(failures, "list", "list failures one by one", ["factline failures list --tenant acme"]);
  addFilterOptions(addPageOptions(list, "failures")).action(async (options: Options) => {
    const page = await withAdmin(options, (admin) => admin.failures.list(filterOf(options), pageOf(options)));
    show(options, page, () =>
      pageLines(page, "No failures.", {
        tenant: (failure) => failure.tenantId,
        consumer: (failure) => failure.consumerId ?? "(outbox)",
        fact: (failure) => failure.factId,
        stream: (failure) => failure.streamId,
        version: (failure) => failure.version,
        state: (failure) => (failure.deadLetteredAt ? "dead" : failure.skipping ? "skipping" : "retrying"),
        attempts: (failure) => failure.attempts,
        code: (failure) => failure.code,
        error: (failure) => failure.error && shortened(failure.error, 60),
      }),
    );
    if (page.total > 0 || hasOutage(page)) process.exitCode = EXIT.attention;
  });

  const one = addCommand(failures, "show <fact>", "show one fact's failures in full", [
    "factline failures show order-7-paid",
  ]);
  addFilterOptions(addPageOptions(one, "failures")).action(async (factId: string, options: Options) => {
    const page = await withAdmin(options, (admin) => admin.failures.list(filterOf(options, factId), pageOf(options)));
    if (page.total === 0) {
      const hint = ["`factline trace` shows where it is.", ...unreachedLines(page)].filter(Boolean).join(" ");
      throw new FactError(
        hasOutage(page) ? "PART_UNREACHABLE" : "FAILURE_NOT_FOUND",
        `No failure of the fact ${JSON.stringify(factId)} fits. ${hint}`,
      );
    }
    show(options, page, ({ items, next }) => [
      ...items.flatMap((failure) => [
        `${failure.factId} of tenant ${failure.tenantId}, in ${placeOf(failure)}`,
        failure.version === null
          ? `  a reference with the digest ${failure.digest}, which the ledger does not vouch for`
          : `  ${failure.factType}, version ${failure.version} of stream ${failure.streamId} of ${failure.sourceDomain}`,
        ...failureLines(failure, "  "),
      ]),
      ...(next ? [`For more: --cursor ${next}`] : []),
      ...unreachedLines(page),
    ]);
  });
}

export function register(program: Command): void {
  const failures = addGroup(program, "failures", "find the cause of failures, and retry, skip or void them", [
    "factline failures",
    'factline failures retry --consumer balances --reason "fixed in v2"',
  ]);
  addViews(failures);
  addAction(failures, "retry", "retry inbox failures, and requeue outbox failures", [
    'factline failures retry --all --reason "rolled back"',
    "factline failures retry --code APPLY_FAILED --dry-run",
  ]);
  addAction(failures, "skip", "have a consumer go on without applying a failing fact", [
    'factline failures skip order-7-paid --tenant acme --consumer balances --reason "booked by hand"',
  ]);
  addAction(failures, "void", "turn outbox dead letters into tombstones, so that their streams go on", [
    'factline failures void order-7-paid --tenant acme --reason "appended by mistake"',
  ]);
}
