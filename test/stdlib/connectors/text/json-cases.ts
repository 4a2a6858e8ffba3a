import { deepStrictEqual } from "node:assert";
import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { compress } from "../../../../runtime/io/codecs/index.js";
import { Client } from "../../../../stdlib/index.js";
import { explainOf } from "../../../support/queries.js";
import { seeded } from "../../../support/seeded.js";
import { assertFails, BLOCK_SIZES, buried, put, read } from "./support.js";

export const test = suite("json, text and compression");

test("half of a surrogate pair makes a bad row, in a column that is read", async () => {
  for (const half of ["\\ud83d", "\\ude00", "\\ud83d\\u0041", "\\ud83d\\ude00\\ude00"]) {
    put("t.jsonl", `{"n":1,"s":"\\ud83d\\ude00"}\n{"n":2,"s":"a${half}"}\n`);
    await assertFails('from jsonl("t.jsonl")', ["t.jsonl:2", "column s", "surrogate"], [undefined]);
    assert.equal((await read('from jsonl("t.jsonl") | select(n)')).rows, [[1], [2]]);
    assert.equal((await read('from jsonl("t.jsonl", rejects: "halves.jsonl") | select(n)')).rows, [[1]]);
  }
});

test("faults have their lines", async () => {
  for (const [row, said] of [
    ['{"a":1,}', "a key"],
    ['{"a":1 , }', "remove the comma"],
    ["// a note", "no comments"],
    ['{"a":01}', "a comma"],
    ['{"a":1} x', "end of the line"],
    ['{"a":"b', "closing quote"],
    ['{"a":"\\x"}', "escape"],
    ['{"a":1,"a":2}', "twice"],
    ['{"a":1.5}', "is not int"],
    ["[1]", "must be an object"],
    [`{"b":${"[".repeat(5000)}`, "nesting"],
  ]) {
    put("t.jsonl", `{"a":1}\n\n${row}\n{"a":2}\n`);
    await assertFails('from jsonl("t.jsonl", schema: {a: int})', ["t.jsonl:3:", said], [undefined]);
    const { rows } = await read('from jsonl("t.jsonl", schema: {a: int}, rejects: "bad.jsonl", partition_size: 1000)');
    assert.equal([rows, JSON.parse(readFileSync("bad.jsonl", "utf8")).line], [[[1], [2]], 3], row);
  }
  for (const text of ['[{"a":1},\n{"a":2}', '[{"a":1},\n]', '[{"a":1}]\n[]', '[{"a":1}\n{"a":2}]', '[\n{"a":tr']) {
    put("t.json", text);
    await assertFails('from json("t.json")', ["t.json:2:"], [undefined]);
  }
});

test("a misfit in any key drops its own row alone, whatever the rows around it hold", async () => {
  const numbers = ["0", "-0.0", "12.5", "1e3", "-0.1234567890123456", "123456789012", "null"];
  const lines = Array.from({ length: 5000 }, (_, i) => {
    const list = i % 3 === 0 ? "null" : `[null,"\\t${i}"]`;
    const text = i % 5 === 0 ? `"\\"${i}"` : `"${"é".repeat(i % 11)}"`;
    const [whole, float] = [i % 701 === 700 ? "1.5" : i, i % 997 === 996 ? "true" : numbers[i % numbers.length]];
    return `{"l":${list},"s"${i % 4 === 0 ? " : " : ":"}${text},"n":${whole},"x":${float}}`;
  });
  put("t.jsonl", lines.join("\n"));
  const schema = "{l: list(string), s: string, n: int, x: float}";
  const { rows } = await read(`from jsonl("t.jsonl", schema: ${schema}, rejects: "bad.jsonl")`);
  const parsed = lines.map((line) => JSON.parse(line));
  assert.equal(rows, parsed.filter(({ n, x }) => n !== 1.5 && x !== true).map(Object.values));
});

test("late keys and types, also across windows of an array", async () => {
  const late = '{"z":1,"n":0.5,"r":{"y":[true]},"b":"é"}\n';
  const { text, count } = buried('{"n":1,"r":{"x":"é\\"","y":[]},"t":true}\n', late, 700_000);
  put("late.jsonl", text);
  put("late.json", `[${text.trimEnd().replaceAll("\n", ",")}]`);
  for (const source of ['jsonl("late.jsonl", partition_size: "100kB")', 'json("late.json")']) {
    const { rows, schema } = await read(`from ${source} | filter(n < 1)`);
    assert.is(schema, "{n: float, r: {x: string, y: list(bool)}, t: bool, b: string, z: int}");
    assert.equal(rows, [[0.5, { x: null, y: [true] }, null, "é", 1]]);
    assert.equal((await read(`from ${source} | agg(c = count(where: r.x == "é\\""))`)).rows, [[count]]);
  }
});

