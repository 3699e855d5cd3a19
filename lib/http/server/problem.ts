import { FactError } from "../../fact/errors.js";
import { type HttpResponse, respond } from "./message.js";
import { http } from "../node-http.js";

/** Every code that the API answers with, and its status. */
export const PROBLEMS = {
  INVALID_REQUEST: 400,
  MALFORMED_JSON: 400,
  TOKEN_MISSING: 401,
  TOKEN_INVALID: 401,
  TOKEN_EXPIRED: 401,
  FACT_READ_URL_CREDENTIAL_REFUSED: 401,
  NOT_ENROLLED: 403,
  TENANT_MISMATCH: 403,
  CONSUMER_MISMATCH: 403,
  CONSUMER_INACTIVE: 403,
  CONSUMER_NOT_REGISTERED: 403,
  DOMAIN_NOT_ALLOWED: 403,
  ERASE_NOT_ALLOWED: 403,
  REPLAY_NOT_ALLOWED: 403,
  FACT_NOT_FOUND: 404,
  ROUTE_NOT_FOUND: 404,
  ROUTE_DISABLED: 404,
  METHOD_NOT_ALLOWED: 405,
  FACT_ID_CONFLICT: 409,
  STREAM_VERSION_CONFLICT: 409,
  STREAM_HELD: 409,
  LEDGER_RESTORED: 409,
  BODY_TOO_LARGE: 413,
  BATCH_TOO_LARGE: 413,
  FACT_TOO_LARGE: 413,
  UNSUPPORTED_MEDIA_TYPE: 415,
  INVALID_FACT: 422,
  TENANT_NOT_REGISTERED: 422,
  FACT_TYPE_NOT_REGISTERED: 422,
  LEDGER_NOT_CONFIGURED: 503,
  KEY_SERVER_UNAVAILABLE: 503,
  LEDGER_UNAVAILABLE: 503,
} as const;

export type ProblemCode = keyof typeof PROBLEMS;

export class Problem extends FactError {
  override name = "Problem";
  readonly headers: Record<string, string>;

  constructor(code: ProblemCode, detail: string, options: ErrorOptions & { headers?: Record<string, string> } = {}) {
    super(code, detail, options);
    this.headers = options.headers ?? {};
  }
}

/** An error as an RFC 9457 problem. What has no code of the API's is an outage, and its message stays on the server. */
export function problemResponse(error: unknown): HttpResponse {
  const known = error instanceof FactError && Object.hasOwn(PROBLEMS, error.code);
  const code = known ? (error.code as ProblemCode) : "LEDGER_UNAVAILABLE";
  const detail = known ? error.message : "The ledger cannot answer now. Try again; its log has the cause.";
  const status = PROBLEMS[code];
  return respond(
    JSON.stringify({ type: "about:blank", title: http.STATUS_CODES[status], status, code, detail }),
    status,
    {
      "content-type": "application/problem+json",
      ...(status === 401 && {
        "www-authenticate": code === "TOKEN_MISSING" ? "Bearer" : 'Bearer error="invalid_token"',
      }),
      ...(status === 503 && { "retry-after": "1" }),
      ...(error instanceof Problem && error.headers),
    },
  );
}
