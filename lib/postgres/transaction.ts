/** An open transaction. A `pg` or Neon client fits. */
export interface FactTransaction {
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as the drivers type their rows
  query(text: string, values?: unknown[]): Promise<{ rows: any[] }>;
  /**
   * Set by an ORM adapter that has made sure it wraps an open transaction. Where that transaction has no tenant, an
   * append then takes the fact's own for the length of its statement.
   */
  readonly adoptsTenant?: boolean;
}

export interface TransactionOptions {
  /** Only factline's own statements run in it, so it takes neither the isolation level nor the time-outs of the host. */
  own?: boolean;
}

/** Runs `work` in a transaction that sees one tenant, and commits unless it throws. */
export type TenantTransaction<Tx extends FactTransaction = FactTransaction> = <T>(
  tenantId: string,
  work: (tx: Tx) => Promise<T>,
  options?: TransactionOptions,
) => Promise<T>;

/** Runs single statements with no tenant: discovery, the registry, quarantine. A pool fits. */
export type SystemQueries = Pick<FactTransaction, "query">;

/** The statement that gives a transaction its tenant, which is `$1`. */
export const SET_TENANT = "select set_config('app.current_tenant_id', $1, true)";

/** A select list that gives one of factline's own transactions its time-outs. The last exists from Postgres 17 on. */
export const OWN_SETTINGS = `set_config('statement_timeout', '15min', true), set_config('lock_timeout', '0', true),
  set_config('idle_in_transaction_session_timeout', '1min', true),
  case when current_setting('transaction_timeout', true) <> '0' then set_config('transaction_timeout', '0', true) end`;
