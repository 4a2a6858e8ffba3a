import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";
import { Dictionary, Int32, makeBuilder, Table, tableToIPC, Utf8, Vector } from "apache-arrow";
import { parquetWriteBuffer } from "hyparquet-writer";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { blockChunks } from "../../../../runtime/formats/binary/large-blocks.js";
import { FileMetaData } from "../../../../runtime/formats/parquet/format.js";
import { readStruct } from "../../../../runtime/formats/parquet/thrift.js";
import { type Codec, loadCodec } from "../../../../runtime/io/codecs/index.js";
import type { FileReader } from "../../../../runtime/io/storage.js";
import { heapBytes } from "../../../../runtime/kernels/heap.js";
import { Choices } from "../../../support/choices.js";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put } from "./support.js";

const duck = await (
  await DuckDBInstance.create(":memory:", { threads: "1", autoinstall_known_extensions: "false" })
).connect();
const write = (name: string, select: string, options = "") =>
  duck.run(`copy (${select}) to '${process.cwd()}/${name}' (format parquet ${options})`);
/** No page of these tests fits. */
const TIGHT = { taskBytes: 2000 };

test.before.each(enterScratch);

async function decoded(stored: Uint8Array, bytes: number, codec: Codec): Promise<Buffer> {
  const reader = {
    file: { size: stored.length },
    readInto: async (target: Uint8Array, position: number) =>
      target.set(stored.subarray(position, position + target.length)),
  } as unknown as FileReader;
  const chunks: Buffer[] = [];
  for await (const chunk of blockChunks(reader, { position: 0, storedBytes: stored.length, bytes, codec }))
    chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

test("each codec gives a large block a piece at a time", async () => {
  const choices = new Choices("blocks");
  const noise = (length: number) => Buffer.from(Array.from({ length }, () => choices.below(256)));
  const words = Array.from({ length: 40_000 }, () => `word${choices.below(500)}`).join(" ");
  const plain = Buffer.concat([noise(300_000), Buffer.alloc(600_000, "abc"), Buffer.from(words), noise(3)]);
  for (const name of ["snappy", "lz4", "lz4-frame", "zstd", "gzip", "brotli"] as const) {
    const codec = await loadCodec(name);
    const stored = Buffer.from(codec.compress(plain));
    const streaming = { ...codec, decompress: () => assert.unreachable(`${name} was decoded whole`) };
    assert.ok((await decoded(stored, plain.length, streaming)).equals(plain), name);
    for (const [bytes, size] of [
      [stored.subarray(0, -9), plain.length],
      [stored, plain.length - 1],
      [stored, plain.length + 1],
    ] as const) {
      assert.instance(await decoded(bytes, size, codec).catch((error) => error), Error, name);
    }
  }
});

test("a Snappy block that refers further back than a stream remembers is still read", async () => {
  const literals = Buffer.from(Array.from({ length: 400_000 }, (_, i) => i % 251));
  const [size, literal, farCopy] = [
    [0x84, 0xb5, 0x18],
    [62 << 2, 0x7f, 0x1a, 0x06],
    [(3 << 2) | 3, 0x80, 0x1a, 0x06, 0],
  ];
  const stored = Buffer.concat([Buffer.from([...size, ...literal]), literals, Buffer.from(farCopy)]);
  const expected = Buffer.concat([literals, literals.subarray(0, 4)]);
  assert.ok((await decoded(stored, expected.length, await loadCodec("snappy"))).equals(expected));
});

test("Parquet pages that don't fit give the same rows, and leave no memory behind", async () => {
  const select = `select i::int i, if(i % 5 = 0 or i between 900 and 2200, null, i * 7919) n, i % 3 = 0 b,
    if(i % 7 = 0, null, repeat('é', 90) || i % 13) word, repeat('x', if(i % 1000 < 9, 20000, i % 9)) || i s,
    (i / 8)::decimal(30, 3) d, if(i % 4 = 0, null, [i::varchar, null, 'and ' || i % 6]) l, {a: i % 700, b: [i]} r
    from range(3000) t(i)`;
  for (const options of ["compression uncompressed", "compression snappy", "compression zstd, parquet_version v2"]) {
    await write("t.parquet", select, `, ${options}`);
    for (const verbs of ["", "| filter(i % 700 > 650 and word is not null)", "| select(s, word) | take(3)"]) {
      const program = `from parquet("t.parquet") ${verbs}`;
      const expected = await rowsOf(program);
      const before = heapBytes();
      deepStrictEqual(await rowsOf(program, TIGHT), expected, `${options} ${verbs}`);
      assert.is(heapBytes(), before);
    }
  }
});

test("damage in a page that doesn't fit is an error", async () => {
  await write("t.parquet", "select 'row ' || i s from range(3000) t(i)", ", compression uncompressed");
  const bytes = readFileSync("t.parquet");
  bytes.writeUInt32LE(2 ** 31, bytes.indexOf("row 2000") - 4);
  put("t.parquet", bytes);
  assert.is((await failureOf('from parquet("t.parquet")', TIGHT)).code, "bad-file");
});

test("Arrow buffers that don't fit give the same rows", async () => {
  const table = `from range(3000) | derive(n = if(i % 5 == 0, null, i), b = if(i % 11 == 0, null, i % 3 == 0),
    s = concat(repeat("é", if(i >= 1500 and i < 1520, 30000, i % 9)), i), l = split(repeat("a,", i % 4), ","), r = {a: i})`;
  const expected = await rowsOf(table);
  for (const compression of ["none", "lz4", "zstd"]) {
    await rowsOf(`${table} | write(arrow("${compression}.arrow", compression: "${compression}"))`);
    deepStrictEqual(await rowsOf(`from arrow("${compression}.arrow")`, TIGHT), expected, compression);
  }
});

test("delta-encoded text that doesn't fit gives the same rows", async () => {
  const data = Array.from({ length: 3000 }, (_, i) => (i % 7 === 0 ? null : `${"é".repeat(i % 1000 ? 20 : 9000)}${i}`));
  for (const encoding of ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"] as const) {
    put("t.parquet", Buffer.from(parquetWriteBuffer({ columnData: [{ name: "s", type: "STRING", data, encoding }] })));
    deepStrictEqual((await rowsOf('from parquet("t.parquet")', TIGHT)).flat(), data, encoding);
  }
});

test("an Arrow dictionary that outgrows memory gives the same rows", async () => {
  const codes = Array.from({ length: 4000 }, (_, i) => (i < 2000 ? i : (i * 7919) % 3000));
  const words = codes.map((code) => (code % 97 === 5 ? null : `word ${code}`));
  const builder = makeBuilder({ type: new Dictionary(new Utf8(), new Int32()), nullValues: [null] });
  // Each batch adds to the dictionary, and only the first few entries fit.
  const batches = words.flatMap((word, i) =>
    builder.append(word) && [9, 1999, 3999].includes(i) ? builder.flush() : [],
  );
  put("t.arrow", tableToIPC(new Table({ s: new Vector(batches) }), "stream"));
  const before = heapBytes();
  for (const settings of [{}, TIGHT]) deepStrictEqual((await rowsOf('from arrow("t.arrow")', settings)).flat(), words);
  assert.is(heapBytes(), before);
});

test("a footer that stays as it is stored says the same", async () => {
  await write("t.parquet", "select i, {a: now(), b: [i::varchar]} r from range(5000) t(i)", ", row_group_size 2048");
  const file = new Uint8Array(readFileSync("t.parquet"));
  const footer = file.subarray(-8 - Buffer.from(file).readUInt32LE(file.length - 8), -8);
  const [parsed, stored] = [false, true].map((isShallow) => readStruct(footer, isShallow).struct);
  deepStrictEqual(stored.fields, parsed.fields);
  const groups = [parsed, stored].map((struct) =>
    struct.keptStructs(FileMetaData.rowGroups).map(({ fields }) => fields),
  );
  deepStrictEqual(groups[1], groups[0]);
});

test.run();
