import { deepStrictEqual } from "node:assert";
import fs from "node:fs";
import { parquetWriteBuffer } from "hyparquet-writer";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { stagingName } from "../../../../runtime/io/commit/staging.js";
import { thisMachine } from "../../../../runtime/io/owner.js";
import { parquet, rows } from "../../../../stdlib/index.js";
import { Choices } from "../../../support/choices.js";
import { failureOf, optionsOf, rowsOf, SETTINGS, type TestOptions } from "../../../support/queries.js";
import { enterScratch, filesIn, put } from "./support.js";

const BY_K = 'parquet("t/", partition_by: [k])';
const PLAIN = 'parquet("t/")';

const program = (from: string, target = BY_K, key = "id") =>
  `from ${from} | write(${target}, mode: "merge", key: [${key}])`;
const merge = (from: string, target?: string, key?: string, options?: TestOptions) =>
  rowsOf(program(from, target, key), options);
const read = (rest = "") => rowsOf(`from parquet("t/") ${rest}`);
const versions = () => filesIn("t").map((name) => `${name} ${fs.statSync(`t/${name}`).ino}`);

function putPart(path: string, columns: Record<string, number[] | string[]>) {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  put(path, new Uint8Array(parquetWriteBuffer({ columnData })));
}

test.before.each(enterScratch);

test("only the parts that hold a key are rewritten, also when a row moves to another partition", async () => {
  await merge("rows([{id: 1, v: 1, k: 1}, {id: 2, v: 2, k: 1}, {id: 3, v: 3, k: 2}, {id: 4, v: 4, k: 3}])");
  const before = versions();
  const frame = rows([1, 3, 5].map((id) => ({ id, v: 10 * id, k: 4 })));
  const write = frame.write(parquet("t/", { partitionBy: "k" }), { mode: "merge", key: "id" });
  const [report] = (await write.compute(optionsOf())).toRows();
  assert.equal([report.rows, report.files], [3, 2]);
  assert.is((await read()).join(" "), "2,2,1 4,4,3 1,10,4 3,30,4 5,50,4");
  const untouched = versions().filter((version) => before.includes(version));
  assert.match(untouched.join(), /^k=3\/part[^,]*$/);
  assert.equal(fs.readdirSync("t"), ["_tdq_keys", "k=1", "k=3", "k=4"]);
});

test("random merges give what a map does, under every setting", async () => {
  for (const [seed, setting] of SETTINGS.entries()) {
    enterScratch();
    const choices = new Choices(`merge ${seed}`);
    const key = [["id"], ["id", "k"], ["k", "name"], ["k"]][seed];
    const model = new Map<string, string>();
    for (let round = 0; round < 3; round++) {
      const fresh = choices.times(30, (): Record<string, unknown> => {
        const [id, k] = [choices.below(25), choices.pick(["", "a/b", "NULL"])];
        return { id, name: `n${id % 4}`, v: round, k };
      });
      const byKey = new Map(fresh.map((row) => [key.map((name) => row[name]).join(), row]));
      const texts = [...byKey.values()].map((row) => JSON.stringify(row).replace(/"(\w+)":/g, "$1: "));
      await merge(`rows([${texts.slice(0, 9)}], [${texts.slice(9)}])`, BY_K, key.join(), setting);
      for (const [id, row] of byKey) model.set(id, Object.values(row).join());
      assert.equal((await read()).map(String).sort(), [...model.values()].sort());
    }
  }
});

test("a large part keeps the order of its other rows, also when the join spills", async () => {
  await rowsOf(`from range(150_000, partitions: 1) | derive(v = 0) | write(${PLAIN})`);
  const isReplaced = (i: number) => (i < 70_000 ? i % 3 === 0 : i % 1000 === 0);
  const fresh = "range(150_000) | filter(if(i < 70_000, i % 3, i % 1000) == 0) | derive(v = 1)";
  await merge(fresh, PLAIN, "i", { taskBytes: 1 << 19 });
  const all = Array.from({ length: 150_000 }, (_, i) => i);
  const expected = [...all.filter((i) => !isReplaced(i)), ...all.filter(isReplaced)];
  deepStrictEqual((await read("| select(i)")).flat(), expected);
});

