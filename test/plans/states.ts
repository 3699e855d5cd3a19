// The states of statistics and cached plans that a database passes through, and the way from there to a large tenant.
import pg from "pg";
import { createLedger } from "../../lib/index.js";
import { ALWAYS_WIDE, callsOf, REGISTRY, WIDE_UNTIL_ANALYSED } from "./calls.js";
import { type Fault, type Measure, meter, SWITCH } from "./meter.js";
import { blocked, HISTORY, history, OTHER_DOMAINS, smallTenants, UNDISPATCHED, unexported } from "./seed.js";

export interface State {
  /** Runs before the first plans are made. */
  early: string;
  /** Runs once the large tenant has its history. */
  grown: string;
  /** Whether the statistics keep up from then on. */
  analysed?: boolean;
  fullBatch?: boolean;
  settings?: string;
}

const FIRST = history(["first"], 2);
const SMALL = smallTenants(2);
/** Statistics outlive a truncation. A delete would leave dead rows, whose cost depends on other tests' transactions. */
const ANALYSE_AND_EMPTY = `
  analyze;
  truncate platform_client_fact_outbox, platform_client_fact_pruned, platform_client_fact_stream, platform_client_fact_receipt,
    platform_client_fact_relay, platform_fact, platform_fact_log, platform_fact_tenant, platform_fact_subscription,
    platform_client_fact_confirmation, platform_client_fact_processed, platform_client_fact_watermark,
    platform_client_fact_gap, platform_client_fact_dead_letter, platform_client_fact_attempt;`;
const A_GAP_EACH = `
  insert into platform_client_fact_gap
  select tenant_id, 'balances', fact_id, digest, source_domain, stream_id, version, version - 1 from platform_fact;`;
const LONG_STREAMS = `
  update platform_fact set stream_id = 'long-' || position % 5, version = position;
  update platform_client_fact_outbox set exported_at = null where fact_type = 'closed';
  ${A_GAP_EACH}`;
const OUTAGE = `
  update platform_client_fact_outbox
  set exported_at = null, last_error_code = 'STREAM_VERSION_CONFLICT', dead_lettered_at = case fact_type when 'closed' then now() end;
  update platform_client_fact_watermark set repair_at = now();
  update platform_client_fact_receipt set checked_at = '2000-01-01', lost_at = now();
  update platform_fact_subscription set dispatched = 0, confirmed = 0, confirmed_at = '2000-01-01';`;

export const STATES: Record<string, State> = {
  "analysed when tiny": { early: `${FIRST} analyze`, grown: SMALL + OTHER_DOMAINS },
  "never analysed": { early: FIRST, grown: SMALL + OTHER_DOMAINS, fullBatch: true },
  "analysed with small tenants only": {
    early: `${smallTenants(1) + OTHER_DOMAINS + A_GAP_EACH} analyze; ${FIRST}`,
    grown: "",
    // As is usual on SSDs. The depth of an index then weighs more.
    settings: "-c random_page_cost=1.1",
  },
  "analysed with one large tenant only": {
    early: history(["large"], HISTORY) + blocked("large") + ANALYSE_AND_EMPTY + FIRST,
    grown: SMALL + OTHER_DOMAINS,
  },
  "analysed with a few tenants of long streams": {
    early: history(["a", "b", "c", "d"], 600) + LONG_STREAMS + ANALYSE_AND_EMPTY + FIRST,
    grown: SMALL + OTHER_DOMAINS,
  },
  "analysed in an outage": { early: SMALL + OTHER_DOMAINS + OUTAGE + ANALYSE_AND_EMPTY + FIRST + SMALL, grown: "" },
  "analysed when empty, and then as it grows": {
    early: `analyze; ${FIRST}`,
    grown: SMALL + OTHER_DOMAINS,
    analysed: true,
    fullBatch: true,
  },
};

/** PL/pgSQL plans a statement for its arguments five times, and may then keep one plan for good. */
const ROUNDS_TO_SETTLE = 6;
const unmeasured: Measure = (_call, _budget, work) => work();

const NO_AUTOVACUUM = `
  do $$ declare t regclass; begin
    for t in select oid from pg_class where relnamespace = 'factline'::regnamespace and relkind = 'r' loop
      execute format('alter table %s set (autovacuum_enabled = off)', t);
    end loop;
  end $$`;

/** Takes a fresh database through a state, and gives all that went over its budget. */
export async function faultsIn(state: State, urls: { directUrl: string; superuserUrl: string }): Promise<Fault[]> {
  const faults: Fault[] = [];
  const pools: pg.Pool[] = [];
  function connect(connectionString: string, options: string) {
    pools.push(new pg.Pool({ connectionString, options, max: 1, idleTimeoutMillis: 0 }).on("error", () => {}));
    return pools.at(-1)!;
  }
  const superuser = connect(urls.superuserUrl, "-c search_path=factline -c jit=off");
  const grow = (statements: string) => superuser.query(statements + (state.analysed ? "analyze" : ""));
  const statements = [...ALWAYS_WIDE, ...(state.analysed ? [] : WIDE_UNTIL_ANALYSED)];
  function session(name: string) {
    const pool = connect(urls.directUrl, `-c jit_expressions=off ${state.settings ?? ""}`);
    const measure = meter(pool, faults);
    return {
      pool,
      first: callsOf(pool, superuser, "first", unmeasured),
      large: callsOf(pool, superuser, "large", (call, budget, work) =>
        measure(`${call}, in ${name}`, { ...budget, statements }, work),
      ),
      unwatched: callsOf(pool, superuser, "large", unmeasured),
    };
  }

  try {
    await superuser.query(`${SWITCH}; ${NO_AUTOVACUUM}`);
    const old = session("an old session");
    const fresh = session("a new session");
    await createLedger({ pool: old.pool }).register(REGISTRY);
    await superuser.query(state.early);
    for (let round = 0; round < ROUNDS_TO_SETTLE; round++) await old.first.idle();
    for (let round = 0; round < ROUNDS_TO_SETTLE; round++) {
      await old.first.delivery();
      await old.first.schedule();
      await old.first.views();
    }

    await grow(history(["large"], HISTORY) + state.grown);
    for (const { large } of [old, fresh]) {
      await large.schedule();
      await large.views();
    }
    await fresh.large.chores();

    await grow(
      blocked("large") +
        unexported("busy", "due") +
        unexported("broken", "dead") +
        unexported("large", "deferred") +
        UNDISPATCHED,
    );
    // An analysis throws the old session's plans away.
    await old.large.delivery(!state.analysed);
    await old.large.probes();
    if (state.fullBatch) await session("another new session").large.fullBatch();
    const late = session("a session that begins with the backlog");
    await late.large.delivery();
    for (let round = 1; round < ROUNDS_TO_SETTLE; round++) await late.unwatched.delivery();
    await late.large.delivery(true);
    for (const { large } of [old, late]) await large.drain();
    return faults;
  } finally {
    await Promise.all(pools.map((pool) => pool.end()));
  }
}
