import { FactError } from "../fact/errors.js";
import type { FactReference, StreamKey } from "../fact/fact.js";
import { assertId, assertTenantId } from "../fact/ids.js";
import { inboxFailures } from "../inbox/operator/failures.js";
import { type Standing, standingsIn } from "../inbox/operator/streams.js";
import { type HeldFact, heldFacts, inboxesOf, inboxStream } from "../inbox/operator/trace.js";
import { type Cursors, cursorsOf, type LedgerFact, ledgerFacts, ledgerStream } from "../ledger/operator/trace.js";
import { outboxFailures } from "../outbox/operator/failures.js";
import { type OutboxFact, outboxFacts, outboxHeads, outboxStream } from "../outbox/operator/trace.js";
import { withBlockers } from "./blocked.js";
import { deliveryOf } from "./delivery-state.js";
import { checkInput, countOf, limitOf } from "./input.js";
import { type Site, Visit } from "./reach.js";
import type { Admin, BlockedStream, FactTrace, Failure, StreamTrace } from "./types.js";

const MAX_FAILURES = 100_000;

/** Every part's rows about some facts of one tenant. */
interface Rows {
  tenantId: string;
  outbox: OutboxFact[];
  /** Undefined where the ledger is out of reach. */
  ledger: LedgerFact[] | undefined;
  cursors: Cursors[];
  inboxes: { consumerId: string; sourceDomain: string }[];
  held: HeldFact[];
  failures: Failure[];
}

interface StreamRows {
  standings: Standing[];
  blocked: BlockedStream[];
}

type Known = FactReference & Pick<Failure, "sourceDomain" | "streamId" | "version"> & { factType?: string | null };

async function readRows(visit: Visit, tenantId: string, factIds: string[], withContent: boolean): Promise<Rows> {
  const [outbox, ledger, inbox] = await Promise.all([
    visit.askIn(tenantId, "outbox", async (scope) => ({
      facts: await outboxFacts(scope, factIds, withContent),
      failures: await outboxFailures.list(scope, { factIds }, MAX_FAILURES),
    })),
    visit.askIn(tenantId, "ledger", async (scope) => ({
      facts: await ledgerFacts(scope, factIds, withContent),
      cursors: await cursorsOf(scope),
    })),
    visit.askIn(tenantId, "inbox", async (scope) => {
      const inboxes = await inboxesOf(scope);
      const consumers = inboxes.map((each) => each.consumerId);
      return {
        inboxes,
        failures: await inboxFailures.list(scope, { factIds }, MAX_FAILURES),
        held: await heldFacts(scope, consumers, factIds),
      };
    }),
  ]);
  return {
    tenantId,
    outbox: outbox?.facts ?? [],
    ledger: ledger?.facts,
    cursors: ledger?.cursors ?? [],
    inboxes: inbox?.inboxes ?? [],
    held: inbox?.held ?? [],
    failures: [...(outbox?.failures ?? []), ...(inbox?.failures ?? [])],
  };
}

async function readStream(visit: Visit, { tenantId, inboxes }: Rows, stream: StreamKey): Promise<StreamRows> {
  const consumers = inboxes.map((inbox) => inbox.consumerId);
  const standings = (await visit.askIn(tenantId, "inbox", (scope) => standingsIn(scope, stream, consumers))) ?? [];
  return { standings, blocked: await withBlockers(visit, tenantId, standings) };
}

/** The rows that say what a fact is, the most telling first. A forged reference comes last. */
function knownFacts({ outbox, ledger = [], failures, held }: Rows): Known[] {
  const inbox = [...failures, ...held];
  return [...outbox, ...ledger, ...inbox.filter((row) => row.version !== null), ...held, ...failures];
}

function traceOf(rows: Rows, { standings, blocked }: StreamRows, fact: Known): FactTrace {
  const { factId, digest, sourceDomain, streamId, version } = fact;
  const same = (row: FactReference): boolean => row.factId === factId && row.digest === digest;
  const own = rows.outbox.find(same);
  const stored = rows.ledger?.find(same);
  const failures = rows.failures.filter(same);
  const held = rows.held.filter(same);
  const readers = [...rows.cursors, ...rows.inboxes].filter((each) => each.sourceDomain === sourceDomain);
  const consumerIds = new Set([...readers, ...held, ...failures].flatMap((each) => each.consumerId ?? []));

  const consumers = [...consumerIds].sort().map((consumerId) => {
    const its = (row: { consumerId: string | null }): boolean => row.consumerId === consumerId;
    return deliveryOf({
      consumerId,
      version,
      previousVersion: (own ?? stored)?.previousVersion,
      inLedger: rows.ledger ? stored !== undefined : own?.exportedAt === null ? false : undefined,
      stored,
      cursors: rows.cursors.find(its),
      held: held.find(its),
      failure: failures.find(its),
      watermark: standings.find(its)?.watermark ?? 0,
      blocked: blocked.find(its),
    });
  });
  const rejection = failures.find((failure) => failure.side === "outbox") ?? null;
  return {
    tenantId: rows.tenantId,
    factId,
    digest,
    sourceDomain,
    streamId,
    factType: fact.factType ?? null,
    version,
    tombstone: (stored ?? own)?.tombstone ?? false,
    outbox: own ? { appendedAt: own.appendedAt, exportedAt: own.exportedAt, failure: rejection } : null,
    receipt: stored ? { position: stored.position, receivedAt: stored.receivedAt } : null,
    consumers,
  };
}

