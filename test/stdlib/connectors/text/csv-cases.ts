import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { explainOf } from "../../../support/queries.js";
import { assertFails, BLOCK_SIZES, buried, put, read } from "./support.js";

export const test = suite("csv");

interface Expected {
  options?: string;
  schema?: string;
  warns?: string[];
}

function reads(
  name: string,
  content: string | Buffer,
  rows: unknown[][],
  { options = "", schema, warns = [] }: Expected = {},
) {
  test(name, async () => {
    put("t.csv", content);
    for (const partitionSize of content.length < 50 ? BLOCK_SIZES : [undefined, 7]) {
      const found = await read(`from csv("t.csv", ${options})`, { partitionSize });
      assert.equal(found.rows, rows, `blocks of ${partitionSize}`);
      assert.equal(found.codes, warns);
      if (schema) assert.is(found.schema, schema);
    }
  });
}

function refuses(name: string, content: string | Buffer, options: string, ...parts: string[]) {
  test(name, () => {
    put("t.csv", content);
    return assertFails(`from csv("t.csv", ${options})`, parts);
  });
}

const column = (...values: unknown[]) => values.map((value) => [value]);
const latin1 = (text: string) => Buffer.from(text, "latin1");

// The files that are UTF-8 are in test/cases/files.
reads(
  "Windows-1252",
  latin1('n\xe4me,v\n"\x80\n\xe9",1\nb,2\n'),
  [
    ["€\né", 1],
    ["b", 2],
  ],
  { schema: "{näme: string, v: int}", options: 'encoding: "windows-1252"' },
);
reads("UTF-16", Buffer.from("\ufeffk\tv\r\n𝄞\t1\r\n", "utf16le"), [["𝄞", 1]], { schema: "{k: string, v: int}" });
const bareUtf16 = Buffer.from("k,v\né,1\n", "utf16le").swap16();
refuses("UTF-16 without a mark", bareUtf16, "", "t.csv:1:", 'encoding: "utf-16be"');
reads("declared UTF-16", bareUtf16, [["é", 1]], { options: 'encoding: "utf-16be"' });
reads("a mark overrules the option", "\ufeffk,v\né,1\n", [["é", 1]], { options: 'encoding: "latin1"' });
refuses("an undeclared encoding", latin1("k,v\n\xe4\xe0,1\n"), "", "t.csv:2:", 'encoding: "windows-1252"');
reads("a named encoding", latin1("k,v\n\xe4\xe0,1\n"), [["да", 1]], { options: 'encoding: "windows-1251"' });
refuses("mixed encodings", Buffer.concat([Buffer.from("k\né\n"), latin1("\xe9\n")]), "", "t.csv:3:", "encoding:");

test("files are matched by name, whatever their separators", async () => {
  put("many/1.csv", "a,b\n1,x\n");
  put("many/2.csv", "c;a\ntrue;2.5\n");
  put("many/3.csv", "");
  const { rows, codes } = await read('from csv("many/")');
  assert.equal(rows, [
    [1, "x", null],
    [2.5, null, true],
  ]);
  assert.equal(codes, ["empty-file", "missing-column"]);
});

test("rejects are the same whatever is read, and widen nothing", async () => {
  put("t.csv", 'k,n\n1,1\nx,two\n3,"3\n"\n4,4,4\n5,5\n');
  for (const partitionSize of BLOCK_SIZES) {
    const { rows } = await read('from csv("t.csv", schema: {n: int}, rejects: "bad.jsonl") | select(k)', {
      partitionSize,
    });
    assert.equal(rows, column(1, 3, 5));
    const bad = readFileSync("bad.jsonl", "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    assert.equal(
      bad.map(({ file, line, column, value, row }) => [file, line, column, value, row]),
      [
        ["t.csv", 3, "n", "two", "x,two"],
        ["t.csv", 6, null, null, "4,4,4"],
      ],
    );
  }
  await assertFails('from csv("t.csv", rejects: "t.csv")', ["rejects:"], [undefined]);
});

const LATE_SIZES = [undefined, 40_000];

