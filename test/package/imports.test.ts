import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { build } from "esbuild";
import { test } from "uvu";
import * as assert from "uvu/assert";

const LAYERS = ["runtime", "compiler", "stdlib"];

const sources = LAYERS.flatMap((layer) =>
  readdirSync(layer, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !path.includes("assembly"))
    .map((path) => join(layer, path)),
);

test("imports go one way: stdlib, compiler, runtime", () => {
  const layerOf = (path: string) => LAYERS.indexOf(path.split(/[\\/]/)[0]);
  const wrong = sources.flatMap((file) =>
    [...readFileSync(file, "utf8").matchAll(/(?:from |import\(?\s*)"(\.[^"]*\.js)"/g)]
      .map(([, specifier]) => join(dirname(file), specifier))
      .filter((target) => layerOf(target) < 0 || layerOf(target) > layerOf(file))
      .map((target) => `${file} imports ${target}`),
  );
  assert.ok(sources.length > 100);
  assert.equal(wrong, []);
});

test("the command loads no editor support, no dashboard and no heavy library until it is asked to", async () => {
  const entry = "stdlib/cli/tdq.ts";
  const { metafile } = await build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    platform: "node",
    format: "esm",
    packages: "external",
  });
  const loaded = new Set([entry]);
  for (const file of loaded) {
    for (const { path, kind } of metafile.inputs[file]?.imports ?? []) if (kind !== "dynamic-import") loaded.add(path);
  }
  assert.ok(loaded.has("compiler/syntax/parse.ts"));
  const heavy =
    /cli\/lsp\/|syntax\/format\/|commands\/(watch|monitor)|stdlib\/monitor\/|^(vscode-|ts-morph|tsx|esbuild|@viz-js|@resvg|@aws-sdk)/;
  assert.equal(
    [...loaded].filter((path) => heavy.test(path)),
    [],
  );
});

test.run();
