import { setTimeout as sleep } from "node:timers/promises";
import type { Anomaly } from "../checker/history.js";
import { Desk } from "../operator/desk.js";
import { Registrar } from "../operator/registrar.js";
import type { Part, Shape } from "../plan/cast.js";
import type { Random } from "../plan/random.js";
import type { Note, Role } from "../worker/protocol.js";
import { Backups } from "./backups.js";
import type { Cluster, Database } from "./cluster.js";
import { environments } from "./environment.js";
import { Fleet } from "./fleet.js";
import { Forger } from "./forger.js";
import { startLedgerFront } from "./ledger-front.js";
import type { Recorder } from "./recorder.js";
import { arnOf, type Sqs, startSqs } from "./sqs.js";
import { Switchboard, Tally } from "./switchboard.js";
import { InboxTrigger } from "./trigger.js";
import { Wire } from "./wire.js";

export interface WorldOptions {
  cluster: Cluster;
  databases: Record<Part, Database>;
  recorder: Recorder;
  bundle: string;
  shape: Shape;
  tenants: string[];
  random: Random;
}

const SANDBOXES: Record<Role, number> = {
  writer: 1,
  relay: 2,
  inbox: 2,
  sweep: 2,
  "ledger-relay": 1,
  "ledger-api": 2,
  "owner-inbox": 1,
  "owner-sweep": 1,
  "consumer-relay": 1,
};
const TIMEOUT_MS = 30_000;
/** A relay keeps 8 s in reserve. One that goes round and round a restore's held facts then stops after 2 s. */
const RELAY_TIMEOUT_MS = 10_000;
const POLL_MS = 5;

export function rolesOf(shape: Shape): Role[] {
  return (Object.keys(SANDBOXES) as Role[]).filter((role) => shape === "http" || !role.startsWith("ledger-"));
}

/** One deployment of the product, and everything around it that can go wrong. */
export class World {
  readonly faults = new Switchboard();
  /** What the handlers logged as warnings and errors, and what the operator was told. */
  readonly log = new Tally();
  readonly anomalies: Anomaly[] = [];
  readonly fleets = new Map<Role, Fleet>();
  readonly forger: Forger;
  readonly desk: Desk;
  readonly backups: Backups;
  readonly wire: Wire;
  sqs!: Sqs;
  registrar!: Registrar;
  triggers: InboxTrigger[] = [];
  /** Settles once every restart, copy and restore that has been asked for is over. */
  postgresIsUp: Promise<unknown> = Promise.resolve();
  readonly #strikes = new Tally();
  readonly #cured: string[] = [];
  readonly #troubled: string[];
  #still = false;
  readonly #closers: (() => unknown)[] = [];

  constructor(readonly options: WorldOptions) {
    this.#troubled = options.recorder.curable();
    this.forger = new Forger(options.tenants);
    this.desk = new Desk(options.databases, options.recorder, this.log, () => this.postgresIsUp);
    this.backups = new Backups(options.cluster, options.recorder);
    this.wire = new Wire({
      port: options.cluster.postgres.port,
      isAway: (database) => this.faults.isOut(`${database}-database-away`),
    });
    this.#closers.push(() => this.wire.close());
  }

  async start(): Promise<void> {
    const { faults, forger, options } = this;
    const { shape, databases, recorder } = options;
    const sqs = (this.sqs = await startSqs({ faults, forger, onAccepted: (body) => recorder.accepted(body) }));
    const front = await startLedgerFront(faults, () => this.fleet("ledger-api"));
    this.#closers.push(sqs.close, front.close);
    this.registrar = new Registrar(this.desk, sqs.urlOf("owner.fifo"));
    await this.registrar.deploy();
    const wire = await this.wire.address();
    const environmentOf = await environments(shape, { databases, sqs, wire, ledgerUrl: front.baseUrl });
    const batchSize = String(options.random.pick([200, 500, 1000]));

    for (const role of rolesOf(shape)) {
      const fleet = new Fleet({
        bundle: options.bundle,
        role,
        size: SANDBOXES[role],
        environment: (worker) => ({ ...environmentOf(role, worker), CHAOS_BATCH_SIZE: batchSize }),
        timeoutMs: () =>
          (role === "writer" ? undefined : faults.strike("deadline-near")?.int(20, 400)) ??
          (role.endsWith("relay") ? RELAY_TIMEOUT_MS : TIMEOUT_MS),
        cured: () => (faults.healed ? this.#troubled : this.#cured),
        onNote: (note) => this.#hear(note),
        onLog: (line) => this.log.add(`${role}: ${line}`),
        onCrash: (detail) => this.anomalies.push({ kind: "crashed", detail }),
      });
      this.fleets.set(role, fleet);
      this.#closers.unshift(() => fleet.stop());
    }
    this.triggers = (
      [
        ["consumer", "inbox"],
        ["owner", "owner-inbox"],
      ] as const
    ).map(
      ([service, role]) =>
        new InboxTrigger(sqs.queues[service], arnOf(service), this.fleet(role), faults, (batch) =>
          recorder.acknowledged(service, batch),
        ),
    );
    const polling = setInterval(() => this.#poll(), POLL_MS);
    this.#closers.unshift(() => clearInterval(polling));
  }

  fleet(role: Role): Fleet {
    return this.fleets.get(role)!;
  }

  /** Fires a function's schedule. */
  async tick(role: Role): Promise<void> {
    await this.fleets.get(role)?.invoke({ source: "aws.events", "detail-type": "Scheduled Event", detail: {} });
  }

  /** Runs work that takes Postgres or a database down, after any other such work. */
  takeDown<T>(work: () => Promise<T>): Promise<T> {
    const result = this.postgresIsUp.then(work);
    this.postgresIsUp = result.catch(() => {});
    return result;
  }

  /** Looks at the world while no function runs. */
  async whileStill<T>(look: () => Promise<T>): Promise<T> {
    this.#still = true;
    while ([...this.fleets.values()].some((fleet) => fleet.load > 0)) await sleep(POLL_MS);
    return look().finally(() => (this.#still = false));
  }

  /** Ends a fact's planted trouble early. */
  cure(mark: string): void {
    this.#cured.push(mark);
  }

  async close(): Promise<void> {
    for (const close of this.#closers.splice(0)) await close();
    await this.postgresIsUp;
  }

  #poll(): void {
    if (this.#still) return;
    for (const trigger of this.triggers) trigger.poll();
    for (const name of this.sqs.wakeUps) {
      const relay = this.fleet(name as Role);
      if (relay.idle === 0) continue;
      this.sqs.wakeUps.delete(name);
      void relay.invoke({ Records: [{ body: "", eventSource: "aws:sqs" }] });
    }
  }

  #hear(note: Note): void {
    if ("trouble" in note) {
      const { trouble, mark } = note;
      // A troubled fact counts once, however often it fails.
      if (!this.#strikes.has(mark)) this.faults.fired.add(`apply-${trouble.kind}`);
      this.#strikes.add(mark);
      if (trouble.kind !== "poison" && this.#strikes.get(mark) === trouble.times) this.cure(mark);
    } else if (this.faults.strike("reference-comes-early")) {
      const { tenantId, factId, digest } = note.uncommitted;
      const body = this.forger.facts({ tenantId, consumerId: "everything", references: [[factId, digest]] });
      // Often enough to make a dead letter of it.
      for (const group of ["a", "b", "c"]) this.sqs.queues.consumer.put(group, body, { forged: true });
    }
  }
}
