import { randomBytes } from "node:crypto";
import { changeUrl, withClient } from "../local/database-url.js";
import { startPostgres } from "../local/postgres-cluster.js";
import { migrate } from "../postgres/schema/migrate.js";
import { createRuntimeRole } from "../postgres/schema/runtime-role.js";
import type { FactTransaction } from "../postgres/transaction.js";

export interface DatabaseOptions {
  /** A login that may create databases and roles. Without it, a private Postgres is started. */
  serverUrl?: string;
  /** Your own tables and grants: SQL, or a function that gets the owner's connection and URL. */
  setUp?: string | ((owner: FactTransaction, ownerUrl: string) => unknown);
}

export interface TestDatabase {
  url: string;
  ownerUrl: string;
  drop(): Promise<void>;
}

/** A new, migrated database with a runtime login of its own, which owns nothing. */
export async function createTestDatabase({ serverUrl, setUp }: DatabaseOptions): Promise<TestDatabase> {
  const cluster = serverUrl ? undefined : await startPostgres({ settings: { fsync: "off" } });
  const server = serverUrl || cluster!.superuserUrl;
  const name = `factline_test_${randomBytes(8).toString("hex")}`;

  async function drop(): Promise<void> {
    if (cluster) return cluster.stop();
    await withClient(server, async (client) => {
      await client.query(`drop database if exists ${name} with (force)`);
      await client.query(`drop role if exists ${name}`);
    });
  }

  try {
    await withClient(server, (client) => client.query(`create database ${name}`));
    const ownerUrl = changeUrl(server, { database: name });
    const role = await withClient(ownerUrl, async (owner) => {
      await migrate(owner);
      await (typeof setUp === "string" ? owner.query(setUp) : setUp?.(owner, ownerUrl));
      return createRuntimeRole(owner, { name });
    });
    return { url: changeUrl(ownerUrl, role), ownerUrl, drop };
  } catch (error) {
    await drop().catch(() => {});
    throw error;
  }
}
