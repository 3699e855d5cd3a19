import { createFactPublisher, createFactReader, createLedger, createTokenSigner, toSubmission } from "factline";
import { createLedgerApiHandler, createRuntime } from "factline/lambda";
import { createSigningKey, ledgerTrust } from "../../lib/http/client/signing-key.js";
import { recorder } from "../lambda/deployment.js";
import { closeLater, createTestDatabase, startTestSqs } from "../support/index.js";
import { listen, startGateway } from "./gateway.js";

export const OPERATOR = { actor: "test", reason: "a test" };
export const OPEN = { PLATFORM_FACT_READ_ENABLED: "1", PLATFORM_FACT_INTAKE_ENABLED: "1" };

let serial = 0;

/** The first fact of a stream of its own, unless `more` says otherwise. */
export function fact(more = {}): any {
  const n = ++serial;
  return {
    tenantId: "acme",
    factId: `fact-${n}`,
    sourceDomain: "billing",
    streamId: `stream-${n}`,
    factType: "credited",
    version: 1,
    previousVersion: 0,
    occurredAt: "2027-01-31T09:30:00Z",
    payload: { n },
    ...more,
  };
}

/** A fact's JSON as another language might write it, around a payload given as text. */
export const withPayload = (payload: string, more = {}) =>
  `{ "payload": ${payload}, ${JSON.stringify(fact({ payload: undefined, ...more })).slice(1)}`;

/** A server that does whatever the test says, in the place of a ledger or a key server. */
export async function fakeServer(behave) {
  const requests: any[] = [];
  const served = await listen((request, response) => {
    requests.push(request);
    behave(request, response);
  });
  closeLater(served.close);
  return { ...served, requests };
}

/** The real handler on a loopback socket. The application "shop" produces billing's facts and has several consumers. */
export async function startService() {
  const [db, sqs, key] = await Promise.all([createTestDatabase(), startTestSqs(), createSigningKey("shop")]);
  const queueUrl = await sqs.standardQueue();
  const ledger = createLedger({ pool: db.pool });
  const shop = { tenantId: "*", appId: "shop" };
  const consumers = [
    { consumerId: "balances", sourceDomain: "billing", factTypes: "*" as const },
    { consumerId: "closures", sourceDomain: "billing", factTypes: ["closed"], replayAllowed: true },
    { consumerId: "parcels", sourceDomain: "shipping", factTypes: "*" as const },
  ];
  await ledger.register({
    tenants: ["acme", "globex", "株式会社 東"],
    sources: { billing: ["credited", "closed"], shipping: ["sent"] },
    consumers,
    readers: consumers.map(({ consumerId }) => ({ ...shop, subject: consumerId, consumerId })),
    producers: [
      { ...shop, subject: "relay", sourceDomains: ["billing"] },
      { ...shop, subject: "eraser", sourceDomains: ["billing"], eraseAllowed: true },
    ],
  });
  const sign = createTokenSigner({ key: key.signingKey });
  const token = (subject, tenantId = "acme") => sign({ tenantId, subject });

  /** Another deployment of the same ledger, with other settings. */
  async function serve(settings = {}, { stage = undefined, extend = (handler) => handler, ...options } = {} as any) {
    const { logger, metrics, lines, published } = recorder();
    const env = { ...OPEN, ...ledgerTrust([key.publicKey]), FACT_QUEUE_URL: queueUrl, ...settings };
    const runtime = createRuntime({ env, pool: db.pool, sqs: sqs.client, logger, metrics, ...options });
    const gateway = await startGateway(extend(createLedgerApiHandler({ runtime })), { stage });
    closeLater(gateway.close);
    const { baseUrl } = gateway;

    async function call(path, { as = "balances", tenantId = "acme", body, headers, method } = {} as any) {
      const response = await fetch(`${baseUrl}/${path}`, {
        method: method ?? (body === undefined ? "GET" : "POST"),
        headers: {
          "content-type": "application/json",
          ...(as && { authorization: `Bearer ${await token(as, tenantId)}` }),
          ...headers,
        },
        body: typeof body === "object" && !Buffer.isBuffer(body) ? JSON.stringify(body) : body,
      });
      const text = await response.text();
      const json = JSON.parse(text);
      return { status: response.status, headers: response.headers, text, json, outcome: [response.status, json.code] };
    }

    return {
      ...gateway,
      lines,
      published,
      call,
      post: (body, more = {}) => call("v1/facts/intents", { as: "relay", body, ...more }),
      reader: ({ as = "balances", tenantId = "acme", ...more } = {} as any) =>
        createFactReader({ baseUrl, tenantId, token: () => token(as, tenantId), timeoutMs: 60_000, ...more }),
      publisher: ({ as = "relay", tenantId = "acme", ...more } = {} as any) =>
        createFactPublisher({ baseUrl, tenantId, token: () => token(as, tenantId), timeoutMs: 60_000, ...more }),
    };
  }

  return {
    ...(await serve()),
    db,
    sqs,
    queueUrl,
    ledger,
    key,
    token,
    serve,
    /** Puts a fact in the ledger without HTTP. */
    async stored(more = {}) {
      const whole = fact(more);
      const [receipt] = await ledger.publisher(whole.tenantId).publish([toSubmission(whole)]);
      return { ...whole, ...receipt };
    },
    count: async () => (await db.superuser.query("select count(*)::int from factline.platform_fact")).rows[0].count,
  };
}
