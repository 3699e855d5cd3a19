import { assertTenantId } from "../../fact/ids.js";
import { type FactTransaction, OWN_SETTINGS, SET_TENANT, type TenantTransaction } from "../transaction.js";
import { assertReadable, ownRows, SAMPLES } from "../values.js";

export interface Orm<Tx> {
  /** Runs `work` in one of the ORM's transactions: at read committed if it is factline's `own`. */
  transaction<T>(work: (tx: Tx) => Promise<T>, own: boolean): Promise<T>;
  /** Runs a statement on another connection. */
  outside(text: string, values: string[]): PromiseLike<unknown>;
}

/** Identifies one transaction of one server process, behind a pooler too. */
interface Backend {
  pid: string;
  began: string;
}

const OPEN = `${SET_TENANT}, pg_backend_pid()::text as pid, extract(epoch from now())::text as began`;
const OPEN_OWN = `${OPEN}, concat(${OWN_SETTINGS}) as settings, ${SAMPLES}`;
const CANCEL = `
  select pg_cancel_backend(pid) from pg_stat_activity
  where pid = $1::text::int and extract(epoch from xact_start)::text = $2::text and state = 'active'`;
const CANCEL_AFTER_MS = 250;
const ignore = (): void => {};

/**
 * Cuts off work that has failed but may still be running, as after a deadline. An ORM's ROLLBACK would wait behind a
 * statement that hangs, and the later statements of an operation under way could land after it and commit by themselves.
 */
async function cutOff<Tx extends FactTransaction>(orm: Orm<Tx>, tx: Tx, { pid, began }: Backend): Promise<void> {
  const timer = setTimeout(() => void orm.outside(CANCEL, [pid, began]).then(ignore, ignore), CANCEL_AFTER_MS);
  await tx.query("set transaction read only").catch(ignore);
  clearTimeout(timer);
}

/** An ORM's own transactions, each confined to one tenant by row-level security. */
export function ormTransactions<Tx extends FactTransaction>(orm: Orm<Tx>): TenantTransaction<Tx> {
  return async (tenantId, work, { own = false } = {}) => {
    assertTenantId(tenantId);
    return orm.transaction(async (tx) => {
      const [opened] = ownRows(await tx.query(own ? OPEN_OWN : OPEN, [tenantId]));
      if (own) assertReadable(opened);
      try {
        return await work(tx);
      } catch (error) {
        await cutOff(orm, tx, opened as Backend);
        throw error;
      }
    }, own);
  };
}
