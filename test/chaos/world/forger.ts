import type { Reference } from "../checker/history.js";
import { STANDING_CONSUMERS } from "../plan/cast.js";
import type { Random } from "../plan/random.js";

export interface FactsBody {
  kind: string;
  tenantId: string;
  consumerId: string;
  references: [factId: string, digest: string][];
}

/** Writes messages that the product never sent, and remembers each reference in them. */
export class Forger {
  readonly forged: Reference[] = [];

  constructor(private readonly tenants: readonly string[]) {}

  facts({ tenantId, consumerId, references }: Omit<FactsBody, "kind">): string {
    for (const [factId, digest] of references) this.forged.push({ tenantId, consumerId, factId, digest });
    return JSON.stringify({ v: 1, kind: "facts", tenantId, consumerId, references });
  }

  /** A real message's first references, which are the likeliest to be in turn, with other digests. */
  wrongDigests(body: string, random: Random): string {
    const real: FactsBody = JSON.parse(body);
    return this.facts({
      ...real,
      references: real.references.slice(0, 8).map(([factId]) => [factId, random.digest()]),
    });
  }

  /** A few references of a real message, with other ids, tenant or consumer. */
  tamper(body: string, random: Random): string {
    const real: FactsBody = JSON.parse(body);
    const references = real.references.slice(0, random.int(1, 4));
    const change = random.pick<Partial<FactsBody>>([
      { references: references.map(([factId, digest]) => [`${factId}?`, digest]) },
      { tenantId: random.pick([...this.tenants, "stranger"]) },
      { consumerId: random.pick(STANDING_CONSUMERS) },
    ]);
    return this.facts({ ...real, references, ...change });
  }

  /** A checkpoint that claims positions, or something that is no message at all. */
  junk(random: Random): string {
    const addressee = { v: 1, tenantId: random.pick(this.tenants), consumerId: "everything" };
    return random.pick([
      JSON.stringify({ ...addressee, kind: "checkpoint" }),
      JSON.stringify({ ...addressee, kind: "checkpoint", position: 1e9, confirmed: 1e9, through: 1e9 }),
      JSON.stringify({ ...addressee, kind: "checkpoint", consumerId: "nobody" }),
      JSON.stringify({ ...addressee, kind: "checkpoint", tenantId: "*" }),
      JSON.stringify({ ...addressee, kind: "facts", references: [[null, 7]] }),
      JSON.stringify({ ...addressee, kind: "facts", references: [] }),
      "plain text",
      "null",
    ]);
  }
}
