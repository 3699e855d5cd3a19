import { setTimeout as sleep } from "node:timers/promises";
import { FactError } from "../fact/errors.js";
import { compareStreams } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { assertKnownKeys, wholeNumber } from "../fact/options.js";
import { appendFactIntents } from "../outbox/append.js";
import type { FactIntent } from "../outbox/intent.js";
import { run } from "../postgres/run.js";
import { isContention, sqlStateOf } from "../postgres/sql-errors.js";
import { list, sql } from "../postgres/sql.js";
import type { FactTransaction, TenantTransaction } from "../postgres/transaction.js";
import type { FactDefinition, TypedIntent } from "./define-fact.js";

export interface StartProgress {
  /** The last id that is done. Pass it as `after` to go on from there. */
  after: string | undefined;
  appended: number;
  /** Streams that got no snapshot, because they have reached the `version` that `load` gave it. */
  passed: string[];
}

export interface StartStreamsOptions<Tx extends FactTransaction, Input> {
  tenantId: string;
  tenant: TenantTransaction<Tx>;
  /** A fact that states a row's whole state. */
  fact: FactDefinition<string, Input>;
  /** The next stream ids beyond `after`, in an order that does not change. */
  list(tx: Tx, after: string | undefined, limit: number): PromiseLike<readonly string[]>;
  /** Reads these streams' present state through `tx`. Leave out a row that has gone. */
  load(tx: Tx, streamIds: string[]): PromiseLike<readonly Omit<TypedIntent<NoInfer<Input>>, "tenantId">[]>;
  after?: string;
  /** Runs in each batch's transaction, so that a cursor saved here commits with the batch's facts. */
  onBatch?(tx: Tx, batch: StartProgress): unknown;
  /** 500 by default. Live writes to a batch's streams wait for it. */
  batchSize?: number;
  /** Ends the run after the batch that is under way. */
  signal?: AbortSignal;
}

const KEYS = ["tenantId", "tenant", "fact", "list", "load", "after", "onBatch", "batchSize", "signal"];
const LOCK_NOT_AVAILABLE = "55P03";
const MAX_TRIES = 100;

/** Takes the locks that an append takes, and gives each stream's version. */
async function lockHeads(
  tx: FactTransaction,
  tenantId: string,
  sourceDomain: string,
  ids: readonly string[],
): Promise<Map<string, number>> {
  for (const id of ids) assertId(id, "A stream id from list");
  const streams = [...new Set(ids)].map((streamId) => ({ sourceDomain, streamId })).sort(compareStreams);
  // Far below deadlock_timeout: where this and a live write wait for each other, this one gives way.
  await run(tx, sql`select set_config('lock_timeout', '100ms', true)`);
  const heads = await run<{ id: string; version: string }>(
    tx,
    sql`
      insert into factline.platform_client_fact_stream as head (tenant_id, source_domain, stream_id, version)
      select ${tenantId}, ${sourceDomain}, id, 0 from unnest(${list(streams.map((stream) => stream.streamId))}) id
      on conflict (tenant_id, source_domain, stream_id) do update set version = head.version
      returning stream_id as id, version::text`,
  );
  return new Map(heads.map(({ id, version }) => [id, Number(version)]));
}

async function startBatch<Tx extends FactTransaction, Input>(
  tx: Tx,
  options: StartStreamsOptions<Tx, Input>,
  after: string | undefined,
  limit: number,
): Promise<StartProgress | undefined> {
  const { tenantId, fact } = options;
  const ids = await options.list(tx, after, limit);
  if (ids.length === 0) return undefined;
  if (after !== undefined && ids.includes(after))
    throw new FactError("INVALID_OPTION", "list gave the id in `after` again. It must give only ids beyond it.");
  // Heads first, state second: a live write has then either committed, and is in the snapshot, or comes after it.
  const heads = await lockHeads(tx, tenantId, fact.sourceDomain, ids);
  const intents: FactIntent[] = [];
  const passed: string[] = [];
  for (const snapshot of await options.load(tx, [...heads.keys()])) {
    const head = heads.get(snapshot.streamId);
    if (head === undefined) throw new FactError("INVALID_OPTION", "load gave a streamId that it was not asked for.");
    if (head > 0 && (snapshot.version ?? Infinity) <= head) passed.push(snapshot.streamId);
    else intents.push(await fact.intent({ tenantId, ...snapshot }));
  }
  await appendFactIntents(tx, intents);
  const batch = { after: ids.at(-1), appended: intents.length, passed };
  await options.onBatch?.(tx, batch);
  return batch;
}

/** Appends a snapshot fact for each of one tenant's existing rows, a batch to a transaction, while live writes go on. */
export async function startStreams<Tx extends FactTransaction, Input>(
  options: StartStreamsOptions<Tx, Input>,
): Promise<StartProgress & { done: boolean }> {
  assertKnownKeys(options, KEYS, "The options of startStreams");
  if ([options.tenant, options.list, options.load, options.fact?.intent].some((given) => typeof given !== "function"))
    throw new FactError("INVALID_OPTION", "startStreams needs tenant, list, load, and a fact from defineFact.");
  const batchSize = wholeNumber(options.batchSize ?? 500, "batchSize", 1, 10_000);
  const total: StartProgress = { after: options.after, appended: 0, passed: [] };

  for (let tries = 0; !options.signal?.aborted;) {
    // A smaller batch meets fewer busy streams.
    const limit = Math.ceil(batchSize / 2 ** tries);
    try {
      const batch = await options.tenant(options.tenantId, (tx) => startBatch(tx, options, total.after, limit));
      if (!batch) return { ...total, done: true };
      total.after = batch.after;
      total.appended += batch.appended;
      total.passed.push(...batch.passed);
      tries = 0;
    } catch (error) {
      if (!isContention(error) && sqlStateOf(error) !== LOCK_NOT_AVAILABLE) throw error;
      if (++tries === MAX_TRIES) {
        const message = `A transaction keeps a stream locked. Run again with after: ${JSON.stringify(total.after)}.`;
        throw new FactError("STREAM_BUSY", message, { cause: error });
      }
      await sleep(Math.random() * 10 * tries);
    }
  }
  return { ...total, done: false };
}
