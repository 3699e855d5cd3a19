import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Change, consumerId, death, effectOf, fact, fault, kindsAfter, second } from "./checker-fixtures.js";
import type { AllClear, History } from "./checker/history.js";

function plant(history: History, as: "rejection" | "fault") {
  history.committed[1]!.planted = { consumerId, as };
}

function dieAtSecond(history: History) {
  history.failures.push(death);
  history.deadLetters.push(second);
  history.effects.splice(1, 2);
}

/** Narrows the scope to "credited", which leaves out the second fact, somewhere between two positions of "a". */
function narrow(history: History, earliest: number, latest: number) {
  history.consumers[0]!.scopes.push({
    factTypes: ["credited"],
    earliest: { a: earliest, b: 3 },
    latest: { a: latest, b: 3 },
    database: "ledger",
    at: 1,
  });
}

function say(history: History, by: AllClear["by"], tenantId = "a") {
  history.allClears.push({ by, tenantId, consumerId });
}

function bootstrap(history: History, version: number) {
  history.snapshots.push({ ...effectOf(fact("a", version)), at: 5 });
}

function startAfter(history: History, position: number) {
  Object.assign(history.consumers[0]!.scopes[0]!, { earliest: { a: position }, latest: { a: position } });
}

describe("the checker finds", () => {
  it.each<[string, string[], Change]>([
    ["a lost last fact", ["lost"], (h) => h.effects.splice(2, 1)],
    ["a fact passed over", ["lost"], (h) => h.effects.splice(1, 1)],
    [
      "a fact that the ledger lacks",
      ["lost"],
      (h) => [h.stored.splice(2, 1), h.effects.splice(2, 1), h.processed.splice(2, 1)],
    ],
    ["a commit that did not last", ["lost"], (h) => h.acknowledged.push(fact("a", 4))],
    ["a doubled effect", ["doubled"], (h) => h.effects.push(h.effects[2]!)],
    ["a fact appended twice", ["doubled"], (h) => h.committed.push({ ...fact("a", 3), version: 4 })],
    ["effects out of order", ["reordered"], (h) => h.effects.reverse().forEach((effect) => (effect.at = 50))],
    ["versions out of commit order", ["reordered"], (h) => h.committed.reverse().forEach((commit) => (commit.at = 5))],
    ["an effect of a fact that rolled back", ["invented"], (h) => h.effects.push(effectOf(fact("a", 4)))],
    ["another payload", ["altered"], (h) => (h.effects[0]!.fingerprint = "other")],
    ["another version", ["altered"], (h) => (h.effects[2]!.version = 9)],
    ["a fact in another tenant", ["wrong-tenant"], (h) => h.effects.push({ ...h.effects[0]!, tenantId: "c" })],
    ["another tenant's payload under the same id", ["altered"], (h) => (h.effects[0]!.fingerprint = "b-1")],
    ["an effect after the scope was narrowed", ["out-of-scope"], (h) => narrow(h, 1, 1)],
    ["a fact in flight that a narrowing dropped", ["lost"], (h) => [narrow(h, 2, 3), h.effects.splice(1, 1)]],
    ["history given to a consumer that starts now", ["out-of-scope"], (h) => startAfter(h, 1)],
    ["a reference that only catch-up brought", ["never-sent"], (h) => h.sent.pop()],
    ["a message acknowledged with no row", ["acknowledged-early"], (h) => (h.receipts[2]!.highest = 2)],
    ["a forged digest on record as processed", ["forgery-believed"], (h) => (h.processed[0]!.digest = "x")],
    ["an outage counted against a fact", ["causeless-failure"], (h) => h.failures.push(fault)],
    [
      "one consumer's trouble charged to another",
      ["causeless-failure"],
      (h) => [plant(h, "fault"), h.failures.push({ ...fault, consumerId: "other" })],
    ],
    [
      "a real reference taken for a forged one",
      ["causeless-failure"],
      (h) => h.failures.push({ ...death, code: "UNTRUSTED_FACT", rejections: 1, dead: false }),
    ],
    ["a dead letter of a sound fact", ["lost", "causeless-dead-letter"], dieAtSecond],
    [
      "a dead letter of a fault",
      ["causeless-dead-letter"],
      (h) => [plant(h, "fault"), h.failures.push({ ...fault, dead: true })],
    ],
    [
      "a dead letter before the third rejection",
      ["causeless-dead-letter"],
      (h) => [plant(h, "rejection"), h.failures.push({ ...death, rejections: 2 })],
    ],
    ["a dead letter in the outbox", ["causeless-dead-letter"], (h) => h.refusals.push({ ...second, code: "HTTP_503" })],
    [
      "a stream that went on past its dead letter",
      ["reordered"],
      (h) => [plant(h, "rejection"), dieAtSecond(h), h.effects.push(effectOf(fact("a", 3)))],
    ],
    [
      "a real fact held back by an early reference",
      ["lost"],
      (h) => [dieAtSecond(h), h.forged.push(second), (h.failures = [{ ...death, code: "UNTRUSTED_FACT" }])],
    ],
    [
      "a skip that did not free its stream",
      ["lost"],
      (h) => [plant(h, "rejection"), dieAtSecond(h), h.skips.push({ ...second, confirmed: true })],
    ],
    [
      "a loss in another tenant than the dead letter's",
      ["lost"],
      (h) => [plant(h, "rejection"), dieAtSecond(h), h.effects.pop()],
    ],
    ["a skipped fact that is applied", ["skip-undone"], (h) => h.skips.push({ ...second, confirmed: true })],
    [
      "an append with another payload under an erased id",
      ["id-reused"],
      (h) => [h.voided.push(second), h.committed.push(fact("a", 2, { mark: "other", at: 50 }))],
    ],
    ["an append with the same payload under an erased id", ["id-reused"], (h) => h.revived.push(second)],
    ["a plain repeat that is refused", ["causeless-failure"], (h) => h.refusedAppends.push([fact("a", 2)])],
    ["a tombstone that nobody asked for", ["lost"], (h) => [(h.stored[1]!.mark = null), h.effects.splice(1, 1)]],
    ["a fact applied on top of its snapshot", ["doubled"], (h) => bootstrap(h, 1)],
    ["a fact lost behind a snapshot", ["lost"], (h) => [bootstrap(h, 1), h.effects.splice(0, 2)]],
    [
      "facts hidden between a snapshot and the consumer's start",
      ["lost"],
      (h) => [startAfter(h, 2), bootstrap(h, 1), h.effects.splice(0, 2)],
    ],
    ...(["caughtUp", "progress", "status", "reconcile"] as const).map((by): [string, string[], Change] => [
      `${by} over a loss`,
      ["lost", "false-all-clear"],
      (h) => [h.effects.splice(2, 1), say(h, by)],
    ]),
    [
      "caughtUp over a dead letter",
      ["false-all-clear"],
      (h) => [plant(h, "rejection"), dieAtSecond(h), say(h, "caughtUp")],
    ],
  ])("%s", (_, kinds, change) => expect(kindsAfter(change)).toEqual(kinds));
});

