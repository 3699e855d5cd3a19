import { FactRejected } from "factline";
import { describe, expect, test } from "vitest";
import { OPERATOR, range, times } from "../core/world.js";
import { closeLater } from "../support/index.js";
import { confirm, hasBrowser, open, rowsOf, search, shows } from "./browser.js";
import { BAD_DEPLOY, createScene, tenantName } from "./scene.js";

const parked = async (scene) =>
  (await scene.rows("factline.platform_client_fact_dead_letter")).filter((row) => row.next_attempt_at > new Date())
    .length;

describe.runIf(hasBrowser)("after a bad deploy", () => {
  test("the overview names the cause, one retry takes every failure, and all streams converge", async () => {
    const scene = await createScene();
    await scene.badDeploy({ tenants: 8, orders: 10 });
    const page = await open(scene.console.url);
    await shows(rowsOf(page, "Failures by cause"), BAD_DEPLOY);
    await shows(page.getByRole("region", { name: "Inbox" }), "160 held in blocked streams");
    await shows(page.getByRole("region", { name: "Throughput" }), "Exported");

    await rowsOf(page, "Failures by cause").getByRole("button", { name: "Retry" }).click();
    const dialog = page.getByRole("dialog");
    await shows(dialog, "Retry 80 failures in 8 tenants?");
    await dialog.getByRole("button", { name: "Retry 80" }).click();
    expect(await dialog.locator("input:invalid").count()).toBe(1);
    expect(await parked(scene)).toBe(80);

    await shows(await confirm(page, "Retry 80"), "Retried 80 failures in 8 tenants");
    await dialog.getByRole("button", { name: "Close" }).click();
    for (const tenantId of range(8).map(tenantName)) {
      await scene.inbox({ tenantId }).sweep();
      expect(Object.values(await scene.effects({ tenantId }))).toEqual(times(10, () => [1, 2, 3]));
    }
    await shows(page.locator("main"), "0 held in blocked streams Blocked streams 0");

    await page.getByRole("link", { name: "Audit log" }).click();
    await shows(rowsOf(page, "Audit log").first(), "the deploy is rolled back");
    await shows(rowsOf(page, "Audit log").first(), "on-call");
  });

  test("an order's id, with no tenant, leads to its event and to the fact that blocks it", async () => {
    const scene = await createScene();
    await scene.badDeploy({ tenants: 3, orders: 2 });
    const page = await open(scene.console.url);
    await search(page, "order-2-1");
    await shows(page.locator("main"), "Blocked for balances, with a backlog of 2 versions");
    const timeline = rowsOf(page, "Timeline");
    expect(await timeline.locator(".badge").allInnerTexts()).toEqual(["Blocked", "Retrying", "Applied"]);

    await timeline.first().getByRole("link").click();
    const trace = page.getByRole("region", { name: "Trace" });
    await shows(trace, "It waits for version 2");
    await trace.getByRole("link").click();
    await shows(trace, BAD_DEPLOY);

    const colleague = await page.context().newPage();
    await colleague.goto(page.url());
    await shows(colleague.getByRole("region", { name: "Trace" }), BAD_DEPLOY);
  });

  test("lists come in pages, and an action keeps to the view's filter", async () => {
    const scene = await createScene();
    await scene.badDeploy({ tenants: 2, orders: 30 });
    const page = await open(scene.console.url, "/blocked");
    await shows(page.locator("main"), "50 of 60 blocked streams");
    await page.getByRole("link", { name: "Next page" }).click();
    await shows(page.locator("main"), "10 of 60 blocked streams");

    await page.getByRole("link", { name: "Failures" }).click();
    await page.getByRole("link", { name: "42703" }).click();
    await rowsOf(page, "Failures").getByRole("link", { name: "shop-001" }).first().click();
    await shows(page.locator("h1"), "30 failures");
    await page.getByRole("button", { name: "Retry all" }).click();
    await shows(await confirm(page, "Retry 30"), "Retried 30 failures in 1 tenant");
    expect(await parked(scene)).toBe(30);
  });

  test("a bulk retry shows its progress, and can be stopped with an exact count", async () => {
    const scene = await createScene();
    await scene.badDeploy({ tenants: 30, orders: 1 });
    const holder = await scene.db.superuser.connect();
    const letGo = closeLater(() => holder.release(true));
    // Two tenants pass, and the later ones wait for this connection's lock.
    await holder.query(`
      create sequence turns;
      create function wait_turn() returns trigger language plpgsql security definer as $$ begin
        if nextval('turns') > 2 then perform pg_advisory_xact_lock_shared(1); end if;
        return null;
      end $$;
      create trigger wait_turn before update on factline.platform_client_fact_dead_letter execute function wait_turn();
      select pg_advisory_lock(1)`);
    const page = await open(scene.console.url, "/failures");
    await page.getByRole("button", { name: "Retry all" }).click();
    const dialog = await confirm(page, "Retry 30");
    await shows(dialog, "2 of 30 done");

    await page.keyboard.press("Escape");
    await Promise.all([page.waitForResponse("**/api/stop"), dialog.getByRole("button", { name: "Stop" }).click()]);
    await letGo();
    await shows(dialog, "You stopped it");
    const left = await parked(scene);
    expect(left).toBeGreaterThan(0);
    await shows(dialog, `Retried ${30 - left} failures`);
  });
});

