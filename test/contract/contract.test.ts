import { toSubmission } from "factline";
import { beforeAll, describe, expect, test } from "vitest";
import { OPERATOR, range, times } from "../lambda/deployment.js";
import { scenesIn, SHAPES } from "./shapes.js";

const outcomes = (results) => results.map((result) => result.outcome);

describe.each(SHAPES)("with %s", (shape) => {
  let scene: Awaited<ReturnType<typeof scenesIn>>;
  beforeAll(async () => void (scene = await scenesIn(shape)));

  describe("delivery", () => {
    test("each consumer gets its part of each stream once, in order, with no lasting gap", async () => {
      const world = await scene({ all: "*", closures: ["closed"] });
      await world.flow(times(60, (n) => ({ streamId: `口座 ${n % 2}`, factType: n % 5 ? "credited" : "closed" })));

      expect(await world.effects()).toEqual({ "口座 0": range(30), "口座 1": range(30) });
      expect(await world.effects("closures")).toEqual({
        "口座 0": [5, 10, 15, 20, 25, 30],
        "口座 1": [3, 8, 13, 18, 23, 28],
      });
      expect(await world.failures()).toEqual([]);
    });

    test("text and numbers arrive exactly", async () => {
      const world = await scene();
      const payloads = [
        [1e21, 1e20, 2 ** 60, -(2 ** 63), 0.1, 5e-324, Number.MAX_VALUE],
        "\0\uffff\ufffd\u2028😀 שלום ,\n\n]}",
        JSON.parse('{"__proto__":{"fact":null},"":[],"toJSON":1}'),
        JSON.parse("[".repeat(64) + "]".repeat(64)),
        null,
      ];
      await world.flow(payloads.map((payload) => ({ payload })));

      expect(await world.payloads()).toEqual(payloads);
    });

    test("300 facts of 119 KiB, full of quotes and backslashes, all apply", { timeout: 600_000 }, async () => {
      const world = await scene();
      const payload = '"\\'.repeat((119 * 1024) / 4 - 100);
      await world.flow(times(300, (n) => ({ streamId: `s${n % 3}`, payload })));

      expect(await world.effects()).toEqual({ s0: range(100), s1: range(100), s2: range(100) });
      expect((await world.payloads()).every((arrived) => arrived === payload)).toBe(true);
      if ("refused" in world) expect(world.refused).toEqual({ requests: 0, responses: 0 });
    });

    test("two tenants use the same ids, and neither can tell", async () => {
      const world = await scene();
      await world.flow([{ factId: "same", payload: "ours" }]);
      const [, theirs] = await world.flow([{ factId: "same", payload: "theirs" }, {}], world.otherTenantId);

      expect(await world.payloads()).toEqual(["ours"]);
      expect(await world.payloads("all", world.otherTenantId)).toEqual(["theirs", {}]);
      expect(await world.reader().lookup(theirs.factId)).toBeNull();
    });

    test("references in any order, repeated or forged, apply the real facts in order", async () => {
      const world = await scene();
      const [one, two, three] = await world.lose(times(3));
      const inbox = world.inbox();

      await expect(inbox.handle({ ...one, digest: two.digest })).rejects.toMatchObject({ code: "UNTRUSTED_FACT" });
      await expect(inbox.handle({ ...one, factId: "invented" })).rejects.toMatchObject({ code: "UNTRUSTED_FACT" });
      expect(await inbox.handle(three)).toBe("GAP");
      expect(outcomes(await inbox.handleBatch([one, two]))).toEqual(["APPLIED", "APPLIED"]);
      expect(await inbox.handle(one)).toBe("DUPLICATE");
      expect(await world.effects()).toEqual({ s: [1, 2, 3] });
    });

    test("intake gives a receipt or a typed rejection for each fact, and the first receipt again", async () => {
      const { tenantId, sourceDomain, clients } = await scene();
      const usual = { tenantId, sourceDomain, factType: "credited", occurredAt: "2027-01-31T09:30:00Z", payload: 1 };
      const offered = (factId, more = {}) =>
        toSubmission({ ...usual, factId, streamId: factId, version: 1, previousVersion: 0, ...more }, 1 << 20);
      const publisher = clients.publisher(tenantId);
      const [receipt] = await publisher.publish([offered("a")]);

      expect(receipt).toEqual({ factId: "a", digest: offered("a").digest, position: 1 });
      expect(
        await publisher.publish([
          offered("a", { payload: 2 }),
          offered("b", { streamId: "a" }),
          offered("c", { factType: "unheard-of" }),
          offered("d", { payload: "x".repeat(120 * 1024) }),
          offered("a"),
          offered("e"),
        ]),
      ).toMatchObject([
        { factId: "a", code: "FACT_ID_CONFLICT" },
        { factId: "b", code: "STREAM_VERSION_CONFLICT" },
        { factId: "c", code: "FACT_TYPE_NOT_REGISTERED" },
        { factId: "d", code: "FACT_TOO_LARGE" },
        receipt,
        { factId: "e", position: 2 },
      ]);
    });
  });

  describe("healing", () => {
    test("the sweep fetches what a blocked stream lacks", async () => {
      const world = await scene();
      await world.lose(times(2));
      await world.flow(times(2));
      expect(await world.effects()).toEqual({});

      await world.sweep();
      expect(await world.effects()).toEqual({ s: range(4) });
    });

    test("the sweep fetches what overflowed the gap buffer", async () => {
      const world = await scene();
      const [, ...successors] = await world.lose(times(1100));
      const results = await world.inbox().handleBatch(successors);
      expect(results.filter((result) => result.code === "GAP_BUFFER_FULL")).toHaveLength(99);

      await world.sweep();
      expect(await world.effects()).toEqual({ s: range(1100) });
    });

    test("a checkpoint brings what the queue lost, last facts included, and the position is confirmed", async () => {
      const world = await scene();
      await world.flow(times(2));
      await world.lose([{}, { streamId: "only" }]);
      expect(await world.inbox().progress()).toMatchObject({ head: 4, confirmed: 0, caughtUp: false });

      await world.checkpoint();
      await world.drain();
      expect(await world.effects()).toEqual({ s: [1, 2, 3], only: [1] });
      expect(await world.inbox().progress()).toMatchObject({ confirmed: 4, caughtUp: true });
    });

    test("a replay sends again from its position, and nothing applies twice", async () => {
      const world = await scene();
      await world.lose([{ streamId: "before" }]);
      await world.lose([{ streamId: "after" }]);
      await world.flow([{}]);
      await world.reader().replay({ ...OPERATOR, afterPosition: 1 });
      await world.send();
      await world.drain();

      expect(await world.effects()).toEqual({ s: [1], after: [1] });
    });

    test("bootstrap starts from a snapshot, at versions that the ledger has", async () => {
      const world = await scene();
      const [early] = await world.lose(times(3));
      const at = (version) => [{ sourceDomain: world.sourceDomain, streamId: "s", version }];

      await expect(world.inbox().bootstrap(at(4), () => {})).rejects.toMatchObject({ code: "VERSION_NOT_IN_LEDGER" });
      await world.inbox().bootstrap(at(3), () => {});
      await world.flow([{}]);
      expect(await world.inbox().handle(early)).toBe("STALE");
      expect(await world.effects()).toEqual({ s: [4] });
    });

    test("a rejected fact holds back its stream until it is voided", async () => {
      const world = await scene();
      await world.flow([{}, { factType: "unheard-of" }, {}, { streamId: "other" }]);
      expect(await world.failures()).toEqual(["FACT_TYPE_NOT_REGISTERED"]);
      expect(await world.effects()).toEqual({ s: [1], other: [1] });

      await world.admin.failures.void({ tenantId: world.tenantId }, OPERATOR);
      await world.send();
      await world.drain();
      await world.sweep();
      expect(await world.effects()).toEqual({ s: [1, 3], other: [1] });
    });

    test("erasing a stream, then the tenant, leaves no payload and blocks nobody", async () => {
      const world = await scene();
      const { tenantId, sourceDomain } = world;
      const kept = async () =>
        (await world.rowsOf(world.ledgerDb, "factline.platform_fact")).filter((row) => row.submission).length;
      const [erased] = await world.lose([{ payload: "secret" }, { payload: "secret" }, { streamId: "other" }]);
      await world.append([{ payload: "secret" }]);

      expect(await world.admin.erase({ tenantId, sourceDomain, streamId: "s" }, OPERATOR)).toMatchObject({ ledger: 2 });
      expect(await world.reader().lookup(erased.factId)).toMatchObject({ ...erased, tombstone: true });
      await world.flow([{ payload: "new" }]);
      await world.sweep();
      expect(await world.effects()).toEqual({ s: [4] });
      expect(await kept()).toBe(2);

      await world.admin.erase({ tenantId, wholeTenant: true }, OPERATOR);
      expect(await kept()).toBe(0);
      expect(await world.failures()).toEqual([]);
    });
  });

  describe("the registry", () => {
    test("a narrowed scope keeps what is in flight, and a widened one brings no history", async () => {
      const world = await scene({ all: ["credited", "closed"] });
      await world.append([{ factType: "closed" }, {}]);
      await world.send();
      await world.rescope("all", ["credited"]);
      await world.flow([{ factType: "closed" }, {}]);
      await world.rescope("all", "*");
      await world.flow([{ factType: "closed" }]);
      await world.inbox().catchUp();

      expect(await world.effects()).toEqual({ s: [1, 2, 4, 5] });
      expect(await world.failures()).toEqual([]);
    });

    test("a buffered fact applies once the one before it turns out to be out of scope", async () => {
      const world = await scene({ all: ["credited"] });
      const { sourceDomain, tenantId } = world;
      await world.flow([{}, { factType: "late" }, {}]);
      expect(await world.effects()).toEqual({ s: [1] });

      await world.ledger.register({ sources: { [sourceDomain]: ["late"] } });
      await world.admin.failures.retry({ tenantId }, OPERATOR);
      await world.sweep();
      expect(await world.effects()).toEqual({ s: [1, 3] });
    });

    test.each(["every tenant", "one tenant"])(
      "a consumer deactivated under load, in %s, pauses with no dead letter and catches up",
      async (where) => {
        const world = await scene();
        const target = { consumerId: world.idOf("all"), ...(where === "one tenant" && { tenantId: world.tenantId }) };
        let [loaded, rounds] = [true, 0];
        const produce = async () => {
          for (; loaded; rounds++) {
            await world.append(times(20, (n) => ({ streamId: `s${n % 4}` })));
            await world.send();
          }
        };
        const consume = async () => {
          while (loaded) await world.deliver();
        };
        const running = Promise.all([produce(), consume()]);
        const count = async () => (await world.payloads()).length;

        await expect.poll(count).toBeGreaterThan(0);
        await world.ledger.deactivate(target, OPERATOR);
        const pausedAt = rounds;
        await expect.poll(() => rounds).toBeGreaterThan(pausedAt + 3);
        loaded = false;
        await running;
        // However the race went, some references now meet a paused consumer, more often than a rejection would survive.
        await world.ledger.activate(target, OPERATOR);
        await world.send();
        await world.ledger.deactivate(target, OPERATOR);
        const applied = await count();
        for (let delivery = 0; delivery < 4; delivery++) expect((await world.deliver()).returned).toBeGreaterThan(0);
        await world.sweep();
        expect(await count()).toBe(applied);
        expect(applied).toBeLessThan(rounds * 20);
        expect(await world.failures()).toEqual([]);

        await world.ledger.activate(target, OPERATOR);
        await world.drain();
        const all = range(rounds * 5);
        expect(await world.effects()).toEqual({ s0: all, s1: all, s2: all, s3: all });
        expect(await world.failures()).toEqual([]);
      },
    );
  });
});
