import { FactError } from "../fact/errors.js";
import type { Authority, StreamKey } from "../fact/fact.js";
import { assertId, assertTenantId } from "../fact/ids.js";
import { assertKnownKeys } from "../fact/options.js";
import { eraseInbox, eraseQuarantined } from "../inbox/erase.js";
import { newestUpTo } from "../ledger/restore.js";
import { eraseOutbox } from "../outbox/erase.js";
import { outboxHeads } from "../outbox/operator/trace.js";
import { checkedAuthority } from "../postgres/audit.js";
import { tenantsIn } from "./known-tenants.js";
import type { PartName, Parts } from "./parts.js";
import { twinsOf } from "./twins.js";

/** One stream or, only if that is spelt out, the whole tenant. */
export type EraseTarget = { tenantId: string } & (StreamKey | { wholeTenant: true });

/** How many rows lost content in each part. */
export interface Erasure extends Record<PartName | "quarantine", number> {
  /** Parts that were not at hand. Erase again where they are, the owner's first and the consumers' last. */
  unreached: PartName[];
  /** Other spellings of the target that exist and were not erased, such as the same UUID in upper case. */
  twins: EraseTarget[];
}

function streamOf(target: EraseTarget): StreamKey | "tenant" {
  const whole = "wholeTenant" in target && target.wholeTenant === true;
  assertKnownKeys(target, whole ? ["tenantId", "wholeTenant"] : ["tenantId", "sourceDomain", "streamId"], "The target");
  assertTenantId(target.tenantId);
  if (whole) return "tenant";
  const { sourceDomain, streamId } = target as StreamKey;
  assertId(sourceDomain, "sourceDomain");
  assertId(streamId, "streamId");
  return { sourceDomain, streamId };
}

async function twinTargets(
  { outbox, ledger, inbox }: Parts,
  tenantId: string,
  stream: StreamKey | "tenant",
): Promise<EraseTarget[]> {
  const known = await Promise.all(
    [...new Set([outbox, ledger, inbox])].map(async (part) => (part ? tenantsIn(part.system) : [])),
  );
  const tenants = twinsOf(tenantId, [...new Set(known.flat())]).sort();
  if (stream === "tenant") return tenants.map((twin) => ({ tenantId: twin, wholeTenant: true }));

  const spellings = new Set([stream.streamId, stream.streamId.toLowerCase(), stream.streamId.toUpperCase()]);
  const streams = [...spellings].map((streamId) => ({ ...stream, streamId, version: Number.MAX_SAFE_INTEGER }));
  const twins: EraseTarget[] = [];
  for (const id of [tenantId, ...tenants]) {
    const heads = outbox ? await outboxHeads({ tenantId: id, tenant: outbox.tenant }, streams) : [];
    const stored = ledger ? await newestUpTo({ tenantId: id, tenant: ledger.tenant }, streams) : [];
    for (const [at, { streamId }] of streams.entries()) {
      if ((heads[at] || stored[at]) && (id !== tenantId || at > 0)) twins.push({ tenantId: id, ...stream, streamId });
    }
  }
  return twins;
}

/**
 * Leaves no payload or error text of the target in factline's tables. Its facts become tombstones, which block no
 * consumer. Projections are the host's to erase. If it is interrupted, run it again.
 */
export async function erase(parts: Parts, target: EraseTarget, authority: Authority): Promise<Erasure> {
  const stream = streamOf(target);
  const by = checkedAuthority(authority);
  const { tenantId } = target;
  const publisher = parts.publisher?.(tenantId);
  const erasure: Erasure = {
    outbox: 0,
    ledger: 0,
    inbox: 0,
    quarantine: 0,
    unreached: [],
    twins: await twinTargets(parts, tenantId, stream),
  };

  // In the order that facts flow, so that no part is filled again from the one before it.
  if (!parts.outbox) erasure.unreached.push("outbox");
  else if (publisher)
    erasure.outbox = await eraseOutbox({ tenantId, tenant: parts.outbox.tenant }, publisher, stream, by);
  else throw new FactError("PART_UNREACHABLE", "Erasing the outbox needs the ledger, which must get the tombstones.");

  if (publisher) erasure.ledger = await publisher.erase(stream, by);
  else erasure.unreached.push("ledger");

  if (parts.inbox) {
    erasure.inbox = await eraseInbox({ tenantId, tenant: parts.inbox.tenant }, stream, by);
    erasure.quarantine = await eraseQuarantined(parts.inbox.system, tenantId, stream);
  } else {
    erasure.unreached.push("inbox");
  }
  return erasure;
}
