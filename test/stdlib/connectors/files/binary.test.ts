import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { DuckDBInstance } from "@duckdb/node-api";
import * as arrow from "apache-arrow";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { estimate } from "../../../../compiler/verbs/facts.js";
import { RunError } from "../../../../runtime/errors.js";
import { decodeArrow } from "../../../../runtime/formats/arrow/convert.js";
import { NumberDecoder } from "../../../../runtime/formats/binary/numbers.js";
import { HybridDecoder } from "../../../../runtime/formats/parquet/read/hybrid.js";
import { appendHybrid, appendRun } from "../../../../runtime/formats/parquet/write/encodings.js";
import { Region } from "../../../../runtime/kernels/heap.js";
import { OutputBuffer } from "../../../../runtime/kernels/output-buffer.js";
import { Table } from "../../../../runtime/operators/table.js";
import { formatSchema, INT64 } from "../../../../runtime/vector/types.js";
import { exactAt } from "../../../../runtime/vector/wide.js";
import { optimizedPlan } from "../../../runtime/operators/join/plans.js";
import { assertRows, explainOf, failureOf, queryOf, rowsOf } from "../../../support/queries.js";
import { arrowBytes, pick, randomColumns, randomSchema, seeded } from "./random.js";
import { columnsOf, enterScratch, put, tableOf } from "./support.js";

const duck = await (
  await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" })
).connect();
const sql = async (text: string) => (await duck.runAndReadAll(text)).getRowsJS();
const physical = (program: string) => explainOf(program, { stage: "physical", partitionSize: 1 });

const region = new Region();

test.before.each(enterScratch);
test.after.each(() => region.clear());

test("random tables come back with the same types and values", async () => {
  const targets = [
    ...["snappy", "zstd", "gzip", "lz4", "brotli", "none"].map((name) => ["parquet", `compression: "${name}"`]),
    ["parquet", "row_group_size: 100"],
    ...["none", "lz4", "zstd"].map((name) => ["arrow", `compression: "${name}"`]),
    ["arrow", "stream: true"],
  ];
  for (const [seed, [format, options]] of targets.entries()) {
    const random = seeded(seed);
    const schema = randomSchema(random);
    const columns = randomColumns(random, schema, [2500, 0, 1, 400][seed % 4]);
    put("in.arrows", arrowBytes(schema, columns));
    const path = seed % 3 === 2 ? `${seed}/` : `${seed}.data`;
    await rowsOf(
      `from arrow("in.arrows") | repartition(partitions: ${1 + (seed % 3)}) | write(${format}("${path}", ${options}))`,
    );
    const table = await tableOf(`from ${format}("${path}")`);
    deepStrictEqual(table.schema, schema);
    deepStrictEqual(columnsOf(table), columns, `${format} with ${options}`);
  }
});

test("rows that misfit a declared type go to rejects, whatever the query reads", async () => {
  await sql(`COPY (SELECT i, if(i IN (1, 4999), 'x' || i, i::VARCHAR) AS n, [i, if(i = 2500, 0.5, 1)::DOUBLE] AS l
    FROM range(5000) t(i)) TO 'a.parquet' (ROW_GROUP_SIZE 2048)`);
  await rowsOf('from parquet("a.parquet") | write(arrow("a.arrow"))');
  for (const format of ["parquet", "arrow"]) {
    const file = `a.${format}`;
    const from = `from ${format}("${file}", schema: {n: int, l: list(int)}, rejects: "bad.jsonl", partition_size: 1)`;
    const rejected = () => rowsOf('from jsonl("bad.jsonl") | select(file, line, column, value)');
    const expected = [
      [file, 2, "n", "x1"],
      [file, 2501, "l", "[2500,0.5]"],
      [file, 5000, "n", "x4999"],
    ];
    deepStrictEqual(await rowsOf(`${from} | agg(rows = count())`), [[4997]]);
    deepStrictEqual(await rejected(), expected);
    assert.match(readFileSync("bad.jsonl", "utf8"), '\\"n\\":\\"x1\\"');
    deepStrictEqual(await rowsOf(`${from} | filter(i < 3) | select(n, l)`), [
      [0, [0, 1]],
      [2, [2, 1]],
    ]);
    put("bad.jsonl", "");
    deepStrictEqual(await rowsOf(`${from} | filter(i < 0)`), []);
    deepStrictEqual(await rejected(), expected);
  }
});

