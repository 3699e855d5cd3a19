import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { systemQueries } from "../../lib/index.js";
import { range, times } from "../core/world.js";
import { hasBrowser, open } from "./browser.js";
import { createScene, tenantName } from "./scene.js";

/** With FACTLINE_SCREENSHOTS set to a folder, each view is saved there. */
const folder = process.env.FACTLINE_SCREENSHOTS;

/** An hour of traffic whose last quarter is an incident, with something to show in every view. */
async function busyHour() {
  const scene = await createScene();
  for (const n of range(6)) {
    await scene.deliver(times(400, (order) => ({ tenantId: tenantName(n), streamId: `cart-${order}` })));
  }
  await scene.badDeploy({ tenants: 12, orders: 25 });
  const payload = { account: "account-7", cents: 12_500, currency: "EUR", lines: [{ sku: "A-100", quantity: 2 }] };
  const [dead] = await scene.deadLetter(times(4, () => ({ streamId: "account-7", payload })));
  await scene.publish(times(3, (n) => ({ factType: "refunded", streamId: `order-1-${n}` })));
  await quarantine(systemQueries(scene.pool), [{ messageId: "4f1c09d2", reason: "NOT_JSON", body: "hello" }]);
  await scene.admin.failures.retry({ side: "outbox" }, { actor: "on-call", reason: "the registry may be mended" });
  await scene.db.superuser.query(`
    select setseed(0.5);
    update factline.platform_client_fact_outbox set created_at = now() - random() * case
      when stream_id like 'cart-%' then interval '60 min' else interval '14 min' end;
    update factline.platform_client_fact_outbox set exported_at = created_at + (0.01 + random() ^ 30 / 20) * interval '1 s'
      where exported_at is not null;
    update factline.platform_fact f set received_at = o.exported_at from factline.platform_client_fact_outbox o where o.fact_id = f.fact_id;
    update factline.platform_client_fact_processed p set processed_at = f.received_at + (0.03 + random() ^ 30 / 8) * interval '1 s'
      from factline.platform_fact f where f.fact_id = p.fact_id;
    update factline.platform_client_fact_dead_letter d set first_failed_at = f.received_at from factline.platform_fact f where f.fact_id = d.fact_id;
    update factline.platform_client_fact_watermark w set blocked_since = d.first_failed_at
      from factline.platform_client_fact_dead_letter d where d.stream_id = w.stream_id and d.tenant_id = w.tenant_id`);
  const views = {
    overview: "/",
    failures: "/failures",
    "failure-list": "/failures/list?side=inbox&code=42703",
    blocked: "/blocked",
    stream: "/stream?tenantId=acme&sourceDomain=billing&streamId=account-7",
    fact: `/fact?tenantId=acme&factId=${dead.factId}`,
    search: "/search?id=cart-1",
    consumers: "/consumers",
    quarantine: "/quarantine",
    audit: "/audit",
  };
  return { link: scene.console.url, views };
}

describe.runIf(hasBrowser)("every view", async () => {
  const { link, views } = await busyHour();

  test.each([
    ["light", 1280],
    ["dark", folder ? 1280 : 420],
  ])("loads without an error and fits a %s window of %i pixels", async (colorScheme, width) => {
    const page = await open(link, "/", { colorScheme, viewport: { width, height: 1040 } });
    for (const [name, view] of Object.entries(views)) {
      await page.goto(new URL(view, link).href);
      await page.locator("main .card").first().waitFor();
      await expect.poll(() => page.getByRole("status", { name: "Loading" }).count()).toBe(0);
      if (folder) await page.screenshot({ path: join(folder, `${name}-${colorScheme}-${width}.png`) });
      expect(await page.getByRole("alert").allInnerTexts(), name).toEqual([]);
      expect(await page.evaluate("document.documentElement.scrollWidth"), name).toBeLessThanOrEqual(width);
    }
  });
});
