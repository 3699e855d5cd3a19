import { FactError } from "../fact/errors.js";
import { fly, type PooledClient, type PoolLike, type QueryResult, type WireStatement } from "./flight.js";
import { isConnectionTrouble, sqlStateOf } from "./sql-errors.js";
import { type FactTransaction, OWN_SETTINGS, SET_TENANT } from "./transaction.js";

const BEGIN: WireStatement = { text: "begin", silent: true };
const BEGIN_OWN: WireStatement = { text: "begin isolation level read committed", silent: true };
const COMMIT: WireStatement = { text: "commit", silent: true };

/**
 * A lone statement needs no BEGIN and COMMIT where the default level is read committed. Under any other, this select list
 * fails before the statement runs, and the pool is remembered.
 */
const DEMAND_READ_COMMITTED = "set_config('transaction_isolation', 'read committed', true)";
const TOO_LATE_FOR_A_LEVEL = "25001";
const poolsAtAnotherLevel = new WeakSet<PoolLike>();

export function transactionEnded(): FactError {
  return new FactError(
    "TRANSACTION_ENDED",
    "This transaction has ended. Await every query before its callback returns.",
  );
}

/** The values as the drivers would send them, if that takes no more than `String`. */
function plainValues(values: unknown[] | undefined): WireStatement["values"] {
  const plain =
    values?.length && values.every((value) => value === null || /^(string|number|boolean)$/.test(typeof value));
  return plain ? values.map((value) => (value === null ? null : String(value))) : undefined;
}

/** A transaction that takes its connection at the first statement, and sends BEGIN and the tenant along with that. */
export class PooledTransaction implements FactTransaction {
  #client: PooledClient | undefined;
  #begun = false;
  #ended = false;
  #broken = false;
  #running = 0;
  #queue: Promise<unknown> = Promise.resolve();
  #failedToBegin: { error: unknown } | undefined;
  readonly #onError = (): void => void (this.#broken = true);

  constructor(
    private readonly pool: PoolLike,
    private readonly tenantId: string | undefined,
    /** Whether only factline's own statements run in it. */
    private readonly own: boolean,
  ) {}

  query(text: string, values?: unknown[]): Promise<QueryResult> {
    return this.#inTurn(async () => {
      if (!this.#begun) {
        const plain = typeof text === "string" ? plainValues(values) : undefined;
        if (plain) return (await this.#begin([{ text, values: plain }])).at(-1)!;
        await this.#begin([]);
      }
      return this.#connected().query(text, values);
    });
  }

  /** For factline's own statements, which need none of the driver's conversions. */
  send({ text, values }: WireStatement): Promise<QueryResult> {
    const statement: WireStatement = { text, values, own: true };
    return this.#inTurn(async () =>
      (await (this.#begun ? fly(this.#connected(), [statement]) : this.#begin([statement]))).at(-1)!,
    );
  }

  /**
   * Sends the last statement and commits, in one round trip. If it is also the first, it may be sent again after a lost
   * connection, so it must be safe to run twice.
   */
  finish({ text, values }: WireStatement): Promise<QueryResult> {
    const statement: WireStatement = { text, values, own: true };
    const result = this.#inTurn(async () => {
      if (!this.#begun) return (await this.#open([statement], false)).at(-1)!;
      const [last] = await fly(this.#connected(), [statement, COMMIT]);
      this.#begun = false;
      return last!;
    });
    this.#ended = true;
    return result;
  }

  async commit(): Promise<void> {
    this.#ended = true;
    if (this.#running > 0) await this.#queue;
    if (!this.#begun) return;
    const { command } = await this.#connected().query(COMMIT.text);
    this.#begun = false;
    if (command === "COMMIT") return;
    throw new FactError(
      "TRANSACTION_ABORTED",
      "Nothing was committed: a statement failed and its error was swallowed.",
    );
  }

  /** Rolls back whatever is open and gives the connection back. */
  async release(): Promise<void> {
    this.#ended = true;
    // A ROLLBACK would wait behind a statement that is still running; closing the connection does not.
    if (this.#running > 0) this.#broken = true;
    if (this.#begun && !this.#broken) await this.#client?.query("rollback").catch(this.#onError);
    this.#disconnect();
  }

  #inTurn<T>(send: () => Promise<T>): Promise<T> {
    if (this.#ended) return Promise.reject(transactionEnded());
    this.#running++;
    const result = this.#running === 1 ? send() : this.#queue.then(send);
    // Attached first, so the books are right by the time the caller hears.
    this.#queue = result.then(
      () => void this.#running--,
      (error: unknown) => {
        this.#running--;
        this.#broken ||= isConnectionTrouble(error);
      },
    );
    return result;
  }

  #connected(): PooledClient {
    if (this.#failedToBegin) throw this.#failedToBegin.error;
    if (!this.#client) throw transactionEnded();
    return this.#client;
  }

  async #begin(statements: WireStatement[]): Promise<QueryResult[]> {
    this.#begun = true;
    try {
      return await this.#open(statements, true);
    } catch (error) {
      // Were the caller to swallow this, its later statements would commit without the first.
      if (!this.#client) this.#failedToBegin = { error };
      throw error;
    }
  }

  #settings(): WireStatement {
    const own = `${DEMAND_READ_COMMITTED}, ${OWN_SETTINGS}`;
    if (this.tenantId === undefined) return { text: `select ${own}`, silent: true };
    return { text: this.own ? `${SET_TENANT}, ${own}` : SET_TENANT, values: [this.tenantId], silent: true };
  }

  async #open(statements: WireStatement[], stayOpen: boolean): Promise<QueryResult[]> {
    // Each idle connection may have died while the sandbox was frozen, so each earns one more try.
    for (let spare = this.pool.idleCount; ; spare--) {
      const client = await this.#connect();
      // In pg's pipeline mode every statement syncs, so there is no implicit transaction to share.
      const explicit = stayOpen || client.pipeline || poolsAtAnotherLevel.has(this.pool);
      const opening = explicit ? [this.own ? BEGIN_OWN : BEGIN] : [];
      const closing = explicit && !stayOpen ? [COMMIT] : [];
      try {
        const results = await fly(client, [...opening, this.#settings(), ...statements, ...closing]);
        return results.slice(0, results.length - closing.length);
      } catch (error) {
        if (!explicit && sqlStateOf(error) === TOO_LATE_FOR_A_LEVEL) {
          poolsAtAnotherLevel.add(this.pool);
          this.#disconnect();
          continue;
        }
        // The COMMIT was not reached, so the connection needs a ROLLBACK before it goes back.
        this.#begun ||= closing.length > 0 && !isConnectionTrouble(error);
        if (!isConnectionTrouble(error)) throw error;
        const abandoned = this.#client !== client;
        this.#broken = true;
        this.#disconnect();
        if (abandoned || spare <= 0) throw error;
        this.#broken = false;
      }
    }
  }

  async #connect(): Promise<PooledClient> {
    const client = (await this.pool.connect()) as PooledClient;
    if (this.#broken) {
      client.release();
      throw transactionEnded();
    }
    // Without a listener, a connection that drops between statements would end the process.
    client.on("error", this.#onError);
    return (this.#client = client);
  }

  #disconnect(): void {
    if (!this.#broken) this.#client?.removeListener("error", this.#onError);
    this.#client?.release(this.#broken);
    this.#client = undefined;
  }
}
