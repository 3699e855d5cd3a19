import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { unzipSync } from "fflate";
import { beforeAll, describe, expect, test } from "vitest";
import { startPoller } from "../../lib/local/queue-poller.js";
import { deploy, lambdaContext } from "../lambda/deployment.js";
import { closeLater } from "../support/index.js";
import { createProject } from "../support/project.js";
import { ALARM_TOPIC, DEPLOYMENTS } from "./deployments.js";

const project = await createProject();
closeLater(project.remove);

const idsOf = ({ Resources }, type) => Object.keys(Resources).filter((id) => Resources[id].Type === `AWS::${type}`);
const allOf = (template, type) => idsOf(template, type).map((id) => template.Resources[id].Properties);
const variablesOf = ({ Resources }, name) => Resources[`${name}LambdaFunction`].Properties.Environment.Variables;

/** What a function's own role allows besides logging, as "action resource". */
function rightsOf({ Resources }, name) {
  const [role] = Resources[`${name}LambdaFunction`].Properties.Role["Fn::GetAtt"];
  const short = (arn) => arn["Fn::GetAtt"]?.[0] ?? arn["Fn::Sub"].replace(/.*\}:(sqs:)?/, "");
  return Resources[role].Properties.Policies[0].PolicyDocument.Statement.flatMap(({ Action, Resource }) =>
    Action.flatMap((action) => (action.startsWith("logs:") ? [] : Resource.map((arn) => `${action} ${short(arn)}`))),
  );
}

const consume = (queue) =>
  ["ReceiveMessage", "DeleteMessage", "ChangeMessageVisibility", "GetQueueAttributes"].map(
    (action) => `sqs:${action} ${queue}`,
  );
const READ_URL = "ssm:GetParameter parameter/shop/dev/database-url";

describe("the default deployment", () => {
  let template;
  beforeAll(async () => void (template = await project.package()));

  test("runs on Node 24 and arm64, with the database URL left in SSM", () => {
    const functions = allOf(template, "Lambda::Function");
    expect(functions.map((each) => each.FunctionName)).toEqual(
      ["relay", "inbox", "sweep", "credit"].map((name) => `shop-dev-${name}`),
    );
    for (const each of functions) {
      expect(each).toMatchObject({ Runtime: "nodejs24.x", Architectures: ["arm64"] });
      expect(each.Environment.Variables.DATABASE_URL_PARAMETER).toBe("/shop/dev/database-url");
      expect(each.Environment.Variables).not.toHaveProperty("DATABASE_URL");
    }
  });

  test("has an encrypted, high-throughput FIFO queue that keeps messages for 14 days", () => {
    expect(template.Resources.FactQueue.Properties).toEqual({
      FifoQueue: true,
      DeduplicationScope: "messageGroup",
      FifoThroughputLimit: "perMessageGroupId",
      SqsManagedSseEnabled: true,
      MessageRetentionPeriod: 14 * 86_400,
      VisibilityTimeout: 6 * template.Resources.InboxLambdaFunction.Properties.Timeout,
    });
  });

  test("bounds concurrency, and hears the inbox's partial answers", () => {
    const [relay, inbox] = allOf(template, "Lambda::EventSourceMapping");
    expect(relay.ScalingConfig).toEqual({ MaximumConcurrency: 2 });
    expect(inbox).toMatchObject({
      ScalingConfig: { MaximumConcurrency: 10 },
      FunctionResponseTypes: ["ReportBatchItemFailures"],
    });
  });

  test("a message that the inbox gives back comes again, under the trigger as it is deployed", async () => {
    const { BatchSize, FunctionResponseTypes, ScalingConfig } = allOf(template, "Lambda::EventSourceMapping")[1];
    const service = await deploy();
    await service.append([{}]);
    // A wake-up sends no checkpoint, and no sweep runs: only the message itself can bring the fact.
    await service.wake();
    const inbox = service.inbox();
    await service.db.superuser.query(`
      create sequence attempts;
      create function cut_once() returns trigger language plpgsql security definer as $$ begin
        if nextval('attempts') = 1 then perform pg_terminate_backend(pg_backend_pid()); end if;
        return new;
      end $$;
      create trigger cut_once before insert on effects for each row execute function cut_once()`);
    const answers: any[] = [];

    const poller = startPoller({
      sqs: service.sqs.client,
      queue: { url: service.queueUrl, arn: `arn:aws:sqs:us-east-1:${service.queueUrl.split("/").slice(-2).join(":")}` },
      batchSize: BatchSize,
      functionResponseType: FunctionResponseTypes?.[0],
      maximumConcurrency: ScalingConfig.MaximumConcurrency,
      invoke: async (event) => (answers[answers.length] = await inbox(event, lambdaContext())),
      onError: (error) => answers.push(error),
    });
    closeLater(poller.stop);

    await expect.poll(() => service.effects()).toEqual({ s: [1] });
    expect(answers[0].batchItemFailures).toHaveLength(1);
  });

  test("allows each function only what it needs", () => {
    const wake = "sqs:SendMessage WakeQueue";
    expect(rightsOf(template, "Relay")).toEqual([READ_URL, ...consume("WakeQueue"), "sqs:SendMessage FactQueue", wake]);
    expect(rightsOf(template, "Inbox")).toEqual([READ_URL, ...consume("FactQueue"), wake]);
    expect(rightsOf(template, "Sweep")).toEqual([READ_URL, wake]);
    expect(rightsOf(template, "Credit")).toEqual([READ_URL, wake]);
  });

  test("opens no route to the world", () => {
    expect(allOf(template, "ApiGatewayV2::Route").map((route) => route.AuthorizationType)).toEqual(["AWS_IAM"]);
  });

  test("alarms and charts use metrics that the functions publish, and alarms have a section in the runbook", async () => {
    const { stdout: source } = await promisify(execFile)("grep", ["-rh", "", "lib/lambda"], { maxBuffer: 2 ** 24 });
    const { widgets } = JSON.parse(template.Resources.Dashboard.Properties.DashboardBody["Fn::Sub"]);
    const alarms = allOf(template, "CloudWatch::Alarm");
    const charted = widgets.flatMap(({ properties }) => properties.metrics.map(([, name]) => name));
    const runbook = await readFile("docs/runbook.md", "utf8");

    expect(alarms).toHaveLength(10);
    for (const name of [...charted, ...alarms.map((alarm) => alarm.MetricName)]) expect(source).toContain(name);
    for (const id of idsOf(template, "CloudWatch::Alarm")) expect(runbook).toContain(`# ${id}\n`);
    for (const { Dimensions } of alarms) {
      expect(Dimensions).toEqual([{ Name: "service", Value: variablesOf(template, "Relay").POWERTOOLS_SERVICE_NAME }]);
    }
  });

  test.for(["relay", "inbox", "sweep", "credit"])("the zip of %s loads with nothing beside it", async (name) => {
    const { Handler } = allOf(template, "Lambda::Function").find((each) => each.FunctionName.endsWith(name));
    const entry = Handler.replace(/\.handler$/, ".mjs");
    const files = unzipSync(await readFile(join(project.directory, ".serverless", `${name}.zip`)));
    expect(Object.keys(files)).toEqual([entry, `${entry}.map`]);

    const { stdout } = await runBundle(files[entry]);
    expect(stdout).toBe("function\n");
  });
});

