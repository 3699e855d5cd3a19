import { coalesce } from "./coalesce.js";
import { isCount } from "./envelope.js";
import { errorCode, FactError, FactReadUnavailable } from "./errors.js";
import type { TrustedFact } from "./fact.js";
import { isId } from "./ids.js";
import { MAX_BATCH_FACTS } from "./limits.js";
import type { FactReader, LedgerSource } from "./reader.js";
import { demand, isReference, verifyEntry } from "./verify.js";

/** Whatever went wrong in reading the ledger, it is an outage. */
export function asUnavailable(error: unknown): FactReadUnavailable {
  if (error instanceof FactReadUnavailable) return error;
  if (error instanceof FactError) return new FactReadUnavailable(error.message, { code: error.code, cause: error });
  return new FactReadUnavailable(`The ledger could not be read (${errorCode(error, "no code")}).`, { cause: error });
}

/** Makes a reader of a transport: it checks every answer, and fails closed. */
export function verifiedReader(source: LedgerSource, tenantId: string): FactReader {
  const closedError = (): Error => new FactReadUnavailable("The reader is closed.", { code: "READER_CLOSED" });
  const running = new Set<(error: Error) => void>();
  let closed = false;

  function read<T>(request: () => Promise<T>): Promise<T> {
    if (closed) return Promise.reject(closedError());
    return new Promise((resolve, reject) => {
      running.add(reject);
      Promise.resolve()
        .then(request)
        .finally(() => running.delete(reject))
        .then(resolve, (error) => reject(asUnavailable(error)));
    });
  }

  function lookupPage(factIds: readonly string[]): Promise<(TrustedFact | null)[]> {
    return read(async () => {
      const page = factIds.slice(0, MAX_BATCH_FACTS);
      // What is not an id names no fact, and must not spoil the request for its neighbours.
      const invalid = page.findIndex((factId) => !isId(factId));
      if (invalid === 0) return [null];
      const asked = invalid < 0 ? page : page.slice(0, invalid);
      if (asked.length === 0) return [];
      const entries = await source.lookup(asked);
      demand(entries.length > 0 && entries.length <= asked.length, "it answers for the wrong number of facts");
      return entries.map((entry, index) => (entry === null ? null : verifyEntry(entry, tenantId, asked[index]!)));
    });
  }

  function forEach(versions: readonly unknown[], request: () => Promise<boolean[]>): Promise<boolean[]> {
    return read(async () => {
      const answers = await request();
      const sound = answers.length === versions.length && answers.every((answer) => typeof answer === "boolean");
      demand(sound, "it does not answer for each version");
      return answers;
    });
  }

  return {
    lookup: coalesce(lookupPage),
    lookupPage,
    readStreams: (streams, limit) =>
      read(async () => {
        const references = await source.readStreams(streams, limit);
        const sound = references.every(
          (reference) =>
            isReference(reference) &&
            isId(reference.sourceDomain) &&
            isId(reference.streamId) &&
            isCount(reference.version),
        );
        demand(sound, "a stream's reference is malformed");
        return references;
      }),
    hasVersions: (versions) => forEach(versions, () => source.hasVersions(versions)),
    hidesBeyond: (versions) => forEach(versions, () => source.hidesBeyond(versions)),
    readLog: (confirmed) =>
      read(async () => {
        const page = await source.readLog(confirmed);
        const { from, through, head } = page;
        demand([from, through, head].every(isCount) && from <= through && through <= head, "a page is out of order");
        demand(from < through || through === head, "a page makes no progress");
        demand(page.references.every(isReference), "a page's reference is malformed");
        return page;
      }),
    confirm: ({ from, through }) => read(() => source.confirm({ from, through })),
    progress: () =>
      read(async () => {
        const { head, dispatched, confirmed } = await source.progress();
        demand([head, dispatched, confirmed].every(isCount), "a position is malformed");
        return { head, dispatched, confirmed };
      }),
    replay: (request) => read(() => source.replay(request)),
    close() {
      closed = true;
      for (const fail of running) fail(closedError());
      source.close?.();
    },
  };
}
