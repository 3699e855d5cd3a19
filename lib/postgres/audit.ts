import { FactError } from "../fact/errors.js";
import type { Authority } from "../fact/fact.js";
import { run } from "./run.js";
import { sql, storable } from "./sql.js";
import type { FactTransaction } from "./transaction.js";

export interface AuditEntry extends Authority {
  tenantId: string;
  action: string;
  /** Ids and filters, never content. */
  target: object;
  /** How many rows the action changed. */
  affected: number;
}

const MAX_TEXT = 2000;

/** An action without a who and a why is refused before it changes anything. */
export function checkedAuthority(by: Authority): Authority {
  for (const name of ["actor", "reason"] as const) {
    const text: unknown = by?.[name];
    if (typeof text !== "string" || text.trim() === "" || text.length > MAX_TEXT) {
      throw new FactError(
        "INVALID_OPTION",
        `This action is audited: give its ${name}, in at most ${MAX_TEXT} characters.`,
      );
    }
  }
  return { actor: storable(by.actor, MAX_TEXT), reason: storable(by.reason, MAX_TEXT) };
}

/** Writes to the audit log in the action's own transaction, so that neither commits without the other. */
export async function audit(tx: FactTransaction, entry: AuditEntry): Promise<void> {
  const { actor, reason } = checkedAuthority(entry);
  await run(
    tx,
    sql`insert into factline.platform_fact_audit (tenant_id, actor, reason, action, target, affected)
        values (${entry.tenantId}, ${actor}, ${reason}, ${entry.action}, ${JSON.stringify(entry.target)}::jsonb, ${entry.affected}::int)`,
  );
}
