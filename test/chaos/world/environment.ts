import { createSigningKey, ledgerTrust } from "../../../lib/http/client/signing-key.js";
import { LOCAL_AWS_ENVIRONMENT } from "../../../lib/local/local-aws.js";
import { APP_ID, type Part, type Shape } from "../plan/cast.js";
import { HOME, type Role } from "../worker/protocol.js";
import type { Database } from "./cluster.js";
import type { Sqs } from "./sqs.js";

const RELAY_OF: Record<Part, Role> = { owner: "relay", ledger: "ledger-relay", consumer: "consumer-relay" };

interface Addresses {
  databases: Record<Part, Database>;
  sqs: Sqs;
  wire: string;
  ledgerUrl: string;
}

/** Gives the function that makes a worker's variables. They name nothing but this run's own loopback servers. */
export async function environments(shape: Shape, { databases, sqs, wire, ledgerUrl }: Addresses) {
  const { signingKey, publicKey } = await createSigningKey(APP_ID);

  return (role: Role, worker: string): Record<string, string> => {
    // The name tells the wire whose connection it is.
    const urlOf = (part: Part): string => `${databases[part].url}?application_name=${worker}`;
    const inLedger = HOME[role] === "ledger";
    return {
      ...LOCAL_AWS_ENVIRONMENT,
      TZ: "America/Los_Angeles",
      AWS_ENDPOINT_URL_SQS: sqs.endpoint,
      NEON_WS_PROXY: wire,
      DATABASE_URL: urlOf(HOME[role]),
      FACT_POOL_SIZE: "4",
      FACT_QUEUE_URL: sqs.urlOf("consumer.fifo"),
      // A wake-up queue is named after the function that it wakes.
      FACT_WAKE_QUEUE_URL: sqs.urlOf(RELAY_OF[HOME[role]]),
      ...(shape !== "http" && databases[HOME[role]] !== databases.ledger && { DATABASE_URL_FACT: urlOf("ledger") }),
      ...(shape === "http" && !inLedger && { FACT_BASE_URL: ledgerUrl, FACT_SIGNING_KEY: signingKey }),
      ...(role === "ledger-api" && {
        ...ledgerTrust([publicKey]),
        PLATFORM_FACT_READ_ENABLED: "1",
        PLATFORM_FACT_INTAKE_ENABLED: "1",
      }),
    };
  };
}
