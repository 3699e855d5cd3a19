import { serialize } from "pg-protocol/dist/serializer.js";
import { type Field, OWN_PARSERS } from "./values.js";

/** The parts of a `pg` or Neon pool that factline uses. */
export interface PoolLike {
  connect(): Promise<unknown>;
  on(event: "error", listener: (error: Error) => void): unknown;
  readonly idleCount: number;
}

export interface QueryResult {
  rows: Record<string, unknown>[];
  fields: Field[];
  command: string;
  rowCount: number | null;
}

export interface PooledClient {
  /** `pg`'s own pipeline mode, which takes no query objects. */
  readonly pipeline?: boolean;
  query(text: string, values?: unknown[]): Promise<QueryResult>;
  query(flight: Flight): unknown;
  getTypeParser(oid: number, format: "text"): (text: string) => unknown;
  release(destroy?: boolean): void;
  on(event: "error", listener: () => void): unknown;
  removeListener(event: "error", listener: () => void): unknown;
}

interface Wire {
  stream: { writable: boolean; write(bytes: Uint8Array): unknown };
}

export interface WireStatement {
  text: string;
  values?: (string | null)[];
  /** Nobody reads its rows. */
  silent?: true;
  /** It is factline's, so the host's type parsers do not see its rows. */
  own?: true;
}

/**
 * Several statements in one round trip. Both drivers hand the wire to any object with `submit`, and call its `handle…`
 * methods with what comes back. Statements that no BEGIN precedes share one implicit transaction.
 */
class Flight {
  readonly #results: QueryResult[] = [];
  #fields: Field[] = [];
  #parsers: ((text: string) => unknown)[] = [];
  #rows: QueryResult["rows"] = [];

  constructor(
    private readonly client: PooledClient,
    private readonly statements: readonly WireStatement[],
    /** The drivers wrap this member to enforce `query_timeout`. */
    public callback: (error: unknown, results?: QueryResult[]) => void,
  ) {}

  submit({ stream }: Wire): void {
    const messages: Buffer[] = [];
    for (const { text, values, silent } of this.statements) {
      messages.push(serialize.parse({ text }), serialize.bind({ values }));
      if (!silent) messages.push(serialize.describe({ type: "P" }));
      messages.push(serialize.execute());
    }
    // One write: Neon's socket would make a WebSocket frame of each message. A closed socket fails the query by itself.
    if (stream.writable) stream.write(Buffer.concat([...messages, serialize.sync()]));
  }

  handleRowDescription({ fields }: { fields: Field[] }): void {
    this.#fields = fields;
    const { own } = this.statements[this.#results.length]!;
    this.#parsers = fields.map(({ dataTypeID }) =>
      own ? (OWN_PARSERS[dataTypeID] ?? String) : this.client.getTypeParser(dataTypeID, "text"),
    );
  }

  handleDataRow({ fields: texts }: { fields: (string | null)[] }): void {
    const row: Record<string, unknown> = {};
    try {
      this.#fields.forEach(({ name }, index) => {
        const text = texts[index];
        row[name] = typeof text === "string" ? this.#parsers[index]!(text) : null;
      });
    } catch (error) {
      // A host's type parser threw. From here it would reach the socket's listener and end the process.
      this.handleError(error);
    }
    this.#rows.push(row);
  }

  handleCommandComplete({ text }: { text: string }): void {
    const words = text.split(" ");
    const count = Number(words.at(-1));
    this.#results.push({
      rows: this.#rows,
      fields: this.#fields,
      command: words[0]!,
      rowCount: count >= 0 ? count : null,
    });
    this.#rows = [];
    this.#fields = [];
  }

  handleEmptyQuery(): void {
    this.handleCommandComplete({ text: "EMPTY" });
  }

  handleError(error: unknown): void {
    this.callback(error);
  }

  handleReadyForQuery(): void {
    this.callback(undefined, this.#results);
  }
}

export function fly(client: PooledClient, statements: readonly WireStatement[]): Promise<QueryResult[]> {
  if (client.pipeline) return Promise.all(statements.map(({ text, values }) => client.query(text, values)));
  return new Promise((resolve, reject) => {
    client.query(new Flight(client, statements, (error, results) => (results ? resolve(results) : reject(error))));
  });
}
