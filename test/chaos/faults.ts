import { setTimeout as sleep } from "node:timers/promises";
import { bootstrap } from "./operator/bootstrap.js";
import { mendOutbox, retryRejected, skipAndRetry, skipPoison } from "./operator/failures.js";
import { erase, prune } from "./operator/removal.js";
import { SERVICES, type Shape, SHAPES, STANDING_CONSUMERS } from "./plan/cast.js";
import { Random } from "./plan/random.js";
import { reuseErased, reusePruned, reuseUndone, reuseVoided } from "./reuse.js";
import { type Role, TIMES } from "./worker/protocol.js";
import type { Point } from "./world/wire.js";
import { rolesOf, type World } from "./world/world.js";

interface Fault {
  /** How often it is drawn. */
  weight: number;
  /** It is drawn once a run at most. */
  once?: true;
  shapes?: readonly Shape[];
  /** It is an operator's action. Those take turns. */
  byOperator?: true;
  /** Gives true if the fault has struck by the time it returns. One that lies in wait counts itself later. */
  inject(world: World, random: Random, kind: string): boolean | void | Promise<boolean | void>;
}

const ROLE_WEIGHTS: Record<Role, number> = {
  writer: 3,
  relay: 4,
  inbox: 6,
  sweep: 1,
  "ledger-api": 3,
  "ledger-relay": 1,
  "consumer-relay": 1,
  "owner-inbox": 1.5,
  "owner-sweep": 0.3,
};
const SPLIT = SHAPES.slice(1);
const SCOPES = [
  ["changed"],
  ["changed", "shipped"],
  ["changed", "paid"],
  ["paid", "shipped"],
  ["shipped"],
  "*",
] as const;

function roleIn(world: World, random: Random): Role {
  return random.weighted(
    Object.fromEntries(rolesOf(world.options.shape).map((role) => [role, ROLE_WEIGHTS[role]])),
  ) as Role;
}

const armed = (weight: number, shapes?: readonly Shape[]): Fault => ({
  weight,
  shapes,
  inject: (world, random, kind) => world.faults.arm(kind, random),
});

const outage = (weight: number, shapes?: readonly Shape[]): Fault => ({
  weight,
  shapes,
  inject: (world, random, kind) => world.faults.beginOutage(kind, random.int(50, 400)),
});

function trap(weight: number, point: Point, harm: "cut" | "kill" | "freeze"): Fault {
  function inject(world: World, random: Random, kind: string): void {
    const role = roleIn(world, random);
    const fleet = world.fleet(role);
    // Long enough, at times, for the leases and the deadline of `apply` to pass.
    const frozenMs = random.pick([100, TIMES.leaseMs + 100, TIMES.applyTimeoutMs + 100]);
    world.wire.traps.push({
      role,
      point,
      explicitOnly: role === "writer" || (role.endsWith("inbox") && random.chance(0.7)),
      skip: random.int(0, 8),
      cuts: harm !== "freeze",
      spring(worker) {
        if (harm !== "cut" && !fleet.signal(worker, harm === "kill" ? "SIGKILL" : "SIGSTOP")) return;
        if (harm === "freeze") setTimeout(() => fleet.signal(worker, "SIGCONT"), frozenMs);
        world.faults.fired.add(kind);
      },
    });
  }
  return { weight, inject };
}

function restart(crash: boolean): Fault {
  async function inject(world: World): Promise<boolean> {
    await world.takeDown(() => world.options.cluster.postgres.restart({ crash }));
    return true;
  }
  return { weight: crash ? 3 : 1, once: true, inject };
}

function byOperator(weight: number, act: (world: World, random: Random) => Promise<unknown>, once?: true): Fault {
  // An action that gives a count, or false, may have found nothing to do.
  return {
    weight,
    once,
    byOperator: true,
    inject: async (world, random) => Boolean((await act(world, random)) ?? true),
  };
}

