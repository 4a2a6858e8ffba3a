import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { replaceFile } from "../../../runtime/io/commit/replace.js";
import * as array from "../../../stdlib/array/index.js";
import { fromRows } from "../../../stdlib/index.js";
import { StandardScaler } from "../../../stdlib/ml/index.js";
import { tdq } from "./support.js";

const COMMAND = resolve(import.meta.dirname, "../../../dist/tdq.cjs");
const HOME = process.cwd();
const root = fs.mkdtempSync(join(tmpdir(), "tdq-side-outputs-"));
test.before.each(() => {
  process.chdir(fs.mkdtempSync(join(root, "case-")));
  put("in.csv", "n\n1\nx\n");
});
test.after(() => {
  process.chdir(HOME);
  fs.rmSync(root, { recursive: true });
});

function put(path: string, text: string): void {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.writeFileSync(path, text);
}

const read = (path: string) => fs.readFileSync(path, "utf8");

function snapshot(): string[][] {
  const names = fs.readdirSync(".", { recursive: true, encoding: "utf8" }).sort();
  return names.map((name) => [name, fs.lstatSync(name).isFile() ? read(name) : ""]);
}

async function assertRefused(args: string[], reason: string): Promise<void> {
  const before = snapshot();
  const { status, out, err } = await tdq(args);
  assert.equal([status, out], [1, ""], `${args.join(" ")}\n${err}`);
  assert.match(err, "error[target-refused]");
  assert.match(err, reason);
  assert.equal(snapshot(), before);
}

async function assertDone(args: string[]): Promise<void> {
  const { status, err } = await tdq(args);
  assert.is(status, 0, `${args.join(" ")}\n${err}`);
}

/** Each way to save a side output at `path`, in a program that goes on with `rest`. */
function commands(path: string, rest = ""): string[][] {
  const program = `from csv("in.csv")${rest}`;
  return [
    ["run", "-e", `from csv("in.csv", schema: {n: int}, rejects: "${path}")${rest}`],
    ["run", "-e", program, "--report", path],
    ["run", "-e", program, "--trace", path],
    ["explain", "-e", program, "-o", path],
  ];
}

test("an output replaces an empty file or its own kind, and keeps its permissions and links", async () => {
  fs.symlinkSync("kept/out", "link");
  for (const args of commands("link")) {
    put("kept/out", "");
    fs.chmodSync("kept/out", 0o640);
    await assertDone(args);
    assert.not.equal(read("kept/out"), "");
    await assertDone(args);
    assert.is(fs.statSync("kept/out").mode & 0o777, 0o640);
    assert.ok(fs.lstatSync("link").isSymbolicLink());
    assert.equal(fs.readdirSync("kept"), ["out"]);
  }
});

test("an output replaces no other file, however alike", async () => {
  const texts = [
    '{"file":"a.ts","line":3,"column":7,"value":"mine"}\n',
    "<!doctype html>\n<title>tdq</title>\n",
    '{"traceEvents":[]}',
    "Tasks\n  buy milk\n",
    '{\n  "stages": [\n    "build"\n  ]\n}\n',
    '<svg width="1pt"><g id="node1" class="node"></g></svg>',
  ];
  for (const text of texts) {
    put("mine", text);
    for (const args of commands("mine", ' | write(csv("o.csv"))'))
      await assertRefused(args, "mine: it exists, and is not");
  }
  await assertDone(["run", "-e", "from range(1)", "--trace", "run"]);
  await assertRefused(["run", "-e", "from range(1)", "--report", "run"], "is not a report");
});

test("every form of plan is known again", async () => {
  const stages = [[], ...["logical", "optimized", "physical", "tasks"].map((stage) => ["--stage", stage])];
  const forms = [[], ["--compare"], ["--analyze"]].flatMap((extra) => stages.map((stage) => [...stage, ...extra]));
  const flags = [
    ...["text", "json"].flatMap((format) => forms.map((form) => ["--format", format, ...form])),
    ...["dot", "svg", "html"].map((format) => ["--format", format, "--compare"]),
    ["--format", "trace", "--analyze"],
    [],
  ];
  for (const more of flags) await assertDone(["explain", "-e", "from range(3) | filter(i > 0)", "-o", "plan", ...more]);
});

test("an output is nothing that the run reads, by any name", async () => {
  put("empty.txt", "");
  fs.symlinkSync("empty.txt", "soft");
  fs.linkSync("empty.txt", "hard");
  put("linked/a.txt", "a");
  fs.symlinkSync("../empty.txt", "linked/b.txt");
  for (const [source, output] of [
    ["empty.txt", "./empty.txt"],
    ["soft", "empty.txt"],
    ["empty.txt", "soft"],
    ["empty.txt", "hard"],
    ["linked/", "hard"],
  ]) {
    for (const args of commands(output, ` | concat(text("${source}"))`)) await assertRefused(args, "the run reads");
  }
});

