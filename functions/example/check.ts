import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { type AppendedFact, type FactTransaction, tenantTransactions } from "factline";
import type { Stack } from "factline/local";
import { creditAccount } from "./accounts.js";
import { balances, LIMIT_CENTS } from "./balances.js";

const TENANTS = ["acme", "globex", "initech", "umbrella", "hooli"];
const ACCOUNTS = 20;
const CREDITS_IN_BULK = 560;
const CREDITS_OVER_HTTP = 40;
const PATIENCE_MS = 180_000;

/** What `npm start -- --once` runs: credits, some of them awkward, and then the consumer's balances against the owner's. */
export default async function check(stack: Stack): Promise<boolean> {
  const owner = tenantTransactions(stack.databases.owner.pool);
  const consumer = tenantTransactions(stack.databases.consumer.pool);
  // New tenants each time, since the database may be one that is kept.
  const run = randomUUID().slice(0, 8);
  const tenants = TENANTS.map((name) => `${name}-${run}`);
  const first = tenants[0]!;
  const credit = (account: string, cents: number): Promise<AppendedFact> =>
    owner(first, (tx) => creditAccount(tx, first, account, cents));
  const total = async (side: typeof owner, rows: string): Promise<number> => {
    const counts = tenants.map((id) =>
      side(id, (tx) => tx.query(`select count(*)::int as n from factline.platform_client_fact_${rows}`)),
    );
    return (await Promise.all(counts)).reduce((sum, result) => sum + result.rows[0].n, 0);
  };

  await owner(first, async (tx) => {
    await creditAccount(tx, first, "rolled-back", 1);
    throw new RangeError("Rolled back on purpose");
  }).catch((error) => error instanceof RangeError || Promise.reject(error));

  const schedule = (tx: FactTransaction, { factId }: AppendedFact, delay: string): Promise<unknown> =>
    tx.query("update factline.platform_client_fact_outbox set next_attempt_at = now() + $2 where fact_id = $1", [
      factId,
      delay,
    ]);
  const early = await owner(first, async (tx) => {
    const fact = await creditAccount(tx, first, "reordered", 100);
    await schedule(tx, fact, "1 hour");
    return fact;
  });
  await credit("reordered", 200);
  await until("version 2 waits in the inbox for version 1", async () => (await total(consumer, "gap")) === 1);
  await owner(first, (tx) => schedule(tx, early, "0"));

  for (const cents of [100, LIMIT_CENTS + 1, 300]) await credit("poisoned", cents);
  const repeated = await credit("repeated", 700);

  await Promise.all(
    tenants.map(async (tenantId) => {
      for (let n = 1; n <= CREDITS_IN_BULK; n++) {
        await owner(tenantId, (tx) => creditAccount(tx, tenantId, `account-${n % ACCOUNTS}`, n));
      }
    }),
  );
  for (const tenantId of tenants) {
    for (let n = 1; n <= CREDITS_OVER_HTTP; n++) await post(stack, tenantId, `account-${n % ACCOUNTS}`, n);
  }

  const committed = await total(owner, "outbox");
  const dead = (): Promise<number> => total(consumer, "dead_letter where dead_lettered_at is not null");
  await until("all but two facts are applied", async () => (await total(consumer, "processed")) >= committed - 2);
  await until("the poison fact is a dead letter", async () => (await dead()) > 0);
  await stack.deliver({ tenantId: first, consumerId: balances.consumerId, references: [repeated] });

  const differing: string[] = [];
  for (const tenantId of tenants) {
    const expected = await owner(tenantId, (tx) => readAccounts(tx, "example_accounts"));
    const actual = await consumer(tenantId, (tx) => readAccounts(tx, "example_balances"));
    const accounts = new Set([...expected.keys(), ...actual.keys()]);
    differing.push(
      ...[...accounts].filter((id) => expected.get(id) !== actual.get(id)).map((id) => `${tenantId}/${id}`),
    );
  }
  const [applied, deadLetters, waiting] = [
    await total(consumer, "processed"),
    await dead(),
    await total(consumer, "gap"),
  ];
  const poisoned = (await consumer(first, (tx) => readAccounts(tx, "example_balances"))).get("poisoned");

  console.log(`committed     ${committed} facts for ${tenants.length} tenants, and 1 rolled back
applied       ${applied}, with 1 delivered out of order and 1 delivered twice
dead letters  ${deadLetters}, with ${waiting} waiting behind
balances that differ from the owner's: ${differing.join(", ") || "none"}`);
  return (
    differing.join() === `${first}/poisoned` && poisoned === "100 100" && applied === committed - 2 && deadLetters === 1
  );
}

async function post({ httpUrl }: Stack, tenantId: string, account: string, cents: number): Promise<void> {
  const response = await fetch(`${httpUrl}/tenants/${tenantId}/accounts/${account}/credits`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ cents }),
  });
  const body = await response.text();
  if (response.status !== 201) throw new Error(`The credit function answered ${response.status}: ${body}`);
}

async function readAccounts(tx: FactTransaction, table: string): Promise<Map<string, string>> {
  const { rows } = await tx.query(`select account_id, cents || ' ' || trail as state from ${table}`);
  return new Map(rows.map((row) => [row.account_id, row.state]));
}

async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(200);
  }
}
