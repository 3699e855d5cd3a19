import { FactError } from "../../fact/errors.js";
import { isId } from "../../fact/ids.js";
import type { PublishOptions, Receipt } from "../../fact/publisher.js";
import { LAST_RECEIPT_HEADER } from "../protocol.js";
import { readBody } from "./body.js";
import { isBatch, type OfferedFact, offeredFacts, type RefusedFact } from "./offered-facts.js";
import { Problem } from "./problem.js";
import { authorityOf, percentDecoded, type ProducerCall, type Route, taking } from "./route.js";

type Placed = Pick<OfferedFact, "tenantId" | "factId" | "sourceDomain">;

/** Neither code is a permanent rejection: the token or its enrolment is at fault, not the fact. */
function refusalFor({ tenantId, factId, sourceDomain }: Placed, call: ProducerCall): RefusedFact | undefined {
  if (tenantId !== call.identity.tenantId) {
    return { factId, code: "TENANT_MISMATCH", message: "The fact names another tenant than the token does." };
  }
  if (call.enrolment.writes.includes(sourceDomain)) return undefined;
  const message = `This identity may not write ${JSON.stringify(sourceDomain)}. Add it to its entry under "producers".`;
  return { factId, code: "DOMAIN_NOT_ALLOWED", message };
}

function lastReceiptOf({ request }: ProducerCall): PublishOptions["lastReceipt"] {
  const header = request.headers[LAST_RECEIPT_HEADER];
  if (header === undefined || header === "0") return header === undefined ? undefined : null;
  const [, position, encoded = ""] = /^([1-9]\d{0,14}):(.+)$/.exec(header) ?? [];
  const factId = percentDecoded(encoded);
  if (isId(factId)) return { position: Number(position), factId };
  throw new Problem("INVALID_REQUEST", `${LAST_RECEIPT_HEADER} must be POSITION:FACT_ID, or 0.`);
}

async function takeIn(call: ProducerCall): Promise<string | object> {
  const body = readBody(call.request);
  const facts = offeredFacts(body, call.maxFactBytes).map((fact) =>
    "code" in fact ? fact : (refusalFor(fact, call) ?? fact),
  );
  const answers = await call.ledger.publisher.publish(
    facts.filter((fact): fact is OfferedFact => !("code" in fact)),
    { lastReceipt: lastReceiptOf(call) },
  );
  if (answers.some((answer) => "position" in answer)) await call.ledger.dispatch();

  let next = 0;
  const results = facts.map((fact): Receipt | RefusedFact => ("code" in fact ? fact : answers[next++]!));
  if (isBatch(body.text)) return { results };
  const result = results[0]!;
  if ("code" in result) throw new FactError(result.code, result.message);
  return result;
}

export const producerRoutes: Route<ProducerCall>[] = [
  {
    name: "intents",
    summary: "Take in one fact, or a batch with a receipt or a refusal for each",
    request: "IntakeRequest",
    response: "IntakeAnswer",
    problems: [
      "DOMAIN_NOT_ALLOWED",
      "FACT_ID_CONFLICT",
      "STREAM_VERSION_CONFLICT",
      "STREAM_HELD",
      "LEDGER_RESTORED",
      "FACT_TOO_LARGE",
      "INVALID_FACT",
      "TENANT_NOT_REGISTERED",
      "FACT_TYPE_NOT_REGISTERED",
    ],
    answer: takeIn,
  },
  {
    name: "voids",
    summary: "Fill the versions of facts that can never be accepted with tombstones",
    response: "Done",
    problems: ["DOMAIN_NOT_ALLOWED", "INVALID_FACT"],
    ...taking("VoidRequest", async ({ facts, ...by }, call: ProducerCall) => {
      const refusal = facts.map((fact) => refusalFor(fact, call)).find(Boolean);
      if (refusal) throw new FactError(refusal.code, refusal.message);
      await call.ledger.publisher.void(facts, authorityOf(call.identity, by));
      await call.ledger.dispatch();
      return {};
    }),
  },
  {
    name: "erasures",
    summary: "Erase a stream, or all the tenant's facts in the domains that the caller may erase",
    response: "EraseAnswer",
    problems: ["ERASE_NOT_ALLOWED"],
    ...taking("EraseRequest", async ({ target, ...by }, { identity, enrolment, ledger }: ProducerCall) => {
      const whole = target === "tenant";
      const sourceDomains = [...new Set(enrolment.erases)].filter((domain) => whole || domain === target.sourceDomain);
      if (sourceDomains.length === 0) {
        const remedy = 'Its entry under "producers" needs the domain, and `eraseAllowed: true`.';
        throw new Problem("ERASE_NOT_ALLOWED", `This identity may not erase that. ${remedy}`);
      }
      const erased = await ledger.publisher.erase(whole ? { sourceDomains } : target, authorityOf(identity, by));
      return { erased, sourceDomains };
    }),
  },
];
