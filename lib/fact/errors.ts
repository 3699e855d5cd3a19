/**
 * Makes `instanceof` accept the instances of the same class in another copy of the package, as a bundle or a second
 * version in node_modules brings. The name is written out because a minifier renames classes.
 */
function shareAcrossCopies(shared: { prototype: object }, name: string): void {
  const brand = Symbol.for(`factline.${name}`);
  Object.defineProperty(shared.prototype, brand, { value: true });
  Object.defineProperty(shared, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      // Subclasses inherit this method, and must not take every instance of their base for their own.
      if (this !== shared) return Function.prototype[Symbol.hasInstance].call(this, value);
      return typeof value === "object" && value !== null && brand in value;
    },
  });
}

/** The base of factline's errors. `code` is stable; the message names the cause and, where there is one, the remedy. */
export class FactError extends Error {
  static {
    shareAcrossCopies(this, "FactError");
  }

  override name = "FactError";

  constructor(
    readonly code: string,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** This fact is wrong, and trying again will not help. The third rejection of a fact makes it a dead letter. */
export class FactRejected extends FactError {
  static {
    shareAcrossCopies(this, "FactRejected");
  }

  override name = "FactRejected";
  /** Set by the inbox: how many attempts at this fact have failed. */
  attempts = 0;
  /** Set by the inbox: whether the fact now waits for an operator. */
  deadLettered = false;

  constructor(code: string, message: string = code, options?: ErrorOptions) {
    super(code, message, options);
  }
}

/** The ledger gave no answer that can be trusted. It says nothing about the fact, so nothing is counted against it. */
export class FactReadUnavailable extends FactError {
  static {
    shareAcrossCopies(this, "FactReadUnavailable");
  }

  override name = "FactReadUnavailable";
  /** How long the ledger asked its caller to stay away. */
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: ErrorOptions & { code?: string; retryAfterMs?: number } = {}) {
    super(options.code ?? "FACT_READ_UNAVAILABLE", message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** Thrown by `prepare` or `apply` to choose when the fact is tried again. It never makes a dead letter. */
export class RetryLater extends FactError {
  static {
    shareAcrossCopies(this, "RetryLater");
  }

  override name = "RetryLater";

  constructor(
    readonly retryAfterMs: number,
    message: string = `The handler asked to be called again in ${retryAfterMs} ms.`,
    options?: ErrorOptions,
  ) {
    super("RETRY_LATER", message, options);
    if (!(retryAfterMs >= 0 && retryAfterMs <= 365 * 86_400_000)) {
      throw new FactError("INVALID_OPTION", "RetryLater takes milliseconds, from 0 to one year.");
    }
  }
}

/** An error's own code, where it looks like one. Unlike a message, it is safe to log. */
export function errorCode(error: unknown, fallback: string): string {
  const code = (error as { code?: unknown } | null | undefined)?.code;
  return typeof code === "string" && /^[\w.:-]{1,64}$/.test(code) ? code : fallback;
}
