import { FactError } from "../fact/errors.js";
import { assertId } from "../fact/ids.js";
import { assertKnownKeys, wholeNumber } from "../fact/options.js";
import { editScope } from "../ledger/operator/registry.js";
import { amendRegistry } from "../ledger/registry.js";
import { activity } from "./activity.js";
import { auditLog } from "./audit-log.js";
import { listBlocked } from "./blocked.js";
import { deleteConsumer, listConsumers, replay } from "./consumers.js";
import { failureGroups, listFailures } from "./failures.js";
import { checkChoice, checkInput } from "./input.js";
import { quarantineOf } from "./quarantine.js";
import { type AdminOptions, Site } from "./reach.js";
import { search } from "./search.js";
import { status } from "./status.js";
import { listTenants } from "./tenants.js";
import { traceFact, traceStream } from "./trace.js";
import type { Admin } from "./types.js";

const KEYS = ["pool", "ledgerPool", "inboxPool", "remoteLedger", "maxFactBytes", "concurrency"];

/**
 * The operator's view of outbox, ledger and inboxes, and the actions that mend them. It runs as the runtime role, under
 * the same row-level security as the functions. What only an action needs is loaded then, so that a look starts quickly.
 */
export function createAdmin(options: AdminOptions): Admin {
  assertKnownKeys(options, KEYS, "The options of createAdmin");
  if (!options.pool && !options.ledgerPool && !options.inboxPool) {
    throw new FactError("INVALID_OPTION", "createAdmin needs a database: give pool, ledgerPool or inboxPool.");
  }
  const site = new Site({ ...options, concurrency: wholeNumber(options.concurrency ?? 8, "concurrency", 1, 100) });
  const action =
    (name: "retry" | "skip" | "void"): Admin["failures"]["retry"] =>
    async (filter, how) =>
      (await import("./actions.js")).act(site, name, filter, how);

  async function amendIdentity(
    name: "identity.revoke" | "identity.reinstate",
    ...[identity, by]: Parameters<Admin["revoke"]>
  ): Promise<boolean> {
    checkInput(identity, [], ["role", "tenantId", "appId", "subject"]);
    checkChoice(identity.role ?? null, "role", ["reader", "producer"]);
    for (const key of ["tenantId", "appId", "subject"] as const) assertId(identity[key], key);
    return amendRegistry((await site.open("ledger")).system, name, identity, by);
  }

  return {
    status: (asked) => status(site, asked),
    activity: (asked) => activity(site, asked),
    blockedStreams: (asked) => listBlocked(site, asked),
    failures: {
      groups: (filter, page) => failureGroups(site, filter, page),
      list: (filter, page) => listFailures(site, filter, page),
      retry: action("retry"),
      skip: action("skip"),
      void: action("void"),
    },
    search: (id, asked) => search(site, id, asked),
    traceFact: (fact) => traceFact(site, fact),
    traceStream: (stream, page) => traceStream(site, stream, page),
    consumers: {
      list: (asked) => listConsumers(site, asked),
      pause: async (target, by) => (await site.localLedger()).deactivate(target, by),
      resume: async (target, by) => (await site.localLedger()).activate(target, by),
      async scope(target, by) {
        checkInput(target, [], ["consumerId", "factTypes"]);
        assertId(target.consumerId, "consumerId");
        return editScope((await site.open("ledger")).system, target.consumerId, target.factTypes, by);
      },
      replay: (target, how) => replay(site, target, how),
      delete: (consumerId, by) => deleteConsumer(site, consumerId, by),
      async restore(consumerId, by) {
        assertId(consumerId, "consumerId");
        return amendRegistry((await site.open("ledger")).system, "consumer.restore", { consumerId }, by);
      },
    },
    tenants: {
      list: (page) => listTenants(site, page),
      add: async (tenants) => (await (await site.localLedger({ evenUnused: true })).register({ tenants })).tenants,
    },
    revoke: (identity, by) => amendIdentity("identity.revoke", identity, by),
    reinstate: (identity, by) => amendIdentity("identity.reinstate", identity, by),
    quarantine: quarantineOf(site),
    audit: (asked) => auditLog(site, asked),
    erase: async (target, by) => (await import("./erase.js")).erase(await site.parts(), target, by),
    reconcile: async (asked, by) => (await import("./reconcile/index.js")).reconcile(await site.parts(), asked, by),
    doctor: async () => (await import("./doctor.js")).doctor(site),
  };
}
