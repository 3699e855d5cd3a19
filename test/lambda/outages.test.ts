import { once } from "node:events";
import { connect, createServer, type Socket } from "node:net";
import { SendMessageBatchCommand } from "@aws-sdk/client-sqs";
import { expect, onTestFinished, test, vi } from "vitest";
import { TRUSTED_IDLE_MS } from "../../lib/lambda/neon-pool.js";
import { deploy, intercepting, lambdaContext, range, SCHEDULE, times, WAKE_UP } from "./deployment.js";

/** A pooler would not refuse: it holds each statement until the database is back. */
const DIRECT = { shape: "ledger-database", pgbouncer: false };

async function setReachable(world, database, reachable) {
  const admin = database === world.db ? world.ledgerDb : world.db;
  await admin.superuser.query(`alter database ${database.name} allow_connections ${reachable}`);
  if (!reachable)
    await admin.superuser.query("select pg_terminate_backend(pid, 10000) from pg_stat_activity where datname = $1", [
      database.name,
    ]);
}

test.each(["ledgerDb", "db"])("50 deliveries while %s is down count nothing against the facts", async (part) => {
  const world = await deploy(DIRECT);
  await world.append(times(3));
  await world.wake();
  await setReachable(world, world[part], false);

  const inbox = world.inbox();
  for (let n = 0; n < 50; n++) expect(await world.deliver(inbox)).toEqual({ received: 1, failed: 1 });
  await setReachable(world, world[part], true);

  expect(await world.rows("factline.platform_client_fact_dead_letter")).toEqual([]);
  expect(world.published.Outages).toBe(50);
  await world.drain(inbox);
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

test("a relay that starts while the ledger is down defers the facts, and exports them when it is back", async () => {
  const world = await deploy(DIRECT);
  await world.append(times(3));
  await setReachable(world, world.ledgerDb, false);

  const relay = world.relay();
  for (let n = 0; n < 50; n++) await relay(WAKE_UP, lambdaContext());
  expect(await world.rows("factline.platform_client_fact_outbox")).toMatchObject(
    times(3, () => ({ attempts: 50, exported_at: null, dead_lettered_at: null })),
  );

  await setReachable(world, world.ledgerDb, true);
  await relay(WAKE_UP, lambdaContext());
  await world.drain();
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

test("a relay whose own database is down fails, and does not count as having run", async () => {
  const world = await deploy(DIRECT);
  await setReachable(world, world.db, false);

  await expect(world.relay()(SCHEDULE, lambdaContext())).rejects.toThrow();

  expect(world.published).toEqual({ Outages: 1 });
});

test("50 runs while SQS is down lose nothing", async () => {
  const world = await deploy();
  await world.append(times(3));
  const sqs = intercepting(world.sqs.client, "SendMessageBatch", () => Promise.reject(new Error("down")));

  const relay = world.relay({ runtime: world.runtimeWith({ sqs }) });
  for (let n = 0; n < 50; n++) await relay(WAKE_UP, lambdaContext());
  expect(world.published).toEqual({ FactsExported: 3, Outages: 50 });

  await world.wake();
  await world.drain();
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

test("nothing is skipped when SQS answers 200 with 2 of every 10 entries failed", async () => {
  const world = await deploy();
  for (const n of range(5))
    await world.append(
      times(200, (at) => ({ streamId: `s${at % 20}` })),
      `t${n}`,
    );
  let entries = 0;
  const sqs = intercepting(world.sqs.client, "SendMessageBatch", async ({ QueueUrl, Entries }) => {
    const failed = Entries.filter(() => [1, 6].includes(entries++ % 10));
    const kept = Entries.filter((entry) => !failed.includes(entry));
    const answer = kept.length
      ? await world.sqs.client.send(new SendMessageBatchCommand({ QueueUrl, Entries: kept }))
      : {};
    return { ...answer, Failed: failed.map(({ Id }) => ({ Id, Code: "InternalError", SenderFault: false })) };
  });

  await world.relay({ runtime: world.runtimeWith({ sqs }) })(WAKE_UP, lambdaContext());
  expect(world.published.ReferencesDispatched ?? 0).toBeLessThan(1000);
  await world.wake();
  await world.drain();

  for (const n of range(5)) expect(Object.values(await world.effects(`t${n}`))).toEqual(times(20, () => range(10)));
});

test("connections that were dropped between invocations are replaced", async () => {
  const world = await deploy();
  for (let n = 0; n < 3; n++) {
    await world.append([{}]);
    world.db.bridge.dropConnections();
    await world.wake();
    world.db.bridge.dropConnections();
    expect(await world.deliver()).toEqual({ received: 1, failed: 0 });
  }
  expect(await world.effects()).toEqual({ s: [1, 2, 3] });
});

/** A way to the bridge whose open connections can go silent, as a NAT gateway's do when it forgets them. */
async function forgetfulProxy(address: string) {
  const pairs: [Socket, Socket][] = [];
  const server = createServer((near) => {
    const far = connect(Number(address.split(":")[1]), "127.0.0.1");
    near
      .on("error", () => {})
      .pipe(far.on("error", () => {}))
      .pipe(near);
    pairs.push([near, far]);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => {
    for (const socket of pairs.flat()) socket.destroy();
    server.close();
  });
  return {
    address: `127.0.0.1:${(server.address() as any).port}`,
    connections: () => pairs.length,
    forget: () => pairs.flat().forEach((socket) => socket.unpipe()),
  };
}

test("after a freeze, live connections are kept, and silent ones do not hang the invocation", async () => {
  const world = await deploy();
  const proxy = await forgetfulProxy(world.db.bridge.address);
  const runtime = world.runtimeWith({ env: { NEON_WS_PROXY: proxy.address } });
  const { tenant } = await runtime.database();
  await Promise.all(range(5).map(() => tenant("acme", (tx) => tx.query("select 1"))));
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  async function thawAndRelay() {
    await world.append([{}]);
    vi.setSystemTime(Date.now() + 2 * TRUSTED_IDLE_MS);
    await world.relay({ runtime })(WAKE_UP, lambdaContext());
  }

  await thawAndRelay();
  expect(proxy.connections()).toBe(5);
  proxy.forget();
  await thawAndRelay();

  expect(world.published).toEqual({ FactsExported: 2, ReferencesDispatched: 2 });
});
