import { statSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compute, csv, range, type WriteReport } from "../../../../stdlib/index.js";
import { failureOf, optionsOf, queryOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, filesIn } from "./support.js";

const sizeOf = (path: string) => statSync(path).size;
const TWO_WRITES = 'from range(2) | write(csv("a.csv"))\nfrom range(3) | write(csv("b.csv"))';

test.before.each(enterScratch);

test("a write reports its rows, and the files that it made", async () => {
  const rows = "from range(10, partitions: 3) | derive(k = i % 2)";
  for (const format of ["csv", "jsonl", "parquet", "arrow"]) {
    const file = `a.${format}`;
    for (const mode of ["create", "append"]) {
      const report = await rowsOf(`${rows} | write(${format}("${file}"), mode: "${mode}")`);
      assert.equal(report, [[file, 10, 1, sizeOf(file)]]);
    }
    const report = await rowsOf(`${rows} | write(${format}("${format}/", partition_by: [k]))`);
    const parts = filesIn(format).filter((name) => name.endsWith(format));
    assert.equal(report, [[`${format}/`, 10, 6, parts.reduce((sum, name) => sum + sizeOf(join(format, name)), 0)]]);
  }
});

test("a write without rows reports its empty part, if it leaves one", async () => {
  const program = 'from range(0) | write(csv("out/"), mode: "append")';
  assert.equal(await rowsOf(program), [["out/", 0, 1, 2]]);
  assert.equal(await rowsOf(program), [["out/", 0, 0, 0]]);
});

test("each query reports the writes of its own program, in order", async () => {
  const tables = await compute(range(1).write(csv("c.csv")), queryOf(TWO_WRITES), optionsOf());
  const targets = tables.map((table) => table.toRows().map(({ target }) => target));
  assert.equal(targets, [["c.csv"], ["a.csv", "b.csv"]]);
});

test("`onWrite` hears of the writes before a result, and of none that fails", async () => {
  const heard: WriteReport[] = [];
  const onWrite = (report: WriteReport) => heard.push(report);
  assert.equal(await rowsOf(`${TWO_WRITES}\nfrom range(1)`, { onWrite }), [[0]]);
  await failureOf('from range(2) | assert(i < 1) | write(csv("c.csv"))', { onWrite });
  assert.equal(heard, [
    { target: "a.csv", rows: 2, files: 1, bytes: 6 },
    { target: "b.csv", rows: 3, files: 1, bytes: 8 },
  ]);
});

test.run();