test("nanoseconds in a time of day give a warning, unless the column is declared", async () => {
  const warningsOf = async (source: string) =>
    (await queryOf(`from ${source}`).check()).warnings.map(({ message }) => message);
  await sql("COPY (SELECT '09:30:00.123456789'::TIME_NS AS t, now()::TIMESTAMP_NS AS u) TO 'a.parquet'");
  put("a.arrow", arrow.tableToIPC(new arrow.Table({ t: arrow.vectorFromArray([1n], new arrow.TimeNanosecond()) })));
  for (const format of ["parquet", "arrow"]) {
    deepStrictEqual(await warningsOf(`${format}("a.${format}")`), [
      `a.${format} stores t in nanoseconds, which are rounded down to microseconds`,
    ]);
    deepStrictEqual(await warningsOf(`${format}("a.${format}", schema: {t: time})`), []);
  }
  await rowsOf('from rows([{d: duration("1d")}]) | write(arrow("own.arrow"))');
  deepStrictEqual(await warningsOf('arrow("own.arrow")'), []);
});

test("a filter on groups is expected to thin a join, though no footer counts their keys", async () => {
  await rowsOf('from range(900) | select(k = 7 * i) | write(parquet("orders.parquet"))');
  await rowsOf('from range(6000) | select(k = i) | write(parquet("items.parquet"))');
  const plan = await optimizedPlan(`
    let large = from parquet("items.parquet") | groupby(k) | agg(n = count()) | filter(n > 6)
    from parquet("orders.parquet") | join(large, on: k)`);
  assert.is(Math.round(estimate(plan).rows), 300);
});

test("runs of every width decode in any steps, and fail when cut or out of range", () => {
  const random = seeded(3);
  for (let width = 1; width <= 24; width++) {
    const largest = 2 ** width - 1;
    const [values, output]: [number[], OutputBuffer] = [[], new OutputBuffer(new Region())];
    while (values.length < 6000) {
      const draw = () => random(largest + 1);
      const isPacked = random(10) === 0;
      const run = isPacked
        ? Array.from({ length: pick(random, [8, 504]) }, draw)
        : new Array<number>(pick(random, [1, 1, 2, 7, 8, 70])).fill(draw());
      if (isPacked) appendHybrid(Int32Array.from(run), width, output);
      else appendRun(run[0], run.length, width, output);
      values.push(...run);
    }
    const decode = (bytes: Uint8Array, limit: number) => {
      region.clear();
      const [decoder, decoded] = [new HybridDecoder(region), region.array(Int32Array, values.length)];
      const stored = region.array(Uint8Array, bytes.length);
      stored.set(bytes);
      decoder.start(stored, width, limit);
      for (let done = 0, step = 0; done < values.length; done += step) {
        step = Math.min(values.length - done, pick(random, [1, 5, 100, 2048, 2500]));
        decoder.read(step, decoded.byteOffset + 4 * done);
      }
      return [...decoded];
    };
    deepStrictEqual(decode(output.contents(), largest), values);
    assert.throws(() => decode(output.contents().subarray(0, -1), largest), /end too soon/);
    assert.throws(() => decode(output.contents(), Math.max(...values) - 1), /out of range/);
  }
});

test("integers stay exact on each side of every power of two", () => {
  for (const width of [4, 8]) {
    for (let bits = 0n; bits < 8 * width; bits++) {
      for (const edge of [2n ** bits - 1n, 2n ** bits, -(2n ** bits), -(2n ** bits) - 1n]) {
        const value = BigInt.asIntN(8 * width, edge);
        const stored = width === 8 ? new BigInt64Array(33).fill(value, 32) : new Int32Array(33).fill(Number(value), 32);
        const decoder = new NumberDecoder({ storage: "signed", width, type: INT64 }, region);
        assert.is(BigInt(exactAt(decoder.decode(new Uint8Array(stored.buffer), 0, 33), 32)), value);
      }
    }
  }
});

