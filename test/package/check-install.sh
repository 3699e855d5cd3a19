#!/usr/bin/env bash
# Installs the package as a user would, outside the checkout, and runs what `factline init` writes.
# It needs the npm registry, so it is not part of `npm test`. The git URL installs the last commit.
set -euo pipefail
cd "$(dirname "$0")/../.."
checkout=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset DATABASE_URL
export AWS_EC2_METADATA_DISABLED=true SLS_TELEMETRY_DISABLED=1 npm_config_prefer_offline=true

npm pack --silent --pack-destination "$scratch"
tarball=$(echo "$scratch"/factline-*.tgz)
npx publint run --strict "$tarball"
npx attw --profile esm-only "$tarball"

echo "--- the tarball, in an empty folder"
mkdir "$scratch/empty" && cd "$scratch/empty"
npm install "$tarball"
for heavy in serverless serverless-offline fauxqs esbuild; do
  if [ -e "node_modules/$heavy" ]; then
    echo "$heavy was installed as a runtime dependency" >&2
    exit 1
  fi
done
npx factline init
npm install
npm start -- --once
"$checkout/node_modules/.bin/tsc" --noEmit --strict --skipLibCheck --types node --module preserve --target es2023 \
  functions/*.ts functions/example/*.ts

echo "--- migrate() in a bundle, beside an application's own migrations"
mkdir -p "$scratch/bundled/migrations"
echo 'select 1 / 0;' >"$scratch/bundled/migrations/001_shop.sql"
cp "$checkout/test/package/migrate-in-bundle.mjs" .
npx esbuild migrate-in-bundle.mjs --bundle --platform=node --format=esm --log-level=warning \
  --banner:js='import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' \
  --outfile="$scratch/bundled/dist/app/main.mjs"
(cd "$scratch/bundled" && node --input-type=module -e '
  import { execFileSync } from "node:child_process";
  const { startPostgres } = await import(process.argv[1]);
  const postgres = await startPostgres();
  try {
    execFileSync(process.execPath, ["dist/app/main.mjs", postgres.superuserUrl], { stdio: "inherit" });
  } finally {
    await postgres.stop();
  }' "$scratch/empty/node_modules/factline/dist/local/postgres-cluster.js")

echo "--- the tarball, in a project that release 0.1.0 made"
released=887e7ea0a4ef909b4315615ed20855b1e11583ef
git -C "$checkout" cat-file -e "$released" 2>/dev/null || git -C "$checkout" fetch --quiet --depth=1 origin "$released"
mkdir "$scratch/released" && cd "$scratch/released"
# What that release's `factline init` copied, and the package.json that it wrote.
git -C "$checkout" archive "$released" functions serverless serverless.yml registry.json | tar -x
cp "$checkout/test/package/released-package.json" package.json
npm pkg set dependencies.factline="file:$tarball"
npm install
npm start -- --once

echo "--- the tarball, in a CommonJS project that has a start script and a service already"
mkdir "$scratch/existing" && cd "$scratch/existing"
echo '{ "name": "shop", "type": "commonjs", "scripts": { "start": "node server.js" } }' >package.json
echo 'service: shop' >serverless.yml
npm install "$tarball"
npx factline init
npm install
node -e 'require("node:assert").ok(require("factline").appendFactIntent)'
npm run factline:start -- --once --shape=http
npx serverless package --config serverless.factline.yml

echo "--- the git URL, in an empty folder"
mkdir "$scratch/from-git" && cd "$scratch/from-git"
npm install "git+file://$checkout"
npx factline init
npm install
npm start -- --once
