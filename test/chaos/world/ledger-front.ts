import { startGateway } from "../../http/gateway.js";
import type { Fleet } from "./fleet.js";
import type { Switchboard } from "./switchboard.js";

interface Response {
  statusCode: number;
  headers?: Record<string, string>;
  body?: string;
}

const own = (statusCode: number): Response => ({ statusCode, body: '{"message":"from the gateway"}' });

/** Changes the payloads or cuts the body short. Either way the status stays 200. */
function garble(body: string, changesPayload: boolean): string {
  return changesPayload ? body.replaceAll('"mark":"', '"mark":"x') : body.slice(0, body.length >> 1);
}

/** The gateway before the ledger's API. */
export function startLedgerFront(faults: Switchboard, api: () => Fleet) {
  return startGateway(async (event: unknown): Promise<Response> => {
    if (faults.isOut("ledger-away")) return own(503);
    const refusing = faults.strike("ledger-refuses");
    if (refusing) return own(refusing.pick([400, 401, 403, 404, 409, 429, 500]));
    const response = (await api().invoke<Response>(event))?.result;
    if (!response || faults.strike("ledger-answer-lost")) return own(502);
    const garbling = response.body?.includes('"mark":') && faults.strike("ledger-answer-garbled");
    return garbling ? { ...response, body: garble(response.body!, garbling.chance(0.8)) } : response;
  });
}