test("rows are appended to an Arrow file of tdq's, however its metadata is laid out", async () => {
  // `range(0)` and `range(2)`, from a writer that put each table before its children.
  const stored = {
    empty:
      "H4sIAAAAAAACA3MMCvIPN2Rg+A8ECYwMDCIMDAw8DCoMLEBShEGGAQQEgJiFAQIYobQMAyrgAovwQPUjgAiU7kESY4SKCzCYINmjA7bHBM0eJiitg2afCZp5mQwcQHNYwHZzAbEDmjkMaOpB6mA6OJDcKYPiJwaGkpRCveLkjNTcRAYGGyC/Wqkstag4Mz9PycpQRyk5P6c0N69YySq6WikvMTdVyUopU0lHqaSyAMisVsrOzEsBCeWVKNXWxtaCzASFMyxc8IWzCpS2YUSlR8OZuHBGBwVAxziC0zoAu/4HtPICAAA=",
    rows: "H4sIAAAAAAACA3MMCvIPN2Rg+A8ECYwMDCIMDAw8DCoMLEBShEGGAQQEgJiFAQIYobQMAyrgAovwQPUjgAiU7kESY4SKCzCYINmjA7bHBM0eJiitg2afCZp5mQwcQHNYwHZzAbEDmjkMaOpB6mA6OJDcKYPiJwaGkpRCveLkjNTcRAYGGyC/Wqkstag4Mz9PycpQRyk5P6c0N69YySq6WikvMTdVyUopU0lHqaSyAMisVsrOzEsBCeWVKNXWxtaCzASF8woGwuHMjOYeASiN0APxAxOaOh0c/mXCIo5NjAHNPga0cAS5n4EI96tAaRtGVHo0nRCXTtDdUQB14Aa0+OkAijuC8zAA1QklH8oDAAA=",
  };
  for (const [name, base64] of Object.entries(stored)) put(name, gunzipSync(Buffer.from(base64, "base64")));
  await rowsOf('from range(0) | write(arrow("new"))');
  for (const [name, before] of Object.entries({ empty: [], rows: [0, 1], new: [] })) {
    for (const _ of [1, 2]) await rowsOf(`from range(1) | write(arrow("${name}"), mode: "append")`);
    const expected = [...before, 0, 0];
    assert.equal((await rowsOf(`from arrow("${name}")`)).flat(), expected);
    assert.equal([...arrow.tableFromIPC(readFileSync(name)).getChild("i")].map(Number), expected);
  }
  const asStream = await failureOf('from range(1) | write(arrow("rows", stream: true), mode: "append")');
  assert.match(asStream.message, "it is a file, not a stream");
});

test("a damaged file is an error or other values, never a crash", async () => {
  const random = seeded(7);
  const schema = randomSchema(random);
  put("in.arrows", arrowBytes(schema, randomColumns(random, schema, 30)));
  await sql(
    `copy (select i, i::varchar s, i / 3 f, [i] l from range(200) t(i)) to '${process.cwd()}/v2' (format parquet, parquet_version v2, compression uncompressed)`,
  );
  for (const target of [
    'parquet("plain", compression: "none")',
    'parquet("snappy")',
    'arrow("file")',
    'arrow("lz4", compression: "lz4", stream: true)',
  ]) {
    await rowsOf(`from arrow("in.arrows") | write(${target})`);
  }
  const rounds = Number(process.env.TDQ_FUZZ_ROUNDS ?? 30);
  for (const name of ["plain", "snappy", "v2", "file", "lz4"]) {
    const format = name === "file" || name === "lz4" ? "arrow" : "parquet";
    let failures = 0;
    for (let round = 0; round < rounds; round++) {
      const bytes = readFileSync(name);
      for (let edits = 1 + random(4); edits > 0; edits--)
        bytes[random(bytes.length)] = pick(random, [0, 0x7f, 0xff, random(256)]);
      put("damaged", round % 10 === 0 ? bytes.subarray(0, random(bytes.length)) : bytes);
      await rowsOf(`from ${format}("damaged")`).catch((error) => {
        assert.ok(error instanceof RunError && error.message.includes("damaged"), `${name} ${round}: ${error.stack}`);
        failures++;
      });
    }
    assert.ok(failures > 0);
  }
});

