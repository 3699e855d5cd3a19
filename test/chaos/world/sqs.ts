import { createHash, randomUUID } from "node:crypto";
import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { listen } from "../../http/gateway.js";
import type { Service } from "../plan/cast.js";
import { FifoQueue } from "./fifo-queue.js";
import type { Forger } from "./forger.js";
import type { Switchboard } from "./switchboard.js";

interface Entry {
  Id?: string;
  MessageBody: string;
  MessageGroupId: string;
  MessageDeduplicationId: string;
}

/** The queue's clock runs fast: a second of visibility time-out passes in this time. */
export const SECOND_MS = 40;
export const arnOf = (service: Service): string => `arn:aws:sqs:us-east-1:000000000000:${service}.fifo`;

export interface SqsOptions {
  faults: Switchboard;
  forger: Forger;
  /** Hears each body that the product was told had been accepted, or might have been. */
  onAccepted(body: string): void;
}

/** Speaks SQS's protocol to the AWS SDK, for each service's fact queue and any number of wake-up queues, and misbehaves on demand. */
export async function startSqs({ faults, forger, onAccepted }: SqsOptions) {
  const queues: Record<Service, FifoQueue> = { owner: new FifoQueue(), consumer: new FifoQueue() };
  /** The names of the wake-up queues that hold a message. */
  const wakeUps = new Set<string>();

  function store(
    facts: FifoQueue,
    { MessageGroupId: groupId, MessageBody: body, MessageDeduplicationId }: Entry,
  ): void {
    if (facts.isRepeat(MessageDeduplicationId)) return;
    onAccepted(body);
    if (faults.isOut("queue-loses-everything") || faults.strike("message-lost")) return;
    if (JSON.parse(body).kind !== "facts") return facts.put(groupId, body);

    // A forgery goes ahead of its original, where it can do the most harm.
    const forging = faults.strike("message-forged");
    if (forging) facts.put(groupId, forger.tamper(body, forging), { forged: true });
    const misstating = faults.strike("digests-forged");
    if (misstating) facts.put(groupId, forger.wrongDigests(body, misstating), { forged: true });
    const repeat = faults.strike("message-repeated");
    if (repeat) facts.put(randomUUID(), body, { delayMs: repeat.pick([0, 0, 300]) });
    const late = faults.strike("message-reordered");
    facts.put(late ? randomUUID() : groupId, body, { delayMs: late?.int(100, 600) });
  }

  function send(queueUrl: string, entry: Entry): object {
    const name = queueUrl.split("/").at(-1)!;
    if (name.endsWith(".fifo")) store(queues[name.replace(".fifo", "") as Service], entry);
    else if (!faults.strike("wake-up-lost")) wakeUps.add(name);
    const MD5OfMessageBody = createHash("md5").update(entry.MessageBody).digest("hex");
    return { Id: entry.Id, MessageId: randomUUID(), MD5OfMessageBody };
  }

  const actions: Record<string, (input: any) => object> = {
    SendMessage: (input) => send(input.QueueUrl, input),
    SendMessageBatch({ QueueUrl, Entries }: { QueueUrl: string; Entries: Entry[] }) {
      const random = Entries.length > 1 ? faults.strike("send-fails-in-part") : undefined;
      const failed = new Set(random ? [random.pick(Entries), random.pick(Entries.slice(0, -1))] : []);
      return {
        Successful: Entries.filter((entry) => !failed.has(entry)).map((entry) => send(QueueUrl, entry)),
        Failed: [...failed].map(({ Id }) => ({ Id, Code: "InternalError", SenderFault: false })),
      };
    },
    ChangeMessageVisibilityBatch({ Entries }) {
      for (const facts of Object.values(queues)) {
        for (const entry of Entries) facts.show(entry.ReceiptHandle, entry.VisibilityTimeout * SECOND_MS);
      }
      return { Successful: Entries.map(({ Id }: Entry) => ({ Id })), Failed: [] };
    },
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
    const answer = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/x-amz-json-1.0" }).end(JSON.stringify(body));
    const input = await json(request).catch(() => undefined);
    if (!input) return response.destroy();
    if (faults.isOut("queue-down")) return answer(503, { __type: "ServiceUnavailable" });
    // Unlike a 5xx, the SDK does not try this one again by itself.
    if (faults.strike("send-refused")) return answer(400, { __type: "com.amazonaws.sqs#KmsDisabled" });
    const output = actions[String(request.headers["x-amz-target"]).replace("AmazonSQS.", "")]!(input);
    return faults.strike("send-answer-lost") ? response.destroy() : answer(200, output);
  }

  const { url, close } = await listen(serve);
  const queued = (): number => queues.owner.messages.length + queues.consumer.messages.length;
  return { queues, queued, wakeUps, endpoint: url, urlOf: (name: string) => `${url}/000000000000/${name}`, close };
}

export type Sqs = Awaited<ReturnType<typeof startSqs>>;
