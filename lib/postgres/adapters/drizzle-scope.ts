import { createRequire } from "node:module";
import { entityKind } from "drizzle-orm";
import { PgDatabase } from "drizzle-orm/pg-core";

// Nothing on a Drizzle transaction tells that it has ended, and its client looks the same inside the next one. So
// `db.transaction` is wrapped, to note on each transaction how long its callback runs. Nothing that Drizzle sends changes.

export interface Scope {
  state(): "open" | "ended" | "overlapped";
}

type Work<T = unknown> = (tx: Transactional) => Promise<T>;

interface Transactional {
  readonly _: { readonly session: object };
  transaction(work: Work, ...rest: unknown[]): Promise<unknown>;
}

// Registered symbols, so that copies of this module wrap once and read each other's notes.
const SCOPE = Symbol.for("factline.drizzle.scope");
const WATCHED = Symbol.for("factline.drizzle.watched");

export const scopeOf = (tx: object): Scope | undefined => (tx as { [SCOPE]?: Scope })[SCOPE];

const clientOf = ({ _: { session } }: Transactional): object => (session as { client?: object }).client ?? session;

/** Runs a transaction's callback. The transaction counts as open until that settles, and while `outer` does. */
export async function inScope<Tx extends object, T>(tx: Tx, work: (tx: Tx) => Promise<T>, outer?: Scope): Promise<T> {
  let ended = false;
  const scope: Scope = { state: () => (ended ? "ended" : (outer?.state() ?? "open")) };
  const { transaction } = tx as Transactional;
  const nested: Transactional["transaction"] = (inner, ...rest) =>
    transaction.call(tx, (savepoint) => inScope(savepoint, inner, scope), ...rest);
  Object.defineProperties(tx, {
    [SCOPE]: { value: scope, configurable: true },
    transaction: { value: nested, configurable: true, writable: true },
  });
  try {
    return await work(tx);
  } finally {
    ended = true;
  }
}

/** The calls of `db.transaction` on each pool or single client. */
const calls = new WeakMap<object, { begun: number; running: number }>();

function watch(prototype: Transactional): void {
  if (Object.hasOwn(prototype, WATCHED)) return;
  Object.defineProperty(prototype, WATCHED, { value: true });
  const { transaction } = prototype;
  prototype.transaction = async function (this: Transactional, work, ...rest) {
    const client = clientOf(this);
    const count = calls.get(client) ?? { begun: 0, running: 0 };
    calls.set(client, count);
    const turn = ++count.begun;
    const foundIdle = count.running++ === 0;
    // A single client has one transaction at a time: a second BEGIN joins the first, and either COMMIT ends both.
    const alone: Scope = { state: () => (foundIdle && count.begun === turn ? "open" : "overlapped") };
    try {
      return await transaction.call(
        this,
        (tx) => inScope(tx, work, clientOf(tx) === client ? alone : undefined),
        ...rest,
      );
    } finally {
      count.running--;
    }
  };
}

/** Watches the copy of drizzle-orm that made a database or a transaction. Gives whether it is one. */
export function watchCopyOf(db: object): boolean {
  for (let link: object | null = db; link; link = Object.getPrototypeOf(link) as object | null) {
    const kind = Object.hasOwn(link, "constructor") && Object.getOwnPropertyDescriptor(link.constructor, entityKind);
    if (!kind || kind.value !== "PgDatabase") continue;
    watch(link as Transactional);
    return true;
  }
  return false;
}

/** Watches the drizzle-orm beside factline, whose ES modules and CommonJS modules are two copies. */
export function watchInstalledDrizzle(): void {
  watchCopyOf(PgDatabase.prototype);
  try {
    const commonJs = createRequire(import.meta.url)("drizzle-orm/pg-core/db") as { PgDatabase: typeof PgDatabase };
    watchCopyOf(commonJs.PgDatabase.prototype);
  } catch {
    // A bundle has no node_modules. A transaction of a copy that is not watched is refused.
  }
}
