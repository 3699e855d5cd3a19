// check-install.sh bundles this with the installed package, and runs it where there is no node_modules.
import assert from "node:assert";
import { migrate } from "factline";
import pg from "pg";

const client = new pg.Client(process.argv[2]);
await client.connect();
assert.equal((await migrate(client)).applied[0], "001_outbox_inbox.sql");
assert.deepEqual((await client.query("select * from factline.due_tenants()")).rows, []);
await client.end();
