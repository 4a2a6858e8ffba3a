/**
 * Users' own code: a CPU-heavy `map` on two threads against one, small tasks beside Piscina, and a word count beside
 * dask.bag.
 *
 *   TDQ_DASK_PYTHON=python npm run bench:tasks -- [--scale 1] [--runs 5]
 */
import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

const THREADS = 2;
const FILES = 8;
const WORDS_PER_LINE = 12;

const { values: options } = parseArgs({
  options: { scale: { type: "string", default: "1" }, runs: { type: "string", default: "5" } },
});
const python = process.env.TDQ_DASK_PYTHON;
if (!python) throw new Error("set TDQ_DASK_PYTHON to a Python that has dask");
const scaled = (size: number): number => Math.ceil(size * Number(options.scale));

interface Timing {
  readonly median: number;
  readonly answer: unknown;
}

function time(workload: string, threads: number, input: number | string): Timing {
  const [command, script] = workload === "dask" ? [python, "./dask_words.py"] : [process.execPath, "./measure.mjs"];
  const job = JSON.stringify([workload, threads, input, Number(options.runs)]);
  const output = execFileSync(command, [fileURLToPath(new URL(script, import.meta.url)), job], { encoding: "utf8" });
  const { seconds, answer } = JSON.parse(output) as { seconds: number[]; answer: unknown };
  return { median: seconds.sort((a, b) => a - b)[seconds.length >> 1], answer };
}

function report(workload: string, ours: Timing, peer: string, theirs: Timing, expected = theirs.answer): void {
  deepStrictEqual([ours.answer, theirs.answer], [expected, expected]);
  const ratio = (theirs.median / ours.median).toFixed(2);
  console.log(`| ${workload} | ${ours.median.toFixed(3)} | ${peer} | ${theirs.median.toFixed(3)} | ${ratio} |`);
}

/** Words whose frequencies fall off as in prose. Gives how many are distinct, and their letters in all. */
function writeWords(folder: string, linesPerFile: number): number[] {
  const vocabulary = Array.from({ length: 50_000 }, (_, rank) => (rank * rank + 40).toString(36));
  const seen = new Set<string>();
  let [state, letters] = [1, 0];
  const nextWord = (): string => {
    state = (state * 48271) % 2147483647;
    const word = vocabulary[Math.floor(vocabulary.length ** (state / 2147483647)) - 1];
    seen.add(word);
    letters += word.length;
    return word;
  };
  for (let file = 0; file < FILES; file++) {
    const lines = Array.from({ length: linesPerFile }, () =>
      Array.from({ length: WORDS_PER_LINE }, nextWord).join(" "),
    );
    writeFileSync(join(folder, `${file}.txt`), `${lines.join("\n")}\n`);
  }
  return [seen.size, letters];
}

console.log("| workload | tdq, s | against | s | times faster |\n| --- | ---: | --- | ---: | ---: |");
const steps = scaled(4e7);
report("CPU-heavy `map`, two threads", time("spin", THREADS, steps), "one thread", time("spin", 1, steps));

const tasks = scaled(30_000);
const piscina = time("piscina", THREADS, tasks);
for (const way of ["map", "submit"]) {
  report(
    `${tasks} small tasks by \`${way}\``,
    time(way, THREADS, tasks),
    "Piscina",
    piscina,
    (tasks * (tasks + 1)) / 2,
  );
}

const folder = mkdtempSync(join(tmpdir(), "tdq-words-"));
try {
  const [lines, pattern] = [scaled(100_000), join(folder, "*.txt")];
  const expected = writeWords(folder, lines);
  const label = `word count, ${FILES * lines * WORDS_PER_LINE} words`;
  report(label, time("words", THREADS, pattern), "dask.bag", time("dask", THREADS, pattern), expected);
} finally {
  rmSync(folder, { recursive: true });
}
