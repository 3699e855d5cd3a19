import type { FactKey } from "./checker/history.js";
import { outboxDeadLetters, voidFact } from "./operator/failures.js";
import { erase, prune } from "./operator/removal.js";
import type { Random } from "./plan/random.js";
import type { World } from "./world/world.js";
import { write } from "./write.js";

// Each of these appends under an id that has been used before, and gives whether it found one.

/** Appends with the same payload or another. Gives whether the append succeeded. */
async function appendAgain(world: World, random: Random, key: FactKey): Promise<boolean> {
  const first = world.options.recorder.planned(key)!;
  const mark = `${first.payload.mark} changed ${random.int(0, 1e9)}`;
  const fact = random.pick([
    first,
    { ...first, occurredAt: new Date().toISOString() },
    { ...first, payload: { mark, text: "", values: [] } },
    { ...first, payload: { mark, text: "", values: [] } },
  ]);
  return (
    (await write(world, [{ tenantId: key.tenantId, facts: [fact], end: "commit", lingers: false, twice: false }])) > 0
  );
}

async function reuseGivenUp(world: World, random: Random, key: FactKey): Promise<boolean> {
  if (await appendAgain(world, random, key)) world.options.recorder.actions.revived.push(key);
  return true;
}

export async function reuseErased(world: World, random: Random): Promise<boolean> {
  const tenantId = random.pick(world.options.tenants);
  const factIds = await erase(world.desk, { tenantId, sourceDomain: "orders", streamId: `流 ${random.int(1, 9)}` });
  return factIds.length > 0 && reuseGivenUp(world, random, { tenantId, factId: random.pick(factIds) });
}

export async function reuseVoided(world: World, random: Random): Promise<boolean> {
  const [refused] = await outboxDeadLetters(world.desk, "owner", "FACT_TYPE_NOT_REGISTERED");
  if (!refused) return false;
  await voidFact(world.desk, "owner", refused);
  return reuseGivenUp(world, random, refused);
}

export async function reusePruned(world: World, random: Random): Promise<boolean> {
  await prune(world);
  const pruned = await world.desk.look<FactKey>(
    "owner",
    `select tenant_id as "tenantId", fact ->> 'factId' as "factId" from chaos.committed c
     where not exists (
       select from factline.platform_client_fact_outbox where tenant_id = c.tenant_id and fact_id = c.fact ->> 'factId')
     limit 100`,
  );
  if (pruned.length > 0) await appendAgain(world, random, random.pick(pruned));
  return pruned.length > 0;
}

/** The owner has forgotten this id, and the ledger and the consumers may know it. */
export async function reuseUndone(world: World, random: Random): Promise<boolean> {
  const undone = world.options.recorder.undone();
  if (undone.length > 0) await appendAgain(world, random, random.pick(undone));
  return undone.length > 0;
}