test("a stored duration whose days no duration can have is an error", async () => {
  const days = 0x12345678;
  for (const format of ["parquet", "arrow"]) {
    await rowsOf(`from rows([{d: duration("${days}d")}]) | write(${format}("d.${format}", compression: "none"))`);
    const bytes = readFileSync(`d.${format}`);
    bytes[bytes.indexOf(new Uint8Array(BigInt64Array.of(BigInt(days)).buffer)) + 4] = 1;
    put(`long.${format}`, bytes);
    assert.match((await failureOf(`from ${format}("long.${format}")`)).message, /column d: .* is too long/);
  }
});

test("DuckDB's files are read exactly, and it reads tdq's", async () => {
  const here = process.cwd();
  const select = `select i::int i, 9007199254740993 + i big, (i / 8)::decimal(30, 3) d, date '2024-01-30' + i::int as day,
    timestamp '1969-12-31 23:59:59.999999' + to_microseconds(i) t, if(i % 3 = 0, null, 'é' || i % 7) s, i % 2 = 0 b,
    [{a: i, b: ['x', null]}] l from range(5000) t(i)`;
  for (const version of ["v1", "v2"]) {
    await sql(`copy (${select}) to '${here}/${version}.parquet' (parquet_version ${version}, row_group_size 2048)`);
    await rowsOf(
      `from parquet("${version}.parquet", partition_size: 1) | write(parquet("back.parquet"), mode: "overwrite")`,
    );
    const back = `select * replace (make_timestamp(epoch_us(t)) as t) from '${here}/back.parquet'`;
    deepStrictEqual(await sql(`select count(*) from ((${select}) intersect all (${back}))`), [[5000n]]);
  }
  deepStrictEqual(await sql(`select count(*) from '${here}/back.parquet' where i > 4000 and s = 'é1'`), [[95n]]);
  await sql(`copy (select 1 n, time '10:00' t, 18446744073709551615::ubigint u, interval '1 month 2 days 3 seconds' v,
    uuid '00112233-4455-6677-8899-aabbccddeeff' id, map {'k': 1} m, timestamp_ns '1969-12-31 23:59:59.999999999' ns) to '${here}/odd.parquet'`);
  deepStrictEqual(await rowsOf('from parquet("odd.parquet") | derive(ns = string(ns))'), [
    [
      1,
      "10:00:00",
      "18446744073709551615",
      "P1M2DT3S",
      "00112233-4455-6677-8899-aabbccddeeff",
      [{ key: "k", value: 1 }],
      "1969-12-31T23:59:59.999999999Z",
    ],
  ]);
  await sql(`copy (select 1 n, 2::variant t) to '${here}/variant.parquet'`);
  for (const rest of ["", "| filter(t is null) | select(n)"]) {
    assert.match((await failureOf(`from parquet("variant.parquet") ${rest}`)).message, /\bt\b.*VARIANT/);
  }
});

test("statistics skip row groups, and never a row that matches", async () => {
  await rowsOf(`from range(40) | derive(f = if(i == 5, sqrt(-1), i / 2), n = if(i >= 30, null, i), s = concat("${"é".repeat(40)}", string(i + 10)))
    | write(parquet("a.parquet", row_group_size: 10))`);
  const cases: [string, number, number][] = [
    ["i >= 30", 10, 3],
    ["i == 10 or i == 39", 2, 2],
    ["i in [0, 9]", 2, 3],
    ["not (i < 20)", 20, 2],
    ["i > 9.5", 30, 1],
    ["f > 100", 1, 3],
    ["n is null", 10, 3],
    ["n != 3", 29, 1],
    [`s >= "${"é".repeat(40)}49"`, 1, 0],
  ];
  for (const [condition, rows, skipped] of cases) {
    const program = `from parquet("a.parquet") | filter(${condition}) | agg(n = count())`;
    deepStrictEqual([condition, await rowsOf(program)], [condition, [[rows]]]);
    assert.is(Number(/rule out (\d)/.exec(await physical(program))?.[1] ?? 0), skipped, condition);
  }
  await assertRows('from parquet("a.parquet") | filter(i > 99) | select(i)', []);
});

