import type { History, Marked, Reference } from "../checker/history.js";
import type { Queryable } from "./cluster.js";

/** The parts of a history that only grow, until a restore takes their newest rows. */
export type Rows = Pick<History, "committed" | "stored" | "effects" | "snapshots" | "failures" | "refusals">;

const MARK = `substring(submission from '"mark":"([^"]*)"') as mark`;
const REFERENCE = `tenant_id as "tenantId", consumer_id as "consumerId", fact_id as "factId", digest`;

/** Reads what was written to a database after a time. Every database has all the tables. */
export async function readRows(client: Queryable, database: string, after: number): Promise<Rows> {
  const read = async (text: string) => (await client.query(text, [after])).rows;
  const ofTable = async (table: string) =>
    (await read(`select ${table} as row, at from chaos.${table} where at > $1`)).map(({ row, at }) => ({
      ...row,
      database,
      at,
    }));
  const committed = await read("select tenant_id, at, fact from chaos.committed where at > $1 order by turn");
  const effects = await read("select tenant_id, at, facts from chaos.effect where at > $1 order by turn");
  const stored = await read(
    `select tenant_id as "tenantId", fact_id as "factId", source_domain as "sourceDomain", stream_id as "streamId",
       fact_type as "factType", version::float8, position::int, digest, ${MARK}, at
     from factline.platform_fact, lateral (select extract(epoch from received_at)::float8 * 1000 as at) t where at > $1`,
  );
  return {
    committed: committed.map(({ tenant_id: tenantId, at, fact }) => Object.assign(fact, { tenantId, database, at })),
    stored: stored.map((row) => Object.assign(row, { database })),
    effects: effects.flatMap(({ tenant_id: tenantId, at, facts }) =>
      JSON.parse(facts).map((effect: object) => Object.assign(effect, { tenantId, database, at })),
    ),
    snapshots: await ofTable("snapshot"),
    failures: await ofTable("failure"),
    refusals: await ofTable("refusal"),
  };
}

/** Reads what a service's outbox and inbox hold now. */
export async function readState(client: Queryable) {
  const read = async <Row>(text: string): Promise<Row[]> => (await client.query(text)).rows;
  return {
    deadLetters: await read<Reference>(
      `select ${REFERENCE} from factline.platform_client_fact_dead_letter where dead_lettered_at is not null`,
    ),
    processed: await read<Reference>(`select ${REFERENCE} from factline.platform_client_fact_processed`),
    inOutbox: await read<Marked>(
      `select tenant_id as "tenantId", fact_id as "factId", ${MARK}
       from factline.platform_client_fact_outbox where submission is not null`,
    ),
  };
}
