import { type Backoff, defaultBackoff } from "../fact/backoff.js";
import { errorCode } from "../fact/errors.js";
import { MAX_LOG_PAGE } from "../fact/limits.js";
import { assertKnownKeys } from "../fact/options.js";
import type { Sender } from "../fact/sender.js";
import { runAlone, type TenantScope } from "../postgres/run.js";
import { fieldsOf, sql } from "../postgres/sql.js";

export interface DispatchOptions {
  tenantId: string;
  sender: Sender;
  /** Ends the run after the page that is under way. */
  signal?: AbortSignal;
  /** Ends the run after this many pages of each consumer, so that a caller can give tenants turns. */
  maxPages?: number;
  backoff?: Backoff;
  /** How long others leave a subscription alone if this dispatcher dies: 30 s by default. */
  leaseMs?: number;
}

export interface DispatchResult {
  /** References that a queue accepted. */
  dispatched: number;
  /** The consumers whose queue failed. Each is tried again after a back-off. */
  failures: { consumerId: string; code: string; error: unknown }[];
  /** Whether the run was cut short with references still to send. */
  more: boolean;
}

interface Page {
  consumer_id: string;
  queue: string | null;
  attempts: number;
  after: string;
  through: string;
  lines: string | null;
}

/** Consumers served at once. It bounds the memory of a page each. */
const CONSUMERS_AT_ONCE = 16;

async function sendPage(page: Page, options: DispatchOptions, result: DispatchResult): Promise<object> {
  const { tenantId, sender, signal, backoff = defaultBackoff } = options;
  const { consumer_id: consumerId, queue, after } = page;
  const lines = fieldsOf(page.lines);
  const references = lines.map(([factId, digest, streamId]) => ({
    factId: factId!,
    digest: digest!,
    streamId: streamId!,
  }));
  let accepted = 0;
  let error: unknown;
  try {
    if (references.length) accepted = await sender.send({ tenantId, consumerId, queue, references }, { signal });
  } catch (thrown) {
    error = thrown;
  }
  result.dispatched += accepted;
  if (accepted >= references.length) return { consumer: consumerId, after, through: page.through, delay_ms: 0 };
  const through = lines[accepted - 1]?.[3] ?? after;
  if (signal?.aborted) return { consumer: consumerId, after, through, delay_ms: 0 };
  const code = errorCode(error, "SEND_FAILED");
  result.failures.push({ consumerId, code, error });
  return { consumer: consumerId, after, through, code, delay_ms: Math.round(backoff(page.attempts + 1)) };
}

/** Sends each consumer the references beyond its cursor, and moves the cursor past those that its queue accepted. */
export async function dispatch(scope: TenantScope, options: DispatchOptions): Promise<DispatchResult> {
  assertKnownKeys(
    options,
    ["tenantId", "sender", "signal", "maxPages", "backoff", "leaseMs"],
    "The options of dispatch",
  );
  const { tenantId, signal, maxPages = Infinity, leaseMs = 30_000 } = options;
  const result: DispatchResult = { dispatched: 0, failures: [], more: true };
  for (let round = 0; result.more && round < maxPages && !signal?.aborted; round++) {
    const pages = await runAlone<Page>(
      scope,
      sql`select consumer_id, queue, attempts, after::text, through::text, lines
          from factline.claim_dispatch(${tenantId}, ${leaseMs}::int, ${MAX_LOG_PAGE}::int, ${CONSUMERS_AT_ONCE}::int)`,
    );
    if (pages.length === 0) return { ...result, more: false };
    const failedBefore = result.failures.length;
    const outcomes = await Promise.all(pages.map((page) => sendPage(page, options, result)));
    const [row] = await runAlone<{ more: boolean }>(
      scope,
      sql`select factline.advance_dispatch(${tenantId}, ${JSON.stringify(outcomes)}::json) as more`,
    );
    const othersWait = pages.length === CONSUMERS_AT_ONCE && result.failures.length - failedBefore < pages.length;
    result.more = row!.more || othersWait;
  }
  return result;
}
