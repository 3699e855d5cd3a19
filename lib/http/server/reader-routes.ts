import { streamKeyOf } from "../../fact/fact.js";
import { isId } from "../../fact/ids.js";
import { writeEntry, writePage } from "../entries.js";
import { AFTER_DIGEST_HEADER, countThatFit } from "../protocol.js";
import { Problem } from "./problem.js";
import { authorityOf, percentDecoded, type ReaderCall, type Route, taking } from "./route.js";

export const readerRoutes: Route<ReaderCall>[] = [
  {
    name: "fact",
    summary: "Look up one fact",
    response: "Entry",
    problems: ["FACT_NOT_FOUND"],
    async answer({ request, source }) {
      const factId = percentDecoded(request.path.slice(request.path.lastIndexOf("/") + 1));
      if (!isId(factId)) throw new Problem("INVALID_REQUEST", "The path does not end in a percent-encoded fact id.");
      const [entry] = await source.lookup([factId]);
      if (!entry) throw new Problem("FACT_NOT_FOUND", "This consumer can see no fact with that id.");
      return writeEntry(entry, AFTER_DIGEST_HEADER in request.headers);
    },
  },
  {
    name: "lookups",
    summary: "Look up facts: the answer covers the first ids, as many as fit, and null is not found",
    response: "LookupAnswer",
    ...taking("LookupRequest", async ({ factIds }, { identity, request, source }: ReaderCall) => {
      const lines = (await source.lookup(factIds)).map((entry) =>
        writeEntry(entry, AFTER_DIGEST_HEADER in request.headers),
      );
      return writePage(identity.tenantId, lines.slice(0, countThatFit(lines)));
    }),
  },
  {
    name: "streams",
    summary: "List, for each stream, the first facts beyond a version",
    response: "StreamsAnswer",
    ...taking("StreamsRequest", async ({ streams, limit }, { source }: ReaderCall) => {
      // Grouped by stream, as the longest names repeated for each reference would not fit a response.
      const groups = new Map(streams.map((stream) => [streamKeyOf(stream), [] as object[]]));
      if (groups.size < streams.length) throw new Problem("INVALID_REQUEST", "streams lists a stream twice.");
      for (const { version, factId, digest, ...stream } of await source.readStreams(streams, limit)) {
        groups.get(streamKeyOf(stream))!.push({ version, factId, digest });
      }
      return { references: [...groups.values()] };
    }),
  },
  {
    name: "versions",
    summary: "Ask whether the ledger has these versions, and later facts that this consumer started too late for",
    response: "VersionsAnswer",
    ...taking("VersionsRequest", async ({ versions }, { source }: ReaderCall) => ({
      present: await source.hasVersions(versions),
      hidesBeyond: await source.hidesBeyond(versions),
    })),
  },
  {
    name: "log",
    summary: "Read the next page of references, after the lower of the given and the recorded confirmation",
    response: "LogAnswer",
    ...taking("LogRequest", ({ confirmed }, { source }: ReaderCall) => source.readLog(confirmed)),
  },
  {
    name: "confirmations",
    summary: "Confirm that the consumer holds every fact of a page",
    response: "Done",
    ...taking("ConfirmRequest", async (page, { source }: ReaderCall) => {
      await source.confirm(page);
      return {};
    }),
  },
  {
    name: "progress",
    summary: "Read where the consumer stands in the tenant's log",
    response: "ProgressAnswer",
    answer: ({ source }) => source.progress(),
  },
  {
    name: "replays",
    summary: "Have the consumer's facts beyond a position sent again",
    response: "Done",
    problems: ["REPLAY_NOT_ALLOWED"],
    ...taking("ReplayRequest", async (replay, { identity, ledger, source }: ReaderCall) => {
      await source.replay({ ...replay, ...authorityOf(identity, replay) });
      await ledger.dispatch();
      return {};
    }),
  },
];
