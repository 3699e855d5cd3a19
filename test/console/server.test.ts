import { spawn } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { startConsole } from "../../lib/console/index.js";
import { MAX_BODY_BYTES } from "../../lib/console/read-body.js";
import { times } from "../core/world.js";
import { closeLater } from "../support/index.js";
import { createScene } from "./scene.js";

const scene = await createScene();
await scene.deadLetter(times(1));
const tokenOf = (link) => new URL(link).hash.slice("#token=".length);

async function ask(path, { link = scene.console.url, method = "POST", body = "{}", headers = {} } = {}) {
  const sent = request(new URL(path, link), {
    method,
    headers: { authorization: `Bearer ${tokenOf(link)}`, ...headers },
  }).end(method === "POST" ? body : undefined);
  const [response] = await once(sent, "response");
  return { status: response.statusCode, headers: response.headers, text: await text(response) };
}

const refusal = (status, code) => ({ status, text: expect.stringContaining(`{"error":{"code":"${code}"`) });

test("answers its own page, under either name of loopback", async () => {
  for (const host of ["127.0.0.1", "localhost"].map((name) => `${name}:${scene.console.port}`)) {
    const answer = await ask("/api/status", { headers: { host, origin: `http://${host}` } });
    expect(JSON.parse(answer.text).result.delivery.deadLetters).toBe(1);
  }
});

test("refuses a missing token, a wrong one, one in the address, and another console's", async () => {
  const other = await startConsole({ admin: scene.admin });
  closeLater(other.close);
  const token = tokenOf(scene.console.url);
  for (const authorization of ["", `Bearer ${token.slice(1)}`, `Bearer ${tokenOf(other.url)}`]) {
    const answer = await ask(`/api/status?token=${token}`, { headers: { authorization } });
    expect(answer).toMatchObject(refusal(401, "CONSOLE_TOKEN_REFUSED"));
  }
});

test("refuses other hosts and origins, even with the token", async () => {
  const { port } = scene.console;
  for (const host of [`other.invalid:${port}`, `127.0.0.1.other.invalid:${port}`, "127.0.0.1"]) {
    expect(await ask("/api/status", { headers: { host } })).toMatchObject(refusal(403, "CONSOLE_HOST_REFUSED"));
    expect(await ask("/", { method: "GET", headers: { host } })).toMatchObject({ status: 403 });
  }
  for (const origin of ["https://other.invalid", `http://127.0.0.1:${port + 1}`, "null"]) {
    expect(await ask("/api/status", { headers: { origin } })).toMatchObject(refusal(403, "CONSOLE_ORIGIN_REFUSED"));
  }
});

test("serves a page that holds no token, may load only its own files, and sends no referrer", async () => {
  const page = await ask("/failures", { method: "GET" });
  expect(page.text).toContain('src="/main.js"');
  expect(page.text).not.toContain(tokenOf(scene.console.url));
  expect(page.headers).toMatchObject({ "referrer-policy": "no-referrer", "cache-control": "no-store" });
  expect(page.headers["content-security-policy"]).toMatch(/^default-src 'none'; script-src 'self';/);
  expect((await ask("/package.json", { method: "GET" })).text).toBe(page.text);
});

test("refuses a body that is too long, has no stated length, or is no JSON object", async () => {
  const tooLarge = refusal(413, "CONSOLE_BODY_TOO_LARGE");
  const stated = { "content-length": MAX_BODY_BYTES + 1 };
  expect(await ask("/api/status", { headers: stated })).toMatchObject(tooLarge);
  expect(await ask("/api/status", { headers: { "transfer-encoding": "chunked" } })).toMatchObject(tooLarge);
  for (const body of ["{", "null", "[]"]) {
    expect(await ask("/api/status", { body })).toMatchObject(refusal(400, "CONSOLE_BAD_REQUEST"));
  }
});

test("has only its own endpoints, and changes nothing without a filter and a reason", async () => {
  for (const name of ["erase", "constructor"]) expect((await ask(`/api/${name}`)).status).toBe(404);
  expect((await ask("/api/retry", { method: "GET" })).status).toBe(404);
  for (const input of [{ filter: {} }, { reason: "r" }, { filter: { tenant: "acme" }, reason: "r" }]) {
    expect((await ask("/api/skip", { body: JSON.stringify(input) })).status).toBe(400);
  }
  expect(await scene.rows("factline.platform_client_fact_dead_letter")).toMatchObject([{ skip: false }]);
});

test("names a port that is taken", async () => {
  const starting = startConsole({ admin: scene.admin, port: scene.console.port });
  await expect(starting).rejects.toMatchObject({ code: "CONSOLE_PORT_UNAVAILABLE" });
});

test("`factline console` prints its link once, serves it, and ends cleanly on Ctrl-C", async () => {
  const child = spawn(process.execPath, ["--import", "tsx", "lib/cli/main.ts", "console"], {
    env: { ...process.env, DATABASE_URL: scene.db.url },
  });
  closeLater(() => child.kill());
  const [errors, ended] = [text(child.stderr), once(child, "exit")];
  const [link] = await once(createInterface(child.stdout), "line");
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  expect((await ask("/api/status", { link })).status).toBe(200);

  child.kill("SIGINT");
  expect(await ended).toEqual([0, null]);
  expect(await errors).not.toContain(tokenOf(link));
});
