// The product's calls, each with its budget. Every function here can run again on the same database.
import { randomBytes, randomUUID } from "node:crypto";
import { deepEqual, rejects } from "node:assert/strict";
import type pg from "pg";
import { createAdmin, readGauges } from "../../lib/admin/index.js";
import { endAttempts } from "../../lib/inbox/attempts.js";
import * as inboxSide from "../../lib/inbox/restore.js";
import * as factline from "../../lib/index.js";
import { storedRanges } from "../../lib/ledger/ranges.js";
import * as ledgerSide from "../../lib/ledger/restore.js";
import * as outboxSide from "../../lib/outbox/restore.js";
import type { Budget, Measure } from "./meter.js";
import { BACKLOG, HISTORY, SMALL_TENANTS } from "./seed.js";

/** Well above what a batch of 20 needs, and well below any table that has grown. */
const FEW = { rows: 400 };
/** Known to read a tenant's open work, or every consumer's scope for each fact. */
export const ALWAYS_WIDE: Budget["statements"] = [
  [/'(in|out)box' as side[^]*fact_id = any/, BACKLOG + FEW.rows],
  [/\) unexported|with unbuffered as|as hides/, 2 * BACKLOG + FEW.rows],
];
/** The same while the statistics do not know the tenant: to the planner it has one row, so any index that starts with it will do. */
export const WIDE_UNTIL_ANALYSED: Budget["statements"] = [
  [/with deleted as|set repair_at = clock_timestamp\(\)/, 2 * HISTORY + 2 * FEW.rows],
  [/set last_fact = last.fact|order by f.position|held using/, HISTORY + 2 * BACKLOG],
  [/with unbuffered as|set exported_at = null/, 25 * BACKLOG],
  // Each look at a stream, if the streams' ids are long enough to make their index deeper than the primary key.
  [/\bversion > 0|'inbox' as side[^]*fact_id = any/, 15 * HISTORY],
];
const BY = { actor: "test", reason: "a test" };
const sourceDomain = "billing";
const times = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n + 1));

export const REGISTRY: factline.Registry = {
  sources: { billing: ["credited", "closed"] },
  consumers: [
    { consumerId: "balances", sourceDomain, factTypes: "*", start: "beginning" },
    { consumerId: "closings", sourceDomain, factTypes: ["closed"], start: "beginning" },
  ],
};

