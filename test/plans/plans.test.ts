import { expect, test } from "vitest";
import { createTestDatabase } from "../support/index.js";
import { faultsIn, STATES } from "./states.js";

test.each(Object.entries(STATES))("every call keeps to its budget in a database that was %s", async (_name, state) => {
  const faults = await faultsIn(state, await createTestDatabase({ pgbouncer: false }));
  const oneEach = new Map(faults.map((fault) => [fault.statement, fault]));
  expect([...oneEach.values()]).toEqual([]);
});
