import type { Facts } from "./facts.js";
import type { Anomaly, Committed, History } from "./history.js";
import { anomaly, idKey, markKey, streamKey } from "./keys.js";

/** Within one life of its database, an id is one fact, a fact has one version, and versions follow commit order. */
export function* checkCommits({ committed }: History, facts: Facts): Iterable<Anomaly> {
  const { timeline } = facts;
  const streams = new Map<string, Committed[]>();
  for (const fact of committed) {
    const commits = facts.commitsOfId(idKey(fact));
    const first = commits.slice(0, commits.indexOf(fact)).find((each) => timeline.holds(each, fact.at));
    if (first && first.mark !== fact.mark) {
      yield anomaly("id-reused", fact, "an append with another payload succeeded");
    } else if (first) {
      // After a restore, a repeat may be told the new version that reconciling gave its fact.
      if (!timeline.wasRestored(fact.database, fact.at))
        yield anomaly("doubled", fact, "it was appended under two versions");
    } else {
      const stream = streams.get(streamKey(fact)) ?? [];
      while (stream.length && !timeline.holds(stream.at(-1)!, fact.at)) stream.pop();
      const head = stream.at(-1)?.version ?? 0;
      if (fact.version <= head) yield anomaly("reordered", fact, `version ${fact.version} committed after ${head}`);
      else stream.push(fact);
      streams.set(streamKey(fact), stream);
    }
  }
}

/** What the writers were told was true. */
export function* checkAnswers({ acknowledged, refusedAppends, revived }: History, facts: Facts): Iterable<Anomaly> {
  for (const fact of acknowledged) {
    if (facts.commitsOfMark(markKey(fact)).length > 0) continue;
    yield anomaly("lost", fact, "its writer was told that it had committed");
  }
  for (const fact of revived) yield anomaly("id-reused", fact, "an append succeeded after it was erased or voided");
  for (const append of refusedAppends) {
    const hasCause = append.some(
      (fact) => facts.isGivenUp(fact) || facts.commitsOfId(idKey(fact)).some(({ mark }) => mark !== fact.mark),
    );
    if (!hasCause) yield anomaly("causeless-failure", append[0]!, "its append threw FACT_ID_CONFLICT");
  }
}
