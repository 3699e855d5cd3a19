import { attempt } from "../admin/checks.js";
import type { Admin, Check } from "../admin/index.js";
import { digestOf } from "../fact/digest.js";
import type { NarrowingOptions } from "./command.js";
import type { Connection } from "./connect.js";

/** No fact, so it is never stored. A ledger only gets as far as refusing it if URL, token and enrolment are right. */
const PROBE = { factId: "doctor", submission: "{}", digest: digestOf("{}") };
const REMEDY =
  "Check FACT_BASE_URL, that the ledger trusts this service's key, and its entry in the ledger's registry.";

/** Signs in at a ledger over HTTP, as the relay or as one consumer. */
export async function checkRemoteLedger(
  admin: Admin,
  connection: Connection,
  asked: NarrowingOptions,
): Promise<Check[]> {
  const { remoteLedger, settings } = connection;
  if (!remoteLedger) return [];
  const [name, subject] = ["URL and token", `ledger ${settings.remoteLedger!.baseUrl}`];
  const known = (): Promise<string | undefined> =>
    admin.tenants.list({ limit: 1 }).then(
      ({ items }) => items[0]?.tenantId,
      () => undefined,
    );
  const tenantId = asked.tenant ?? (await known());
  if (tenantId === undefined)
    return [{ name, subject, result: "skipped", found: "A token names a tenant. Give one with --tenant." }];

  const check = await attempt(name, subject, REMEDY, async () => {
    if (asked.consumer === undefined) await remoteLedger.publisher(tenantId).publish([PROBE]);
    else await remoteLedger.reader(tenantId, asked.consumer).progress();
    return `signed in as ${asked.consumer ?? "the relay"}, in the tenant ${tenantId}`;
  });
  return [check];
}
