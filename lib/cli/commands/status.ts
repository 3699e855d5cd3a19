import { setTimeout as sleep } from "node:timers/promises";
import type { Command } from "commander";
import type { Admin, Narrowing, Status } from "../../admin/index.js";
import { FactError } from "../../fact/errors.js";
import {
  addCommand,
  addNarrowingOptions,
  limitOption,
  type NarrowingOptions,
  single,
  wholeNumber,
} from "../command.js";
import { addConnectionOptions, type ConnectionOptions, withAdmin } from "../connect.js";
import { EXIT, hasOutage } from "../exit.js";
import { note, type OutputOptions, show } from "../output.js";
import { withProgress } from "../progress.js";
import { statusLines } from "../views/status.js";

interface Options extends ConnectionOptions, OutputOptions, NarrowingOptions {
  limit?: number;
  partial?: boolean;
  wait?: boolean;
  timeout?: number;
}

const POLL_MS = 1000;

/** Work that moves without an operator. A fact may count twice, as unconfirmed and as behind. */
function remaining({ outbox, delivery }: Status): number {
  const moving = outbox.waiting + delivery.unconfirmed + delivery.retrying;
  // Once every blocked stream has a dead letter to blame, there is nothing more to wait for.
  const stuck = delivery.blockedStreams <= delivery.deadLetters || outbox.deadLetters > 0;
  return moving + (stuck ? 0 : delivery.behind);
}

function fallShort(why: string, exitCode: number = EXIT.attention): void {
  note(why);
  process.exitCode = exitCode;
}

function follow(read: () => Promise<Status>, timeoutSeconds = Infinity): Promise<Status> {
  const deadline = Date.now() + timeoutSeconds * 1000;
  return withProgress("Catching up", async ({ onProgress, signal }) => {
    for (let total = 0; ;) {
      const status = await read();
      const left = remaining(status);
      total = Math.max(total, left);
      onProgress({ done: total - left, total });
      if (left === 0 && !hasOutage(status)) {
        if (status.delivery.paused > 0) fallShort("It cannot catch up while a consumer is paused.");
        return status;
      }
      if (signal.aborted || Date.now() >= deadline) {
        if (signal.aborted) fallShort("Stopped before it had caught up.", EXIT.stopped);
        else fallShort(`It has not caught up in ${timeoutSeconds} s.`);
        return status;
      }
      await sleep(POLL_MS);
    }
  });
}

/** With the ledger or the consumer's inbox not at hand, no open work is in sight even in the middle of a rebuild. */
async function checkCaughtUp(admin: Admin, narrowing: Narrowing): Promise<void> {
  const [consumer] = (await admin.consumers.list(narrowing)).items;
  if (consumer?.registration && consumer.caughtUp !== null) return;
  fallShort(
    "It cannot tell whether the consumer has caught up. That takes the ledger's database and the consumer's: set DATABASE_URL_FACT and DATABASE_URL_INBOX.",
  );
}

export function register(program: Command): void {
  const command = addCommand(program, "status", "show backlog, lag, blocked streams and dead letters", [
    "factline status",
    "factline status --consumer balances-v2 --wait --timeout 600",
  ]);
  addNarrowingOptions(command)
    .addOption(limitOption("of the worst tenants"))
    .option("--partial", "exit with 0 even where a part or a consumer's database is not at hand")
    .option("--wait", "follow a catch-up until nothing more moves by itself")
    .addOption(single("--timeout <seconds>", "give up waiting after this long", wholeNumber));

  addConnectionOptions(command).action((options: Options) =>
    withAdmin(options, async (admin) => {
      const { tenant: tenantId, consumer: consumerId, limit = 10, partial, wait, timeout } = options;
      if (timeout !== undefined && !wait) throw new FactError("INVALID_USAGE", "--timeout goes with --wait.");
      const read = (): Promise<Status> => admin.status({ tenantId, consumerId, limit, partial });
      const status = await (wait ? follow(read, timeout) : read());
      if (wait && consumerId && !process.exitCode) await checkCaughtUp(admin, { tenantId, consumerId });
      show(options, status, statusLines);
      if (status.attention.length > 0) process.exitCode ??= EXIT.attention;
    }),
  );
}
