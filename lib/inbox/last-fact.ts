// A restore hands out versions and positions a second time, so a number does not say what a consumer has passed. Each
// watermark and confirmation therefore names its last fact. While the ledger has that, it has all that came before.
import { FactError } from "../fact/errors.js";
import type { FactReference, TrustedFact } from "../fact/fact.js";
import { MAX_BATCH_FACTS } from "../fact/limits.js";
import type { InboxContext } from "./context.js";

export interface LastFact {
  factId: string;
  /** The first characters of its digest. */
  digest: string;
  /** When the ledger was seen to have it. A fact that the ledger received later is not among those passed. */
  seenAt: number;
}

const DIGEST_CHARACTERS = 16;

/** As the column `last_fact` has it: digest, time in milliseconds, and id, between spaces. */
export function writeLastFact({ factId, digest }: FactReference, seenAt: number): string {
  return `${digest.slice(0, DIGEST_CHARACTERS)} ${seenAt} ${factId}`;
}

export function readLastFact(text: string): LastFact {
  const idAt = text.indexOf(" ", DIGEST_CHARACTERS + 1) + 1;
  const seenAt = Number(text.slice(DIGEST_CHARACTERS, idAt));
  return { factId: text.slice(idAt), digest: text.slice(0, DIGEST_CHARACTERS), seenAt };
}

export function hasDigest(lastFact: string, digest: string | undefined): boolean {
  return digest !== undefined && lastFact.startsWith(digest.slice(0, DIGEST_CHARACTERS));
}

/** The position that the ledger has each of these at, or nothing where it has lost the fact. */
export async function positionsOf(
  context: InboxContext,
  lastFacts: readonly string[],
): Promise<(number | undefined)[]> {
  const positions: (number | undefined)[] = [];
  const take = (fact: TrustedFact | null): unknown =>
    positions.push(hasDigest(lastFacts[positions.length]!, fact?.digest) ? fact!.position : undefined);
  while (positions.length < lastFacts.length) {
    const page = lastFacts.slice(positions.length, positions.length + MAX_BATCH_FACTS);
    (await context.lookupPage(page.map((text) => readLastFact(text).factId))).forEach(take);
  }
  return positions;
}

export function ledgerRestored(): FactError {
  return new FactError(
    "LEDGER_RESTORED",
    "The ledger has lost facts that this consumer has seen, as after a restore. Run `factline reconcile --all` with this consumer's database as DATABASE_URL_INBOX.",
  );
}
