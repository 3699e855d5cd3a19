import { setTimeout as sleep } from "node:timers/promises";
import type { ConsumerEntry } from "factline";
import type { Scope } from "../checker/history.js";
import {
  APP_ID,
  CONSUMER_IDS,
  type ConsumerId,
  CONSUMERS,
  DOMAINS,
  FOLLOW_UPS,
  producerOf,
  STANDING_CONSUMERS,
  UNREGISTERED_TYPE,
} from "../plan/cast.js";
import type { Random } from "../plan/random.js";
import { allow, BY, type Desk } from "./desk.js";

type FactTypes = Scope["factTypes"];
type Start = "beginning" | "now";

/** What one deploy registers. */
interface Release {
  consumers: Partial<Record<ConsumerId, { factTypes: FactTypes; start: Start }>>;
  hasLateType: boolean;
}

const FIRST: Release = {
  consumers: Object.fromEntries(
    STANDING_CONSUMERS.map((id) => [id, { factTypes: CONSUMERS[id].factTypes, start: "beginning" }]),
  ),
  hasLateType: false,
};
/** A release from before the run, in which a consumer read less. */
const OLDER: Release = {
  ...FIRST,
  consumers: { ...FIRST.consumers, edited: { factTypes: ["shipped"], start: "beginning" } },
};

function union(one: FactTypes, other: FactTypes): FactTypes {
  return one === "*" || other === "*" ? "*" : [...new Set([...one, ...other])];
}

/** Changes the registry, and records the scopes that each change is promised to give. */
export class Registrar {
  readonly #releases = [OLDER, FIRST];

  constructor(
    private readonly desk: Desk,
    private readonly ownerQueue: string,
  ) {
    const { consumers } = desk.recorder.actions;
    for (const id of CONSUMER_IDS)
      consumers.push({ consumerId: id, sourceDomain: CONSUMERS[id].sourceDomain, scopes: [] });
  }