test("objects with very many keys are maps, wherever the keys are met", async () => {
  const entries = (i: number) => [[`k${i}`, { n: i, tags: [`\n${i}`] }], ...(i % 3 ? [] : [[`"é${i}`, null]])];
  const lines = Array.from({ length: 1100 }, (_, i) => `${JSON.stringify({ m: Object.fromEntries(entries(i)) })}\n`);
  const listed = lines.map((_, i) => [entries(i).map(([key, value]) => ({ key, value }))]);
  for (const text of [lines.join(""), buried('{"m":{}}\n', lines.join("")).text]) {
    put("t.jsonl", text);
    const { schema, rows } = await read('from jsonl("t.jsonl") | filter(length(m) > 0)');
    deepStrictEqual([schema, rows], ["{m: list({key: string, value: {n: int, tags: list(string)}})}", listed]);
    assert.equal((await read('from jsonl("t.jsonl") | agg(n = sum(m.k7.n), c = count(m.k7))')).rows, [[7, 1]]);
  }
  put("t.jsonl", `${lines.join("")}{"m":{"\\ud83d":null}}\n`);
  await assertFails('from jsonl("t.jsonl")', ["t.jsonl:1101", "surrogate"], [undefined]);
  put("t.jsonl", lines.join("") + buried('{"m":{}}\n', '{"m":[]}\n').text);
  assert.is((await read('from jsonl("t.jsonl")')).schema, "{m: string}");
});

test("nanoseconds that no sample meets are kept", async () => {
  const [usual, late] = ["2024-01-01T00:00:00.123456000Z", "2024-01-01T00:00:00.123456001Z"];
  put("t.jsonl", buried(`{"at":"${usual}"}\n`, `{"at":"${late}"}\n`).text);
  put("t.csv", `at\n${buried(`${usual}\n`, `${late}\n`).text}`);
  for (const source of ['jsonl("t.jsonl")', 'csv("t.csv")'])
    assert.equal((await read(`from ${source} | agg(last = string(max(at)))`)).rows, [[late]]);
});

test("a list longer than a batch", async () => {
  const items = Array.from({ length: 5000 }, (_, i) => (i % 7 ? { s: `\n${i}` } : null));
  put("t.jsonl", `{"l":[]}\n${JSON.stringify({ l: items })}\n`);
  assert.equal((await read('from jsonl("t.jsonl")')).rows, [[[]], [items]]);
});

test("rows in a wrapper are found after any amount of other text, and a wrong path has its line", async () => {
  const aside = JSON.stringify(Array.from({ length: 9000 }, (_, i) => ({ items: [i, "]}"], n: 1234567.5 })));
  put("t.json", `{"aside":${aside},\n"data":{"items":[{"a":1},{"a":2}]},"after":${aside}}`);
  assert.equal((await read('from json("t.json", at: "data.items")')).rows, [[1], [2]]);
  await assertFails('from json("t.json", at: "data.itmes")', ["t.json:2:", 'no key "itmes"', '"items"'], [undefined]);
});

