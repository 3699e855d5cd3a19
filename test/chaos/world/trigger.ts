import type { SQSBatchResponse } from "aws-lambda";
import type { FifoQueue, Message } from "./fifo-queue.js";
import type { Fleet } from "./fleet.js";
import { SECOND_MS } from "./sqs.js";
import type { Switchboard } from "./switchboard.js";

const VISIBILITY_MS = 4 * SECOND_MS;

function recordOf({ id, body, groupId, receives }: Message, eventSourceARN: string): object {
  const attributes = { MessageGroupId: groupId, ApproximateReceiveCount: String(receives) };
  return { messageId: id, receiptHandle: id, body, attributes, eventSource: "aws:sqs", eventSourceARN };
}

/** The rival then has later facts of the same streams, and must not undo what the first worker does. */
function laterHalf(message: Message): Message {
  if (message.forged) return message;
  const body = JSON.parse(message.body);
  body.references &&= body.references.slice(body.references.length >> 1);
  return { ...message, body: JSON.stringify(body) };
}

/** Lambda's SQS trigger, with `ReportBatchItemFailures`. */
export class InboxTrigger {
  /** Invocations that have ended. */
  finished = 0;

  constructor(
    private readonly queue: FifoQueue,
    private readonly arn: string,
    private readonly inbox: Fleet,
    private readonly faults: Switchboard,
    private readonly onAcknowledged: (messages: Message[]) => void,
  ) {}

  poll(): void {
    while (this.inbox.idle > 0) {
      // A race needs both workers at the start.
      const canRace = this.inbox.options.size > 1;
      if (canRace && this.faults.isArmed("workers-race") && this.inbox.idle < 2) return;
      const batch = this.queue.receive();
      if (batch.length === 0) return;
      const race = canRace && this.faults.strike("workers-race");
      void this.#deliver(batch);
      if (race) void this.#invoke(race.chance(0.5) ? batch : batch.map(laterHalf));
    }
  }

  #invoke(batch: Message[]) {
    return this.inbox.invoke<SQSBatchResponse | null>({ Records: batch.map((message) => recordOf(message, this.arn)) });
  }

  async #deliver(batch: Message[]): Promise<void> {
    const { queue, faults } = this;
    // So they can be received again while the first is at work on them.
    if (faults.strike("visibility-expires")) for (const { id } of batch) queue.show(id, 0);
    const answer = await this.#invoke(batch);
    const failed = new Set(answer?.result?.batchItemFailures?.map((failure) => failure.itemIdentifier));
    const acknowledged = answer ? batch.filter(({ id }) => !failed.has(id)) : [];
    if (acknowledged.length) {
      this.onAcknowledged(acknowledged);
      if (!faults.strike("delete-lost")) queue.delete(acknowledged.map(({ id }) => id));
    }
    for (const { id, visibleAt } of batch) if (visibleAt === Infinity) queue.show(id, VISIBILITY_MS);
    this.finished++;
  }
}