async function runBundle(code) {
  const cwd = await mkdtemp(join(tmpdir(), "factline-bundle-"));
  closeLater(() => rm(cwd, { recursive: true }));
  await writeFile(join(cwd, "bundle.mjs"), code);
  const env = { ...project.env, DATABASE_URL_PARAMETER: "/url", FACT_QUEUE_URL: "http://127.0.0.1/facts.fifo" };
  const script = 'import("./bundle.mjs").then(({ handler }) => console.log(typeof handler))';
  return promisify(execFile)(process.execPath, ["-e", script], { cwd, env });
}

test("an owner has no inbox and no fact queue, and reads its signing key", async () => {
  const template = await project.package(DEPLOYMENTS.owner);
  expect(idsOf(template, "Lambda::Function")).toEqual(["RelayLambdaFunction", "CreditLambdaFunction"]);
  expect(idsOf(template, "SQS::Queue")).toEqual(["WakeQueue"]);
  expect(variablesOf(template, "Relay")).not.toHaveProperty("FACT_QUEUE_URL");
  expect(rightsOf(template, "Relay")).toContain("ssm:GetParameter parameter/shop/signing-key");
  expect(idsOf(template, "CloudWatch::Alarm")).not.toContain("SweepStoppedAlarm");
});

test("a consumer sends to no queue, and its alarms go to the topic", async () => {
  const template = await project.package(DEPLOYMENTS.consumer);
  expect(idsOf(template, "Lambda::Function")).toEqual(["InboxLambdaFunction", "SweepLambdaFunction"]);
  expect(rightsOf(template, "Sweep")).toEqual([READ_URL, "ssm:GetParameter parameter/shop/ledger-url"]);
  expect(template.Resources.InboxDeadLetterAlarm.Properties.AlarmActions).toEqual([ALARM_TOPIC]);
});

test("a ledger sends to its consumers' queues, on the schedule that it was given", async () => {
  const template = await project.package(DEPLOYMENTS.ledger);
  expect(rightsOf(template, "LedgerDashapi")).toEqual([
    READ_URL,
    "sqs:SendMessage us-east-1:123456789012:facts.fifo",
    "sqs:SendMessage eu-west-1:210987654321:other.fifo",
    "sqs:SendMessage WakeQueue",
  ]);
  expect(allOf(template, "Events::Rule").map((rule) => rule.ScheduleExpression)).toEqual(["rate(5 minutes)"]);
  expect(variablesOf(template, "LedgerDashapi").PLATFORM_FACT_INTAKE_ENABLED).toBe("1");
});

test("a read-only ledger has no intake, no relay and no queue", async () => {
  const template = await project.package(DEPLOYMENTS["ledger-read-only"]);
  expect(idsOf(template, "Lambda::Function")).toEqual(["LedgerDashapiLambdaFunction"]);
  expect(idsOf(template, "SQS::Queue")).toEqual([]);
  expect(rightsOf(template, "LedgerDashapi")).toEqual([READ_URL]);
  expect(variablesOf(template, "LedgerDashapi")).toMatchObject({
    PLATFORM_FACT_READ_ENABLED: "1",
    PLATFORM_FACT_INTAKE_ENABLED: "0",
  });
});

test("a misspelt deployment is refused, with the choices", async () => {
  await expect(project.package({ deployment: "ledgr" })).rejects.toThrow(/no deployment "ledgr".*ledger-read-only/);
});
