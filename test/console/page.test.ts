import { describe, expect, test } from "vitest";
import { quarantine } from "../../lib/inbox/quarantine.js";
import { systemQueries } from "../../lib/index.js";
import { times } from "../core/world.js";
import { confirm, hasBrowser, open, rowsOf, search, shows } from "./browser.js";
import { createScene } from "./scene.js";

describe.runIf(hasBrowser)("the page", () => {
  test("keeps markup, terminal escapes and bidi controls as text in every view", async () => {
    const markup = `<img src=x onerror="alert(1)">&#/?%`;
    const [id, shownId] = [`${markup}\u202egnp`, `${markup}U+202Egnp`];
    const [text, shownText] = [`</pre>${id}\u001b[31m`, `</pre>${shownId}U+001B[31m`];
    const consumers = [{ consumerId: id, sourceDomain: id, factTypes: "*", start: "beginning" }];
    const scene = await createScene({ registry: { sources: { [id]: [id] }, consumers } });
    const payload = { text, 10: 1e21, 9: "two  spaces" };
    const fact = { tenantId: id, sourceDomain: id, streamId: `s${id}`, factType: id, factId: `f${id}`, payload };
    await scene.deliver([fact], () => ({ apply: () => Promise.reject(new Error(text)), backoff: () => 3_600_000 }));
    await quarantine(systemQueries(scene.pool), [{ messageId: id, reason: "NOT_JSON", body: text }]);

    const page = await open(scene.console.url);
    async function staysText(expected: string) {
      await shows(page.locator("body"), expected);
      expect(await page.locator("img").count()).toBe(1);
      const drawn = await page.locator("body").textContent();
      expect(["\u202e", "\u001b"].filter((character) => drawn!.includes(character))).toEqual([]);
    }
    await staysText(shownText);
    await page.getByRole("link", { name: "APPLY_FAILED" }).click();
    await rowsOf(page, "Failures").getByRole("button", { name: "Retry" }).click();
    await staysText(`fact f${shownId}`);
    await shows(await confirm(page, "Retry 1", id), "Retried 1");
    await page.keyboard.press("Escape");
    const views = { "Blocked streams": shownText, Consumers: `${shownId}: every type`, Quarantine: shownText };
    for (const [name, expected] of Object.entries({ ...views, "Audit log": `f${shownId.slice(0, 10)}` })) {
      await page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name }).click();
      await shows(page.locator("h1"), name);
      await staysText(expected);
    }
    await search(page, fact.streamId);
    await staysText(`Blocked for ${shownId}`);
    await search(page, fact.factId);
    await staysText(`Fact f${shownId}`);

    const [{ submission }] = await scene.rows("factline.platform_fact");
    const drawn = page.getByRole("region", { name: "Submission" }).locator("pre");
    expect(await drawn.textContent()).toBe(submission.replaceAll("\u202e", "U+202E"));
    await page.getByRole("button", { name: "Indent" }).click();
    await shows(drawn, `"payload": { "10": 1e+21, "9": "two spaces", "text"`);
    await page.getByRole("button", { name: "Copy exact text" }).click();
    await expect.poll(() => page.evaluate("navigator.clipboard.readText()")).toBe(submission);
  });

  test("is usable by keyboard alone, in light and dark", async () => {
    const scene = await createScene();
    await scene.deadLetter(times(2));
    const page = await open(scene.console.url, "/", { colorScheme: "dark" });
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");

    await page.getByRole("img", { name: "Throughput" }).press("ArrowLeft");
    await shows(page.getByRole("region", { name: "Throughput" }).locator(".moment"), "UTC");
    const dark = await background();
    await press("t");
    expect(await background()).not.toBe(dark);

    await press("g", "f");
    await shows(page.locator("main"), "1 failure, 1 cause");
    await press("j", "Tab", "Enter");
    await shows(page.getByRole("dialog"), "Retry 1 failure in 1 tenant?");
    await page.keyboard.type("grant it again");
    await press("Enter");
    await shows(page.getByRole("dialog"), "Retried 1 failure");
    await press("Enter");
    await page.getByRole("dialog").waitFor({ state: "detached" });
    await press("/", "s", "Enter");
    await shows(page.locator("h1"), "Stream s");
    await press("?");
    await shows(page.getByRole("dialog"), "Search by id");
  });

  test("says so when there is nothing, when an id is unknown, and when its server has gone", async () => {
    const scene = await createScene();
    const page = await open(scene.console.url);
    await shows(page.locator("main"), "Nothing needs an operator");
    await search(page, "order-404");
    await shows(page.locator("main"), "Nothing has this id");
    await page.goto(new URL("/fact?tenantId=acme&factId=none", page.url()).href);
    await shows(page.getByRole("alert"), "FACT_NOT_FOUND");
    await page.getByRole("link", { name: "Failures" }).click();
    await shows(page.locator("main"), "No failures");

    await scene.console.close();
    await shows(page.getByRole("alert"), "The console does not answer");
    await shows(page.getByRole("alert"), "Showing the last answer");
  });

  test("names the parts that it cannot reach, and shows no zeros for them", async () => {
    const scene = await createScene({ parts: (pool) => ({ ledgerPool: pool }) });
    await scene.deliver(times(1));
    const page = await open(scene.console.url);
    await shows(page.locator("main"), "This view leaves out the outbox and the inbox");
    expect(await page.getByRole("region", { name: "Inbox" }).innerText()).toMatch(/^\D*out of reach\D*$/);
    await page.getByRole("link", { name: "Failures" }).click();
    await shows(page.locator("main"), "Retrying Out of reach");
  });

  test("shows nothing without the token, and takes the token out of the address", async () => {
    const scene = await createScene();
    const page = await open(new URL("/", scene.console.url).href);
    await shows(page.locator("main"), "This page needs the console's link");
    await page.goto(scene.console.url);
    await page.getByText("Nothing needs an operator").waitFor();
    expect(page.url()).toBe(`http://127.0.0.1:${scene.console.port}/`);
  });
});
