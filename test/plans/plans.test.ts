import { beforeAll, expect, test } from "vitest";
import type { TestCluster } from "../support/global-setup.js";
import { inOwnDatabase, ownCluster } from "./cluster.js";
import { faultsIn, STATES } from "./states.js";

let cluster: TestCluster;
beforeAll(async () => {
  const own = await ownCluster();
  cluster = own.cluster;
  return own.stop;
});

test.each(Object.entries(STATES))("every call keeps to its budget in a database that was %s", async (_name, state) => {
  const faults = await inOwnDatabase(cluster, (urls) => faultsIn(state, urls));
  const oneEach = new Map(faults.map((fault) => [fault.statement, fault]));
  expect([...oneEach.values()]).toEqual([]);
});
