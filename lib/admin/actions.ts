import { FactError } from "../fact/errors.js";
import type { Authority } from "../fact/fact.js";
import { retryFailures, skipFailures } from "../inbox/operator/mend.js";
import { follow, requeue } from "../outbox/operator/requeue.js";
import { voidDeadLetters } from "../outbox/operator/void.js";
import { checkedAuthority } from "../postgres/audit.js";
import { timeOf } from "../postgres/operator-sql.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import { eachTenant } from "./each-tenant.js";
import { checkFilter, choose, type Chosen, recount, sharesOf } from "./failures.js";
import { checkChoice, checkInput, countOf, isTime } from "./input.js";
import { sum } from "./paging.js";
import { type Site, Visit } from "./reach.js";
import type { ActionOptions, ActionResult, FailureFilter } from "./types.js";

export type Action = "retry" | "skip" | "void";

/** The part of a filter's failures that an action is for. */
function narrowed(action: Action, filter: FailureFilter): FailureFilter {
  if (action === "retry") return filter;
  if (action === "skip") {
    if (filter.side !== "outbox" && !filter.mended) return { ...filter, side: "inbox" };
    throw new FactError(
      "INVALID_OPTION",
      "Only an inbox skips a fact. To give up a dead letter of the outbox, void it.",
    );
  }
  if (filter.side === "inbox" || filter.consumerId !== undefined) {
    throw new FactError("INVALID_OPTION", "Only the outbox voids a fact. To have a consumer pass over one, skip it.");
  }
  if (filter.state === "retrying") {
    throw new FactError("INVALID_OPTION", "Only a dead letter is voided: the ledger may yet take the others.");
  }
  return { ...filter, side: "outbox", state: "dead" };
}

function checkOptions(options: ActionOptions): void {
  checkInput(options, [], ["actor", "reason", "dryRun", "asOf", "atMost", "onProgress", "signal"]);
  countOf(options.atMost, "atMost");
  checkChoice(options.dryRun, "dryRun", [true, false]);
  if (options.asOf !== undefined && !isTime(options.asOf)) {
    throw new FactError("INVALID_OPTION", "asOf must be the `asOf` that a dry run gave.");
  }
}

/** By the clock that stamps the failures, not this machine's. */
async function now(site: Site, { side }: FailureFilter): Promise<string> {
  const { system } = await site.open(side ?? (site.pools.inbox ? "inbox" : "outbox"));
  return (await run<{ now: string }>(system, sql`select ${timeOf(sql`clock_timestamp()`)} as now`))[0]!.now;
}

/** An old failure can come to fit a filter, as when its next attempt gives another code. `asOf` does not keep it out. */
async function assertNoMoreThan(atMost: number, visit: Visit, chosen: Chosen): Promise<void> {
  if (sum(chosen.counts, (count) => count.facts) <= atMost) return;
  const found = sum(await recount(visit, chosen), (count) => count.facts);
  visit.demandAnswers();
  if (found <= atMost) return;
  throw new FactError(
    "FAILURES_CHANGED",
    `${found} failures fit now, not the ${atMost} that were counted. Nothing was changed. Look at them, and run it again.`,
  );
}

/** Takes an action on the failures that a filter picks. Each tenant's share commits by itself, with its audit entry. */
export async function act(
  site: Site,
  action: Action,
  asked: FailureFilter,
  options: ActionOptions,
): Promise<ActionResult> {
  checkFilter(asked);
  checkOptions(options);
  const filter = narrowed(action, asked);
  const by = options.dryRun ? undefined : checkedAuthority(options as Authority);

  const visit = new Visit(site);
  const asOf = options.asOf ?? (await now(site, filter));
  const chosen = await choose(visit, filter);
  visit.demandAnswers();
  const shares = sharesOf(chosen.counts.filter((count) => action !== "retry" || !count.skipping));
  const result: ActionResult = {
    dryRun: !by,
    asOf,
    affected: 0,
    outbox: 0,
    inbox: 0,
    tenants: 0,
    requeued: { exported: 0, pending: 0, rejected: {} },
    stopped: false,
    unreached: visit.unreached(),
  };
  const tenants = new Set<string>();
  function tally({ side, tenantId }: (typeof shares)[number], count: number): void {
    result[side] += count;
    result.affected += count;
    if (count > 0) result.tenants = tenants.add(tenantId).size;
  }

  const ledger = shares.some((share) => share.side === "outbox") ? await site.ledgerClient() : undefined;
  if (action === "void" && shares.length > 0 && !ledger) await site.open("ledger");
  if (!by) {
    for (const share of shares) tally(share, share.count);
    return result;
  }

  const selection = { ...chosen.selection, asOf };
  if (action !== "retry" && options.atMost !== undefined)
    await assertNoMoreThan(options.atMost, visit, { ...chosen, selection });
  const order = { ...by, target: { filter: asked } };
  result.stopped = await eachTenant(shares, site.options.concurrency, options, async (share) => {
    const { side, tenantId } = share;
    const scope = { tenantId, tenant: (await site.open(side)).tenant };
    if (side === "inbox") {
      tally(share, await (action === "skip" ? skipFailures : retryFailures)(scope, selection, order));
    } else if (action === "void") {
      tally(share, await voidDeadLetters(scope, ledger!.publisher(tenantId), selection, order));
    } else {
      const facts = await requeue(scope, selection, order);
      tally(share, facts.length);
      if (ledger) await follow(scope, ledger.publisher(tenantId), facts, result.requeued);
      else result.requeued.pending += facts.length;
    }
  });
  return result;
}