test("another tool's parts keep their own columns, and lose every row of a key", async () => {
  putPart("t/a.parquet", { id: [1, 1, 2], filename: ["a", "b", "c"] });
  putPart("t/b.parq", { id: [1, 3], filename: ["d", "e"], extra: [8, 9] });
  putPart("t/c.parquet", { id: [4], filename: ["f"] });
  put("t/.a.parquet.crc", "stale");
  await merge('rows([{id: 1, filename: "new"}], schema: {id: int64})', PLAIN);
  assert.is((await read()).join(" "), "2,c, 3,e,9 4,f, 1,new,");
  assert.equal(await rowsOf('from parquet("t/a.parquet")'), [[2, "c"]]);
  assert.not(fs.existsSync("t/.a.parquet.crc"));
});

test("keys of two types match only if their values are equal", async () => {
  await merge("rows([{id: 1}, {id: 2}])", PLAIN);
  await merge("rows([{id: 1.0}, {id: 2.5}])", PLAIN);
  assert.equal((await read()).flat(), [2, 1, 2.5]);
  enterScratch();
  await merge("rows([{id: 9007199254740993}])", PLAIN);
  assert.match((await failureOf(program("rows([{id: float(9007199254740992)}])", PLAIN))).message, "doesn't fit float");
});

test("folders that the key rules out aren't opened", async () => {
  await merge("rows([{id: 1, k: 1}, {id: 1, k: 2}, {id: 1, k: 3}])", BY_K, "id, k");
  put(`t/${filesIn("t").find((name) => name.startsWith("k=2"))}`, "damaged");
  await merge("rows([{id: 1, k: 1}])", BY_K, "id, k");
  assert.is((await failureOf(program("rows([{id: 1, k: 1}])"))).code, "bad-file");
});

test("a merge that is refused, or has no rows, changes nothing", async () => {
  await merge("rows([{id: 1, v: 1, k: 1}])");
  const before = versions();
  const failures = {
    [program("rows([{id: 1, v: 2, k: 1}], [{id: 1, v: 3, k: 2}])")]: "several have id = 1",
    [program("rows([{id: 1, v: 2, k: 1}, {v: 3, k: 2}])")]: "a null in its key",
    [program("rows([{id: 1, k: 1}])")]: "the column v, which the new rows lack",
    [program('rows([{id: "1", v: 2, k: 1}])')]: "id as int, not string",
    [program("rows([{id: 1, v: 2, k: 1}])", PLAIN)]: "is partitioned by [k]",
    [program("rows([{id: 1}])", 'parquet("a.parquet")')]: "needs a folder",
    [program("rows([{id: 1}])", 'csv("c/")')]: 'but is "merge"',
  };
  for (const [text, message] of Object.entries(failures)) assert.match((await failureOf(text)).message, message);
  assert.equal(await merge("rows([{id: 1, v: 2, k: 1}]) | take(0)"), [["t/", 0, 0, 0]]);
  assert.equal(versions(), before);
});

test("merges at the same time all commit, and leave one row for each key", async () => {
  await merge("rows([{id: 0, v: 0, k: 0}, {id: 9, v: 0, k: 0}])");
  await Promise.all([1, 2, 3].map((v) => merge(`rows([{id: 0, v: ${v}, k: ${v}}, {id: ${v}, v: ${v}, k: 0}])`)));
  assert.equal((await read("| sort(id) | select(id)")).flat(), [0, 1, 2, 3, 9]);
});

test("of two runs that update the same rows that they read, none loses the other's update", async () => {
  await merge("rows([{id: 1, v: 0, k: 0}, {id: 2, v: 0, k: 0}])");
  const outcomes = await Promise.allSettled([1, 2].map(() => merge('parquet("t/") | derive(v = v + 1)')));
  const committed = outcomes.filter(({ status }) => status === "fulfilled").length;
  assert.ok(committed > 0);
  assert.equal((await read("| select(v)")).flat(), [committed, committed]);
});

test("a merge that waits for the lock can be cancelled", async () => {
  await merge("rows([{id: 1, k: 1}])");
  const rival = `t/${stagingName("0a").replace(thisMachine(), "00000000")}`;
  put(`${rival}/lock-all--rival-00000000`, "");
  const controller = new AbortController();
  const onProgress = ({ done, total }: { done: number; total: number }) => {
    if (done === total) setTimeout(() => controller.abort(new Error("stop")), 5);
  };
  const failure = await failureOf(program("rows([{id: 1, k: 2}])"), { signal: controller.signal, onProgress });
  assert.equal([failure.message, await read()], ["stop", [[1, 1]]]);
});

test.run();
