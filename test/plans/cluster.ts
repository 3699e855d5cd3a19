// The plan tests have a server to themselves: an open transaction in any database keeps dead rows in the way of their scans.
import { changeUrl, withClient } from "../../lib/local/database-url.js";
import setUp, { type TestCluster } from "../support/global-setup.js";

export const administer = (url: string, statement: string) => withClient(url, (client) => client.query(statement));

export async function ownCluster() {
  let cluster!: TestCluster;
  const stop = await setUp({ provide: (_key, value) => (cluster = value) } as any);
  return { cluster, stop };
}

let databases = 0;

export async function inOwnDatabase<T>(
  cluster: TestCluster,
  work: (urls: { superuserUrl: string; directUrl: string }) => Promise<T>,
): Promise<T> {
  const database = `plans_${databases++}`;
  const superuserUrl = changeUrl(cluster.superuserUrl, { database });
  await administer(cluster.superuserUrl, `create database ${database} template ${cluster.template}`);
  try {
    return await work({ superuserUrl, directUrl: changeUrl(superuserUrl, cluster.runtime) });
  } finally {
    await administer(cluster.superuserUrl, `drop database ${database} with (force)`);
  }
}
