// Builds dist/: the command, the library, the worker and, unless --no-types is given, the declarations.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

/** Each becomes dist/<name>.js. */
const ENTRY_POINTS = {
  tdq: "stdlib/cli/tdq.ts",
  index: "stdlib/index.ts",
  worker: "runtime/local/worker.ts",
};

/** What every run loads. Node takes several times longer over their many small files. All others load on use. */
const BUNDLED = [
  "chevrotain",
  "commander",
  "fastest-levenshtein",
  "get-east-asian-width",
  "graphology",
  "graphology-dag",
  "msgpackr",
];

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { dependencies, peerDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ENTRY_POINTS,
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  // Chunks lie beside the entry points, so that any of them finds worker.js from its own URL.
  chunkNames: "[name]-[hash]",
  external: Object.keys({ ...dependencies, ...peerDependencies }).filter((name) => !BUNDLED.includes(name)),
  // Bundled CommonJS packages require Node's own modules.
  banner: {
    js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
  },
  logLevel: "warning",
});

if (!process.argv.includes("--no-types")) {
  const compiler = join(dirname(createRequire(import.meta.url).resolve("typescript/package.json")), "bin/tsc");
  execFileSync(process.execPath, [compiler, "--emitDeclarationOnly"], { stdio: "inherit" });
}