test("a run that can't be planned doesn't save its report over its input", async () => {
  await assertDone(["run", "-e", "from range(1)", "--report", "run.html"]);
  for (const rest of ["select(nothing)", 'concat(text("missing"))']) {
    await assertRefused(["run", "-e", `from text("run.html") | ${rest}`, "--report", "run.html"], "the run reads");
  }
});

test("a new output stays out of the folders and globs of the run", async () => {
  put("data/a.txt", "a");
  fs.symlinkSync("data", "alias");
  fs.symlinkSync("data/new.txt", "dangling");
  for (const output of ["alias/new.txt", "dangling"]) {
    for (const rest of ['concat(text("data"))', 'concat(text("d*/*.txt"))', 'write(csv("data/"), mode: "overwrite")']) {
      for (const args of commands(output, ` | ${rest}`)) await assertRefused(args, output);
    }
  }
  await assertDone(["run", "-e", 'from text("data/*.txt", rejects: "data/bad.jsonl")']);
});

test("outputs share no file with each other, a write or the program", async () => {
  await assertRefused(["run", "-e", "from range(1)", "--report", "a", "--trace", "./a"], "overlaps `--trace`");
  await assertRefused([...commands("a")[0], "--report", "a"], "overlaps `rejects:`");
  for (const args of commands("o.txt", ' | write(csv("o.txt"))')) await assertRefused(args, "overlaps the `write`");
  put("job.tdq", 'from csv("in.csv", rejects: "job.tdq")');
  await assertRefused(["run", "job.tdq"], "the program's own code");
  put("job.tdq", 'from range(1) | write(csv("./job.tdq"), mode: "overwrite")');
  await assertRefused(["run", "job.tdq"], "the program's own code");
  await assertRefused(["run", "-e", 'from csv(".")', "--report", "r.html"], "outside that folder");
});

test("an output has no other format's name, and lies in no table", async () => {
  for (const name of ["r.xlsx", "r.pdf", "r.csv", "r.jsonl.gz"]) {
    for (const args of commands(name)) await assertRefused(args, `${name} is named like`);
  }
  await assertRefused(["explain", "-e", "from range(1)", "--format", "json", "-o", "p.svg"], "end the name with .json");
  put("t/_delta_log/0.json", "{}");
  for (const args of commands("t/_delta_log/1")) await assertRefused(args, "a Delta Lake table");
  for (const name of ["o.xlsx", "o.csv", "o.npz", "o.npy.gz"]) {
    assert.throws(() => array.ones(1).toNpy(name), /is named like/);
    assert.throws(() => array.ones(1).toZarr(name), /is named like/);
  }
});

test("outputs can go to /dev/null and to standard output, which is added to", async () => {
  await assertDone([...commands("/dev/null")[0], "--report", "/dev/null", "--trace", "/dev/null"]);
  assert.ok(fs.statSync("/dev/null").isCharacterDevice());
  const explainInto = (log: string, output: string) => {
    const descriptor = fs.openSync(log, "a");
    const args = [COMMAND, "explain", "-e", "from range(1)", "-o", output];
    const { status } = spawnSync(process.execPath, args, { stdio: ["ignore", descriptor, "ignore"] });
    fs.closeSync(descriptor);
    return status;
  };
  put("log", "before\n");
  assert.equal([explainInto("log", "/dev/stdout"), explainInto("new", "new")], [0, 1]);
  assert.match(read("log"), /^before\nLogical plan\n/);
});

test("`types` and `save` replace only their own", async () => {
  put("job.tdq", "from range(1)");
  put("job.tdq.ts", "export const mine = 1;\n");
  await assertRefused(["types", "job.tdq"], "is not a typed module");
  put("job.tdq.ts", "// Written by `tdq types`. Run it again when the program changes.\r\n");
  await assertDone(["types", "job.tdq"]);
  assert.match(read("job.tdq.ts"), "i: number");

  const model = await new StandardScaler().fit(fromRows([{ x: 1 }, { x: 3 }]));
  for (const _ of [1, 2]) await model.save("model.json");
  assert.equal(JSON.parse(read("model.json")).steps[0].mean, [2]);
  assert.match(await model.save("in.csv").then(String, String), "is not a model");
  assert.match(await model.save("m.onnx").then(String, String), "is named like a .onnx file");
  assert.is(read("in.csv"), "n\n1\nx\n");
});

test("a replacement that fails leaves the old file, and `fmt` makes one", async () => {
  const before = snapshot();
  async function* failing() {
    yield Buffer.from("half");
    throw new Error("no more");
  }
  assert.match(await replaceFile("in.csv", failing()).then(String, String), "no more");
  assert.equal(snapshot(), before);

  put("job.tdq", "from   range(1)");
  fs.chmodSync("job.tdq", 0o750);
  fs.symlinkSync("job.tdq", "link.tdq");
  const reader = fs.openSync("job.tdq", "r");
  await assertDone(["fmt", "link.tdq"]);
  assert.equal([read("job.tdq"), fs.statSync("job.tdq").mode & 0o777], ["from range(1)\n", 0o750]);
  assert.is(fs.readFileSync(reader, "utf8"), "from   range(1)");
  fs.closeSync(reader);
});

test.run();