test("only certain order and divisions spare a shuffle", async () => {
  await rowsOf(
    'from range(40) | derive(k = quotient(i, 4), inner = quotient(i, 10) * 10 + 9 - i % 10) | write(parquet("a.parquet", row_group_size: 10))',
  );
  const stages = async (rest: string) =>
    (await physical(`from parquet("a.parquet") | ${rest}`))
      .replace(/^ +from: .*/gm, "")
      .match(/sort|shuffle|combine|exchange/g)?.length ?? 0;
  assert.is(await stages("sort(i)"), 0);
  assert.is(await stages("groupby(inner) | agg(n = count())"), 0);
  assert.ok(await stages("sort(inner)"));
  await assertRows('from parquet("a.parquet") | sort(inner) | take(2) | select(inner)', [[0], [1]]);
  await assertRows('from parquet("a.parquet") | groupby(k) | agg(n = count()) | agg(least = min(n))', [[4]]);
});

test("files are matched by name, widened, and held to declared types", async () => {
  for (const format of ["parquet", "arrow"]) {
    const at = (name: string, options = "") => `${format}("${format}/${name}"${options})`;
    await rowsOf(`from rows([{a: 1, b: "x", r: {p: 1}}]) | write(${at(`1.${format}`)})
      from rows([{c: true, a: 2.5, r: {q: "y", p: 2}}]) | write(${at(`2.${format}`)})`);
    await assertRows(`from ${at("")}`, [
      [1, "x", { p: 1, q: null }, null],
      [2.5, null, { p: 2, q: "y" }, true],
    ]);
    deepStrictEqual(await rowsOf(`from ${at("", ", schema: {a: decimal(3, 1)}")} | select(a)`), [["1.0"], ["2.5"]]);
    assert.match(
      (await failureOf(`from ${at("", ", schema: {a: int}")}`)).message,
      `2.${format}, column a: 2.5 doesn't fit int`,
    );
    await rowsOf(`from rows([{a: "text"}]) | write(${at(`3.${format}`)})`);
    assert.match((await failureOf(`from ${at("")}`)).message, /a is float in .*1.*, but string in .*3/);
  }
});

test("a string that isn't UTF-8, or a block over the limit, is refused", async () => {
  for (const format of ["parquet", "arrow"]) {
    await rowsOf(
      `from rows([{s: "good"}, {s: "mark"}, {s: "zero"}]) | write(${format}("${format}", compression: "none"))`,
    );
    const bytes = readFileSync(format);
    put(format, bytes.fill(0xc3, bytes.indexOf("mark") + 3, bytes.indexOf("mark") + 4));
    assert.match((await failureOf(`from ${format}("${format}")`)).message, "column s: a string isn't valid UTF-8");
  }
  await rowsOf('from range(1000) | write(arrow("bomb", compression: "lz4"))');
  const bomb = readFileSync("bomb");
  bomb.writeBigInt64LE(1n << 40n, bomb.indexOf(Uint8Array.of(0x04, 0x22, 0x4d, 0x18)) - 8);
  put("bomb", bomb);
  assert.match((await failureOf('from arrow("bomb")')).message, "the limit is 512 MiB");
});

test("apache-arrow's tables and bytes convert both ways", () => {
  const random = seeded(3);
  const schema = randomSchema(random);
  const columns = randomColumns(random, schema, 50);
  const foreign = arrow.tableFromIPC(arrowBytes(schema, columns));
  const inputs = [
    [foreign, 0],
    [foreign.slice(11), 11],
    [foreign.batches[0], 0],
    [arrow.tableToIPC(foreign, "file"), 0],
  ] as const;
  for (const [input, skipped] of inputs) {
    const decoded = decodeArrow(input);
    deepStrictEqual(decoded.schema, schema);
    deepStrictEqual(
      columnsOf(new Table(decoded.schema, decoded.batches)),
      columns.map((column) => column.slice(skipped)),
    );
  }
  const built = arrow.tableFromArrays({
    n: Int8Array.of(-1, 2, 3),
    s: ["a", null, "a"],
    f: Float32Array.of(0.5, 1, 2),
  });
  for (const input of [built.slice(1), arrow.tableToIPC(built.slice(1))]) {
    const decoded = decodeArrow(input);
    assert.is(formatSchema(decoded.schema), "{n: int, s: string, f: float}");
    deepStrictEqual(columnsOf(new Table(decoded.schema, decoded.batches)), [
      [2, 3],
      [null, "a"],
      [1, 2],
    ]);
  }
  assert.throws(() => decodeArrow({} as never), /takes IPC bytes/);
});

test.run();
