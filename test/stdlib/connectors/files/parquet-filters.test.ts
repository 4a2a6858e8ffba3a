import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ColumnChunk, ColumnMetaData } from "../../../../runtime/formats/parquet/format.js";
import { mayHoldAny } from "../../../../runtime/formats/parquet/read/bloom.js";
import { type Chunk, parseChunk, readFooter } from "../../../../runtime/formats/parquet/read/footer.js";
import type { LeafNode } from "../../../../runtime/formats/parquet/read/schema.js";
import type { Struct } from "../../../../runtime/formats/parquet/thrift.js";
import { findFile, withFile } from "../../../../runtime/io/index.js";
import type { StoredFile } from "../../../../runtime/io/storage.js";
import { Client } from "../../../../stdlib/client/client.js";
import { explainOf, failureOf, rowsOf } from "../../../support/queries.js";
import { assertFiltersAgree } from "./filtered-scans.js";
import { enterScratch, put } from "./support.js";

const duck = await (
  await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" })
).connect();
const write = (name: string, select: string, options = "") =>
  duck.run(`copy (${select}) to '${process.cwd()}/${name}' (format parquet ${options})`);
const fileOf = async (name: string) => (await findFile(`${process.cwd()}/${name}`)) as StoredFile;

test.before.each(enterScratch);

test("a scan that filters gives the rows of a plain one, in any encoding", async () => {
  const select = `select i::int i, (i * 7919 % 1000)::int r, if(i % 5 = 0 or i between 16000 and 33000, null, i % 11) few,
    9007199254740000 + i * 7 % 2000 big, if(i % 97 = 0, 'nan'::double, if(i % 3 = 0, null, (i % 200 - 100) / 8)) f,
    if(i % 7 = 0, null, 'é' || i % 13) word, if(i % 4 = 0, null, 'row ' || i) s, (i / 8)::decimal(30, 3) d, i % 3 = 0 b
    from range(37000) t(i)`;
  const conditions = [
    "r == 5",
    "r < 4 and f >= -0.0 and i > 20000",
    "f > 12.25 and r <= 200",
    "f < -12.375 and few is null",
    "big > 9007199254740992 and big < 9007199254740999",
    'word == "é3" and few > 8 and r >= 900',
    'contains(s, "999") and b',
    '(word == "x" or word is null) and r > 990',
    "i > 35000 and i - r < 34400 and d > 4400.5",
    'word == "é33"',
    "s is not null and f is not null and r < 3",
    '(i + r) is not null and word in ["é1", "é2"] and r > 995',
  ];
  for (const version of ["v1", "v2"]) {
    await write(version, select, `, parquet_version ${version}`);
    const counts = await assertFiltersAgree(version, conditions);
    deepStrictEqual(
      counts.map((count) => count > 0),
      conditions.map((condition) => !condition.includes("é33")),
    );
  }
  await assertFiltersAgree("v1", ["r > 3", "few < 10 and f <= 12"], "| agg(n = count(), s = max(s), big = max(big))");
  await write("nested", "select i, [i, null] l, {a: i::varchar} r from range(9000) t(i)", ", row_group_size 6144");
  await assertFiltersAgree("nested", ["i == 5000 or i > 8990", 'r.a == "4097"']);
});

test("the fields of a record that nothing uses are not read, and the others are as in a whole one", async () => {
  const record = "{a: i, b: if(i % 3 = 0, null, 's' || i % 5), c: {d: [i], e: i / 2}}";
  await write("records", `select i, if(i % 7 = 0, null, ${record}) r from range(5000) t(i)`);
  const source = 'from parquet("records")';
  for (const [verbs, isPruned] of [
    ["select(b = r.b)", true],
    ["filter(r.a % 2 == 0) | select(i, e = r.c.e, d = r.c.d)", true],
    ["filter(r is null or r.a < 9) | select(b = r.b)", false],
    ["filter(r.a < 9) | select(r)", false],
  ] as const) {
    const program = `${source} | ${verbs}`;
    deepStrictEqual(await rowsOf(program), await rowsOf(program, { optimize: false }), verbs);
    deepStrictEqual((await explainOf(program)).includes("prune-fields"), isPruned, verbs);
  }
  deepStrictEqual(await rowsOf(`${source} | select(b = r.b) | take(4)`), [[null], ["s1"], ["s2"], [null]]);
});

test("UUIDs read as their text, plain or from a dictionary", async () => {
  const uuid = (number: string): string => `if(i % 5 = 0, null, md5((${number})::varchar)::uuid)`;
  const select = `select *, u::varchar su, few::varchar sfew from (select i, ${uuid("i")} u, ${uuid("i % 7")} few from range(3000) t(i))`;
  await write("a", select);
  const same = "agg(u = count(where: u == su), few = count(where: few == sfew), nulls = count(where: u is null))";
  deepStrictEqual(await rowsOf(`from parquet("a") | ${same}`), [[2400, 2400, 600]]);
  deepStrictEqual(await rowsOf(`from parquet("a") | filter(i % 3 == 0 and su is not null) | ${same}`), [[800, 800, 0]]);
});

test("a condition that a row group's statistics prove is not taken for granted where there are nulls or NaN", async () => {
  await rowsOf(`from range(30) | derive(n = if(i == 15, null, i), f = if(i == 25, sqrt(-1), i / 2))
    | write(parquet("a.parquet", row_group_size: 10))`);
  const conditions = ["n >= 0", "f < 100", "not (n < 0)", "n < 12 or f < 100", "i >= 10", "n is not null"];
  deepStrictEqual(await assertFiltersAgree("a.parquet", conditions, "| select(i)"), [29, 29, 29, 29, 20, 29]);
  assert.match(
    await explainOf('from parquet("a.parquet") | filter(n > 3) | select(i)', { stage: "physical" }),
    "decodes only the rows where n > 3",
  );
});