function notFound(visit: Visit, what: "fact" | "stream", id: string, tenantId: string): FactError {
  visit.demandAnswers();
  const unasked = visit.unreached().map(({ part }) => ` The ${part} was not at hand.`);
  const message = `The tenant ${JSON.stringify(tenantId)} has no ${what} ${JSON.stringify(id)}.${unasked.join("")}`;
  return new FactError(`${what.toUpperCase()}_NOT_FOUND`, message);
}

export async function traceFact(
  site: Site,
  asked: { tenantId: string; factId: string },
): ReturnType<Admin["traceFact"]> {
  checkInput(asked, [], ["tenantId", "factId"]);
  const { tenantId, factId } = asked;
  assertTenantId(tenantId);
  assertId(factId, "factId");
  const visit = new Visit(site);
  const rows = await readRows(visit, tenantId, [factId], true);
  const [fact] = knownFacts(rows);
  if (!fact) throw notFound(visit, "fact", factId, tenantId);

  const stream =
    fact.streamId === null ? { standings: [], blocked: [] } : await readStream(visit, rows, fact as StreamKey);
  const copy = [...(rows.ledger ?? []), ...rows.outbox].find((row) => row.digest === fact.digest);
  return { ...traceOf(rows, stream, fact), submission: copy?.submission ?? null, unreached: visit.unreached() };
}

export async function traceStream(
  site: Site,
  asked: StreamKey & { tenantId: string },
  options: { limit?: number; throughVersion?: number } = {},
): Promise<StreamTrace> {
  checkInput(asked, [], ["tenantId", "sourceDomain", "streamId"]);
  checkInput(options, [], ["limit", "throughVersion"]);
  const { tenantId, sourceDomain, streamId } = asked;
  assertTenantId(tenantId);
  assertId(sourceDomain, "sourceDomain");
  assertId(streamId, "streamId");
  const limit = limitOf(options);
  const page = {
    through: countOf(options.throughVersion, "throughVersion") ?? Number.MAX_SAFE_INTEGER,
    limit: limit + 1,
  };

  const visit = new Visit(site);
  const [stored, [last] = [], [appended = 0] = []] = await Promise.all([
    visit.askIn(tenantId, "ledger", (scope) => ledgerStream(scope, asked, page)),
    visit.askIn(tenantId, "ledger", (scope) =>
      ledgerStream(scope, asked, { through: Number.MAX_SAFE_INTEGER, limit: 1 }),
    ),
    visit.askIn(tenantId, "outbox", (scope) => outboxHeads(scope, [asked])),
  ]);
  const others = await Promise.all([
    visit.askIn(tenantId, "outbox", (scope) => outboxStream(scope, asked, { ...page, exportedToo: !stored })),
    stored ? [] : visit.askIn(tenantId, "inbox", (scope) => inboxStream(scope, asked, page)),
  ]);
  const found = [stored, ...others].flatMap((facts) => facts ?? []).sort((a, b) => b.version - a.version);
  const versions = [...new Set(found.map((fact) => fact.version))];
  const next = versions[limit] ?? null;
  const factIds = [...new Set(found.filter((fact) => fact.version > (next ?? 0)).map((fact) => fact.factId))];

  const rows = await readRows(visit, tenantId, factIds, false);
  const stream = await readStream(visit, rows, asked);
  const head = Math.max(appended, last?.version ?? 0, ...stream.standings.map((standing) => standing.highestVersion));
  if (head === 0) throw notFound(visit, "stream", streamId, tenantId);

  const known = knownFacts(rows).filter((fact) => fact.sourceDomain === sourceDomain && fact.streamId === streamId);
  return {
    tenantId,
    sourceDomain,
    streamId,
    head,
    consumers: stream.standings.map(({ consumerId, watermark }) => ({
      consumerId,
      watermark,
      blocked: stream.blocked.find((each) => each.consumerId === consumerId) ?? null,
    })),
    facts: factIds
      .flatMap((id) => known.find((fact) => fact.factId === id) ?? [])
      .map((fact) => traceOf(rows, stream, fact)),
    next,
    unreached: visit.unreached(),
  };
}
