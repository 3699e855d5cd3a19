import { FactError } from "../fact/errors.js";
import type { Authority } from "../fact/fact.js";
import { EVERY } from "../fact/ids.js";
import { checkedAuthority } from "../postgres/audit.js";
import { run } from "../postgres/run.js";
import { sql } from "../postgres/sql.js";
import type { SystemQueries } from "../postgres/transaction.js";

export interface ConsumerEntry {
  consumerId: string;
  sourceDomain: string;
  /** Registering further types later widens the scope, from the current position on. None is ever taken away. */
  factTypes: "*" | readonly string[];
  /** Required once the domain has history. It never moves afterwards. */
  start?: "beginning" | "now";
  /** The URL of the consumer's queue. Without one, or with null, it is the deployment's own, whatever it was before. */
  queue?: string | null;
  replayAllowed?: boolean;
}

/** Who a verified token says its bearer is. In the registry, `tenantId` may be "*". */
export interface Identity {
  tenantId: string;
  appId: string;
  subject: string;
}

export interface ReaderEntry extends Identity {
  consumerId: string;
}

export interface ProducerEntry extends Identity {
  sourceDomains: readonly string[];
  /** Whether this identity may also erase streams of its domains. */
  eraseAllowed?: boolean;
}

export interface Registry {
  tenants?: "*" | readonly string[];
  sources?: Record<string, readonly string[]>;
  consumers?: readonly ConsumerEntry[];
  readers?: readonly ReaderEntry[];
  producers?: readonly ProducerEntry[];
}

/** How many entries were new or changed. */
export interface RegistryChanges {
  tenants: number;
  factTypes: number;
  consumers: number;
  identities: number;
  /** A sentence for each entry that was not followed because it would have undone something. Absent if there is none. */
  notes?: string[];
}

function assertOnce(keys: string[], what: string): void {
  const seen = new Set<string>();
  const twice = keys.find((key) => seen.size === seen.add(key).size);
  if (twice) throw new FactError("INVALID_REGISTRY", `The ${what} ${twice} is listed twice. Keep one entry.`);
}

export async function register(system: SystemQueries, registry: Registry): Promise<RegistryChanges> {
  // Loaded on first use, so that the functions, which never register, do not pay for it at each cold start.
  const { parseRegistry } = await import("./registry-schema.js");
  const { tenants = [], sources = {}, consumers = [], readers = [], producers = [] } = parseRegistry(registry);
  const identities = [
    ...readers.map((entry) => ({ ...entry, role: "reader" })),
    ...producers.map((entry) => ({ ...entry, role: "producer" })),
  ];
  assertOnce(
    consumers.map((entry) => JSON.stringify(entry.consumerId)),
    "consumer",
  );
  assertOnce(
    identities.map((entry) => JSON.stringify([entry.role, entry.tenantId, entry.appId, entry.subject])),
    "identity",
  );
  const document = JSON.stringify({ tenants: tenants === EVERY ? [EVERY] : tenants, sources, consumers, identities });
  const [row] = await run<RegistryChanges & { wider: string; revoked: string }>(
    system,
    sql`select tenants, fact_types as "factTypes", consumers, identities, wider, revoked from factline.register(${document}::jsonb)`,
  );
  const { wider, revoked, ...changes } = row!;
  const notes = [
    ...(JSON.parse(wider) as string[]).map(
      (id) =>
        `The consumer ${JSON.stringify(id)} keeps fact types that its entry lacks. To narrow it, run \`factline consumers scope\`.`,
    ),
    ...(JSON.parse(revoked) as object[]).map(
      (identity) =>
        `The identity ${JSON.stringify(identity)} stays revoked. To allow it again, run \`factline revoke --undo\` and register.`,
    ),
  ];
  return notes.length ? { ...changes, notes } : changes;
}

type Amendment =
  `consumer.${"activate" | "deactivate" | "scope" | "delete" | "restore"}` | `identity.${"revoke" | "reinstate"}`;

/** Makes, and audits, a change that `register` never would. Gives whether there was anything to change. */
export async function amendRegistry(
  system: SystemQueries,
  action: Amendment,
  target: object,
  by: Authority,
): Promise<boolean> {
  const { actor, reason } = checkedAuthority(by);
  const [row] = await run<{ changed: number }>(
    system,
    sql`select factline.amend_registry(${action}, ${JSON.stringify(target)}::jsonb, ${actor}, ${reason}) as changed`,
  );
  return row!.changed > 0;
}
