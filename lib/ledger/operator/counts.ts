import { secondsSince } from "../../postgres/operator-sql.js";
import { run } from "../../postgres/run.js";
import { sql } from "../../postgres/sql.js";
import type { SystemQueries } from "../../postgres/transaction.js";

export interface Subscribed {
  tenantId: string;
  consumerId: string;
  paused: boolean;
}

export interface Arrears extends Subscribed {
  unsent: number;
  unconfirmed: number;
  code: string | null;
  seconds: number;
}

/** The subscriptions that are behind. `paused` is either of the two switches. */
export function arrears(system: SystemQueries): Promise<Arrears[]> {
  return run(
    system,
    sql`
      select tenant_id as "tenantId", consumer_id as "consumerId", paused, unsent::float8, unconfirmed::float8, code,
        ${secondsSince(sql`unconfirmed_since`)} as seconds
      from factline.subscription_counts()`,
  );
}

/** Every subscription. `paused` is the tenant's own switch, and `confirmed` is 0 until the consumer has confirmed. */
export function subscriptions(
  system: SystemQueries,
): Promise<(Subscribed & { positions: number; confirmed: number })[]> {
  return run(
    system,
    sql`select tenant_id as "tenantId", consumer_id as "consumerId", paused, positions::float8, confirmed::float8
        from factline.subscriptions()`,
  );
}
