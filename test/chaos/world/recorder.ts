import type { Committed, Delivery, FactKey, History, Receipt, Reference } from "../checker/history.js";
import { CONSUMER_IDS, UNREGISTERED_TYPE } from "../plan/cast.js";
import type { PlannedFact, PlannedTransaction } from "../plan/workload.js";
import type { Database, Part } from "./cluster.js";
import type { Message } from "./fifo-queue.js";
import type { FactsBody } from "./forger.js";
import type { Operator } from "./operator.js";

const keyOf = ({ tenantId, factId }: FactKey): string => `${tenantId}\t${factId}`;

function deliveriesOf(body: string): Delivery[] {
  const { tenantId, consumerId, references = [] }: FactsBody = JSON.parse(body);
  return references.map(([factId]) => ({ tenantId, consumerId, factId }));
}

function plantedIn({ factType, payload: { trouble } }: PlannedFact): Committed["planted"] {
  if (factType === UNREGISTERED_TYPE) return { as: "refusal" };
  const as = trouble?.kind === "rejects" || trouble?.kind === "poison" ? "rejection" : "fault";
  return trouble && { consumerId: trouble.consumerId, as };
}

/** Gathers the history. It only ever reads the databases. */
export class Recorder {
  readonly #planned = new Map<string, PlannedFact>();
  readonly #acknowledged: FactKey[] = [];
  readonly #sent = new Set<string>();
  readonly #receipts: Promise<Receipt[]>[] = [];

  constructor(
    private readonly databases: Record<Part, Database>,
    workload: PlannedTransaction[][],
  ) {
    for (const { tenantId, facts } of workload.flat()) {
      for (const fact of facts) this.#planned.set(keyOf({ tenantId, factId: fact.factId }), fact);
    }
  }

  /** The serials of the facts whose trouble ends with the healing. */
  curable(): number[] {
    const payloads = [...this.#planned.values()].map((fact) => fact.payload);
    return payloads.filter(({ trouble }) => trouble && trouble.kind !== "poison").map(({ serial }) => serial);
  }

  toldOfCommit({ tenantId, facts }: PlannedTransaction): void {
    for (const { factId } of facts) this.#acknowledged.push({ tenantId, factId });
  }

  accepted(body: string): void {
    this.#sent.add(body);
  }

  /** Looks at once, before catch-up can cover for it, whether the inbox knows the last fact of each message. */
  acknowledged(messages: Message[]): void {
    const asked = messages
      .flatMap(({ forged, body }) => (forged ? [] : deliveriesOf(body).slice(-1)))
      .map((delivery) => {
        const { sourceDomain, streamId } = this.#planned.get(keyOf(delivery))!;
        return { ...delivery, sourceDomain, streamId };
      });
    if (asked.length === 0) return;
    const looking = this.databases.consumer.observer.query<Receipt>({
      name: "receipts",
      text: `select "tenantId", "consumerId", "factId", coalesce((
               select highest_version from factline.platform_client_fact_watermark
               where (tenant_id, consumer_id, source_domain, stream_id) = ("tenantId", "consumerId", "sourceDomain", "streamId")
             ), 0)::float8 as highest
             from json_to_recordset($1) as asked
               ("tenantId" text, "consumerId" text, "factId" text, "sourceDomain" text, "streamId" text)`,
      values: [JSON.stringify(asked)],
    });
    // While Postgres is down there is nothing to see.
    this.#receipts.push(
      looking.then(
        ({ rows }) => rows,
        () => [],
      ),
    );
  }

  async history(operator: Operator, forged: Reference[]): Promise<History> {
    const read = async (part: Part, text: string) => (await this.databases[part].observer.query(text)).rows;
    const inLedger = await read(
      "ledger",
      `select tenant_id as "tenantId", fact_id as "factId", position::int, submission is null as tombstone from factline.platform_fact`,
    );
    const ledgerRows = new Map(inLedger.map((row) => [keyOf(row), row]));
    const written = await read("owner", "select tenant_id, fact from chaos.committed order by turn");
    const committed = written.map(({ tenant_id: tenantId, fact }): Committed => {
      const key = keyOf({ tenantId, factId: fact.factId });
      const position = ledgerRows.get(key)?.position ?? null;
      return Object.assign(fact, { tenantId, position, planted: plantedIn(this.#planned.get(key)!) });
    });
    const erased = committed.filter(
      (fact) =>
        ledgerRows.get(keyOf(fact))?.tombstone &&
        operator.erased.some((stream) =>
          Object.entries(stream).every(([name, value]) => fact[name as keyof Committed] === value),
        ),
    );
    const effects = await read("consumer", "select tenant_id, facts from chaos.effect order by turn");

    return {
      committed,
      acknowledged: this.#acknowledged,
      effects: effects.flatMap(({ tenant_id: tenantId, facts }) =>
        JSON.parse(facts).map((effect: object) => Object.assign(effect, { tenantId })),
      ),
      consumers: operator.consumers,
      failures: (await read("consumer", "select failure from chaos.failure")).map((row) => row.failure),
      refusals: (await read("owner", "select refusal from chaos.refusal")).map((row) => row.refusal),
      deadLetters: await read(
        "consumer",
        `select tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId", digest
         from factline.platform_client_fact_dead_letter where dead_lettered_at is not null`,
      ),
      processed: await read(
        "consumer",
        `select tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId", digest
         from factline.platform_client_fact_processed`,
      ),
      forged,
      sent: [...this.#sent].flatMap(deliveriesOf),
      receipts: (await Promise.all(this.#receipts)).flat(),
      skipped: [
        ...operator.skipped,
        ...erased.flatMap(({ tenantId, factId }) =>
          CONSUMER_IDS.map((consumerId) => ({ tenantId, factId, consumerId })),
        ),
      ],
    };
  }
}
