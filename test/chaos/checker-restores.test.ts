import { describe, expect, it } from "vitest";
import { type Change, consumerId, death, effectOf, fact, kindsAfter, second, storedOf } from "./checker-fixtures.js";
import type { Committed, History } from "./checker/history.js";

/** Restores databases at time 100 from a copy that has the first two facts of "a", and all of "b". */
function restore(history: History, ...databases: string[]) {
  for (const row of [...history.committed, ...history.stored, ...history.effects])
    if (row.tenantId === "b") row.at /= 10;
  history.restores.push(...databases.map((database) => ({ database, copiedAt: 25, at: 100 })));
}

const third = fact("a", 3);
const thirdAgain = fact("a", 3, { at: 110, fingerprint: "later", digest: "digest-again" });
/** A new fact, to which a restored owner gives the third one's version. */
const fresh = fact("a", 3, { factId: "new", mark: "new", fingerprint: "new", digest: "digest-new", at: 120 });
const late = { ...second, factId: "f3", digest: third.digest, at: 150 };

function store(history: History, committed: Committed, version = committed.version) {
  history.stored.push(storedOf(committed, { version, position: version, at: 130 }));
  history.sent.push(effectOf(committed));
}

function apply(history: History, committed: Committed, version = committed.version) {
  history.effects.push(effectOf(committed, { version, at: 140 }));
}

function deliver(history: History, committed: Committed, version = committed.version) {
  history.committed.push(committed);
  store(history, committed, version);
  apply(history, committed, version);
}

/** Erases the first fact after the copy was made, and reconciles after the restore. */
function eraseFirst(history: History) {
  history.erasures.push({ tenantId: "a", factIds: ["f1"], goneFromBoth: ["f1"], database: "owner", at: 50 });
  history.reconciledAt = 200;
}

describe("after a restore, the checker finds", () => {
  it.each<[string, string[], Change]>([
    ["a consumer that did not catch up again", ["lost"], (h) => restore(h, "consumer")],
    [
      "a consumer that applies what its copy had",
      ["doubled"],
      (h) => [restore(h, "consumer"), apply(h, fact("a", 2)), apply(h, third)],
    ],
    [
      "an effect that was doubled before the restore took it away",
      ["doubled"],
      (h) => [h.effects.push(effectOf(third, { at: 40 })), restore(h, "consumer"), apply(h, third)],
    ],
    ["a fact that the owner did not export again", ["lost"], (h) => restore(h, "ledger")],
    [
      "a fact that only the ledger still has, and never applies",
      ["lost"],
      (h) => [restore(h, "owner"), h.effects.splice(2, 1)],
    ],
    [
      "a new fact that passes as stale",
      ["lost"],
      (h) => [restore(h, "owner", "ledger"), h.committed.push(fresh), store(h, fresh)],
    ],
    [
      "a follow-up that is made again under another id",
      ["doubled"],
      (h) => [restore(h, "owner"), deliver(h, { ...thirdAgain, factId: "other", version: 4 })],
    ],
    [
      "new facts out of order",
      ["reordered"],
      (h) => {
        const next = fact("a", 4, { at: 125 });
        restore(h, "owner", "ledger");
        h.committed.push(fresh, next);
        for (const each of [next, fresh]) store(h, each);
        for (const each of [next, fresh]) apply(h, each);
      },
    ],
    [
      "a new version where only the ledger was restored",
      ["altered"],
      (h) => [restore(h, "ledger"), h.effects.splice(2, 1), store(h, third, 4), apply(h, third, 4)],
    ],
    [
      "a fact passed over for a skip that was taken back",
      ["lost"],
      (h) => [restore(h, "consumer"), h.effects.splice(2, 1), h.skips.push({ ...late, at: 40, confirmed: true })],
    ],
    [
      "a version conflict in an outbox that was not restored",
      ["causeless-dead-letter"],
      (h) => [
        restore(h, "ledger"),
        store(h, third),
        h.refusals.push({ ...late, database: "owner", code: "STREAM_VERSION_CONFLICT" }),
      ],
    ],
    [
      "an id conflict over the same payload",
      ["causeless-dead-letter"],
      (h) => [
        restore(h, "owner"),
        h.committed.push(thirdAgain),
        h.refusals.push({ ...late, database: "owner", code: "FACT_ID_CONFLICT" }),
      ],
    ],
    [
      "a row that blames a ledger which was not restored",
      ["causeless-dead-letter"],
      (h) => [restore(h, "owner"), h.failures.push({ ...death, at: 150, code: "LEDGER_RESTORED" })],
    ],
    [
      "a fact that the ledger kept, taken for a forged one",
      ["causeless-dead-letter"],
      (h) => [restore(h, "owner", "ledger"), h.failures.push({ ...death, at: 150, code: "UNTRUSTED_FACT" })],
    ],
    [
      "an erasure that the owner remembers, undone",
      ["erasure-undone"],
      (h) => [restore(h, "ledger"), store(h, third), eraseFirst(h)],
    ],
    [
      "a clean status over a ledger that lacks a fact",
      ["lost", "false-all-clear"],
      (h) => [restore(h, "ledger"), h.allClears.push({ by: "status", tenantId: "a", consumerId })],
    ],
  ])("%s", (_, kinds, change) => expect(kindsAfter(change)).toEqual(kinds));
});

