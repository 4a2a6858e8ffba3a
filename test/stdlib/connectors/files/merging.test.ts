// Columns that come from several files, from their folders, or from `schema:`.
import { deepStrictEqual, match } from "node:assert";
import { readFileSync } from "node:fs";
import { test } from "uvu";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put } from "./support.js";

const FORMATS = ["parquet", "arrow", "csv", "jsonl"];

/** Writes a file of the format at each path, in a folder of the format's name. */
function writeAll(format: string, files: Record<string, string>) {
  const writes = Object.entries(files).map(
    ([path, rows]) => `from rows([${rows}]) | write(${format}("${format}/${path}.${format}"))`,
  );
  return rowsOf(writes.join("\n"));
}

test.before.each(enterScratch);

test("a folder gives its key to the files that lack that column", async () => {
  for (const format of FORMATS) {
    await writeAll(format, { "y=1/a": "{y: 1, v: 10}", "y=2/a": "{v: 20}", "y=3/a": "{y: 4, v: 40}" });
    const from = `from ${format}("${format}/")`;
    deepStrictEqual((await rowsOf(`${from} | select(y)`)).flat(), [1, 2, 4], format);
    for (const [condition, values] of [
      ["y == 2", [20]],
      ["y == 3", []],
      ["y % 2 == 0", [20, 40]],
      ["y is null", []],
    ] as const) {
      deepStrictEqual((await rowsOf(`${from} | filter(${condition}) | select(v)`)).flat(), values, format);
    }
    await writeAll(format, { "y=other/a": "{v: 50}" });
    match((await failureOf(from)).message, /"other" in the folder of y/);
    const texts = await rowsOf(`from ${format}("${format}/", schema: {y: string}) | select(y)`);
    deepStrictEqual(texts.flat(), ["1", "2", "4", "other"]);
  }
});

test("a filter skips the folder of a file that lacks the column", async () => {
  await writeAll("parquet", { "y=1/a": "{y: 1, v: 10}, {y: null, v: 11}", "y=2/a": "{v: 20}" });
  put("parquet/y=2/a.parquet", readFileSync("parquet/y=2/a.parquet").fill(0xff, 4, 20));
  deepStrictEqual(await rowsOf('from parquet("parquet") | filter(y is null or string(y) == "1") | select(y, v)'), [
    [1, 10],
    [null, 11],
  ]);
});

test("a folder's key fills a column without values, and the JSON rows that lack it", async () => {
  await writeAll("parquet", { "y=1/a": "{y: null}", "y=2/a": "{v: 1}" });
  deepStrictEqual(await rowsOf('from parquet("parquet") | select(y)'), [[null], [2]]);
  put("j/k=a/0.jsonl", '{"k":"b"}\n{}\n{"k":"c"}\n');
  deepStrictEqual((await rowsOf('from jsonl("j")')).flat(), ["b", "a", "c"]);
});

test("a declared type never changes a value", async () => {
  const cases: [value: string, type: string, read?: string][] = [
    ["decimal(1.25, 5, 2)", "decimal(5, 1)"],
    ["decimal(1.5, 5, 2)", "decimal(5, 1)", "1.5"],
    ["1.25", "decimal(5, 1)"],
    ["0.1", "decimal(5, 2)", "0.10"],
    ['"1.25"', "decimal(5, 1)"],
    ["pow(2, 70)", "decimal(30, 1)", "1180591620717411303424.0"],
    ["9007199254740993", "float"],
    ['"9007199254740993"', "float"],
    ["9007199254740994", "float", "9007199254740994.0"],
    ['decimal("0.1", 30, 20)', "float", "0.1"],
    ['decimal("0.10000000000000000001", 30, 20)', "float"],
    ["9223372036854776000", "float"],
  ];
  await writeAll("parquet", { a: `{${cases.map(([value], i) => `c${i}: ${value}`)}}` });
  for (const [i, [, type, read]] of cases.entries()) {
    const program = `from parquet("parquet", schema: {c${i}: ${type}}) | select(s = string(c${i}))`;
    if (read) deepStrictEqual(await rowsOf(program), [[read]]);
    else match((await failureOf(program)).message, /doesn't fit/, program);
  }
  put("d/p=1.25/a.csv", "id\n9007199254740993\n");
  match((await failureOf('from csv("d", schema: {p: decimal(5, 1)})')).message, /"1.25"/);
  match((await failureOf('from csv("d", schema: {id: float})')).message, /9007199254740993/);
});

test("an int64 isn't rounded to meet another file's float", async () => {
  for (const format of FORMATS) {
    await writeAll(format, { a: "{id: 9007199254740993, v: 1}, {id: 2, v: 2}", b: "{id: 0.5, v: 3}" });
    const from = (options = "") => `from ${format}("${format}/"${options})`;
    const exact = ["9007199254740993", "2", "0.5"];
    if (format === "csv" || format === "jsonl") {
      const decimals = ["9007199254740993.0", "2.0", "0.5"];
      deepStrictEqual((await rowsOf(`${from()} | select(id)`)).flat(), decimals);
      continue;
    }
    match((await failureOf(from())).message, /column id: 9007199254740993 doesn't fit float/);
    deepStrictEqual((await rowsOf(`${from(", schema: {id: string}")} | select(id)`)).flat(), exact);
    deepStrictEqual(await rowsOf(`${from(`, rejects: "${format}.jsonl"`)} | select(v)`), [[2], [3]]);
  }
});

test.run();
