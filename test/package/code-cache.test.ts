import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { suite } from "uvu";
import * as assert from "uvu/assert";

const test = suite("the code cache");
let scratch: string;

test.before.each(() => {
  scratch = fs.mkdtempSync(join(tmpdir(), "tdq-code-cache-"));
  fs.writeFileSync(join(scratch, "script.js"), "'old'");
});
test.after.each(() => fs.rmSync(scratch, { recursive: true }));

/** The script's value, and whether it came from a cache. */
function load(name = "script.js", cacheHome = scratch, flags: readonly string[] = []) {
  const code = `const [, library, file] = process.argv;
    const script = require(library).cachedScripts(file, [[0, 5, 0]])(0);
    script.runInThisContext() + (script.cachedDataRejected === false ? " cached" : "")`;
  const args = [...flags, "-p", code, resolve(".build/code-cache.cjs"), join(scratch, name)];
  return execFileSync(process.execPath, args, { env: { XDG_CACHE_HOME: cacheHome }, encoding: "utf8" }).trim();
}

const cacheFile = () => join(scratch, "tdq", fs.readdirSync(join(scratch, "tdq"))[0]);

test("is made by the first run, in private, and serves only that script at that path", () => {
  assert.equal([load(), load()], ["old", "old cached"]);
  assert.equal([fs.statSync(join(scratch, "tdq")).mode & 0o777, fs.statSync(cacheFile()).mode & 0o777], [0o700, 0o600]);
  // V8 itself compares only the length.
  fs.writeFileSync(join(scratch, "script.js"), "'new'");
  fs.copyFileSync(join(scratch, "script.js"), join(scratch, "copy.js"));
  assert.equal([load(), load("copy.js")], ["new", "new"]);
});

test("is passed over if it is another Node's, is cut short, or is open to other users", () => {
  const spoilers = [
    () => {
      const bytes = fs.readFileSync(cacheFile(), "latin1");
      fs.writeFileSync(
        cacheFile(),
        bytes.replace(process.versions.node, "0".repeat(process.versions.node.length)),
        "latin1",
      );
    },
    () => fs.truncateSync(cacheFile(), fs.statSync(cacheFile()).size - 8),
    () => fs.chmodSync(cacheFile(), 0o666),
  ];
  load();
  for (const spoil of spoilers) {
    spoil();
    assert.is(load(), "old");
  }
  assert.is(load(), "old cached");
});

test("is kept apart for each set of V8's flags, once that has been seen twice", () => {
  const loadWithFlags = () => load("script.js", scratch, ["--no-opt"]);
  assert.equal([load(), loadWithFlags(), loadWithFlags(), loadWithFlags()], ["old", "old", "old", "old cached"]);
  assert.is(load(), "old cached");
});

test("still serves once a flag has changed, in the calling thread and in a thread that starts then", () => {
  load();
  const code = `const [, library, file] = process.argv;
    const open = \`require(\${JSON.stringify(library)}).cachedScripts(\${JSON.stringify(file)}, [[0, 5, 0]])\`;
    const scriptAt = eval(open);
    require("node:v8").setFlagsFromString("--max-inlined-bytecode-size=100");
    console.log(scriptAt(0).cachedDataRejected);
    new (require("node:worker_threads").Worker)(\`console.log(\${open}(0).cachedDataRejected)\`, { eval: true });`;
  const args = ["-e", code, resolve(".build/code-cache.cjs"), join(scratch, "script.js")];
  assert.is(
    execFileSync(process.execPath, args, { env: { XDG_CACHE_HOME: scratch }, encoding: "utf8" }),
    "false\nfalse\n",
  );
});

test("is done without where it can't be written", () => {
  for (const home of [join(scratch, "script.js"), ""]) assert.is(load("script.js", home), "old");
});

test.run();
