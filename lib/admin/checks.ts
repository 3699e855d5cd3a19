import { errorCode } from "../fact/errors.js";
import type { Check } from "./types.js";

const NAMED = 10;

function some(items: readonly string[]): string {
  return items.slice(0, NAMED).join("; ") + (items.length > NAMED ? `; and ${items.length - NAMED} more` : "");
}

/** A check that passes when it finds nothing. */
export function checkOf(
  name: string,
  subject: string,
  faults: readonly string[],
  { ok, remedy, result = "problem" }: { ok: string; remedy: string; result?: Check["result"] },
): Check {
  return faults.length
    ? { name, subject, result, found: some(faults), remedy }
    : { name, subject, result: "ok", found: ok };
}

/** A check that passes when it does not throw. The last sentence of one of factline's errors is its remedy. */
export async function attempt(
  name: string,
  subject: string,
  remedy: string,
  check: () => Promise<string>,
): Promise<Check> {
  try {
    return { name, subject, result: "ok", found: await check() };
  } catch (error) {
    const message = (error as Error).message || errorCode(error, "It failed.");
    const [, found, own] = /^(.+\.) ((?:Run|Check|Deploy) .+)$/s.exec(message) ?? [];
    return { name, subject, result: "problem", found: found ?? message, remedy: own ?? remedy };
  }
}
