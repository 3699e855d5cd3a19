import { residentConsumers } from "../inbox/operator/counts.js";
import { countQuarantine } from "../inbox/operator/quarantine.js";
import { subscriptions } from "../ledger/operator/counts.js";
import { checkInput, limitOf } from "./input.js";
import { byConsumer, byTenant, deliveryCounts, outboxCounts, readOpenWork } from "./open-work.js";
import { byText, sum } from "./paging.js";
import type { PartName } from "./parts.js";
import { type Site, Visit } from "./reach.js";
import { compareParts } from "./restores.js";
import type { Narrowing, Status, TenantStatus } from "./types.js";

/** Well beyond the longest back-off, so that a fact which is this late is not merely waiting for its turn. */
const OVERDUE_SECONDS = 900;

function worstFirst(a: TenantStatus, b: TenantStatus): number {
  const dead = ({ outbox, delivery }: TenantStatus): number => outbox.deadLetters + delivery.deadLetters;
  const retrying = ({ outbox, delivery }: TenantStatus): number => outbox.retrying + delivery.retrying;
  const age = ({ outbox, delivery }: TenantStatus): number => Math.max(outbox.oldestSeconds, delivery.lagSeconds);
  return dead(b) - dead(a) || retrying(b) - retrying(a) || age(b) - age(a) || byText(a.tenantId, b.tenantId);
}

const RECONCILE = "`factline reconcile --all`";
const AFTER_A_RESTORE = {
  ledger: `The ledger has lost facts, as after a restore. Run \`factline register\`, and then ${RECONCILE}.`,
  outbox: `The ledger has versions that their owner has not handed out, as after a restore of the owner. Run ${RECONCILE}.`,
  inbox: `A consumer's database is behind what it confirmed, as after a restore. Run ${RECONCILE}, and it catches up at once.`,
};
/** The codes in rows that tell of a restore, with the part that was restored. */
const RESTORE_CODES = new Map<string, PartName>([
  ["LEDGER_RESTORED", "ledger"],
  ["STREAM_VERSION_CONFLICT", "outbox"],
]);

/** What a calm answer would have no grounds for. One consumer's progress can be told without the outbox. */
function unchecked(
  { unreached, elsewhere }: Omit<Status, "attention">,
  outboxEmpty: boolean,
  consumerId?: string,
): string[] {
  const missing = unreached.filter(({ code }) => code === "NOT_CONFIGURED").map(({ part }) => part);
  if (outboxEmpty) missing.push("outbox");
  const names = [
    ...missing.filter((part) => part !== "outbox" || consumerId === undefined).map((part) => `the ${part}`),
    ...elsewhere.map((id) => `the inbox of ${id}`),
  ];
  return names.length
    ? [`Not checked: ${names.join(", ")}. Give each part's database, or accept a partial answer with --partial.`]
    : [];
}

function attentionFor({ outbox, delivery, quarantined, unreached }: Omit<Status, "attention">): string[] {
  const failing = delivery.deadLetters + delivery.retrying > 0;
  const overdue = `for more than ${OVERDUE_SECONDS / 60} minutes`;
  const findings = [
    ...unreached.map(
      ({ part, code }) => code !== "NOT_CONFIGURED" && `The ${part} does not answer. Run \`factline doctor\`.`,
    ),
    outbox.deadLetters && "The ledger has rejected facts. Run `factline failures --side outbox`.",
    outbox.retrying && "Facts are failing to reach the ledger. Run `factline failures --side outbox`.",
    outbox.oldestSeconds > OVERDUE_SECONDS && `Facts have been in the outbox ${overdue}. Check that the relay runs.`,
    delivery.queueErrors.length &&
      `A queue refuses messages (${delivery.queueErrors.join(", ")}). Run \`factline doctor\`.`,
    failing && "Consumers are failing on facts. Run `factline failures --side inbox`.",
    !failing &&
      delivery.lagSeconds > OVERDUE_SECONDS &&
      `Facts have waited for a consumer ${overdue}. ` +
        (delivery.blockedStreams ? "Run `factline blocked`." : "Check that the relay and the inbox run."),
    quarantined && "Messages are in quarantine. Run `factline quarantine`.",
  ];
  return findings.filter((finding) => typeof finding === "string");
}

/** Every database has the inbox's tables. A consumer that has confirmed facts, but never here, keeps its own elsewhere. */
async function consumersElsewhere(visit: Visit, consumers: Status["consumers"], tenantId?: string): Promise<string[]> {
  const resident = await visit.ask("inbox", ({ system }) => residentConsumers(system));
  const absent = consumers.filter(({ consumerId }) => resident?.includes(consumerId) === false);
  if (absent.length === 0) return [];
  const all = (await visit.ask("ledger", ({ system }) => subscriptions(system))) ?? [];
  const wanted = all.filter((each) => each.tenantId === (tenantId ?? each.tenantId));
  const positionsOf = (consumerId: string): number =>
    sum(wanted, (each) => (each.consumerId === consumerId ? each.positions : 0));
  return absent
    .filter(({ consumerId, unconfirmed, paused }) => positionsOf(consumerId) > unconfirmed + paused)
    .map(({ consumerId }) => consumerId);
}

export async function status(
  site: Site,
  options: Narrowing & { limit?: number; partial?: boolean } = {},
): Promise<Status> {
  checkInput(options, ["tenantId", "consumerId"], ["limit", "partial"]);
  const limit = limitOf(options);
  const visit = new Visit(site);
  const narrowed = options.tenantId !== undefined || options.consumerId !== undefined;
  const [work, { restores, outboxEmpty }, quarantined = 0] = await Promise.all([
    readOpenWork(visit, options),
    compareParts(visit, options),
    narrowed ? 0 : visit.ask("inbox", ({ system }) => countQuarantine(system)),
  ]);
  const tenants = byTenant(work).sort(worstFirst);
  const consumers = byConsumer(work).map(([consumerId, rows]) => ({ consumerId, ...deliveryCounts(rows) }));
  const counts = {
    outbox: outboxCounts(work.backlog),
    delivery: deliveryCounts(work.deliveries),
    quarantined,
    consumers,
    elsewhere: await consumersElsewhere(visit, consumers, options.tenantId),
    restores: restores.slice(0, limit),
    tenants: tenants.slice(0, limit),
    tenantsWithWork: tenants.length,
    unreached: visit.unreached(),
  };
  const restored = new Set([
    ...restores.map(({ part }) => part),
    ...work.codes.flatMap((code) => RESTORE_CODES.get(code) ?? []),
  ]);
  const attention = [
    ...[...restored].map((part) => AFTER_A_RESTORE[part]),
    ...attentionFor(counts),
    ...(options.partial ? [] : unchecked(counts, outboxEmpty, options.consumerId)),
  ];
  return { attention, ...counts };
}
