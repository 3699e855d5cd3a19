import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { createWorld, times } from "./world.js";

const WORKER = fileURLToPath(new URL("exiting-worker.ts", import.meta.url));

test("one fact in 500 that ends the process is parked, and the other streams apply", async () => {
  const world = await createWorld();
  const facts = await world.publish(
    times(500, (n) => ({ streamId: n === 250 ? "killer" : `${n % 2 ? "a" : "z"}${n}` })),
  );
  const deliver = async () => {
    const worker = spawn(process.execPath, ["--import", "tsx", WORKER, world.db.url, JSON.stringify(facts)], {
      stdio: "inherit",
    });
    const [code] = await once(worker, "exit");
    // The message comes back after its visibility time-out.
    await world.db.superuser.query(
      "update factline.platform_client_fact_attempt set started_at = started_at - interval '3 minutes'",
    );
    return code;
  };
  expect([await deliver(), await deliver(), await deliver()]).toEqual([9, 9, 0]);
  expect(Object.values(await world.effects())).toEqual(times(499, () => [1]));
  expect(await world.rows("factline.platform_client_fact_dead_letter")).toMatchObject([
    { stream_id: "killer", kind: "fault", last_error_code: "APPLY_NEVER_FINISHED", dead_lettered_at: null },
  ]);
  expect(await world.rows("factline.platform_client_fact_attempt")).toEqual([]);

  await world.db.superuser.query("update factline.platform_client_fact_dead_letter set next_attempt_at = now()");
  expect(await world.inbox().sweep()).toMatchObject({ APPLIED: 1 });
});