function widens(name: string, row: string, late: string, type: string, value: unknown, options = "") {
  test(`late: ${name}`, async () => {
    put("late.csv", latin1(`tag,v\n${buried(`early-row-tag,${row}\n`, `late,${late}\n`).text}`));
    for (const partitionSize of LATE_SIZES) {
      const found = await read(`from csv("late.csv", ${options}) | filter(tag == "late") | select(v)`, {
        partitionSize,
      });
      assert.equal([found.schema, found.rows], [`{v: ${type}}`, [[value]]]);
    }
  });
}

widens("a fraction", "4", "0.5", "float", 0.5);
widens("a large integer", "4", "9007199254740993", "int64", 9007199254740993n);
widens("a large integer among floats", "0.5", "9007199254740993", "decimal(38, 1)", "9007199254740993.0");
widens("more digits than a float holds", "0.125", "12345678901234567.89", "decimal(38, 3)", "12345678901234567.890");
widens("an amount without its sign", "$4.50", "4", "string", "4");
widens("another currency", "$4.50", "£4.50", "string", "£4.50", 'encoding: "latin1"');
widens("a leading zero", "4", "04", "string", "04");
widens("a decimal comma", "1.234", '"1,5"', "string", "1,5", 'decimal: "."');
widens("a first value", "", "3", "int", 3);
widens("a time", "2024-01-02", "2024-01-02 03:04", "timestamp", "2024-01-02T03:04:00Z");
widens("the order of dates", "01/02/2024", "13/02/2024", "date", "2024-02-13");
widens("Windows-1252", "a", "\xe9\x80", "string", "é€", 'encoding: "windows-1252"');

test("late: bytes that aren't UTF-8 are an error in every text format", async () => {
  const { text, before } = buried('{"early-row-tag":1}\n', '{"early-row-tag":"\xe9"}\n');
  put("late.txt", latin1(text));
  for (const format of ["csv", "jsonl", "text"]) {
    await assertFails(
      `from ${format}("late.txt") | agg(n = count())`,
      [`late.txt:${before + 1}:`, "encoding:"],
      [40_000],
    );
  }
});

test("late: rows inside quotes are not rows", async () => {
  const inner = "inner-row-tag,0.5\n".repeat(300);
  const { text, count } = buried("early-row-tag,1\n", `"${inner}",1\n`);
  put("late.csv", `tag,v\n${text}`);
  const { rows, schema } = await read('from csv("late.csv") | agg(n = count(), s = sum(v))', { partitionSize: 3000 });
  assert.equal([schema, rows], ["{n: int, s: int}", [[count + 1, count + 1]]]);
});

test("late: faults and warnings have their true lines", async () => {
  const { text, before } = buried("early-row-tag,1\r\n", '"a\nb",1\nlate,oops\n');
  put("late.csv", `tag,v\n${text}`);
  await assertFails(
    'from csv("late.csv", schema: {v: int}) | agg(s = sum(v))',
    [`late.csv:${before + 4}:`, "oops"],
    LATE_SIZES,
  );
  const { said } = await read('from csv("late.csv") | agg(m = max(v))', { partitionSize: 40_000 });
  assert.match(said, `late.csv:${before + 4}: the column v is read as text because of "oops"`);
});

test("late: a doubt is reported only if no row settles it", async () => {
  for (const [late, schema, codes] of [
    ["25/02/2024\n", "{m: date}", []],
    ["", "{m: string}", ["ambiguous-dates"]],
  ] as const) {
    put("late.csv", `d\n${buried("01/02/2024\n", late).text}`);
    const found = await read('from csv("late.csv") | agg(m = max(d))');
    assert.equal([found.schema, found.codes], [schema, codes]);
  }
});

test("late: irregular lines are found and counted, wherever they are", async () => {
  const { text, before, count } = buried(
    "early-row-tag,1,x\n",
    '# paused, at noon, today\nshort,1\nlate,1,"a \\"b\\""\nshort\n',
  );
  const whole = `tag,v,note\n${text}Total,${count + 2},\n`;
  for (const content of [whole, gzipSync(whole)]) {
    put("late.csv", content);
    const found = await read('from csv("late.csv") | agg(n = count(), s = sum(v))', { partitionSize: 40_000 });
    assert.equal(found.rows, [[count + 3, count + 2]]);
    assert.equal(found.codes, ["guessed-escape", "skipped-comment", "skipped-footer", "short-rows"]);
    assert.match(found.said, `late.csv:${before + 3}: 2 rows with fewer`);
  }
});

