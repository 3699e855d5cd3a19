import { digestOf } from "../../fact/digest.js";
import { isCount } from "../../fact/envelope.js";
import { errorCode, FactError } from "../../fact/errors.js";
import { MAX_BATCH_FACTS } from "../../fact/limits.js";
import { assertKnownKeys } from "../../fact/options.js";
import type { IntakeResult, LedgerPublisher, PublishOptions, Refusal, VoidedFact } from "../../fact/publisher.js";
import type { Submission } from "../../fact/submission.js";
import { demand, isReceiptFor } from "../../fact/verify.js";
import { countThatFit, LAST_RECEIPT_HEADER, PATHS } from "../protocol.js";
import { CLIENT_KEYS, type ClientOptions, Connection } from "./connection.js";
import { type Failure, printable } from "./failure.js";

export type FactPublisherOptions = ClientOptions;

/** A request failed as a whole. Whatever its code, it is no verdict on any fact. */
class LedgerRequestFailed extends FactError {
  override name = "LedgerRequestFailed";
  readonly retryAfterMs: number | undefined;

  constructor(failure: Failure) {
    super(failure.code, failure.message, failure);
    this.retryAfterMs = failure.retryAfterMs;
  }
}

/** The HTTP API's own limit: an operator's action may take all of it. */
const ACTION_TIMEOUT_MS = 30_000;

/** Not a permanent rejection: the ledger has not seen the fact. */
const TOO_LARGE_ON_THE_WAY = {
  code: "BODY_TOO_LARGE",
  message: "This fact alone got a 413. Raise the body limit of the proxy or gateway before the ledger.",
};

/** The `[start, end)` of each request that a list of JSON texts takes. */
function* pagesOf(texts: readonly string[]): Generator<[number, number]> {
  for (let start = 0; start < texts.length;) {
    const end = start + countThatFit(texts.slice(start, start + MAX_BATCH_FACTS));
    yield [start, end];
    start = end;
  }
}

function resultFor(sent: Submission, answer: IntakeResult | undefined): IntakeResult {
  const { factId, digest } = sent;
  if (isReceiptFor(sent, answer)) return { factId, digest, position: answer.position };
  const code = answer?.factId === factId ? errorCode(answer, "") : "";
  if (code) return { factId, code, message: printable((answer as Refusal).message) };
  return { factId, code: "BAD_LEDGER_ANSWER", message: "The ledger's answer is no receipt or refusal of this fact." };
}

function headersOf({ lastReceipt: last }: PublishOptions): Record<string, string> {
  if (last === undefined) return {};
  return { [LAST_RECEIPT_HEADER]: last ? `${last.position}:${encodeURIComponent(last.factId)}` : "0" };
}

async function offer(connection: Connection, page: Submission[], options: PublishOptions): Promise<IntakeResult[]> {
  const body = `{"facts":[${page.map((fact) => fact.submission).join(",")}]}`;
  const answer = await connection.send({
    path: PATHS.intents,
    body,
    headers: headersOf(options),
    signal: options.signal,
  });
  if (answer.status === 413 && page.length > 0) {
    // Something on the way has a lower limit than the ledger's, and the same page would meet it for ever.
    if (page.length === 1) return [{ factId: page[0]!.factId, ...TOO_LARGE_ON_THE_WAY }];
    const half = page.length >> 1;
    const first = await offer(connection, page.slice(0, half), options);
    return [...first, ...(await offer(connection, page.slice(half), options))];
  }
  const { results } = connection.documentOf<{ results: IntakeResult[] }>(answer);
  demand(Array.isArray(results) && results.length === page.length, "it does not answer for each fact");
  return page.map((sent, index) => resultFor(sent, results[index]));
}

function headerOf(fact: VoidedFact): VoidedFact {
  const { tenantId, factId, digest, sourceDomain, streamId, factType, version, previousVersion } = fact;
  return { tenantId, factId, digest, sourceDomain, streamId, factType, version, previousVersion };
}

/** One tenant's way into a ledger over HTTP. */
export function createFactPublisher(options: FactPublisherOptions): LedgerPublisher {
  assertKnownKeys(options, CLIENT_KEYS, "The options of createFactPublisher");
  const connection = new Connection(options, (failure) => new LedgerRequestFailed(failure));

  return {
    async publish(submissions, how = {}) {
      if (submissions.length === 0 && how.lastReceipt) return offer(connection, [], how);
      // The ledger hashes what arrives, so it would vouch for bytes that were damaged in the outbox.
      const intact = submissions.filter((fact) => digestOf(fact.submission) === fact.digest);
      const results = new Map<Submission, IntakeResult>();
      for (const [start, end] of pagesOf(intact.map((fact) => fact.submission))) {
        const page = intact.slice(start, end);
        (await offer(connection, page, how)).forEach((result, index) => results.set(page[index]!, result));
      }
      const damaged = {
        code: "SUBMISSION_DAMAGED",
        message: "The digest is not the submission's, so it was not sent.",
      };
      return submissions.map((fact) => results.get(fact) ?? { factId: fact.factId, ...damaged });
    },

    async void(facts, { actor, reason }) {
      const headers = facts.map(headerOf);
      for (const [start, end] of pagesOf(headers.map((header) => JSON.stringify(header)))) {
        await connection.ask(PATHS.voids, { facts: headers.slice(start, end), actor, reason }, ACTION_TIMEOUT_MS);
      }
    },

    async erase(what, { actor, reason }) {
      const target = what === "tenant" ? what : { sourceDomain: what.sourceDomain, streamId: what.streamId };
      const request = { target, actor, reason };
      const { erased } = await connection.ask<{ erased: unknown }>(PATHS.erasures, request, ACTION_TIMEOUT_MS);
      demand(isCount(erased), "it does not say how many facts were erased");
      return erased;
    },
  };
}
