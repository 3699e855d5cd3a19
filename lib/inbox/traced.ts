import { context as traceContext, type Link, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { errorCode } from "../fact/errors.js";
import type { DeliveredFact } from "../fact/fact.js";
import type { FollowUps } from "../fact/follow-ups.js";
import { spanContextOf, whileHandling } from "../fact/lineage.js";
import type { InboxContext } from "./context.js";

/** The limit that OpenTelemetry's SDK applies by default. */
const MAX_LINKS = 128;

type Step = "apply" | "applyBatch" | "prepare";

/**
 * Runs a handler in a span. One fact's span continues the trace that appended it, and makes the fact the cause of what
 * the handler appends; a batch's span links to its facts' traces. Without an SDK in the host, spans cost next to nothing.
 */
export async function traced<T>(
  inbox: InboxContext,
  step: Step,
  facts: readonly DeliveredFact[],
  work: () => T,
  followUps?: FollowUps,
): Promise<Awaited<T>> {
  const only = step === "applyBatch" ? undefined : facts[0]!;
  const origins = facts.slice(0, MAX_LINKS).flatMap((fact) => spanContextOf(fact) ?? []);
  const parent = only && origins[0] ? trace.setSpanContext(ROOT_CONTEXT, origins[0]) : traceContext.active();
  const links: Link[] = only ? [] : origins.map((context) => ({ context }));
  const attributes = {
    "factline.tenant_id": inbox.tenantId,
    "factline.consumer_id": inbox.consumerId,
    "factline.fact_id": only?.factId,
    "factline.fact_type": only?.factType,
    "messaging.batch.message_count": only ? undefined : facts.length,
  };
  const span = trace
    .getTracer("factline")
    .startSpan(`${step} ${inbox.consumerId}`, { kind: SpanKind.CONSUMER, attributes, links }, parent);
  try {
    return await traceContext.with(trace.setSpan(parent, span), () => whileHandling({ cause: only, followUps }, work));
  } catch (error) {
    // The code alone: a message may quote the payload.
    span.setStatus({ code: SpanStatusCode.ERROR, message: errorCode(error, "APPLY_FAILED") });
    throw error;
  } finally {
    span.end();
  }
}