  get #current(): Release {
    return this.#releases.at(-1)!;
  }

  /** The consumers that the ledger knows now. A restore may have taken one away. */
  registered(): ConsumerId[] {
    return CONSUMER_IDS.filter((consumerId) => this.#scopeOf(consumerId));
  }

  startedNow(consumerId: ConsumerId): boolean {
    return this.#current.consumers[consumerId]?.start === "now";
  }

  /** Registers the current release. */
  deploy(): Promise<void> {
    return this.#register(this.#current);
  }

  rollBack(random: Random): Promise<void> {
    return this.#register(random.pick(this.#releases.slice(0, -1)));
  }

  /** Gives whether it was new. */
  async add(consumerId: ConsumerId, start: Start): Promise<boolean> {
    if (this.#current.consumers[consumerId]) return false;
    this.#release(consumerId, CONSUMERS[consumerId].factTypes, start);
    await this.deploy();
    return true;
  }

  async addLateType(): Promise<void> {
    if (!this.#current.hasLateType) this.#releases.push({ ...this.#current, hasLateType: true });
    await this.desk.insist(() => this.desk.ledger.register({ sources: { orders: [UNREGISTERED_TYPE] } }));
  }

  async editScope(consumerId: ConsumerId, factTypes: FactTypes): Promise<void> {
    this.#release(consumerId, factTypes, this.#current.consumers[consumerId]!.start);
    const span = await this.#spanOf(() => this.#admin(consumerId).consumers.scope({ consumerId, factTypes }, BY));
    this.#scopesOf(consumerId).push({ factTypes, ...span, ...this.desk.now("ledger") });
  }

  /** The consumer is to come back with its scopes as they were, so there is nothing to record. */
  async deleteAndRegister(consumerId: ConsumerId, afterMs: number): Promise<void> {
    const { desk } = this;
    const { consumers } = this.#admin(consumerId);
    const entry = this.#entryOf(
      consumerId,
      this.#scopeOf(consumerId)!.factTypes,
      this.#current.consumers[consumerId]!.start,
    );
    desk.recorder.deleted.add(consumerId);
    await desk.insist(() => consumers.delete(consumerId, BY).catch(allow("CONSUMER_NOT_REGISTERED")));
    await sleep(afterMs);
    await desk.insist(async () => {
      const registered = await desk.ledger.register({ consumers: [entry] }).catch(allow("CONSUMER_DELETED"));
      if (!registered) await consumers.restore(consumerId, BY);
    });
  }

  async pause(target: { consumerId: string; tenantId?: string }): Promise<void> {
    await this.desk.insist(() => this.desk.ledger.deactivate(target, BY));
  }

  async resume(target: { consumerId: string; tenantId?: string }): Promise<void> {
    await this.desk.insist(() => this.desk.ledger.activate(target, BY));
  }

  /** Sends the consumer the tenant's last positions again. Gives whether it could: a lagging consumer is paused. */
  async replay(tenantId: string, consumerId: string, positions: number): Promise<boolean> {
    const afterPosition = Math.max(0, ((await this.#positions())[tenantId] ?? 0) - positions);
    const replay = () => this.desk.ledger.reader(tenantId, consumerId).replay({ afterPosition, ...BY });
    return (await this.desk.insist(() => replay().then(() => true, allow("CONSUMER_INACTIVE")))) ?? false;
  }

  #admin(consumerId: ConsumerId) {
    return this.desk.admin(producerOf(consumerId), CONSUMERS[consumerId].service);
  }

  #release(consumerId: ConsumerId, factTypes: FactTypes, start: Start): void {
    const { consumers } = this.#current;
    this.#releases.push({ ...this.#current, consumers: { ...consumers, [consumerId]: { factTypes, start } } });
  }

  #entryOf(consumerId: ConsumerId, factTypes: FactTypes, start: Start): ConsumerEntry {
    const { sourceDomain, service } = CONSUMERS[consumerId];
    const queue = service === "owner" ? this.ownerQueue : undefined;
    return { consumerId, sourceDomain, factTypes, start, queue, replayAllowed: true };
  }

  async #register({ consumers, hasLateType }: Release): Promise<void> {
    const anyTenant = { tenantId: "*", appId: APP_ID };
    const sources = {
      orders: [...Object.keys(DOMAINS.orders), ...(hasLateType ? [UNREGISTERED_TYPE] : [])],
      people: Object.keys(DOMAINS.people),
      [FOLLOW_UPS.sourceDomain]: FOLLOW_UPS.factTypes,
    };
    const wanted = CONSUMER_IDS.flatMap((id) => (consumers[id] ? [{ id, ...consumers[id] }] : []));
    const span = await this.#spanOf(() =>
      this.desk.ledger.register({
        tenants: "*",
        sources,
        consumers: wanted.map(({ id, factTypes, start }) => this.#entryOf(id, factTypes, start)),
        producers: [{ ...anyTenant, subject: "relay", sourceDomains: Object.keys(sources) }],
        readers: CONSUMER_IDS.map((consumerId) => ({ ...anyTenant, subject: consumerId, consumerId })),
      }),
    );
    for (const { id, factTypes, start } of wanted) {
      const known = this.#scopeOf(id);
      // Registering only ever widens a scope.
      const widened = union(known?.factTypes ?? [], factTypes);
      if (known && String(widened) === String(known.factTypes)) continue;
      const from = known || start === "now" ? span : { earliest: {}, latest: {} };
      this.#scopesOf(id).push({ factTypes: widened, ...from, ...this.desk.now("ledger") });
    }
  }

  #scopesOf(consumerId: ConsumerId): Scope[] {
    return this.desk.recorder.actions.consumers.find((consumer) => consumer.consumerId === consumerId)!.scopes;
  }

  #scopeOf(consumerId: ConsumerId): Scope | undefined {
    return this.#scopesOf(consumerId).findLast((scope) => this.desk.recorder.timeline.lasted(scope));
  }

  async #spanOf(change: () => Promise<unknown>): Promise<Pick<Scope, "earliest" | "latest">> {
    const earliest = await this.#positions();
    await this.desk.insist(change);
    return { earliest, latest: await this.#positions() };
  }

  async #positions(): Promise<Record<string, number>> {
    const query = "select tenant_id, position::int from factline.platform_fact_log";
    const rows = await this.desk.look<{ tenant_id: string; position: number }>("ledger", query);
    return Object.fromEntries(rows.map((row) => [row.tenant_id, row.position]));
  }
}