/** Everything that the schedule can do to a run. The workload plants the handlers' own failures, and restores have a plan of their own. */
export const FAULTS: Record<string, Fault> = {
  "cut-in-statement": trap(8, "statement", "cut"),
  "cut-before-commit": trap(8, "before-commit", "cut"),
  "cut-during-commit": trap(8, "during-commit", "cut"),
  "cut-after-commit": trap(12, "after-commit", "cut"),
  "kill-in-statement": trap(1, "statement", "kill"),
  "kill-before-commit": trap(1, "before-commit", "kill"),
  "kill-during-commit": trap(1, "during-commit", "kill"),
  "kill-after-commit": trap(1.5, "after-commit", "kill"),
  "freeze-before-commit": trap(1, "before-commit", "freeze"),
  "kill-at-random": {
    weight: 2,
    async inject(world, random) {
      const fleet = world.fleet(roleIn(world, random));
      await sleep(random.int(0, 50));
      return fleet.busy().some((worker) => fleet.signal(worker, "SIGKILL"));
    },
  },
  "deadline-near": armed(2),
  "schedules-overlap": {
    weight: 4,
    inject(world, random) {
      const role = random.pick(["relay", "sweep"] as const);
      if (world.fleet(role).load > 0) return false;
      void Promise.all([world.tick(role), world.tick(role)]);
      return true;
    },
  },

  "all-connections-cut": { weight: 1, inject: (world) => world.wire.cutAll() > 0 },
  "postgres-restarts": restart(false),
  "postgres-crashes": restart(true),
  "owner-database-away": outage(1),
  "ledger-database-away": outage(2, SPLIT),
  "consumer-database-away": outage(1),

  "ledger-away": outage(2, ["http"]),
  "ledger-refuses": armed(8, ["http"]),
  "ledger-answer-lost": armed(6, ["http"]),
  "ledger-answer-garbled": armed(6, ["http"]),

  "message-lost": armed(10),
  "message-repeated": armed(8),
  "message-reordered": armed(10),
  "message-forged": armed(5),
  "digests-forged": armed(6),
  "reference-comes-early": armed(4),
  "junk-message": {
    weight: 4,
    inject: (world, random) => (
      world.sqs.queues.consumer.put("junk", world.forger.junk(random), { forged: true }),
      true
    ),
  },
  "queue-purged": {
    weight: 4,
    inject: ({ sqs }) => SERVICES.filter((service) => sqs.queues[service].purge() > 0).length > 0,
  },
  "queue-loses-everything": outage(1.5),
  "queue-down": outage(1.5),
  "send-fails-in-part": armed(8),
  "send-refused": armed(5),
  "send-answer-lost": armed(4),
  "wake-up-lost": armed(3),
  "delete-lost": armed(4),
  "visibility-expires": armed(3),
  "workers-race": armed(8),

  "scope-edited": byOperator(5, ({ registrar }, random) => registrar.editScope("edited", random.pick(SCOPES))),
  "older-registry-registered": byOperator(3, ({ registrar }, random) => registrar.rollBack(random)),
  "consumer-added": byOperator(
    4,
    ({ registrar }, random) => registrar.add("latecomer", random.pick(["beginning", "now"])),
    true,
  ),
  "consumer-deleted": byOperator(1.5, ({ registrar }, random) =>
    registrar.deleteAndRegister(random.pick(registrar.registered()), random.int(20, 200)),
  ),
  "consumer-paused": byOperator(2, async ({ registrar, options }, random) => {
    const tenantId = random.chance(0.5) ? random.pick(options.tenants) : undefined;
    const target = { consumerId: random.pick(STANDING_CONSUMERS), tenantId };
    await registrar.pause(target);
    await sleep(random.int(20, 200));
    await registrar.resume(target);
  }),
  "consumer-bootstrapped": byOperator(5, (world, random) => bootstrap(world, random)),
  "facts-replayed": byOperator(2, ({ registrar, options }, random) =>
    registrar.replay(random.pick(options.tenants), random.pick(STANDING_CONSUMERS), random.int(1, 500)),
  ),
  "rows-pruned": byOperator(1, (world) => prune(world), true),
  "stream-erased": byOperator(1, ({ desk, options }, random) =>
    erase(desk, { tenantId: random.pick(options.tenants), sourceDomain: "orders", streamId: `流 ${random.int(1, 9)}` }),
  ),
  "id-reused-after-erasure": byOperator(2, reuseErased),
  "id-reused-after-void": byOperator(3, reuseVoided),
  "id-reused-after-pruning": byOperator(3, reusePruned),
  "id-reused-after-restore": byOperator(4, reuseUndone),
  "refusals-requeued": byOperator(0.7, (world) => mendOutbox(world)),
  "dead-letters-retried": byOperator(3, ({ desk }) => retryRejected(desk)),
  "dead-letter-skipped": byOperator(3, ({ desk }) => skipPoison(desk)),
  "skip-races-retry": byOperator(4, skipAndRetry),
};

/** The faults of each step. Each seed leaves some kinds out, since one fault can hide what another would bring about. */
export function planFaults(seed: number, shape: Shape, size: { faults: number; steps: number }): string[][] {
  const random = new Random(seed, "faults");
  const kinds = Object.entries(FAULTS).filter(
    ([, { shapes = SHAPES }]) => random.chance(0.85) && shapes.includes(shape),
  );
  const weights = Object.fromEntries(kinds.map(([kind, { weight }]) => [kind, weight]));
  const steps: string[][] = Array.from({ length: size.steps }, () => []);
  for (let left = size.faults; left > 0; left--) {
    const kind = random.weighted(weights);
    if (FAULTS[kind]!.once) delete weights[kind];
    random.pick(steps).push(kind);
  }
  return steps;
}
