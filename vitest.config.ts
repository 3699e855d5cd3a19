import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { configDefaults, defineConfig } from "vitest/config";
import { LOCAL_AWS_ENVIRONMENT } from "./lib/local/local-aws.js";

execFileSync(process.execPath, [join(import.meta.dirname, "migrations/embed.js")]);

/** The same mapping as `paths` in tsconfig.json. */
function sourceOf(specifier: string): string | undefined {
  const subpath = specifier.slice("factline".length);
  return [`lib${subpath}/index.ts`, `lib/postgres/adapters${subpath}.ts`]
    .map((path) => join(import.meta.dirname, path))
    .find((path) => existsSync(path));
}

export default defineConfig({
  plugins: [
    {
      name: "factline-source",
      enforce: "pre",
      resolveId: (specifier) => (/^factline(\/|$)/.test(specifier) ? sourceOf(specifier) : undefined),
    },
  ],
  test: {
    include: ["test/**/*.test.ts"],
    exclude: [...configDefaults.exclude, "test/bench/**"],
    globalSetup: "test/support/global-setup.ts",
    setupFiles: "test/support/file-setup.ts",
    env: { ...LOCAL_AWS_ENVIRONMENT, CHECKPOINT_DISABLE: "1" },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 180_000,
    expect: { poll: { timeout: 60_000, interval: 25 } },
  },
});
