import { DOMAINS_OF, type Service, SERVICES } from "../plan/cast.js";
import type { World } from "../world/world.js";
import { BY, type Desk } from "./desk.js";
import { outboxDeadLetters, skipConflicts, voidFact } from "./failures.js";
import { erase } from "./removal.js";

/** Each outbox, with each inbox that reads its facts. */
export const PAIRS: [outbox: Service, inbox: Service][] = [
  ["owner", "consumer"],
  ["owner", "owner"],
  ["consumer", "owner"],
];

/** Reconciles one tenant, and does what each finding says. Gives whether there was none. */
async function reconcileTenant(desk: Desk, tenantId: string): Promise<boolean> {
  let clean = true;
  for (const [outbox, inbox] of PAIRS) {
    const run = (voidMissing: boolean) =>
      desk.insist(() =>
        desk.admin(outbox, inbox).reconcile({ tenantId, sourceDomains: DOMAINS_OF[outbox], voidMissing }, BY),
      );
    const { findings } = await run(false);
    const listed = (code: string) => findings.filter((finding) => finding.code === code);
    for (const { code } of findings) desk.log.add(`reconcile: ${code}`);
    clean &&= findings.length === 0;

    for (const { factId } of listed("FACT_CONFLICT")) await voidFact(desk, outbox, { tenantId, factId: factId! });
    for (const stream of new Map(listed("ERASURE_UNDONE").map((finding) => [finding.streamId, finding])).values()) {
      await erase(desk, { ...stream, tenantId });
    }
    if (listed("MISSING_FROM_LEDGER").length > 0) await run(true);
  }
  return clean;
}

/** The documented steps after a restore. Gives the tenants for which nothing was listed. */
export async function reconcile({ desk, registrar }: World, tenants: string[]): Promise<string[]> {
  desk.recorder.actions.reconciledAt = Date.now();
  await registrar.deploy();
  const clean: string[] = [];
  for (const tenantId of tenants) if (await reconcileTenant(desk, tenantId)) clean.push(tenantId);
  return clean;
}

/** Gives up the facts whose ids were used twice across a restore. They have rows, and reconciling cannot help them. */
export async function clearIdConflicts(desk: Desk): Promise<void> {
  for (const service of SERVICES) {
    for (const fact of await outboxDeadLetters(desk, service, "FACT_ID_CONFLICT")) {
      await voidFact(desk, service, fact);
      desk.log.add("operator: voided FACT_ID_CONFLICT");
    }
  }
  await skipConflicts(desk);
}
