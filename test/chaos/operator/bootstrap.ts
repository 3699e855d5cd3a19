import type { Random } from "../plan/random.js";
import type { World } from "../world/world.js";
import { allow } from "./desk.js";

/** Loads a snapshot of one stream into a running consumer, at the ledger's last version or an older one. */
export async function bootstrap(world: World, random: Random): Promise<boolean> {
  const { desk, registrar } = world;
  const consumerId = registrar.registered().includes("latecomer") && random.chance(0.7) ? "latecomer" : "everything";
  const tenantId = random.pick(world.options.tenants);
  const stream = { sourceDomain: "orders", streamId: `流 ${random.int(1, 40)}` };
  const versions = await desk.look<{ version: number }>(
    "ledger",
    `select version::float8 from factline.platform_fact
     where (tenant_id, source_domain, stream_id) = ($1, $2, $3) and version > 0 order by version`,
    [tenantId, stream.sourceDomain, stream.streamId],
  );
  if (versions.length === 0) return false;
  const watermark = { ...stream, version: (random.chance(0.5) ? versions.at(-1)! : random.pick(versions)).version };
  const row = JSON.stringify({ tenantId, consumerId, ...watermark });

  const loaded = await desk.insist(() =>
    desk
      .inbox(tenantId, consumerId)
      .bootstrap([watermark], (tx) => tx.query("insert into chaos.snapshot (snapshot) values ($1)", [row]))
      .then(() => true, allow("SNAPSHOT_TOO_OLD", "CONSUMER_INACTIVE", "LEDGER_RESTORED")),
  );
  if (!loaded) world.faults.fired.add("bootstrap-refused");
  return loaded ?? false;
}
