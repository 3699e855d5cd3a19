import type { Command } from "commander";
import { eachTenant } from "../../admin/each-tenant.js";
import { type Admin, FINDINGS, type Reconciliation } from "../../admin/index.js";
import { sum } from "../../admin/paging.js";
import { FactError } from "../../fact/errors.js";
import { addAuthorityOptions, authorise, type AuthorityOptions } from "../authority.js";
import { addCommand, tenantOption } from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT } from "../exit.js";
import { count, counted, table } from "../format.js";
import { type OutputOptions, show } from "../output.js";
import { withProgress } from "../progress.js";

interface Options extends ConnectionOptions, OutputOptions, AuthorityOptions {
  tenant?: string;
  all?: true;
  domain?: string[];
  voidMissing?: true;
}

const TENANTS_AT_ONCE = 4;

async function allTenants(admin: Admin, cursor?: string): Promise<string[]> {
  const { items, next } = await admin.tenants.list({ limit: 1000, cursor });
  return [...items.map((tenant) => tenant.tenantId), ...(next ? await allTenants(admin, next) : [])];
}

/** A misspelt tenant, or the wrong database, has nothing to repair either, and must not pass for a healthy one. */
async function chosenTenants(admin: Admin, tenantId: string | undefined): Promise<string[]> {
  const chosen = (await allTenants(admin)).filter((id) => id === (tenantId ?? id));
  if (chosen.length > 0) return chosen;
  const which = tenantId === undefined ? "any tenant" : `the tenant ${JSON.stringify(tenantId)}`;
  throw new FactError("TENANT_NOT_FOUND", `No part knows ${which}. Check that these are the right databases.`);
}

function reportLines({ tenants, stopped }: { tenants: Reconciliation[]; stopped: boolean }): string[] {
  const findings = tenants.flatMap(({ tenantId, findings }) => findings.map((finding) => ({ tenantId, ...finding })));
  const total = (key: "exportedAgain" | "renumbered" | "headsRaised" | "positionsReset" | "rangesVoided"): number =>
    sum(tenants, (each) => each[key]);
  return [
    `Reconciled ${counted(tenants.length, "tenant")}${stopped ? ", and stopped early" : ""}: ${counted(total("exportedAgain"), "fact")} exported again, ${count(total("renumbered"))} renumbered, ` +
      `${counted(total("headsRaised"), "head")} raised, ${counted(total("positionsReset"), "position")} reset, ${counted(total("rangesVoided"), "range")} voided.`,
    ...(tenants[0]?.unreached ?? []).map((part) => `The ${part} was not at hand. Reconcile again where it is.`),
    ...new Set(tenants.flatMap((each) => each.unchecked)),
    ...(findings.length === 0
      ? []
      : [
          "",
          ...table(findings, {
            finding: (row) => row.code,
            tenant: (row) => row.tenantId,
            domain: (row) => row.sourceDomain,
            stream: (row) => row.streamId,
            versions: (row) => `${row.previousVersion + 1} to ${row.version}`,
            fact: (row) => row.factId ?? null,
            consumer: (row) => row.consumerId ?? null,
          }),
          "",
          ...[...new Set(findings.map((row) => row.code))].map(
            (code) => `${code}: ${FINDINGS[code].replace("voidMissing", "--void-missing")}`,
          ),
        ]),
  ];
}

export function register(program: Command): void {
  const command = addCommand(program, "reconcile", "repair the parts after a database was restored", [
    'factline reconcile --all --reason "ledger restored to 03:10"',
  ])
    .addOption(tenantOption().conflicts("all"))
    .option("--all", "every tenant")
    .option("--domain <names...>", "the domains that this outbox owns, where the ledger serves other owners too")
    .option("--void-missing", "put tombstones where facts are lost for good, so that their streams go on");

  addConnectionOptions(addAuthorityOptions(command, { confirms: true })).action((options: Options) =>
    withAdmin(options, async (admin) => {
      const { tenant, all, domain: sourceDomains, voidMissing } = options;
      if (!tenant && !all) throw new FactError("INVALID_USAGE", "Say what to reconcile: --tenant, or --all.");
      const jobs = (await chosenTenants(admin, tenant)).map((tenantId, place) => ({
        tenantId,
        place,
        count: 1,
      }));
      const question = `Reconcile ${counted(jobs.length, "tenant")}${voidMissing ? ", and give up missing facts for good" : ""}?`;
      const by = await authorise(options, question);
      const reports: Reconciliation[] = [];
      const stopped = await withProgress("Reconciling", (run) =>
        eachTenant(jobs, TENANTS_AT_ONCE, run, async ({ tenantId, place }) => {
          reports[place] = await admin.reconcile({ tenantId, sourceDomains, voidMissing }, by);
        }),
      );
      show(options, { tenants: reports, stopped }, reportLines);
      if (stopped) process.exitCode = EXIT.stopped;
      else if (
        reports.some(({ findings, unreached, unchecked }) => findings.length + unreached.length + unchecked.length > 0)
      )
        process.exitCode = EXIT.attention;
    }),
  );
}
