import { type ChildProcess, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { type Answer, type Note, NOTES_FD, PLANNED_EXIT_CODE, type Role } from "../worker/protocol.js";

export interface FleetOptions {
  bundle: string;
  role: Role;
  size: number;
  environment(worker: string): Record<string, string>;
  timeoutMs(): number;
  cured(): string[];
  onNote(note: Note): void;
  onLog(line: string): void;
  /** A worker ended, and neither the harness nor a planted trouble ended it. */
  onCrash(output: string): void;
}

interface Sandbox {
  name: string;
  process: ChildProcess;
  settle?: (answer: Answer | undefined) => void;
}

/** The sandboxes of one Lambda function. Each runs one invocation at a time, and a dead one is replaced. */
export class Fleet {
  readonly #sandboxes = new Map<string, Sandbox>();
  readonly #idle: Sandbox[] = [];
  readonly #waiting: ((sandbox: Sandbox | undefined) => void)[] = [];
  #started = 0;
  #stopped = false;
  /** Invocations that run or wait for a sandbox. */
  load = 0;

  constructor(readonly options: FleetOptions) {
    for (let count = 0; count < options.size; count++) this.#start();
  }

  /** Sandboxes that are ready for an invocation. */
  get idle(): number {
    return this.#idle.length;
  }

  /** Gives nothing if the handler threw, or its sandbox died or ran out of time. */
  async invoke<Result>(event: unknown): Promise<{ result: Result } | undefined> {
    if (this.#stopped) return undefined;
    this.load++;
    const sandbox = this.#idle.shift() ?? (await new Promise<Sandbox | undefined>((take) => this.#waiting.push(take)));
    const answer = sandbox && (await this.#run(sandbox, event));
    this.load--;
    for (const line of answer?.logged ?? []) this.options.onLog(line);
    if (answer && "error" in answer) return void this.options.onLog(`threw ${answer.error}`);
    return answer as { result: Result } | undefined;
  }

  signal(worker: string, signal: NodeJS.Signals): boolean {
    return this.#sandboxes.get(worker)?.process.kill(signal) ?? false;
  }

  /** The workers that are in the middle of an invocation. */
  busy(): string[] {
    return [...this.#sandboxes.values()].filter((sandbox) => sandbox.settle).map((sandbox) => sandbox.name);
  }

  stop(): void {
    this.#stopped = true;
    for (const take of this.#waiting.splice(0)) take(undefined);
    for (const sandbox of this.#sandboxes.values()) sandbox.process.kill("SIGKILL");
  }

  async #run(sandbox: Sandbox, event: unknown): Promise<Answer | undefined> {
    const timeoutMs = this.options.timeoutMs();
    const timer = setTimeout(() => {
      this.options.onLog("timed out");
      sandbox.process.kill("SIGKILL");
    }, timeoutMs);
    sandbox.process.send({ event, deadline: Date.now() + timeoutMs, cured: this.options.cured() }, () => {});
    const answer = await new Promise<Answer | undefined>((settle) => (sandbox.settle = settle));
    clearTimeout(timer);
    sandbox.settle = undefined;
    if (answer) this.#offer(sandbox);
    return answer;
  }

  #offer(sandbox: Sandbox): void {
    if (!this.#sandboxes.has(sandbox.name)) return;
    const take = this.#waiting.shift();
    if (take) take(sandbox);
    else this.#idle.push(sandbox);
  }

  #start(): void {
    const { bundle, role, environment, onNote, onCrash } = this.options;
    const name = `${role}.${this.#started++}`;
    const child = spawn(process.execPath, [bundle, role], {
      env: environment(name),
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc", "pipe"],
    });
    const sandbox: Sandbox = { name, process: child };
    this.#sandboxes.set(name, sandbox);
    let output = "";
    child.stderr!.on("data", (text) => (output = (output + text).slice(-2000)));
    const notes = child.stdio[NOTES_FD] as Readable;
    createInterface({ input: notes })
      .on("line", (line) => onNote(JSON.parse(line)))
      .on("error", () => {});
    child.on("message", (message) =>
      message === "ready" ? this.#offer(sandbox) : sandbox.settle?.(message as Answer),
    );
    child.on("close", (code, signal) => {
      this.#sandboxes.delete(name);
      if (this.#idle.includes(sandbox)) this.#idle.splice(this.#idle.indexOf(sandbox), 1);
      sandbox.settle?.(undefined);
      if (signal !== "SIGKILL" && code !== PLANNED_EXIT_CODE)
        onCrash(`${name} ended with ${signal ?? code}: ${output}`);
      if (!this.#stopped) this.#start();
    });
  }
}
