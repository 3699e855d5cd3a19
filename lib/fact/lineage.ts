import { AsyncLocalStorage } from "node:async_hooks";
import { createTraceState, isSpanContextValid, type SpanContext, trace } from "@opentelemetry/api";
import type { Fact, FactMetadata } from "./fact.js";
import type { FollowUp, FollowUps } from "./follow-ups.js";
import { onePerProcess } from "./one-per-process.js";

export type Cause = Pick<Fact, "factId" | "metadata">;

/** What is known of the handler that is running. */
interface Handling {
  /** Facts that it appends follow from this one. */
  cause?: Cause;
  followUps?: FollowUps;
}

const handling = onePerProcess("handling", () => new AsyncLocalStorage<Handling>());

export function whileHandling<T>(known: Handling, work: () => T): T {
  return handling.run(known, work);
}

/** The id of a fact that a handler appends, or nothing outside one. */
export function followUpId(intent: FollowUp): string | undefined {
  return handling.getStore()?.followUps?.nextId(intent);
}

function activeTrace(): FactMetadata | undefined {
  const span = trace.getActiveSpan()?.spanContext();
  if (!span || !isSpanContextValid(span)) return undefined;
  const flags = span.traceFlags.toString(16).padStart(2, "0");
  return {
    traceparent: `00-${span.traceId}-${span.spanId}-${flags}`,
    tracestate: span.traceState?.serialize() || undefined,
  };
}

/** A new fact's metadata: its cause and its trace, under whatever the caller set. Baggage is never copied. */
export function withLineage(
  own: FactMetadata | undefined,
  cause = handling.getStore()?.cause,
): FactMetadata | undefined {
  const traced = activeTrace();
  if (!cause) return traced ? { ...traced, ...own } : own;
  const { correlationId = cause.factId, traceparent, tracestate } = cause.metadata ?? {};
  return { causationId: cause.factId, correlationId, ...(traced ?? { traceparent, tracestate }), ...own };
}

/** The span in which a fact was appended, if it says. */
export function spanContextOf({ metadata }: Cause): SpanContext | undefined {
  if (typeof metadata?.traceparent !== "string") return undefined;
  const [, traceId, spanId, flags] =
    /^00-([0-9a-f]{32})-([0-9a-f]{16})-([0-9a-f]{2})$/.exec(metadata.traceparent) ?? [];
  if (!traceId || !spanId || !flags) return undefined;
  const traceState = typeof metadata.tracestate === "string" ? createTraceState(metadata.tracestate) : undefined;
  return { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true };
}