export function callsOf(pool: pg.Pool, superuser: pg.Pool, tenantId: string, measure: Measure) {
  const tenant = factline.tenantTransactions(pool);
  const system = factline.systemQueries(pool);
  const ledger = factline.createLedger({ pool });
  const admin = createAdmin({ pool });
  const scope = { tenantId, tenant };
  const long = { sourceDomain, streamId: "long" };

  const append = (intents) =>
    tenant(tenantId, (tx) =>
      factline.appendFactIntents(
        tx,
        intents.map((more) => ({ tenantId, ...long, factType: "credited", payload: {}, ...more })),
      ),
    );
  const relay = (more = {}) => factline.relayFactIntents({ ...scope, publisher: ledger.publisher(tenantId), ...more });
  const dispatch = () => ledger.dispatch({ tenantId, sender: { send: async ({ references }) => references.length } });
  const inbox = (consumerId = "balances", more = {}) =>
    new factline.FactInbox({
      ...scope,
      consumerId,
      trustedLookup: ledger.reader(tenantId, consumerId),
      backoff: () => 0,
      apply: () => {},
      ...more,
    });
  const failing = inbox("balances", {
    apply: () => Promise.reject(new factline.FactRejected("NEW", "It does not add up.")),
  });
  async function publish(intents) {
    const references = await append(intents);
    await relay();
    return references;
  }
  async function settle() {
    await dispatch();
    for (const consumerId of ["balances", "closings"]) await inbox(consumerId).catchUp();
  }
  const outcomes = async (results) => [...new Set((await results).map((result) => result.outcome))];

  return {
    /** Routines that others call too. Whoever calls one first decides under which settings its plans are made. */
    async idle() {
      await ledger.reader(tenantId, "balances").readLog(0);
      await endAttempts({ ...scope, consumerId: "balances" } as any, ["none"]);
      await tenant(tenantId, (tx) => tx.query("select factline.held_streams($1)", [tenantId]));
      await factline.checkReceipts({ system, tenant, publisher: ledger.publisher });
      await factline.tenantsWithDueFacts(system);
      await system.query("select from factline.subscription_counts(), factline.blocked_counts()");
    },

    /** What runs for every batch. Its cost follows the batch: neither history nor a backlog may show. */
    async delivery(cached = false) {
      const hot: Budget = { ...FEW, cached };
      const intents = times(20, (n) => ({
        factId: randomUUID(),
        streamId: n <= 6 ? "long" : `s${2 * n}`,
        factType: n % 3 === 0 || n === 4 ? "closed" : "credited",
      }));
      const facts = await measure("append", hot, () => append(intents));
      await measure("append again", hot, () => append(intents.slice(0, 6)));
      await measure("append a pruned id", hot, () =>
        rejects(append([{ factId: "pruned-2" }]), { code: "FACT_ID_CONFLICT" }),
      );
      await append([{ streamId: randomUUID(), factType: "unregistered" }]);
      deepEqual(await measure("relay and intake", hot, relay), { exported: 20, deferred: 0, deadLettered: 1 });
      await measure("dispatch", hot, dispatch);
      const closed = facts.filter((_, n) => intents[n].factType === "closed");
      deepEqual(await measure("inbox", hot, () => outcomes(inbox().handleBatch(facts))), ["APPLIED"]);
      deepEqual(await measure("partial scope", hot, () => outcomes(inbox("closings").handleBatch(closed))), [
        "APPLIED",
      ]);

      const next = await publish(times(16, (n) => ({ streamId: n <= 8 ? "long" : "s2" })));
      const [first, second, ...later] = next.slice(0, 8);
      deepEqual(await measure("gaps", hot, () => outcomes(inbox().handleBatch([second, ...later]))), ["GAP"]);
      await measure("a failure", hot, () => failing.handleBatch([first]));
      await measure("a retry", hot, () => inbox("balances", { apply: (_, fact) => failSecond(fact) }).sweep());
      function failSecond({ factId }) {
        if (factId === second.factId) throw new factline.FactRejected("NEW", "It does not add up.");
      }
      await admin.failures.skip({ tenantId, factId: second.factId }, BY);
      await measure("a skip, and its successors", hot, () => inbox().sweep());
      await inbox().handleBatch([next[10]]);
      const { lookup } = ledger.reader(tenantId, "balances");
      await measure("sweep without a reader", hot, () => inbox("balances", { trustedLookup: lookup }).sweep());
      await measure("sweep", hot, () => inbox().sweep());
      await measure("catch-up", hot, settle);
      await measure("end attempts", hot, () => endAttempts({ ...scope, consumerId: "balances" } as any, ["none"]));
    },

    /** The relay's turn at a backlog that is due. */
    async drain() {
      const publisher = { publish: () => Promise.reject(new Error("It is down.")) };
      await measure("relay a backlog", FEW, () => relay({ tenantId: "busy", publisher, batchSize: 20, maxBatches: 1 }));
      await measure("due tenants", FEW, () => factline.tenantsWithDueFacts(system));
    },

    /** What runs on a schedule. Its cost follows open work, so it is measured while there is little. */
    async schedule() {
      const facts = await publish(times(10, () => ({})));
      await inbox().handleBatch(facts.slice(5));
      const unknown = { factId: randomUUID(), digest: "0".repeat(64) };
      await measure("an unknown reference", FEW, () => inbox().handleBatch([unknown]));
      await measure("due tenants", FEW, () => factline.tenantsWithDueFacts(system));
      await measure("tenants to dispatch", FEW, () => ledger.tenantsToDispatch());
      await measure("checkpoints", FEW, () => ledger.dueCheckpoints());
      await measure("inboxes to sweep", FEW, () => factline.inboxesToSweep(system, ["balances", "closings"]));
      await measure("gauges", { ...FEW, routines: { gauges: SMALL_TENANTS + FEW.rows } }, () => readGauges(system));
      await measure("progress", FEW, () => inbox().progress());
      await measure("receipts", FEW, () => factline.checkReceipts({ system, tenant, publisher: ledger.publisher }));
      await settle();
      const ids = [tenantId, facts.map((fact) => fact.factId)];
      const age = (table, column) =>
        superuser.query(
          `update platform_client_fact_${table} set ${column} = now() - interval '1 year' where tenant_id = $1 and fact_id = any ($2)`,
          ids,
        );
      await age("outbox", "exported_at");
      await age("processed", "processed_at");
      await superuser.query("delete from platform_client_fact_dead_letter where version is null");
      deepEqual(await measure("prune the outbox", FEW, () => factline.pruneOutbox({ system, tenant })), 10);
      deepEqual(await measure("prune the inbox", FEW, () => factline.pruneInbox({ system, tenant })), 10);
    },

    /** The operator's views. Some list every tenant, but none may read history. */
    async views() {
      const perTenant = 2 * SMALL_TENANTS + 100;
      const view = {
        rows: 2 * FEW.rows,
        routines: {
          ...Object.fromEntries(
            ["subscriptions", "confirmations", "receipts", "resident_consumers"].map((name) => [name, perTenant]),
          ),
          tenant_counts: 2 * perTenant,
          known_tenants: 4 * perTenant,
        },
      };
      const [first, ...later] = await publish(times(4, () => ({ streamId: "the last by name" })));
      await failing.handleBatch([first, ...later]);
      const streamId = randomUUID();
      await publish(times(3, () => ({ streamId, factType: "unregistered" })));
      await measure("status", view, () => admin.status());
      await measure("activity", view, () => admin.activity());
      await measure("blocked streams", view, () => admin.blockedStreams({ limit: 1 }));
      await measure("failures", view, () => admin.failures.list({ tenantId }, { limit: 1 }));
      await measure("failure groups", view, () => admin.failures.groups());
      await measure("search", view, () => admin.search("s2", { tenantId }));
      await measure("requeue", view, () => admin.failures.retry({ tenantId, streamId }, BY));
      await inbox().sweep();
      await settle();
    },

    /** Looks at single facts and streams, which a backlog in the inbox must not slow down either. */
    async probes() {
      const facts = await publish(times(10, (n) => ({ streamId: `s${2 * n}` })));
      await settle();
      const ids = facts.map((fact) => fact.factId);
      const heads = times(10, (n) => ({ sourceDomain, streamId: `s${2 * n}`, version: 1 }));
      const own = { ...scope, consumerId: "balances" };
      const probe = { rows: 2 * FEW.rows };
      await measure("trace a fact", probe, () => admin.traceFact({ tenantId, factId: ids[0] }));
      await measure("trace a stream", probe, () => admin.traceStream({ tenantId, ...long }, { limit: 5 }));
      const reader = ledger.reader(tenantId, "closings");
      await measure("read streams", FEW, () => reader.readStreams([{ ...long, version: 0 }, ...heads], 2));
      await measure("hidesBeyond", FEW, () => reader.hidesBeyond(heads));
      const mark = { ...heads[0], highest: 1, lastFact: null };
      const steps = {
        storedFacts: () => ledgerSide.storedFacts(scope, ids, "closings"),
        coverage: () => ledgerSide.coverage(scope, heads),
        newestUpTo: () => ledgerSide.newestUpTo(scope, [{ ...long, version: HISTORY }, ...heads], "balances"),
        receivedSince: () => ledgerSide.receivedSince(scope, "balances", heads[0], new Date(0)),
        newestFact: () => ledgerSide.newestFact(scope),
        versionsAfter: () => ledgerSide.versionsAfter(scope, 0, 100),
        raiseHeads: () => outboxSide.raiseHeads(scope, heads),
        appendedFacts: () => outboxSide.appendedFacts(scope, ids),
        exportAgain: () => outboxSide.exportAgain(scope, ids),
        processedDigests: () => inboxSide.processedDigests(own, ids),
        dropWaitingFacts: () => inboxSide.dropWaitingFacts(own, facts),
        adoptLastFacts: () =>
          inboxSide.adoptLastFacts(
            own,
            heads.map((head) => ({ ...head, version: 0, lastFact: "none" })),
          ),
        resetWatermark: async () => {
          const stream = { ...mark, streamId: randomUUID(), version: 0, highest: 0 };
          await superuser.query(
            "insert into platform_client_fact_watermark values ($1, 'balances', 'billing', $2, 0, 0, 0)",
            [tenantId, stream.streamId],
          );
          await inboxSide.resetWatermark(own, stream, stream);
        },
        storedRanges: () => tenant(tenantId, (tx) => storedRanges(tx, tenantId, { ...heads[0], previousVersion: 0 })),
      };
      for (const [name, step] of Object.entries(steps)) await measure(`reconcile: ${name}`, probe, step as any);
      await measure("relay again", FEW, relay);
      const [{ version }] = await publish([{ streamId: "s1" }]);
      const snapshot = [{ sourceDomain, streamId: "s1", version }];
      await measure("bootstrap", FEW, () => inbox().bootstrap(snapshot, () => {}));
      await settle();
    },

    /** Rare calls that must read a whole stream or tenant, or visit every tenant, but only once. */
    async chores() {
      const streamId = randomUUID();
      await publish([{ streamId }]);
      await settle();
      const publisher = ledger.publisher(tenantId);
      await measure("erase a stream", FEW, () => publisher.erase({ sourceDomain, streamId }, BY));
      const tenants = { rows: 4 * HISTORY };
      await measure("owned domains", { rows: 2 * SMALL_TENANTS + FEW.rows }, () =>
        system.query("select * from factline.owned_domains()"),
      );
      const consumer = { consumerId: randomUUID(), sourceDomain: "other-1", factTypes: "*" } as const;
      await measure("register", tenants, () => ledger.register({ consumers: [consumer] }));
      await measure("register from the beginning", tenants, () =>
        ledger.register({ consumers: [{ ...consumer, consumerId: randomUUID(), start: "beginning" }] }),
      );
      const page = { rows: 2 * HISTORY };
      await measure("reconcile: lastVersions", page, () => ledgerSide.lastVersions(scope).next());
    },

    /** A batch as large as they get, in facts and in bytes. Its size alone could change a plan, or start JIT. */
    async fullBatch() {
      const full = { rows: 8000 };
      const facts = await append(
        times(1000, (n) => ({
          streamId: `s${2 * (n % 250) + 2}`,
          factType: n > 250 ? "closed" : "credited",
          payload: { text: randomBytes(1450).toString("hex") },
        })),
      );
      await measure("relay a full batch", full, relay);
      await measure("a full batch", full, () => inbox().handleBatch(facts));
      await measure("catch up on a full batch", full, settle);
    },
  };
}
