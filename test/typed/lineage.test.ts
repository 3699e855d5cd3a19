import { context, createTraceState, propagation, ROOT_CONTEXT, SpanStatusCode, trace } from "@opentelemetry/api";
import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { appendFactIntent, FactRejected } from "factline";
import { appendedFacts } from "factline/testing";
import { beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { onAppend } from "../../lib/fact/appended.js";
import { ORMS } from "../adapters/orms.js";
import { createWorld } from "../core/world.js";

const exporter = new InMemorySpanExporter();
new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
const world = await createWorld();

let tenantId;
let serial = 0;
beforeEach(() => {
  tenantId = `tenant-${serial++}`;
  exporter.reset();
});

const intent = (more = {}) => world.intent({ tenantId, ...more });
const inbox = (more) => world.inbox({ tenantId, ...more });
const publish = async (more = {}) => (await world.publish([intent(more)]))[0];
const stream = (streamId) => appendedFacts(world.tenant, { tenantId, streamId });
const spanNamed = (name) => exporter.getFinishedSpans().find((span) => span.name === name);
const inSpan = (name, work) =>
  trace.getTracer("host").startActiveSpan(name, (span) => work().finally(() => span.end()));

describe("follow-up facts", () => {
  test("name their cause, and keep the first fact's id as their correlation", async () => {
    const apply = (tx, fact) =>
      fact.streamId.length < 3 && appendFactIntent(tx, intent({ streamId: `${fact.streamId}s` }));
    await publish();
    for (let generation = 0; generation < 2; generation++) {
      await inbox({ apply }).catchUp();
      await world.relay({ tenantId });
    }
    const [first, second, third] = await stream(undefined);
    expect(first.metadata).toBeUndefined();
    expect(second.metadata).toMatchObject({ causationId: first.factId, correlationId: first.factId });
    expect(third.metadata).toMatchObject({ causationId: second.factId, correlationId: first.factId });
  });

  test("keep a correlation that the owner chose, and none of its other metadata", async () => {
    const cause = await publish({ metadata: { correlationId: "request-7", userId: "u" } });
    await inbox({ apply: (tx) => appendFactIntent(tx, intent({ streamId: "next" })) }).handle(cause);
    const [{ metadata }] = await stream("next");
    expect(metadata).toMatchObject({ correlationId: "request-7" });
    expect(metadata).not.toHaveProperty("userId");
  });

  test("in applyBatch have the cause that causedBy names", async () => {
    const causes = [await publish(), await publish()];
    const applyBatch = async (tx, facts) => {
      for (const causedBy of facts) await appendFactIntent(tx, intent({ streamId: "next", causedBy }));
    };
    await inbox({ applyBatch }).handleBatch(causes);
    expect((await stream("next")).map((fact) => fact.metadata?.causationId)).toEqual([
      causes[0].factId,
      causes[1].factId,
    ]);
  });

  test("roll back with a failing handler, and leave no cause behind for later appends", async () => {
    const apply = async (tx) => {
      await appendFactIntent(tx, intent({ streamId: "next" }));
      throw new Error("a bug");
    };
    await inbox({ apply }).handleBatch([await publish()]);
    await publish({ streamId: "next" });
    expect((await stream("next")).map(({ version, metadata }) => [version, metadata])).toEqual([[1, undefined]]);
  });

  test("are announced to whatever wakes the relay", async () => {
    const cause = await publish();
    const heard = [];
    onTestFinished(onAppend((tenant) => heard.push(tenant)));
    await inbox({ apply: (tx) => appendFactIntent(tx, intent({ streamId: "next" })) }).handle(cause);
    expect(heard).toEqual([tenantId]);
  });
});

describe("trace context", () => {
  test.each(["pg", ...Object.keys(ORMS)])(
    "runs from the append through prepare and apply to a follow-up, on %s",
    async (name) => {
      const orm = await ORMS[name]?.(world.db);
      const append = () => (orm ? orm.transaction((db) => appendFactIntent(orm.from(db), intent())) : publish());
      const cause = await inSpan("request", append);
      await world.relay({ tenantId });
      const apply = async (tx) => {
        await tx.query("select 1");
        await inSpan("handler", () => appendFactIntent(tx, intent({ streamId: "next" })));
      };
      await inSpan("invocation", () =>
        inbox({ tenant: orm?.tenant ?? world.tenant, prepare() {}, apply }).handle(cause),
      );

      const request = spanNamed("request").spanContext();
      for (const step of ["prepare", "apply"])
        expect(spanNamed(`${step} balances`).parentSpanContext).toMatchObject({
          traceId: request.traceId,
          spanId: request.spanId,
        });
      const handler = spanNamed("handler");
      expect(handler.parentSpanContext.spanId).toBe(spanNamed("apply balances").spanContext().spanId);
      expect((await stream("next"))[0].metadata).toEqual({
        causationId: cause.factId,
        correlationId: cause.factId,
        traceparent: `00-${request.traceId}-${handler.spanContext().spanId}-01`,
      });
    },
  );

  test("a batch's span links to each fact's trace", async () => {
    const references = [await inSpan("one", publish), await inSpan("two", publish), await publish()];
    await inbox({ applyBatch() {} }).handleBatch(references);
    const traces = ["one", "two"].map((name) => spanNamed(name).spanContext().traceId);
    expect(spanNamed("applyBatch balances").links.map((link) => link.context.traceId)).toEqual(traces);
  });

  test("the sampling decision and the trace state travel, and baggage does not", async () => {
    const remote = {
      traceId: "a".repeat(32),
      spanId: "b".repeat(16),
      traceFlags: 0,
      traceState: createTraceState("vendor=1"),
    };
    const baggage = propagation.createBaggage({ email: { value: "someone@example.com" } });
    const reference = await context.with(
      propagation.setBaggage(trace.setSpanContext(ROOT_CONTEXT, remote), baggage),
      publish,
    );
    expect((await stream("s"))[0].metadata).toEqual({
      traceparent: `00-${remote.traceId}-${remote.spanId}-00`,
      tracestate: "vendor=1",
    });
    let active;
    await inbox({ apply: () => (active = trace.getActiveSpan().spanContext()) }).handle(reference);
    expect([active.traceId, active.traceState.get("vendor"), exporter.getFinishedSpans()]).toEqual([
      remote.traceId,
      "1",
      [],
    ]);
  });

  test("a failing span holds the error's code, and neither its message nor the payload", async () => {
    const reference = await publish({ payload: { card: "4242-secret" } });
    await inbox({ apply: (_, fact) => Promise.reject(new FactRejected("DECLINED", fact.payload.card)) }).handleBatch([
      reference,
    ]);
    const { status, attributes, events } = spanNamed("apply balances");
    expect(status).toEqual({ code: SpanStatusCode.ERROR, message: "DECLINED" });
    expect(attributes).toMatchObject({ "factline.fact_id": reference.factId, "factline.tenant_id": tenantId });
    expect(JSON.stringify([attributes, events])).not.toContain("secret");
  });

  test.each([7, "nonsense", `00-${"0".repeat(32)}-${"0".repeat(16)}-01`])(
    "a fact whose traceparent is %s still applies",
    async (traceparent) => {
      expect(await inbox({}).handle(await publish({ metadata: { traceparent, tracestate: 7 } }))).toBe("APPLIED");
    },
  );
});
