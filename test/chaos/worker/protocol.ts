import type { Part, Trouble } from "../plan/cast.js";

/** The short times that the handlers get through their options. */
export const TIMES = {
  leaseMs: 400,
  applyTimeoutMs: 700,
  backoffMs: 40,
  longestBackoffMs: 1500,
  checkpointIdleMs: 1000,
};

/** Each function, and the part in whose database it runs. */
export const HOME = {
  writer: "owner",
  relay: "owner",
  "owner-inbox": "owner",
  "owner-sweep": "owner",
  "ledger-relay": "ledger",
  "ledger-api": "ledger",
  inbox: "consumer",
  sweep: "consumer",
  "consumer-relay": "consumer",
} satisfies Record<string, Part>;
export type Role = keyof typeof HOME;
export const SCHEDULED: Role[] = ["relay", "consumer-relay", "ledger-relay", "owner-sweep", "sweep"];

export interface Invocation {
  event: unknown;
  deadline: number;
  /** The marks of the facts that no longer fail. */
  cured: string[];
}

export type Answer = ({ result: unknown } | { error: string }) & { logged: string[] };

/** Written at once to a pipe of its own, so that it outlives the process. */
export type Note =
  { trouble: Trouble; mark: string } | { uncommitted: { tenantId: string; factId: string; digest: string } };

export const NOTES_FD = 4;
export const PLANNED_EXIT_CODE = 86;
