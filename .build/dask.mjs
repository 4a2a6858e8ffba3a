// Builds dist/dask/: what a client sends to a cluster. A worker has only Node, so its script is whole in itself.
import { copyFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const ZSTD = "@bokuweb/zstd-wasm";

const HOST = `const tdqHost = {
  url: require("node:url").pathToFileURL(__filename).href,
  import: (specifier) => module.exports.importFromBundle(specifier, (found) => import(found)),
};`;

/** `hostImports` sends each import() that leaves a bundle to `tdqHost.import`. */
export async function buildDask(shared, hostImports) {
  const { outputFiles } = await build({
    ...shared,
    external: shared.external.filter((name) => name !== ZSTD),
    entryPoints: ["runtime/dask/worker/main.ts"],
    format: "cjs",
    write: false,
    define: { "import.meta.url": "tdqHost.url" },
    supported: { "dynamic-import": false },
  });
  mkdirSync("dist/dask/worker", { recursive: true });
  writeFileSync("dist/dask/worker/worker.cjs", `"use strict";\n${HOST}\n${hostImports(outputFiles[0].text)}`);
  const zstdFolder = dirname(createRequire(import.meta.url).resolve(ZSTD));
  copyFileSync(join(zstdFolder, "zstd.wasm"), "dist/dask/worker/zstd.wasm");
  cpSync("runtime/dask/glue", "dist/dask/glue", { recursive: true, filter: (path) => /(glue|\.py)$/.test(path) });
}
