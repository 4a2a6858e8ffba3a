// Runs the tests on all cores. Arguments keep only the paths that contain one of them.
// The files of a folder share a process, since loading tdq from source takes longer than many of them do.
import { spawn } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { FRUGAL_FLAGS } from "./support/flags.js";

const filters = process.argv.slice(2);
const paths = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((path) => join("test", path))
  .filter((path) => path.endsWith(".test.ts") && !path.includes("node_modules"))
  .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
  .sort();
const sizeOf = (folder: string) =>
  readdirSync(folder).reduce((bytes, name) => bytes + statSync(join(folder, name)).size, 0);
// The largest go first, so that the cores finish together.
const pending = [...new Set(paths.map(dirname))]
  .sort((a, b) => sizeOf(b) - sizeOf(a))
  .map((folder) => paths.filter((path) => dirname(path) === folder));
let passed = 0;
let failed = 0;

async function runFiles(files: string[]) {
  const path = files.length === 1 ? files[0] : dirname(files[0]);
  const started = performance.now();
  const child = spawn(process.execPath, [...FRUGAL_FLAGS, "--import", "tsx", "test/support/run-files.ts", ...files], {
    timeout: 600_000,
    env: { ...process.env, TDQ_POISON_HEAP: "1" },
    stdio: ["ignore", "pipe", "pipe"],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (output += chunk));
  const status = await new Promise((resolve) => child.on("close", resolve));
  const count = (label: string) =>
    Number(new RegExp(`${label}:\\s+(\\d+)`).exec(stripVTControlCharacters(output))?.[1] ?? 0);
  const ok = status === 0 && count("Total") > 0 && count("Passed") === count("Total") && count("Skipped") === 0;
  passed += count("Passed");
  if (!ok) failed += Math.max(1, count("Total") - count("Passed"));
  const seconds = ((performance.now() - started) / 1000).toFixed(1);
  console.log(ok ? `ok   ${path} (${count("Passed")} tests, ${seconds} s)` : `FAIL ${path}\n${output}`);
}

await Promise.all(
  Array.from({ length: availableParallelism() }, async () => {
    for (let files = pending.shift(); files; files = pending.shift()) await runFiles(files);
  }),
);
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = passed > 0 && failed === 0 ? 0 : 1;
