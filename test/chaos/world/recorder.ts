import type { Committed, Delivery, FactKey, History, Marked, Receipt, Restore } from "../checker/history.js";
import { idKey } from "../checker/keys.js";
import { Timeline } from "../checker/timeline.js";
import { type Part, type Service, SERVICES } from "../plan/cast.js";
import type { PlannedFact, PlannedTransaction } from "../plan/workload.js";
import type { Database, Queryable } from "./cluster.js";
import type { Message } from "./fifo-queue.js";
import type { FactsBody } from "./forger.js";
import { readRows, readState, type Rows } from "./rows.js";

function deliveriesOf(body: string): Delivery[] {
  const { tenantId, consumerId, references = [] }: FactsBody = JSON.parse(body);
  return references.map(([factId]) => ({ tenantId, consumerId, factId }));
}

function marksOf({ tenantId, facts }: PlannedTransaction): Marked[] {
  return facts.map(({ factId, payload }) => ({ tenantId, factId, mark: payload.mark }));
}

/** Gathers the history in memory, out of every restore's reach. It only ever reads the databases. */
export class Recorder {
  readonly restores: Restore[] = [];
  readonly timeline = new Timeline(this.restores);
  /** The operator adds to these. */
  readonly actions: Pick<History, "consumers" | "skips" | "voided" | "erasures" | "revived" | "reconciledAt"> = {
    consumers: [],
    skips: [],
    voided: [],
    erasures: [],
    revived: [],
    reconciledAt: 0,
  };
  /** The consumers that have been deleted at some time. */
  readonly deleted = new Set<string>();
  readonly #planned = new Map<string, PlannedFact>();
  readonly #marks = new Set<string>();
  readonly #acknowledged: Marked[][] = [];
  readonly #refusedAppends: Marked[][] = [];
  readonly #sent = new Set<string>();
  readonly #receipts: Promise<Receipt[]>[] = [];
  readonly #takenAway: Rows[] = [];

  constructor(
    private readonly databases: Record<Part, Database>,
    workload: PlannedTransaction[][],
  ) {
    for (const { tenantId, facts } of workload.flat()) {
      for (const fact of facts) {
        this.#planned.set(idKey({ tenantId, factId: fact.factId }), fact);
        this.#marks.add(fact.payload.mark);
      }
    }
  }

  planned(fact: FactKey): PlannedFact | undefined {
    return this.#planned.get(idKey(fact));
  }

  isPlanned(mark: string): boolean {
    return this.#marks.has(mark);
  }

  /** The marks of the facts whose trouble ends with the healing. */
  curable(): string[] {
    const payloads = [...this.#planned.values()].map((fact) => fact.payload);
    return payloads.filter(({ trouble }) => trouble && trouble.kind !== "poison").map(({ mark }) => mark);
  }

  /** The writers' facts that restores took from the owner. */
  undone(): Committed[] {
    return this.#takenAway.flatMap((rows) => rows.committed).filter(({ mark }) => this.isPlanned(mark));
  }

  toldOfCommit(transaction: PlannedTransaction): void {
    this.#acknowledged.push(marksOf(transaction));
  }

  toldOfConflict(transaction: PlannedTransaction): void {
    this.#refusedAppends.push(marksOf(transaction));
  }

  accepted(body: string): void {
    this.#sent.add(body);
  }

  /** Looks at once, before catch-up can cover for it, whether the inbox knows the last fact of each message. */
  acknowledged(service: Service, messages: Message[]): void {
    const asked = messages
      .flatMap(({ forged, body }) => (forged ? [] : deliveriesOf(body).slice(-1)))
      .flatMap((delivery) => {
        const fact = this.planned(delivery);
        return fact ? [{ ...delivery, sourceDomain: fact.sourceDomain, streamId: fact.streamId }] : [];
      });
    if (asked.length === 0 || this.restores.length > 0) return;
    const looking = this.databases[service].observer.query<Receipt>({
      name: "receipts",
      text: `select "tenantId", "consumerId", "factId", coalesce((
               select highest_version from factline.platform_client_fact_watermark
               where (tenant_id, consumer_id, source_domain, stream_id) = ("tenantId", "consumerId", "sourceDomain", "streamId")
             ), 0)::float8 as highest
             from json_to_recordset($1) as asked
               ("tenantId" text, "consumerId" text, "factId" text, "sourceDomain" text, "streamId" text)`,
      values: [JSON.stringify(asked)],
    });
    this.#receipts.push(
      looking.then(
        // A restore rightly takes away what an inbox knew, and so does deleting its consumer.
        ({ rows }) => rows.filter(({ consumerId }) => this.restores.length === 0 && !this.deleted.has(consumerId)),
        // While Postgres is down there is nothing to see.
        () => [],
      ),
    );
  }

  /** Reads what a restore took away, from the database that it replaced. Gives how many rows that is. */
  async keepTakenAway(replaced: Queryable, { database, copiedAt }: Restore): Promise<number> {
    const rows = await readRows(replaced, database, copiedAt);
    this.#takenAway.push(rows);
    return rows.committed.length + rows.stored.length + rows.effects.length;
  }

  async history(): Promise<Omit<History, "forged" | "allClears">> {
    const databases = [...new Set(Object.values(this.databases))];
    const lasting = await Promise.all(databases.map(({ observer, name }) => readRows(observer, name, 0)));
    const states = await Promise.all(SERVICES.map((service) => readState(this.databases[service].observer)));
    const all = <Key extends keyof Rows>(key: Key) =>
      [...this.#takenAway, ...lasting]
        .flatMap((rows): { at: number }[] => rows[key])
        .sort((a, b) => a.at - b.at) as Rows[Key];

    return {
      ...this.actions,
      restores: this.restores,
      ledgerDatabase: this.databases.ledger.name,
      committed: all("committed"),
      stored: all("stored"),
      effects: all("effects"),
      snapshots: all("snapshots"),
      failures: all("failures"),
      refusals: all("refusals"),
      deadLetters: states.flatMap((state) => state.deadLetters),
      processed: states.flatMap((state) => state.processed),
      inOutbox: states.flatMap((state) => state.inOutbox),
      acknowledged: this.#acknowledged.flat(),
      refusedAppends: this.#refusedAppends,
      sent: [...this.#sent].flatMap(deliveriesOf),
      receipts: (await Promise.all(this.#receipts)).flat(),
    };
  }
}