test("late: a bare \\N is null in text", async () => {
  put("late.csv", `tag,v\n${buried("early-row-tag,1\n", '\\N,2\n"\\N",3\n').text}`);
  assert.equal((await read('from csv("late.csv") | filter(v > 1)')).rows, [
    [null, 2],
    ["\\N", 3],
  ]);
});

test("the pass over an irregular file heeds the signal all along", async () => {
  const checksFor = async (bytes: number): Promise<number> => {
    put("late.csv", `tag,v\n${buried(`${"t".repeat(99)},1\n`, "short\n", bytes).text}`);
    const { signal } = new AbortController();
    let checks = 0;
    signal.throwIfAborted = () => void checks++;
    await read('from csv("late.csv") | agg(n = count())', { signal });
    return checks;
  };
  const [few, many] = [await checksFor(1 << 20), await checksFor(5 << 20)];
  assert.ok(many - few >= 7, `${few} checks, and ${many} for 4 MB more`);
});

test("the rows' order settles repeated hours, at any block size", async () => {
  const clock = new Intl.DateTimeFormat("sv", { timeZone: "Europe/Berlin", dateStyle: "short", timeStyle: "short" });
  const changes = ["2023-10-29T01:00Z", "2024-10-27T01:00Z"].map((text) => Date.parse(text));
  const series = changes.flatMap((change) => Array.from({ length: 40 }, (_, i) => change + (i - 20) * 900_000));
  const files = [[...series, ...series], series.toReversed(), series.flatMap((instant) => [instant, instant])];
  for (const [i, instants] of files.entries()) {
    const lines = instants.map((instant) => `K\xf6ln,${clock.format(instant)},${instant}\n`);
    const text = Buffer.from(`place,at,ms\n${lines.join("")}`, "latin1");
    put(`hours/${i}.csv`, i === 1 ? gzipSync(text) : text);
  }
  const program = `from csv("hours/", tz: "Europe/Berlin", encoding: "latin1")
    | agg(n = count(), wrong = count(where: epoch_ms(at) != ms))`;
  for (const partitionSize of [undefined, 500]) assert.equal((await read(program, { partitionSize })).rows, [[400, 0]]);
});

test("late: two stray quotes in a TSV swallow no rows", async () => {
  const { text, before } = buried("early-row-tag\tx\n", 'a\t"open\nb\tmid\nc\t5"\n');
  put("late.csv", `tag\tv\n${text}`);
  await assertFails('from csv("late.csv") | agg(n = count())', [`late.csv:${before + 2}:`, "quote:"], LATE_SIZES);
});

test("of many files, each one's totals are left out and reported", async () => {
  const rows = "an-item-with-a-name-that-is-long-enough-to-pass-the-sample,1\n".repeat(200);
  for (let i = 0; i < 40; i++) put(`sums/${i}.csv`, `k,n\n${rows}${i > 9 ? "Total,200\n" : ""}`);
  const found = await read('from csv("sums/") | agg(s = sum(n))');
  assert.equal(found.rows, [[8000]]);
  assert.match(found.said, "likewise in 9 more files");
});

test("late: a quote that never closes", async () => {
  const { text, before } = buried("early-row-tag,1\n", 'late,"1\n');
  put("late.csv", `tag,v\n${text}`);
  await assertFails('from csv("late.csv") | agg(n = count())', [`late.csv:${before + 2}:`, "never closed"], LATE_SIZES);
});

test("quotes are surveyed only in files that need it", async () => {
  put("t.csv", 'k,v\n1,"a"\n2,b\n');
  assert.not.match(await explainOf('from csv("t.csv")', { partitionSize: 4 }), "survey-quotes");
  put("t.csv", 'k,v\n1,"a\n"\n2,b\n');
  assert.match(await explainOf('from csv("t.csv")', { partitionSize: 4 }), "survey-quotes");
});