test("tasks that share a file read each row once, and agree on its bad rows", async () => {
  const { pick, below } = seeded(18);
  const text = () => Array.from({ length: below(40) }, () => pick([...'"\\\\{}[],\né '])).join("");
  for (let round = 0; round < 24; round++) {
    const rows = Array.from({ length: round < 18 ? 60 : 600 }, (_, n) => ({ n, s: text(), l: [{ t: text() }, {}] }));
    const bad = below(rows.length);
    const indent = pick([0, 1]);
    const items = rows.map((row) => JSON.stringify(row.n === bad ? { ...row, n: "x" } : row, null, indent));
    const pages = [items.slice(0, 7), [], items.slice(7)].map((page) => `{"r":[{}],"d":{"r":[${page}]},"z":[{}]}`);
    const [format, options, whole] = [
      ["json", "", `[${items.join(pick([",", ",\n"]))}]`],
      ["json", "", items.join("")],
      ["json", ', at: "d.r"', pages.join("\n")],
      ["json", ', at: "d"', items.map((item) => `{"d":${item}}`).join("")],
      ["jsonl", "", items.map((item) => item.replaceAll("\n", "")).join(pick(["\n", "\r\n", "\n\n"]))],
      ["csv", "", `n,s\n${rows.map(({ n, s }) => `${n === bad ? "x" : n},"${s.replaceAll('"', '""')}"\n`).join("")}`],
    ][round % 6];
    const compression = pick(format === "json" ? (["none", "gzip"] as const) : (["gzip", "zstd"] as const));
    put("shared", await compress(compression, Buffer.from(whole)));
    const source = (more: string) =>
      `from ${format}("shared", schema: {n: int, s: string}${options}${more}) | select(n, s)`;
    const partitionSize = Math.ceil(whole.length / (2 + below(8)));
    const line = whole.slice(0, whole.search(/"x"|^x,/m)).split("\n").length;
    const expected = rows.filter(({ n }) => n !== bad).map(({ n, s }) => [n, s]);
    deepStrictEqual((await read(source(', rejects: "bad.jsonl"'), { partitionSize })).rows, expected);
    assert.is(JSON.parse(readFileSync("bad.jsonl", "utf8")).line, line);
    await assertFails(source(""), [`shared:${line}:`], [partitionSize]);
    assert.match(await explainOf(source(""), { partitionSize }), "skims");
  }
});

test("late: a number with more digits than a float holds", async () => {
  put("late.jsonl", buried('{"x":1.5}\n', '{"x":12345678901234567.891}\n').text);
  const { rows } = await read('from jsonl("late.jsonl") | agg(m = max(x))');
  assert.equal(rows, [["12345678901234567.891"]]);
});

test("a local gzip file leaves zlib a thread, unless the rest of the work is greater", async () => {
  const member = gzipSync(`${"a".repeat(99)}\n`.repeat(10_000));
  put("large.gz", Buffer.concat(Array(40).fill(member)));
  const client = await Client.local({ threads: 2 });
  const plan = (rest: string) => explainOf(`from text("large.gz") | ${rest}`, { client });
  assert.not.match(await plan("agg(n = count())"), "skims");
  assert.match(await plan('write(parquet("large.parquet"))'), "skims");
  await client.close();
});

test("lines", async () => {
  put("t.txt", '\ufeff a\r\n\r\n"b\t\rc\n\né');
  for (const partitionSize of BLOCK_SIZES) {
    assert.equal((await read('from text("t.txt")', { partitionSize })).rows.flat(), [" a", "", '"b\t', "c", "", "é"]);
  }
  put("t.txt", Buffer.from(buried("an early line\n", "\xfc\n").text, "latin1"));
  assert.equal((await read('from text("t.txt", encoding: "latin1") | filter(length(line) == 1)')).rows, [["ü"]]);
});

test("several members or frames; a cut or damaged file is an error", async () => {
  const rows = Array.from({ length: 30_000 }, (_, i) => `${i},some text\n`).join("");
  for (const compression of ["gzip", "zstd"] as const) {
    const parts = await Promise.all(
      [`n,s\n${rows}1`, "", "5,x\n"].map(async (part) => Buffer.from(await compress(compression, Buffer.from(part)))),
    );
    const whole = Buffer.concat(parts);
    put("packed.csv", whole);
    assert.equal((await read('from csv("packed.csv") | agg(c = count(), l = last(n))')).rows, [[30_001, 15]]);
    for (const broken of [
      whole.subarray(0, -1),
      whole.subarray(0, 3000),
      Buffer.concat([whole, Buffer.from("junk!")]),
    ]) {
      put("packed.csv", broken);
      await assertFails(
        'from csv("packed.csv") | agg(c = count())',
        ["packed.csv", "cut short or damaged"],
        [undefined],
      );
    }
  }
});

test("a row over the limit is refused", async () => {
  const megabyte = gzipSync(Buffer.alloc(1 << 20, "a"));
  put("endless.gz", Buffer.concat([gzipSync("short\n"), ...Array(2000).fill(megabyte)]));
  await assertFails('from text("endless.gz")', ["endless.gz:2:", "32 MiB"], [undefined]);
});

test("of many files, each that brings a key or a type counts, in order", async () => {
  const odd: Record<number, string> = { 9: '{"z":1}', 30: '{"n":0.5,"u":{"q":[1]}}', 77: '{"b":true}' };
  for (let i = 0; i < 80; i++) put(`events/${i}.jsonl`, `${odd[i] ?? `{"n":${i},"u":{"p":"x"}}`}\n`);
  const { schema, rows } = await read('from jsonl("events/")');
  assert.is(schema, "{n: float, u: {p: string, q: list(int)}, z: int, b: bool}");
  assert.equal(rows.map(([n]) => n).slice(28, 32), [28, 29, 0.5, 31]);
});

test("a key that is only NaN at first takes its type from the values that follow", async () => {
  for (const [last, type] of [
    ["1.5", "float"],
    ['"NaN"', "float"],
    ['"n/a"', "string"],
  ]) {
    for (let i = 0; i < 80; i++) put(`readings/${i}.jsonl`, `{"v":${i === 70 ? last : '"NaN"'}}\n`);
    assert.is((await read('from jsonl("readings/")')).schema, `{v: ${type}}`);
  }
});
