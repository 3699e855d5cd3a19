import { attempt, checkOf } from "../admin/checks.js";
import type { Check } from "../admin/index.js";
import { errorCode } from "../fact/errors.js";
import type { Settings } from "../lambda/settings.js";

type Attributes = Partial<Record<string, string>>;

const FOURTEEN_DAYS = 1_209_600;
/** Six times the inbox function's time-out. */
const VISIBILITY_SECONDS = 360;
const REACH = "Check the URL, the region and your AWS credentials, which need sqs:GetQueueAttributes.";

function isEncrypted(attributes: Attributes): boolean {
  return attributes.SqsManagedSseEnabled === "true" || Boolean(attributes.KmsMasterKeyId);
}

/** Each is a fault, if it is one, with the setting that mends it. None loses a fact, so none is more than a warning. */
function factQueueFaults(attributes: Attributes): (false | [string, string])[] {
  const fast =
    attributes.DeduplicationScope === "messageGroup" && attributes.FifoThroughputLimit === "perMessageGroupId";
  const fifo = attributes.FifoQueue === "true";
  return [
    !fifo && ["it is a standard queue, so more facts arrive out of order and are buffered", "FifoQueue: true"],
    fifo &&
      !fast && [
        "it is not high-throughput",
        "DeduplicationScope: messageGroup, FifoThroughputLimit: perMessageGroupId",
      ],
    Number(attributes.VisibilityTimeout) < VISIBILITY_SECONDS && [
      `its visibility time-out is ${attributes.VisibilityTimeout} s, less than six times the inbox's 60 s`,
      `VisibilityTimeout: ${VISIBILITY_SECONDS}`,
    ],
    Number(attributes.MessageRetentionPeriod) < FOURTEEN_DAYS && [
      "it keeps messages for less than 14 days",
      `MessageRetentionPeriod: ${FOURTEEN_DAYS}`,
    ],
    Boolean(attributes.RedrivePolicy) && [
      "it has an SQS dead-letter queue, which an outage would fill",
      "no RedrivePolicy",
    ],
    !isEncrypted(attributes) && ["it is not encrypted", "SqsManagedSseEnabled: true"],
  ];
}

function wakeQueueFaults(attributes: Attributes): (false | [string, string])[] {
  return [Number(attributes.MessageRetentionPeriod) > 300 && ["it keeps stale wake-ups", "MessageRetentionPeriod: 60"]];
}

export async function checkQueues({ queueUrl, wakeQueueUrl }: Settings, consumerQueues: string[]): Promise<Check[]> {
  const unset: Check[] = queueUrl
    ? []
    : [{ name: "settings", subject: "queue", result: "skipped", found: "FACT_QUEUE_URL is not set." }];
  const urls = new Set([queueUrl ?? [], consumerQueues, wakeQueueUrl ?? []].flat());
  if (urls.size === 0) return unset;

  const [{ GetQueueAttributesCommand }, { createSqsClient }] = await Promise.all([
    import("@aws-sdk/client-sqs"),
    import("../sqs/client.js"),
  ]);
  const sqs = createSqsClient();
  async function checkQueue(url: string): Promise<Check> {
    const subject = `queue ${url.split("/").at(-1)}`;
    let attributes: Attributes = {};
    const reached = await attempt("settings", subject, REACH, async () => {
      const answer = await sqs
        .send(new GetQueueAttributesCommand({ QueueUrl: url, AttributeNames: ["All"] }))
        .catch((error: Error) => {
          throw new Error(`SQS gave no attributes (${errorCode(error, error.name)}): ${error.message}`);
        });
      attributes = answer.Attributes ?? {};
      return "reached";
    });
    if (reached.result !== "ok") return reached;
    const faults = (url === wakeQueueUrl ? wakeQueueFaults : factQueueFaults)(attributes).filter(
      (fault) => fault !== false,
    );
    return checkOf(
      "settings",
      subject,
      faults.map(([fault]) => fault),
      {
        ok: "as recommended",
        remedy: `Give it ${faults.map(([, setting]) => setting).join(", ")}.`,
        result: "warning",
      },
    );
  }
  return [...unset, ...(await Promise.all([...urls].map(checkQueue)).finally(() => sqs.destroy()))];
}
