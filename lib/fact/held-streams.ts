import { type StreamVersion, streamKeyOf } from "./fact.js";
import { type IntakeResult, type PublishOptions, STREAM_HELD } from "./publisher.js";
import type { Submission } from "./submission.js";

/** The streams in which the ledger has refused a version. A relay's later facts must not pass the refused one. */
export class HeldStreams {
  readonly #firstRefused = new Map<string, number>();

  get isEmpty(): boolean {
    return this.#firstRefused.size === 0;
  }

  add(fact: StreamVersion): void {
    if (!this.holds(fact)) this.#firstRefused.set(streamKeyOf(fact), fact.version);
  }

  holds(fact: StreamVersion): boolean {
    return fact.version > (this.#firstRefused.get(streamKeyOf(fact)) ?? Infinity);
  }
}

export function codeOf(result: IntakeResult | undefined): string | undefined {
  return result && "code" in result ? result.code : undefined;
}

/** Offers facts that do not fit one call, a page at a time. A stream that is held in one page is held in the later ones. */
export async function offerInPages(
  pages: readonly Submission[][],
  { lastReceipt }: PublishOptions,
  offer: (page: Submission[]) => Promise<IntakeResult[]>,
): Promise<IntakeResult[]> {
  const held = new HeldStreams();
  const placeOf = ({ submission }: Submission): StreamVersion => JSON.parse(submission) as StreamVersion;
  const results: IntakeResult[] = [];
  for (const page of pages) {
    const free = held.isEmpty ? page : page.filter((fact) => !held.holds(placeOf(fact)));
    const answers = free.length ? await offer(free) : [];
    let next = 0;
    for (const fact of page) {
      const result = fact === free[next] ? answers[next++]! : { factId: fact.factId, ...STREAM_HELD };
      if (lastReceipt !== undefined && codeOf(result) === "STREAM_VERSION_CONFLICT") held.add(placeOf(fact));
      results.push(result);
    }
  }
  return results;
}