describe.runIf(hasBrowser)("mending one thing", () => {
  test("skipping a dead letter lets its stream go on", async () => {
    const scene = await createScene();
    await scene.deadLetter(times(3));
    const page = await open(scene.console.url, "/blocked");
    await shows(rowsOf(page, "Blocked streams"), "version 1 Dead letter ACCOUNT_CLOSED");
    await page.getByRole("button", { name: "Skip", exact: true }).click();
    await shows(await confirm(page, "Skip 1"), "Skipped 1 failure");
    await scene.inbox().sweep();
    expect(await scene.effects()).toEqual({ s: [2, 3] });
    await page.keyboard.press("Escape");
    await shows(page.locator("main"), "No stream is blocked");
  });

  test("forged references are a cause of their own, and skipping them spares real facts with that code", async () => {
    const scene = await createScene();
    await scene.deliver(times(1), () => ({ apply: () => Promise.reject(new FactRejected("UNTRUSTED_FACT")) }));
    await scene.inbox().handleBatch([{ factId: "forged", digest: "0".repeat(64) }]);
    const page = await open(scene.console.url, "/failures");
    await rowsOf(page, "Failures by cause").filter({ hasNotText: "credited" }).getByRole("link").click();
    await shows(page.getByRole("navigation", { name: "Filters" }), "type unknown to the ledger");
    await page.getByRole("button", { name: "Skip all" }).click();
    await shows(await confirm(page, "Skip 1"), "Skipped 1 failure");
    expect(await scene.rows("factline.platform_client_fact_dead_letter")).toMatchObject([
      { fact_type: "credited", skip: false },
    ]);
  });

  test("a requeued fact is followed to its new rejection, and then to its receipt", async () => {
    const scene = await createScene();
    const [{ factId }] = await scene.publish([{ factType: "renamed" }]);
    const page = await open(scene.console.url, `/fact?tenantId=acme&factId=${factId}`);
    await page.getByRole("button", { name: "Retry" }).click();
    await shows(await confirm(page, "Retry 1"), "rejected 1 fact again: FACT_TYPE_NOT_REGISTERED");
    await page.keyboard.press("Escape");

    await scene.ledger.register({ sources: { billing: ["renamed"] } });
    await page.getByRole("button", { name: "Retry" }).click();
    await shows(await confirm(page, "Retry 1"), "gave a receipt for 1 fact");
    await page.keyboard.press("Escape");
    await shows(page.locator("main"), "Receipt for position 1");
  });

  test("a voided fact has no content left", async () => {
    const scene = await createScene();
    const [{ factId }] = await scene.publish([{ factType: "renamed" }]);
    const page = await open(scene.console.url, `/fact?tenantId=acme&factId=${factId}`);
    await page.getByRole("button", { name: "Void" }).click();
    await shows(await confirm(page, "Void 1"), "Voided 1 failure");
    await page.keyboard.press("Escape");
    await shows(page.locator("main"), "The fact was voided or erased.");
  });

  test("a consumer is paused everywhere, and resumed in the one tenant that the view shows", async () => {
    const scene = await createScene();
    await scene.deliver(times(1));
    await scene.admin.consumers.pause({ consumerId: "balances", tenantId: "acme" }, OPERATOR);
    const page = await open(scene.console.url, "/consumers?tenantId=acme");
    await page.getByRole("button", { name: "Resume" }).click();
    await confirm(page, "Resume");
    await rowsOf(page, "Consumers").getByRole("button", { name: "Pause" }).waitFor();
    expect(await scene.rows("factline.platform_fact_subscription")).toMatchObject([{ paused: false }]);

    await page.getByRole("navigation", { name: "Filters" }).getByRole("link").click();
    await rowsOf(page, "Consumers").getByRole("button", { name: "Pause" }).click();
    await shows(page.getByRole("dialog"), "Pause balances in every tenant?");
    await confirm(page, "Pause");
    await shows(rowsOf(page, "Consumers"), "Paused");
    expect(await scene.rows("factline.platform_fact_consumer")).toMatchObject([{ active: false }]);
  });
});
