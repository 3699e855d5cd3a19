import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { build } from "../../lib/local/bundle.js";
import { closeLater } from "./cleanup.js";

export const ROOT = join(import.meta.dirname, "../..");

/** Bundles a module whose imports start at the project's root, and gives the file. Packages stay outside by default. */
export async function bundled(contents: string, options = {}) {
  const outfile = join(ROOT, ".build", `${randomUUID()}.mjs`);
  closeLater(() => rm(outfile, { force: true }));
  await build({ stdin: { contents, resolveDir: ROOT }, outfile, packages: "external", ...options });
  return outfile;
}

/** Another copy of one of factline's modules, as a second version in node_modules or a bundled library brings. */
export const secondCopy = async (path: string) => import(await bundled(`export * from "./${path}"`, { minify: true }));
