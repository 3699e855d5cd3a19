import { v5 as uuidv5 } from "uuid";
import { FactError } from "./errors.js";

export interface FollowUp {
  sourceDomain: string;
  factType: string;
  causedBy?: { factId: string };
}

/** Stored ids depend on it, and on the order of the names below. */
const NAMESPACE = "3f0c1d6e-8a47-4b52-9c1e-5d7b2a90e6f4";

/**
 * Names the facts that one call of a handler appends. A consumer whose database was restored applies facts again, and
 * gets the same ids again, so that the ledger knows its follow-ups for repeats. The stream and the payload are no part of
 * an id, because a handler may take them from a clock or a random number.
 */
export class FollowUps {
  /** Several facts were handled at once, and one of them appended a fact without saying which. */
  causeUnknown = false;
  /** Work that outlives the call is not the handler's. */
  over = false;
  #counts: Map<string, number> | undefined;
  #causes: Set<string> | undefined;

  constructor(
    private readonly inbox: { tenantId: string; consumerId: string },
    private readonly handled: readonly { factId: string }[],
  ) {}

  nextId({ sourceDomain, factType, causedBy }: FollowUp): string | undefined {
    if (this.over) return undefined;
    const name = [this.inbox.tenantId, this.inbox.consumerId, this.#causeOf(causedBy), sourceDomain, factType].join(
      "\t",
    );
    const count = ((this.#counts ??= new Map<string, number>()).get(name) ?? 0) + 1;
    this.#counts.set(name, count);
    return uuidv5(Buffer.from(`${name}\t${count}`), NAMESPACE);
  }

  #causeOf(causedBy: FollowUp["causedBy"]): string {
    if (this.handled.length === 1) return this.handled[0]!.factId;
    this.#causes ??= new Set(this.handled.map((fact) => fact.factId));
    if (causedBy && this.#causes.has(causedBy.factId)) return causedBy.factId;
    this.causeUnknown = true;
    throw new FactError(
      "CAUSE_UNKNOWN",
      "An append in applyBatch has neither causedBy nor a factId, so the batch runs again, one fact at a time.",
    );
  }
}
