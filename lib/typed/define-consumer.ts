import { FactError } from "../fact/errors.js";
import type { DeliveredFact } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { assertKnownKeys } from "../fact/options.js";
import type { Consumer, ConsumerHandlers } from "../inbox/consumer.js";
import type { ConsumerEntry } from "../ledger/registry.js";
import type { FactTransaction } from "../postgres/transaction.js";
import type { FactOf } from "./define-fact.js";
import type { FactHandler, Readable } from "./handler.js";
import { sourcesOf } from "./registry-of.js";

interface Settings<Tx extends FactTransaction>
  extends
    Pick<Consumer<Tx>, "tenant" | "applyTimeoutMs" | "backoff">,
    Pick<ConsumerEntry, "start" | "queue" | "replayAllowed"> {
  id: string;
  /** Types that this consumer no longer takes. Those still in flight pass with no effect, where they would be parked. */
  retired?: readonly string[];
}

export interface ConsumerOptions<Tx extends FactTransaction> extends Settings<Tx> {
  /** One `definition.handle(...)` for each fact type. */
  on: readonly FactHandler<Tx>[];
  applyBatch?: undefined;
}

export interface BatchConsumerOptions<Tx extends FactTransaction, Definition> extends Settings<Tx> {
  on: readonly Definition[];
  /** Gets many facts at once, each stream's in order. */
  applyBatch: (tx: Tx, facts: FactOf<Definition>[]) => unknown;
}

/** Its two extra members are not enumerable, so `new FactInbox({ tenantId, tenant, trustedLookup, ...consumer })` works. */
export interface DefinedConsumer<Tx extends FactTransaction = FactTransaction> extends Consumer<Tx> {
  readonly registration: ConsumerEntry;
  /** The registry's `sources` that this consumer's facts imply. */
  readonly sources: Record<string, string[]>;
}

const KEYS = [
  "id",
  "on",
  "applyBatch",
  "tenant",
  "retired",
  "start",
  "queue",
  "replayAllowed",
  "applyTimeoutMs",
  "backoff",
];

/** Finds what handles a fact, or nothing for a retired type. Any other is a fault, which parks the fact. */
function finder<T>(
  id: string,
  byType: Map<string, T>,
  retired: readonly string[],
): (fact: DeliveredFact) => T | undefined {
  return ({ factType }) => {
    const found = byType.get(factType);
    if (found || retired.includes(factType)) return found;
    throw new FactError(
      "NO_HANDLER",
      `The consumer ${id} has no handler for ${factType}. Deploy one, or list the type under \`retired\` to pass it by. \`factline consumers scope\` stops further ones.`,
    );
  };
}

function perFact<Tx extends FactTransaction>({ id, on, retired = [] }: ConsumerOptions<Tx>): ConsumerHandlers<Tx> {
  const routes = new Map(on.map((handler) => handler()).map((route) => [route.definition.factType, route]));
  const routeOf = finder(id, routes, retired);
  const apply: ConsumerHandlers<Tx>["apply"] = async (tx, fact, prepared) => {
    const route = routeOf(fact);
    await route?.apply(tx, await route.definition.parse(fact), prepared);
  };
  if (![...routes.values()].some((route) => route.prepare)) return { apply };
  return {
    apply,
    prepares: (factType) => routes.get(factType)?.prepare !== undefined,
    async prepare(fact, context) {
      const route = routeOf(fact)!;
      return route.prepare!(await route.definition.parse(fact), context);
    },
  };
}

function inBatch<Tx extends FactTransaction>(options: BatchConsumerOptions<Tx, Readable>): ConsumerHandlers<Tx> {
  const { id, on, retired = [], applyBatch } = options;
  const definitionOf = finder(id, new Map(on.map((definition) => [definition.factType, definition])), retired);
  return {
    async applyBatch(tx, facts) {
      const parsed: DeliveredFact[] = [];
      for (const fact of facts) {
        const definition = definitionOf(fact);
        if (definition) parsed.push(await definition.parse(fact));
      }
      if (parsed.length > 0) await applyBatch(tx, parsed as never);
    },
  };
}

function definitionsOf({ id, on, applyBatch, retired = [] }: Options): Readable[] {
  const refuse = (problem: string): never => {
    throw new FactError("INVALID_OPTION", `The consumer ${id} ${problem}.`);
  };
  const fits = (entry: unknown): boolean => typeof (applyBatch ? (entry as Readable)?.parse : entry) === "function";
  if (!Array.isArray(on) || on.length === 0 || !on.every(fits))
    refuse("needs `on: [Fact.handle(...)]`, or else `on: [Fact]` together with `applyBatch`");
  if (!Array.isArray(retired)) refuse("needs a list of fact types as `retired`");
  for (const type of retired) assertId(type, "A retired type", "INVALID_OPTION");

  const definitions = on.map((entry) => (typeof entry === "function" ? entry().definition : entry));
  const types = [...definitions.map((definition) => definition.factType), ...retired];
  const twice = types.find((type, index) => types.indexOf(type) < index);
  if (twice) refuse(`lists ${twice} twice`);
  const domains = new Set(definitions.map((definition) => definition.sourceDomain));
  if (domains.size > 1) refuse(`has facts of the domains ${[...domains].join(" and ")}. Define a consumer for each`);
  return definitions;
}

type Options = ConsumerOptions<FactTransaction> | BatchConsumerOptions<FactTransaction, Readable>;

/** A consumer for all tenants, with its registry entry. */
export function defineConsumer<Tx extends FactTransaction = FactTransaction>(
  options: ConsumerOptions<Tx>,
): DefinedConsumer<Tx>;
export function defineConsumer<Definition extends Readable, Tx extends FactTransaction = FactTransaction>(
  options: BatchConsumerOptions<Tx, Definition>,
): DefinedConsumer<Tx>;
export function defineConsumer(options: Options): DefinedConsumer {
  assertKnownKeys(options, KEYS, "The options of defineConsumer");
  const { id: consumerId, tenant, applyTimeoutMs, backoff, start, queue, replayAllowed } = options;
  assertId(consumerId, "The consumer's id", "INVALID_OPTION");
  const definitions = definitionsOf(options);
  const registration: ConsumerEntry = {
    consumerId,
    sourceDomain: definitions[0]!.sourceDomain,
    factTypes: definitions.map((definition) => definition.factType),
    ...given({ start, queue, replayAllowed }),
  };
  const handlers = options.applyBatch ? inBatch(options) : perFact(options);
  return Object.defineProperties(
    { consumerId, ...handlers, ...given({ tenant, applyTimeoutMs, backoff }) } as DefinedConsumer,
    { registration: { value: registration }, sources: { value: sourcesOf(definitions) } },
  );
}

/** Without undefined members, which would overwrite others when the object is spread. */
function given<T extends object>(members: T): Partial<T> {
  return Object.fromEntries(Object.entries(members).filter(([, value]) => value !== undefined)) as Partial<T>;
}
