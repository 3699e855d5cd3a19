import type { Facts } from "./facts.js";
import type { Anomaly, Committed, Effect, History } from "./history.js";
import { anomaly, deliveryKey, idKey, indexBy, markKey, streamKey } from "./keys.js";

const CONTENT = ["factId", "sourceDomain", "streamId", "factType", "fingerprint"] as const;

type Verdict = [kind: string, detail: string] | undefined;

const effectKey = (effect: { tenantId: string; mark: string | null; consumerId: string }): string =>
  `${markKey(effect)}\t${effect.consumerId}`;

/** Each effect is of a fact that committed, and comes once and in order among those that its database had then. */
export function* checkEffects(history: History, facts: Facts): Iterable<Anomaly> {
  const { timeline } = facts;
  const consumerOf = new Map(history.consumers.map((consumer) => [consumer.consumerId, consumer]));
  const turnOf = new Map(history.committed.map((commit, turn) => [commit, turn]));
  const skipsOf = indexBy(history.skips, deliveryKey);
  const snapshotsOf = indexBy(
    history.snapshots.flatMap((snapshot) => facts.coveredBy(snapshot).map(({ mark }) => ({ ...snapshot, mark }))),
    effectKey,
  );
  const latest = new Map<string, Effect>();
  const streams = new Map<string, { effect: Effect; commits: Committed[] }[]>();

  /** A fact that a restore took from its owner has no order with those that were appended after that restore. */
  const precedes = (one: Committed, other: Committed): boolean =>
    turnOf.get(one)! < turnOf.get(other)! && timeline.holds(one, other.at);

  function judgeVersion(effect: Effect, commits: Committed[]): Verdict {
    if (commits.some(({ version }) => version === effect.version)) return undefined;
    const renumbered =
      timeline.wasRestored(commits[0]!.database, effect.at) &&
      facts.storedOfId(idKey(effect)).some(({ version }) => version === effect.version);
    if (renumbered) return undefined;
    return ["altered", `its version was ${commits[0]!.version}, and arrived as ${effect.version}`];
  }

  function judgeOnce(effect: Effect): Verdict {
    const earlier = latest.get(effectKey(effect));
    if (earlier && timeline.holds(earlier, effect.at))
      return ["doubled", `${JSON.stringify(effect.mark)} was applied again`];
    latest.set(effectKey(effect), effect);
    if (snapshotsOf(effectKey(effect)).some((snapshot) => timeline.holds(snapshot, effect.at)))
      return ["doubled", "it was applied on top of a snapshot that has it"];
    if (skipsOf(deliveryKey(effect)).some((skip) => skip.confirmed && timeline.together(skip, effect)))
      return ["skip-undone", "it was applied, though the operator was told that it was skipped"];
    return undefined;
  }

  function judgeScope(effect: Effect): Verdict {
    const consumer = consumerOf.get(effect.consumerId);
    if (consumer && facts.visibilities(consumer, effect).some((answer) => answer !== "no")) return undefined;
    return ["out-of-scope", `it is a ${effect.factType}`];
  }

  function judgeOrder(effect: Effect, commits: Committed[]): Verdict {
    const key = `${streamKey(effect)}\t${effect.consumerId}`;
    const stream = streams.get(key) ?? [];
    streams.set(key, stream);
    while (stream.length && !timeline.holds(stream.at(-1)!.effect, effect.at)) stream.pop();
    const last = stream.at(-1);
    if (last && commits.every((commit) => last.commits.every((other) => precedes(commit, other))))
      return ["reordered", `it was applied after ${last.effect.factId}, which committed later`];
    stream.push({ effect, commits });
    return undefined;
  }

  function judge(effect: Effect): Verdict {
    if (effect.factTenantId !== effect.tenantId) return ["wrong-tenant", `it belongs to ${effect.factTenantId}`];
    const all = facts.commitsOfMark(markKey(effect));
    if (all.length === 0) return ["invented", "it was applied, and never committed"];
    const repeated = judgeOnce(effect);
    if (repeated) return repeated;
    const commits = all.filter((commit) => CONTENT.every((field) => commit[field] === effect[field]));
    if (commits.length === 0) {
      const changed = CONTENT.find((field) => effect[field] !== all[0]![field])!;
      return ["altered", `its ${changed} was ${all[0]![changed]}, and arrived as ${effect[changed]}`];
    }
    return judgeVersion(effect, commits) ?? judgeScope(effect) ?? judgeOrder(effect, commits);
  }

  for (const effect of history.effects) {
    const verdict = judge(effect);
    if (verdict) yield anomaly(verdict[0], effect, verdict[1]);
  }
}