test("a wide table, and a field longer than the window", async () => {
  const names = Array.from({ length: 300 }, (_, i) => `c${i}`);
  put("t.csv", `${names}\n${names.map((_, i) => i)}\n`);
  assert.equal((await read('from csv("t.csv") | select(c2, c150, c298)')).rows, [[2, 150, 298]]);
  assert.equal((await read('from csv("t.csv")')).rows, [names.map((_, i) => i)]);
  put("t.csv", `k,v\n1,"${'ab""\n'.repeat(200_000)}"\n2,c\n`);
  assert.equal(
    (await read('from csv("t.csv") | select(n = length(v))', { partitionSize: 300_000 })).rows,
    column(800_000, 1),
  );
});

test("of many files, each that differs counts, wherever it is", async () => {
  const usual = (i: number) => `id,day,size,note\n${i},2024-01-31,${i},\n${i},2024-02-01,5,\n`;
  const odd: Record<number, string> = {
    17: "id,day,size,note\n17,25/04/2024,1.5,\n",
    40: "size;id;extra\n7;40;x\n",
    61: 'id,day,size,note\n61,03/04/2024,2,"two\nlines"\n,,,\n',
    90: "\ufeffid,day,size,note\n9007199254740993,2024-03-01,3,\n",
  };
  for (let i = 0; i < 100; i++) put(`lots/part=${i >> 5}/${i}.csv`, odd[i] ?? usual(i));
  const { schema, rows, codes } = await read('from csv("lots/")');
  assert.is(schema, "{id: int64, day: date, size: float, note: string, extra: string, part: int}");
  assert.is(rows.length, 197);
  assert.equal(
    rows.filter(([, , , note]) => note),
    [[61n, "2024-04-03", 2, "two\nlines", null, 1]],
  );
  assert.equal(codes, ["empty-row", "missing-column"]);
  const byPath = await read(
    'from csv("lots/", filename: true) | groupby(part) | agg(n = nunique(filename)) | sort(part)',
  );
  assert.equal(byPath.rows.flat(), [0, 32, 1, 32, 2, 32, 3, 4]);
  const byFolder = await read('from csv("lots/") | groupby(part) | agg(n = count()) | sort(part)');
  assert.equal(byFolder.rows.flat(), [0, 63, 1, 63, 2, 63, 3, 8]);
  const declared = await read('from csv("lots/", schema: {day: date}) | filter(id == 61) | select(day)');
  assert.equal(declared.rows, [["2024-04-03"]]);
  put("lots/part=2/70.csv", `${usual(70)}1,2`);
  await assertFails('from csv("lots/") | take(1)', ["70.csv:4", "cut short"], [undefined]);
});

test("of many files, one that was like the first is looked at again when a later one changes the types", async () => {
  for (let i = 0; i < 50; i++) put(`marks/${i}.csv`, `x\ty\n${{ 10: "1.5", 20: "1,5" }[i] ?? "1.234"}\t1\n`);
  assert.is((await read('from csv("marks/") | take(1)')).schema, "{x: string, y: int}");
});

test("take reads no further than its rows, which can still widen a type", async () => {
  const { text, before } = buried("12,a\n", "A1,b\n", 600_000);
  put("peek.csv", `code,kind\n${text}`);
  for (const partitionSize of [undefined, 20_000]) {
    assert.equal((await read('from csv("peek.csv") | take(1)', { partitionSize })).rows, [[12, "a"]]);
    const last = await read(`from csv("peek.csv") | take(1, skip: ${before - 1})`, { partitionSize });
    assert.equal(last.rows, [[12, "a"]]);
    const late = await read(`from csv("peek.csv") | take(2, skip: ${before - 1}) | select(code)`, { partitionSize });
    assert.equal(late.rows, [["12"], ["A1"]]);
  }
  await assertFails('from csv("peek.csv") | assert(kind == "a", "kind") | take(1)', ["kind"], [undefined]);
});
