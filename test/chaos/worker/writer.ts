import { setTimeout as sleep } from "node:timers/promises";
import middy from "@middy/core";
import { type AppendedFact, appendFactIntent, appendFactIntents, type FactTransaction } from "factline";
import { type Runtime, type TenantContext, tenantContext, wakeRelay } from "factline/lambda";
import type { PlannedTransaction } from "../plan/workload.js";
import { recordCommits } from "./commits.js";
import { note } from "./invocation.js";

const LINGER_MS = 80;

async function append(tx: FactTransaction, { tenantId, facts }: PlannedTransaction): Promise<AppendedFact[]> {
  const base = Date.now() * 1000;
  const intents = facts.map(({ skips, ...fact }, index) => ({
    ...fact,
    tenantId,
    ...(skips && { version: base + index }),
  }));
  if (intents.length > 2) return appendFactIntents(tx, intents);
  const appended: AppendedFact[] = [];
  for (const intent of intents) appended.push(await appendFactIntent(tx, intent));
  return appended;
}

async function work(tx: FactTransaction, planned: PlannedTransaction): Promise<void> {
  const appended = await append(tx, planned);
  await recordCommits(tx, planned.facts, appended);
  if (planned.lingers) {
    note({ uncommitted: { tenantId: planned.tenantId, ...appended[0]! } });
    await sleep(LINGER_MS);
  }
  if (planned.end === "throw") throw Object.assign(new Error("The business rule says no."), { code: "PLANNED" });
  if (planned.end === "swallow") await tx.query("select 1 / 0").catch(() => {});
}

/** A service's own function. For each transaction it answers null if it was told of a commit, or else why not. */
export function createWriter(runtime: Runtime) {
  return middy<PlannedTransaction[], (string | null)[], Error, TenantContext>({ timeoutEarlyInMillis: 0 })
    .use(tenantContext({ runtime, tenants: (event: PlannedTransaction[]) => event.map(({ tenantId }) => tenantId) }))
    .use(wakeRelay({ runtime }))
    .handler((event, { tenants }) =>
      Promise.all(
        event.map((planned) =>
          tenants
            .find((scope) => scope.tenantId === planned.tenantId)!
            .transaction((tx) => work(tx, planned))
            .then(
              () => null,
              (error) => String(error?.code ?? error?.message),
            ),
        ),
      ),
    );
}
