import { errorCode, FactError } from "../../fact/errors.js";
import { assertTenantId } from "../../fact/ids.js";
import { wholeNumber } from "../../fact/options.js";
import { demand } from "../../fact/verify.js";
import { readJson } from "../entries.js";
import { CONSUMER_HEADER, TENANT_HEADER } from "../protocol.js";
import { secureUrl } from "../secure-url.js";
import { exchange, type Incoming } from "./exchange.js";
import { type Failure, failureOf } from "./failure.js";

export interface ClientOptions {
  /** The API's root, such as `https://ledger.example.com/api`. */
  baseUrl: string;
  tenantId: string;
  /** A JWT for this tenant. A function is called for every request. */
  token: string | (() => string | Promise<string>);
  /** One budget for the token, the request and the body. Overrides `FACT_HTTP_TIMEOUT_MS`; 5 s by default. */
  timeoutMs?: number;
}

export const CLIENT_KEYS = ["baseUrl", "tenantId", "token", "timeoutMs"];

export interface Call {
  path: string;
  body?: string;
  headers?: Record<string, string>;
  maxResponseBytes?: number;
  /** For slow work: a budget of at least this long. */
  minTimeoutMs?: number;
  signal?: AbortSignal;
}

type ErrorMaker = (failure: Failure) => Error;

const LAMBDA_RESPONSE_BYTES = 6 * 1024 * 1024;

/** An option, else its variable, else the default. */
export function numberSetting(option: number | undefined, name: string, variable: string, fallback: number): number {
  if (option !== undefined) return wholeNumber(option, name, 1);
  return wholeNumber(Number(process.env[variable] || fallback), variable, 1);
}

function rootOf(baseUrl: string): URL {
  const url = secureUrl(baseUrl, "baseUrl");
  if (url.search || url.hash) throw new FactError("INVALID_OPTION", "baseUrl must have no query or fragment.");
  if (!url.pathname.endsWith("/")) url.pathname += "/";
  return url;
}

/** The HTTP core of publisher and reader: one tenant's way to one ledger. It remembers no answer. */
export class Connection {
  readonly #root: URL;
  readonly #tenantId: string;
  readonly #token: ClientOptions["token"];
  readonly #timeoutMs: number;
  readonly #headers: Record<string, string>;
  readonly #toError: ErrorMaker;
  readonly #running = new Set<AbortController>();
  #closed = false;

  constructor(options: ClientOptions & { consumerId?: string }, toError: ErrorMaker) {
    const { baseUrl, tenantId, token, timeoutMs, consumerId } = options;
    assertTenantId(tenantId);
    if (typeof token !== "function" && (typeof token !== "string" || token === "")) {
      throw new FactError("INVALID_OPTION", "token must be a JWT, or a function that gives one.");
    }
    this.#root = rootOf(baseUrl);
    this.#tenantId = tenantId;
    this.#token = token;
    this.#timeoutMs = numberSetting(timeoutMs, "timeoutMs", "FACT_HTTP_TIMEOUT_MS", 5000);
    this.#toError = toError;
    this.#headers = { accept: "application/json", [TENANT_HEADER]: encodeURIComponent(tenantId) };
    if (consumerId !== undefined) this.#headers[CONSUMER_HEADER] = encodeURIComponent(consumerId);
  }

  /** Gives whatever the ledger answered within the budget, of any status. */
  async send(call: Call): Promise<Incoming> {
    const timeoutMs = Math.max(this.#timeoutMs, call.minTimeoutMs ?? 0);
    const control = new AbortController();
    const stopped = new Promise<never>((_, reject) => {
      control.signal.addEventListener("abort", () => reject(control.signal.reason));
    });
    const late = (): Error => new FactError("LEDGER_TIMEOUT", `The ledger gave no whole answer in ${timeoutMs} ms.`);
    const timer = setTimeout(() => control.abort(late()), timeoutMs);
    const abandon = (): void => control.abort(abandoned());
    call.signal?.addEventListener("abort", abandon);
    this.#running.add(control);
    if (this.#closed || call.signal?.aborted) abandon();
    try {
      return await Promise.race([stopped, this.#request(call, control.signal)]);
    } catch (cause) {
      if (cause instanceof FactError) throw this.#toError({ code: cause.code, message: cause.message, cause });
      const message = `The connection to the ledger at ${this.#root.host} failed (${errorCode(cause, "no code")}).`;
      throw this.#toError({ code: "LEDGER_UNREACHABLE", message, cause });
    } finally {
      clearTimeout(timer);
      call.signal?.removeEventListener("abort", abandon);
      this.#running.delete(control);
    }
  }

  /** The text of a 200. Any other status is thrown. */
  textOf(answer: Incoming): string {
    if (answer.status !== 200) throw this.#toError(failureOf(answer, this.#root));
    return answer.body.toString();
  }

  /** The document in a 200. It names the tenant, so that no other server's 200 passes for the ledger's. */
  documentOf<T>(answer: Incoming): T {
    const document = readJson<{ tenantId?: unknown } | null>(this.textOf(answer));
    demand(document?.tenantId === this.#tenantId, "it is not about this tenant");
    return document as T;
  }

  async ask<T>(path: string, document?: object, minTimeoutMs?: number): Promise<T> {
    return this.documentOf(await this.send({ path, body: document && JSON.stringify(document), minTimeoutMs }));
  }

  isNotFound(answer: Incoming): boolean {
    return answer.status === 404 && failureOf(answer, this.#root).code === "FACT_NOT_FOUND";
  }

  close(): void {
    this.#closed = true;
    for (const control of this.#running) control.abort(abandoned());
  }

  async #request({ path, body, headers, maxResponseBytes }: Call, signal: AbortSignal): Promise<Incoming> {
    signal.throwIfAborted();
    const authorization = `Bearer ${await this.#currentToken()}`;
    signal.throwIfAborted();
    return exchange({
      url: new URL(path, this.#root),
      headers: { ...this.#headers, ...headers, authorization, ...(body && { "content-type": "application/json" }) },
      body: body === undefined ? undefined : Buffer.from(body),
      maxResponseBytes: maxResponseBytes ?? LAMBDA_RESPONSE_BYTES,
      signal,
    });
  }

  async #currentToken(): Promise<string> {
    const source = this.#token;
    let token: unknown;
    try {
      token = typeof source === "string" ? source : await source();
    } catch (cause) {
      throw new FactError("TOKEN_UNAVAILABLE", `The token function failed (${errorCode(cause, "no code")}).`, {
        cause,
      });
    }
    if (typeof token === "string" && /^[!-~]+$/.test(token)) return token;
    throw new FactError("TOKEN_UNAVAILABLE", 'The token must be the JWT alone, with no "Bearer" and no white space.');
  }
}

function abandoned(): Error {
  return new FactError("REQUEST_ABANDONED", "The request to the ledger was abandoned.");
}