test("statistics rule out the row groups that can't hold a top-k's rows, and no others", async () => {
  await rowsOf(`from range(50) | derive(k = floor(i / 4), n = if(i == 15, null, i), f = if(i == 5, sqrt(-1), i / 2))
    | derive(s = string(i)) | write(parquet("a.parquet", row_group_size: 10))`);
  const latest = 'from parquet("a.parquet") | sort(desc(i)) | take(11)';
  assert.match(await explainOf(latest, { stage: "physical" }), "rule out 3 of 5 row groups");
  const sorts = ["k", "desc(k)", "k, desc(i)", 'n, nulls: "first"', "desc(n)", "f", "desc(f)", "desc(s)"];
  for (const verbs of [...sorts.map((keys) => `sort(${keys})`), "filter(i % 9 == 0) | sort(desc(i))"]) {
    for (const count of [3, 10, 60]) {
      const program = `from parquet("a.parquet") | ${verbs} | take(${count})`;
      deepStrictEqual(await rowsOf(program), await rowsOf(program, { disableRules: ["push-top-k-bounds"] }), program);
    }
  }
});

test("a count of all rows comes from the footer, and no other count does", async () => {
  await write("a", "select nullif(i, 3) k from range(5000) t(i)", ", row_group_size 2048");
  for (const [verbs, counts, isScanned] of [
    ["agg(n = count(), m = count())", [5000, 5000], false],
    ["agg(n = count(), m = count(k))", [5000, 4999], true],
    ["agg(n = count(where: k > 9))", [4990], true],
    ["filter(k < 10) | agg(n = count())", [9], true],
  ] as const) {
    const program = `from parquet("a") | ${verbs}`;
    deepStrictEqual(await rowsOf(program), [counts]);
    assert.is((await explainOf(program, { stage: "physical" })).includes("scan-parquet"), isScanned, verbs);
  }
});

test("a page without a wanted row isn't decompressed", async () => {
  await write("a", "select (i * 2)::int k, 'text ' || i s from range(4096) t(i)", ", row_group_size 2048");
  const { groups, offset } = await withFile(await fileOf("a"), readFooter);
  const { start, length } = parseChunk(groups[0].chunks.at(1) as Struct, 2048, offset) as Chunk;
  put("a", readFileSync("a").fill(0xff, start + length - 100, start + length));
  deepStrictEqual(await rowsOf('from parquet("a") | filter(k == 7 or k == 5000)'), [[5000, "text 2500"]]);
  assert.match((await failureOf('from parquet("a") | filter(k == 8)')).message, "column s: invalid Parquet");
});

test("a Bloom filter rules out most absent values, and no present one", async () => {
  const text = (i: number) => `${"long ".repeat(i % 10)}${i}`;
  const keys = "select (i % 50 * 2 - 20)::int k, i % 50 * 2 j from range(3000) t(i)";
  await write("a", `select k, k * 1000000000000 big, repeat('long ', j % 10) || j s from (${keys})`);
  await withFile(await fileOf("a"), async (reader) => {
    const { groups, schema } = await readFooter(reader);
    for (const [leaf, valueAt] of [(i: number) => i - 20, (i: number) => (i - 20) * 1e12, text].entries()) {
      const start = Number(
        groups[0].chunks.at(leaf)?.struct(ColumnChunk.metaData)?.count(ColumnMetaData.bloomFilterOffset),
      );
      const held = [0, 0];
      for (let i = 0; i < 100; i++) {
        held[i % 2] += Number(await mayHoldAny(reader, schema.columns[leaf].node as LeafNode, start, [valueAt(i)]));
      }
      assert.ok(held[0] === 50 && held[1] < 10, `${held}`);
    }
  });
  deepStrictEqual(await assertFiltersAgree("a", ["k == -18", "k == 3", "k in [3, 4]", 's == "10"']), [60, 0, 60, 60]);
});

test("a large row group is read in pieces, and small files together, with all rows in order", async () => {
  await write(
    "large",
    "select i, if(i % 3 = 0, null, 'w' || i % 7) s from range(900000) t(i)",
    ", row_group_size 1000000",
  );
  for (let i = 0; i < 40; i++) await write(`${100 + i}.parquet`, `select ${i} + 0 i, ${i === 20 ? "2 t" : "'w' s"}`);
  const client = await Client.local({ threads: 2 });
  const partitionsOf = async (program: string) =>
    Number(/scan-parquet\S* +(\d+) partition/.exec(await explainOf(program, { stage: "physical", client }))?.[1]);
  try {
    const large = 'from parquet("large") | agg(n = count(), i = sum(i), s = count(s))';
    assert.ok((await partitionsOf(large)) > 1);
    deepStrictEqual((await rowsOf(large, { client })).flat().map(Number), [900_000, 450_000 * 899_999, 600_000]);
    const small = 'from parquet("*.parquet") | select(i, s)';
    assert.is(await partitionsOf(small), 1);
    deepStrictEqual(
      await rowsOf(small),
      Array.from({ length: 40 }, (_, i) => [i, i === 20 ? null : "w"]),
    );
  } finally {
    await client.close();
  }
});

test.run();