describe("the checker accepts", () => {
  it.each<[string, Change]>([
    ["a sound history", () => {}],
    ["streams that interleave", (h) => h.effects.sort((a, b) => a.version - b.version)],
    ["a stream that waits behind a rejected fact", (h) => [plant(h, "rejection"), dieAtSecond(h)]],
    ["a skipped fact", (h) => [h.skips.push({ ...second, confirmed: true }), h.effects.splice(1, 1)]],
    ["a fault that the workload planted", (h) => [plant(h, "fault"), h.failures.push(fault)]],
    ["a fact parked by a killed worker", (h) => h.failures.push({ ...fault, code: "APPLY_NEVER_FINISHED" })],
    [
      "a dead letter of a forged reference",
      (h) => [
        h.forged.push({ ...second, digest: "x" }),
        h.failures.push({ ...death, digest: "x", code: "UNTRUSTED_FACT" }),
      ],
    ],
    [
      "the refusal of an unregistered type",
      (h) => [
        (h.committed[1]!.planted = { as: "refusal" }),
        h.refusals.push({ ...second, code: "FACT_TYPE_NOT_REGISTERED" }),
      ],
    ],
    ["a partial scope", (h) => [narrow(h, 1, 1), h.effects.splice(1, 1)]],
    ["the old scope during an edit", (h) => narrow(h, 1, 2)],
    ["the new scope during an edit", (h) => [narrow(h, 1, 2), h.effects.splice(1, 1)]],
    ["either outcome of a skip that got no answer", (h) => h.skips.push({ ...second, confirmed: false })],
    ["a voided fact", (h) => [h.voided.push(second), (h.stored[1]!.mark = null), h.effects.splice(1, 1)]],
    ["the refusal of a voided id", (h) => [h.voided.push(second), h.refusedAppends.push([fact("a", 2)])]],
    ["the refusal of another payload", (h) => h.refusedAppends.push([fact("a", 2, { mark: "other" })])],
    ["a snapshot in place of facts", (h) => [bootstrap(h, 2), h.effects.splice(0, 2)]],
    [
      "a snapshot that reaches the consumer's start",
      (h) => [startAfter(h, 2), bootstrap(h, 2), h.effects.splice(0, 2)],
    ],
    [
      "caughtUp in another tenant than a dead letter's",
      (h) => [plant(h, "rejection"), dieAtSecond(h), say(h, "caughtUp", "b")],
    ],
    [
      "a clean reconcile beside a handler's dead letter",
      (h) => [plant(h, "rejection"), dieAtSecond(h), say(h, "reconcile")],
    ],
  ])("%s", (_, change) => expect(kindsAfter(change)).toEqual([]));
});

it("the checker imports nothing but itself", () => {
  const folder = join(import.meta.dirname, "checker");
  const sources = readdirSync(folder).map((name) => readFileSync(join(folder, name), "utf8"));
  const imports = [...sources.join("\n").matchAll(/(?:from|import)[ (]"(.*?)"/g)].map((match) => match[1]);
  expect(imports).toContain("./history.js");
  expect(imports.filter((path) => !/^\.\/[\w-]+\.js$/.test(path!))).toEqual([]);
});
