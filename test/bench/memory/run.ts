/**
 * Peak memory and time under a limit. Each run is a process of its own, bundled as the package is.
 *
 *   npm run bench:memory -- [sort aggregate join window stream hold serve] [--limit 300MB] [--times 10] [--threads 2]
 *
 * `--times` is the size of the data as a multiple of the limit. `--limited-only` skips the runs to compare with.
 */
import { execFileSync } from "node:child_process";
import { availableParallelism, totalmem } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { formatSize, parseSize } from "../../../runtime/sizes.js";
import { bundle } from "../../runtime/support/bundle.js";
import type { Measurement } from "./measure.js";
import { ROW_BYTES, STEP } from "./workloads.js";

const MAX_PEAK = 1.25;
const HELD_BYTES = 4.5 * 2 ** 30;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    limit: { type: "string", default: "300MB" },
    times: { type: "string", default: "10" },
    threads: { type: "string", default: String(availableParallelism()) },
    "limited-only": { type: "boolean", default: false },
  },
});
const limit = parseSize(options.limit) ?? Number.NaN;
const dataBytes = limit * Number(options.times);
if (!(dataBytes > 0)) throw new Error("--limit must be a size, and --times a positive number");

const dist = bundle({
  measure: new URL("./measure.ts", import.meta.url),
  serve: new URL("./serve.ts", import.meta.url),
  worker: new URL("../../../runtime/local/worker.ts", import.meta.url),
});

function measure(name: string, bytes: number, memoryLimit: number): Measurement {
  let rows = Math.ceil(bytes / ROW_BYTES / 4000) * 4000;
  if (rows % STEP === 0) rows += 4000;
  const args = [join(dist, "measure.js"), name, String(rows), String(memoryLimit), options.threads];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" }));
}

function print(
  name: string,
  bytes: number,
  memoryLimit: number,
  { seconds, cpuSeconds, peakBytes }: Measurement,
): void {
  const share = peakBytes / memoryLimit;
  const sizes = `${formatSize(bytes).padStart(8)} of data, limit ${formatSize(memoryLimit).padStart(7)}`;
  const peak = `peak ${formatSize(peakBytes).padStart(7)} (${share.toFixed(2)} of the limit)`;
  console.log(`${name.padEnd(9)} ${sizes}: ${peak}, ${seconds.toFixed(1)} s, ${cpuSeconds.toFixed(1)} CPU s`);
  if (share > MAX_PEAK) process.exitCode = 1;
}

function show(name: string, bytes: number, memoryLimit: number): Measurement {
  const measurement = measure(name, bytes, memoryLimit);
  print(name, bytes, memoryLimit, measurement);
  return measurement;
}

for (const name of positionals.length > 0
  ? positionals
  : ["sort", "aggregate", "join", "window", "stream", "hold", "serve"]) {
  if (name === "serve") {
    execFileSync(process.execPath, ["--expose-gc", join(dist, "serve.js"), options.threads], { stdio: "inherit" });
    continue;
  }
  if (name === "hold") {
    console.log(`  ${formatSize(show(name, HELD_BYTES, 8e9).pageBytes)} of partitions in memory, none on disk`);
    continue;
  }
  const limited = show(name, dataBytes, limit);
  if (options["limited-only"]) continue;
  const other = name === "stream" ? show(name, dataBytes / 10, limit) : show(name, dataBytes, totalmem());
  const [time, peak] = [limited.seconds / other.seconds, limited.peakBytes / other.peakBytes].map((x) => x.toFixed(2));
  console.log(
    `  ${name === "stream" ? "10 times the data" : "the limit"}: ${time} times the time, ${peak} times the memory`,
  );
}
console.log("Every answer was right.");