describe("after a restore, the checker accepts", () => {
  it.each<[string, Change]>([
    ["a consumer that applies again what it lost", (h) => [restore(h, "consumer"), apply(h, third)]],
    ["a fact that is exported again", (h) => [restore(h, "ledger"), store(h, third)]],
    ["a fact that owner and ledger both lost, applied", (h) => restore(h, "owner", "ledger")],
    [
      "a fact that owner and ledger both lost, not applied",
      (h) => [restore(h, "owner", "ledger"), h.effects.splice(2, 1)],
    ],
    ["a version number that a consumer sees twice", (h) => [restore(h, "owner", "ledger"), deliver(h, fresh)]],
    [
      "a fact that gets a new version",
      (h) => [
        restore(h, "owner"),
        h.refusals.push({ ...fresh, code: "STREAM_VERSION_CONFLICT" }),
        deliver(h, fresh, 4),
      ],
    ],
    ["a repeat that takes effect once", (h) => [restore(h, "owner"), h.committed.push(thirdAgain)]],
    [
      "a repeat that a consumer has applied under its first digest",
      (h) => [
        restore(h, "owner", "ledger"),
        h.committed.push(thirdAgain),
        store(h, thirdAgain),
        h.failures.push({ ...death, ...late, digest: thirdAgain.digest, code: "PROCESSED_FACT_CONFLICT" }),
      ],
    ],
    [
      "rows for the facts that the ledger lost",
      (h) => [
        restore(h, "owner", "ledger"),
        h.failures.push({ ...death, ...late, code: "UNTRUSTED_FACT" }, { ...death, ...late, code: "LEDGER_RESTORED" }),
      ],
    ],
    [
      "a fact that applies once its skip is taken back",
      (h) => [
        restore(h, "consumer"),
        h.effects.splice(2, 1),
        h.skips.push({ ...late, at: 40, confirmed: true }),
        apply(h, third),
      ],
    ],
    [
      "a scope edit that is taken back",
      (h) => {
        const span = { earliest: { a: 2, b: 3 }, latest: { a: 2, b: 3 } };
        h.consumers[0]!.scopes.push({ factTypes: ["noted"], ...span, database: "ledger", at: 26 });
        h.effects.splice(2, 1);
        restore(h, "owner", "ledger");
        deliver(h, fresh);
      },
    ],
    ["an erasure that no part remembers", (h) => [restore(h, "owner", "ledger"), eraseFirst(h)]],
  ])("%s", (_, change) => expect(kindsAfter(change)).toEqual([]));
});
