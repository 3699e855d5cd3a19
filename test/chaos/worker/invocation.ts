import { writeSync } from "node:fs";
import { type Note, NOTES_FD } from "./protocol.js";

/** A worker runs one invocation at a time. */
export const current = { cured: new Set<string>(), struck: new Set<string>(), logged: [] as string[] };

export function note(content: Note): void {
  writeSync(NOTES_FD, `${JSON.stringify(content)}\n`);
}
