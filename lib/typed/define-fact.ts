import type { StandardSchemaV1 } from "@standard-schema/spec";
import { FactError } from "../fact/errors.js";
import type { DeliveredFact, Fact } from "../fact/fact.js";
import { assertId } from "../fact/ids.js";
import { assertKnownKeys, wholeNumber } from "../fact/options.js";
import { type AppendedFact, appendFactIntent, type AppendOptions } from "../outbox/append.js";
import type { FactIntent } from "../outbox/intent.js";
import { transactionEnded } from "../postgres/pooled-transaction.js";
import type { FactTransaction } from "../postgres/transaction.js";
import { type FactHandler, handlerOf, type Handling, type Steps } from "./handler.js";
import { parsePayload, storedPayload } from "./payload.js";
import { assertUpcasts, upcastPayload, type Upcasts } from "./schema-versions.js";

export interface FactOptions {
  /** By default the type up to its first dot. */
  sourceDomain?: string;
  /** 1 by default. A later one is stored as `metadata.schemaVersion`. */
  schemaVersion?: number;
  upcast?: Upcasts;
}

/** A fact as its owner states it, less what its definition knows. */
export type TypedIntent<Input> = Omit<FactIntent<Input>, "factType" | "sourceDomain">;

export type TypedFact<Type extends string, Payload> = DeliveredFact<Payload> & { factType: Type };

export interface FactDefinition<Type extends string = string, Input = unknown, Payload = unknown> {
  readonly factType: Type;
  readonly sourceDomain: string;
  readonly schemaVersion: number;
  /** Checks the payload, and appends the fact in the caller's transaction. */
  append(tx: FactTransaction, fact: TypedIntent<Input>, options?: AppendOptions): Promise<AppendedFact>;
  /** Checks the payload, and gives the fact for whatever appends many at once. */
  intent(fact: TypedIntent<Input>): Promise<FactIntent>;
  /** A stored fact with its payload upcast and parsed. */
  parse<Stored extends Fact>(fact: Stored): Promise<Omit<Stored, "payload"> & { factType: Type; payload: Payload }>;
  /** What a consumer does with this fact: an entry for `defineConsumer`'s `on`. */
  handle<Tx extends FactTransaction = FactTransaction>(
    apply: (tx: Tx, fact: TypedFact<Type, Payload>) => unknown,
  ): FactHandler<Tx>;
  handle<Tx extends FactTransaction = FactTransaction, Prepared = undefined>(
    steps: Steps<Tx, TypedFact<Type, Payload>, Prepared>,
  ): FactHandler<Tx>;
}

/** The fact that a definition's handlers get. */
export type FactOf<Definition> =
  Definition extends FactDefinition<infer Type, never, infer Payload> ? TypedFact<Type, Payload> : never;

/** A `pg` or Neon pool gives a client a new `release` each time that it lends it. */
function loanOf(tx: FactTransaction | undefined): unknown {
  return Object.getOwnPropertyDescriptor(tx ?? {}, "release")?.value;
}

/** Gives a fact type a schema, from any library that implements Standard Schema. */
export function defineFact<const Type extends string, Input, Payload>(
  factType: Type,
  schema: StandardSchemaV1<Input, Payload>,
  options: FactOptions = {},
): FactDefinition<Type, Input, Payload> {
  assertId(factType, "The fact's type", "INVALID_OPTION");
  assertKnownKeys(options, ["sourceDomain", "schemaVersion", "upcast"], `The options of ${factType}`);
  if (typeof schema?.["~standard"]?.validate !== "function") {
    throw new FactError("INVALID_OPTION", `${factType} needs a Standard Schema, such as one of zod or valibot.`);
  }
  const { sourceDomain = factType.split(".")[0]!, upcast = {} } = options;
  assertId(sourceDomain, "sourceDomain", "INVALID_OPTION");
  const schemaVersion = wholeNumber(options.schemaVersion ?? 1, "schemaVersion", 1, 1000);
  assertUpcasts(factType, schemaVersion, upcast);

  function assertOwn(fact: Partial<Pick<Fact, "factType" | "sourceDomain">>): void {
    if ((fact.factType ?? factType) === factType && (fact.sourceDomain ?? sourceDomain) === sourceDomain) return;
    throw new FactError("INVALID_FACT", `This fact names another type or domain than ${factType} in ${sourceDomain}.`);
  }

  const definition: FactDefinition<Type, Input, Payload> = {
    factType,
    sourceDomain,
    schemaVersion,
    async append(tx, fact, appendOptions) {
      const loan = loanOf(tx);
      const intent = await definition.intent(fact);
      // While an asynchronous schema ran, a bare client may have passed to another transaction.
      if (loanOf(tx) !== loan) throw transactionEnded();
      return appendFactIntent(tx, intent, appendOptions);
    },
    async intent(fact) {
      if (typeof fact !== "object" || fact === null) throw new FactError("INVALID_FACT", "A fact must be an object.");
      assertOwn(fact as FactIntent);
      const payload = await storedPayload(schema, fact.payload, factType);
      // Metadata that was copied from another fact must not bring that fact's schema version along.
      const versioned = schemaVersion > 1 || fact.metadata?.schemaVersion !== undefined;
      const metadata = versioned ? { ...fact.metadata, schemaVersion } : fact.metadata;
      return { ...fact, factType, sourceDomain, payload, metadata };
    },
    async parse(fact) {
      assertOwn(fact);
      const stored = await upcastPayload(fact, schemaVersion, upcast);
      const problem = `This ${factType} does not fit its schema. Deploy a schema or an upcast that takes it.`;
      return { ...fact, factType, payload: (await parsePayload(schema, stored, problem)) as Payload };
    },
    handle: <Tx extends FactTransaction, Prepared>(handling: Handling<Tx, TypedFact<Type, Payload>, Prepared>) =>
      handlerOf(definition, handling),
  };
  return definition;
}
