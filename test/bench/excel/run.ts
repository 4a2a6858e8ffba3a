/**
 * Reads a workbook of ten columns beside exceljs, as whole processes. It fails unless their answers agree, and tdq is
 * three times as fast.
 *
 *   npm run bench:excel -- [--rows 500000] [--runs 3]
 */
import { ok } from "node:assert";
import { execFileSync, execSync } from "node:child_process";
import { existsSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatSize } from "../../../runtime/sizes.js";
import { DATA } from "../data.js";
import { formatSeconds, median } from "../report.js";

const LEAST_RATIO = 3;

const { values } = parseArgs({
  options: { rows: { type: "string", default: "500000" }, runs: { type: "string", default: "3" } },
});
const [rows, runs] = [Number(values.rows), Number(values.runs)];

interface Run {
  readonly answer: number[];
  readonly seconds: number;
  readonly cpuSeconds: number;
  readonly peakBytes: number;
}

function run(engine: string, job: string, path: string): Run {
  const started = performance.now();
  const output = execFileSync(process.execPath, ["test/bench/excel/measure.mjs", engine, job, path, String(rows)], {
    encoding: "utf8",
  });
  return { ...JSON.parse(output), seconds: (performance.now() - started) / 1000 };
}

if (!existsSync("test/bench/node_modules/exceljs")) execSync("npm ci", { cwd: "test/bench", stdio: ["ignore", 2, 2] });
const path = join(DATA, `orders-${rows}.xlsx`);
if (!existsSync(path)) {
  run("exceljs", "write", `${path}.partial`);
  renameSync(`${path}.partial`, path);
}

console.log(
  `| ${rows.toLocaleString("en-US")} rows, ${formatSize(statSync(path).size)} | time | CPU time | peak resident memory |\n|---|--:|--:|--:|`,
);
const [ours, theirs] = ["tdq", "exceljs"].map((engine) => {
  const all = Array.from({ length: runs }, () => run(engine, "read", path));
  const [seconds, cpuSeconds] = [all.map((each) => each.seconds), all.map((each) => each.cpuSeconds)];
  const peak = formatSize(Math.max(...all.map(({ peakBytes }) => peakBytes)));
  console.log(`| ${engine} | ${formatSeconds(seconds)} | ${formatSeconds(cpuSeconds)} | ${peak} |`);
  return { answer: all[0].answer, seconds: median(seconds) };
});
ok(
  theirs.answer.every((sum, i) => Math.abs(ours.answer[i] - sum) <= 1e-10 * sum),
  `${ours.answer} is not ${theirs.answer}`,
);
const ratio = theirs.seconds / ours.seconds;
console.log(`\ntdq is **${ratio.toFixed(1)}** times as fast.`);
if (ratio < LEAST_RATIO) process.exitCode = 1;
