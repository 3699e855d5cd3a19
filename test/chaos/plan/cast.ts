export const APP_ID = "chaos";

export const SHAPES = ["one-database", "ledger-database", "http"] as const;
export type Shape = (typeof SHAPES)[number];

/** The fact types of each domain, and how common each is. Those that are applied one by one cost most, and are rare. */
export const DOMAINS = {
  orders: { placed: 85, changed: 12, paid: 2, shipped: 1 },
  people: { joined: 1, left: 1 },
};
export type Domain = keyof typeof DOMAINS;

/** A type of `orders` that the registry lacks until an operator adds it, so that the ledger refuses it. */
export const UNREGISTERED_TYPE = "refunded";

/** The domain of the facts that consumers append. Its outbox is in their database. */
export const FOLLOW_UPS = { sourceDomain: "billing", factTypes: ["charged", "noted"] } as const;

export type Part = "owner" | "ledger" | "consumer";
/** The two services. Each has a database, with an outbox and an inbox in it, and a queue. */
export const SERVICES = ["owner", "consumer"] as const;
export type Service = (typeof SERVICES)[number];
export const DOMAINS_OF: Record<Service, string[]> = {
  owner: Object.keys(DOMAINS),
  consumer: [FOLLOW_UPS.sourceDomain],
};

export interface Member {
  service: Service;
  sourceDomain: string;
  factTypes: "*" | readonly string[];
  style: "apply" | "applyBatch" | "prepare";
  /** It appends follow-ups with no `factId`, and names their cause or leaves that to the inbox. */
  followUps?: "with-cause" | "without-cause";
}

const apart = { service: "consumer", sourceDomain: "orders" } as const;

const MEMBERS = {
  everything: { ...apart, factTypes: "*", style: "applyBatch" },
  payments: { ...apart, factTypes: ["paid"], style: "apply", followUps: "without-cause" },
  invoicer: { ...apart, factTypes: ["paid", "shipped"], style: "applyBatch", followUps: "with-cause" },
  auditor: { ...apart, factTypes: ["shipped"], style: "applyBatch", followUps: "without-cause" },
  /** Its scope is edited while facts flow. */
  edited: { ...apart, factTypes: ["changed", "shipped"], style: "applyBatch" },
  /** It is registered while facts flow. */
  latecomer: { ...apart, factTypes: ["changed", "paid"], style: "applyBatch" },
  mailer: { service: "owner", sourceDomain: "orders", factTypes: ["shipped"], style: "prepare" },
  directory: { service: "owner", sourceDomain: "people", factTypes: "*", style: "apply" },
  /** It is downstream of the follow-ups, and is not restored with those who append them. */
  bookkeeper: { service: "owner", sourceDomain: FOLLOW_UPS.sourceDomain, factTypes: "*", style: "applyBatch" },
} satisfies Record<string, Member>;
export type ConsumerId = keyof typeof MEMBERS;
export const CONSUMERS: Record<ConsumerId, Member> = MEMBERS;
export const CONSUMER_IDS = Object.keys(CONSUMERS) as ConsumerId[];
export const STANDING_CONSUMERS = CONSUMER_IDS.filter((consumerId) => consumerId !== "latecomer");

/** The service whose outbox has the facts that a consumer reads. */
export function producerOf(consumerId: ConsumerId): Service {
  return SERVICES.find((service) => DOMAINS_OF[service].includes(CONSUMERS[consumerId].sourceDomain))!;
}

/** How a handler can fail on a fact, and how common each way is. Only `poison` outlasts the healing. */
export const TROUBLES = {
  throws: 3,
  "throws-after-writing": 3,
  "bad-sql": 2,
  "swallows-sql-error": 2,
  "fails-at-commit": 2,
  deadlocks: 2,
  rejects: 4,
  poison: 2,
  hangs: 1,
  exits: 1,
};

export interface Trouble {
  consumerId: ConsumerId;
  kind: keyof typeof TROUBLES;
  /** In how many invocations it strikes before it is cured. */
  times: number;
}

export interface Payload {
  /** Unique in a run, and plain enough to find in a submission. A follow-up that is made again has the same one. */
  mark: string;
  text: string;
  values: unknown[];
  trouble?: Trouble;
}
