import { FactError } from "../fact/errors.js";

interface Wrapped {
  code?: unknown;
  message?: unknown;
  cause?: unknown;
  /** Prisma's places for the driver's error. */
  meta?: { driverAdapterError?: unknown };
  originalCode?: unknown;
  originalMessage?: unknown;
}

/** ORMs wrap the driver's error, so look down the chain of causes. */
function chainOf(error: unknown): Wrapped[] {
  const chain: Wrapped[] = [];
  for (let link = error; typeof link === "object" && link && chain.length < 8;) {
    const { cause, meta, originalCode, originalMessage } = link as Wrapped;
    chain.push(originalCode === undefined ? link : { code: originalCode, message: originalMessage });
    link = cause ?? meta?.driverAdapterError;
  }
  return chain;
}

function serverErrorOf(error: unknown): Wrapped | undefined {
  // Node's own five-letter codes, such as EPIPE, hold no digit. Prisma's own run from P1000 up.
  return chainOf(error).findLast(
    ({ code }) => typeof code === "string" && /^(?!P[1-9])(?=.*\d)[0-9A-Z]{5}$/.test(code),
  );
}

export function sqlStateOf(error: unknown): string | undefined {
  return serverErrorOf(error)?.code as string | undefined;
}

/** A deadlock or a serialisation failure: the same transaction may well pass at once. */
export function isContention(error: unknown): boolean {
  const state = sqlStateOf(error);
  return state === "40001" || state === "40P01";
}

/** Whether a failed statement tells of the server or the way to it, and not of the statement. */
export function isConnectionTrouble(error: unknown): boolean {
  const state = sqlStateOf(error);
  return state === undefined ? !(error instanceof FactError) : /^(08|53|57P|58|XX|25006|25P03)/.test(state);
}

export function schemaMissing(cause?: unknown): FactError {
  return new FactError(
    "SCHEMA_MISSING",
    "This database lacks factline's schema, or part of it. Run `factline migrate`.",
    {
      cause,
    },
  );
}

/** For factline's own statements. Its SQL functions raise `CODE: message` with SQLSTATE FL000. Other errors pass unchanged. */
export function translated(error: unknown): unknown {
  const { code, message } = serverErrorOf(error) ?? {};
  const text = String(message);
  const raised = code === "FL000" && /([A-Z_]{4,}): (.*)/s.exec(text);
  if (raised) return new FactError(raised[1]!, raised[2]!, { cause: error });
  if (/^(3F000|42883|42P01)$/.test(String(code)) && /\bfactline\b/.test(text)) return schemaMissing(error);
  if (code === "42501" && /denied for (schema factline|table platform_|function)/.test(text)) {
    return new FactError(
      "ROLE_LACKS_GRANTS",
      `Postgres says: ${text}. Run \`factline migrate\` as the schema's owner, which repairs the grants, and check that this login is in the group roles.`,
      { cause: error },
    );
  }
  return error;
}
