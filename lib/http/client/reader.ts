import { FactReadUnavailable } from "../../fact/errors.js";
import type { FactReference, StreamVersion } from "../../fact/fact.js";
import { assertId } from "../../fact/ids.js";
import { maxFactBytes } from "../../fact/limits.js";
import { assertKnownKeys } from "../../fact/options.js";
import type { FactReader, LedgerSource, LogPage } from "../../fact/reader.js";
import { verifiedReader } from "../../fact/verified-reader.js";
import { demand } from "../../fact/verify.js";
import { readEntry, readPage } from "../entries.js";
import { AFTER_DIGEST_HEADER, PATHS } from "../protocol.js";
import { CLIENT_KEYS, type ClientOptions, Connection, numberSetting } from "./connection.js";

export interface FactReaderOptions extends ClientOptions {
  /** The consumer that the token should be enrolled as. If it is enrolled as another, reads fail. */
  consumerId?: string;
  /** Overrides the `FACT_MAX_BYTES` setting. */
  maxFactBytes?: number;
  /** The bound on a point look-up's body. Overrides `FACT_READ_MAX_BYTES`; by default the largest fact plus 8 KiB. */
  maxResponseBytes?: number;
}

/** Gateways decode and tidy paths, so an id with a slash, a percent sign or only dots travels in a body. */
const SAFE_IN_A_PATH = /^[\w-][\w.:-]*$/;

const placesOf = (streams: readonly StreamVersion[]): StreamVersion[] =>
  streams.map(({ sourceDomain, streamId, version }) => ({ sourceDomain, streamId, version }));

function httpSource(connection: Connection, tenantId: string, maxResponseBytes: number): LedgerSource {
  const headers = { [AFTER_DIGEST_HEADER]: "1" };
  return {
    async lookup(factIds) {
      const single = factIds.length === 1;
      if (single && SAFE_IN_A_PATH.test(factIds[0]!)) {
        const answer = await connection.send({
          path: PATHS.fact.replace("{factId}", factIds[0]!),
          headers,
          maxResponseBytes,
        });
        return [connection.isNotFound(answer) ? null : readEntry(connection.textOf(answer))];
      }
      const call = {
        path: PATHS.lookups,
        body: JSON.stringify({ factIds }),
        headers,
        ...(single && { maxResponseBytes }),
      };
      return readPage(tenantId, connection.textOf(await connection.send(call)));
    },

    async readStreams(streams, limit) {
      type Answer = { references: (FactReference & { version: number })[][] };
      const { references } = await connection.ask<Answer>(PATHS.streams, { streams: placesOf(streams), limit });
      demand(references?.length === streams.length, "it does not answer for each stream");
      return streams.flatMap(({ sourceDomain, streamId }, index) =>
        references[index]!.map(({ version, factId, digest }) => ({ sourceDomain, streamId, version, factId, digest })),
      );
    },

    hasVersions: async (versions) =>
      (await connection.ask<{ present: boolean[] }>(PATHS.versions, { versions: placesOf(versions) })).present,

    async hidesBeyond(versions) {
      const { hidesBeyond } = await connection.ask<{ hidesBeyond?: boolean[] }>(PATHS.versions, {
        versions: placesOf(versions),
      });
      demand(hidesBeyond, "the ledger is too old to say what a snapshot would miss. Upgrade it first");
      return hidesBeyond;
    },

    async readLog(confirmed) {
      const { from, through, head, references } = await connection.ask<LogPage>(PATHS.log, { confirmed });
      return { from, through, head, references };
    },

    confirm: async (page) => void (await connection.ask(PATHS.confirmations, page)),
    progress: () => connection.ask(PATHS.progress),
    replay: async (request) => void (await connection.ask(PATHS.replays, request)),
    close: () => connection.close(),
  };
}

/** One consumer's view of a ledger over HTTP. Whatever it cannot verify is a `FactReadUnavailable`. */
export function createFactReader(options: FactReaderOptions): FactReader {
  const keys = [...CLIENT_KEYS, "consumerId", "maxFactBytes", "maxResponseBytes"];
  assertKnownKeys(options, keys, "The options of createFactReader");
  if (options.consumerId !== undefined) assertId(options.consumerId, "consumerId");
  const usual = maxFactBytes(options.maxFactBytes) + 8 * 1024;
  const bound = numberSetting(options.maxResponseBytes, "maxResponseBytes", "FACT_READ_MAX_BYTES", usual);
  const connection = new Connection(options, (failure) => new FactReadUnavailable(failure.message, failure));
  return verifiedReader(httpSource(connection, options.tenantId, bound), options.tenantId);
}
