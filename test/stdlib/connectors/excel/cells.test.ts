import { deepStrictEqual as equal, match } from "node:assert";
import { test } from "uvu";
import { Choices } from "../../../support/choices.js";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put } from "../files/support.js";
import { answerOf, putSheet, readSheet } from "./support.js";
import {
  type BookSpec,
  type CellSpec,
  clock,
  day,
  elapsed,
  instant,
  partsOf,
  raw,
  styled,
  typed,
  zipped,
} from "./workbooks.js";

test.before.each(enterScratch);

function readColumn(cells: readonly CellSpec[], book?: BookSpec, options = "") {
  putSheet([["a"], ...cells.map((cell) => [cell])], book);
  return readSheet(options);
}

test("a column has the first type that takes all of its cells", async () => {
  const columns: [CellSpec[], string, ...string[]][] = [
    [[1, null, -2], "int", "1", "null", "-2"],
    [[1, typed("n", "0.10000000000000001"), typed("n", "1E-7"), 1e21], "float", "1", "0.1", "1e-7", "1e+21"],
    [
      [1, typed("n", "9007199254740993"), typed("n", "9007199254740992")],
      "int64",
      "1",
      "9007199254740993",
      "9007199254740992",
    ],
    [[true, typed("b", "false")], "bool", "true", "false"],
    [[day(45322), "2024-02-01", "NA"], "date", '"2024-01-31"', '"2024-02-01"', "null"],
    [[day(45322), day(45322.5)], "timestamp", '"2024-01-31T00:00:00Z"', '"2024-01-31T12:00:00Z"'],
    [
      [instant(45322.3958333333), instant(45322.999999999)],
      "timestamp",
      '"2024-01-31T09:30:00Z"',
      '"2024-02-01T00:00:00Z"',
    ],
    [[instant(2958465.5)], "timestamp", '"9999-12-31T12:00:00Z"'],
    [[clock(0), clock(0.395833333333333), instant(0.5)], "time", '"00:00:00"', '"09:30:00"', '"12:00:00"'],
    [[elapsed(1.5), elapsed(-0.25), clock(0.5)], "duration", '"PT36H"', '"PT-6H"', '"PT12H"'],
    [["007", "12", "NA", " a "], "string", '"007"', '"12"', '"NA"', '" a "'],
    [[1, "12", "N/A", " ", "1.125"], "float", "1", "12", "null", "null", "1.125"],
    [[day(1e7)], "int", "10000000"],
  ];
  for (const [cells, type, ...values] of columns) equal(await readColumn(cells), [`{a: ${type}}`, ...values]);
});

test("a number is the nearest float to its digits, however it is spelt", async () => {
  const choices = new Choices("spellings");
  const texts = Array.from({ length: 400 }, () => {
    const number = ((choices.below(2 ** 31) - 2 ** 30) / choices.pick([1, 100, 7])) * 10 ** (choices.below(24) - 20);
    return choices.pick([
      String(number),
      number.toPrecision(17),
      number.toFixed(choices.below(25)),
      number.toExponential(16).toUpperCase(),
    ]);
  });
  texts.push("9007199254740993.5", "00.50", "+1", ".5", "5.", " 7 ");
  putSheet([["a"], ...texts.map((text) => [typed("n", text)])]);
  equal(
    (await rowsOf('from "t.xlsx"')).flat(),
    texts.map((text) => Number(text) + 0),
  );
});

test("a column of mixed cells is text, however late the odd one comes", async () => {
  const answer = await readColumn([...Array(500).fill(0.5), day(45322), true, "007", ...Array(100).fill(1)]);
  equal([answer[0], ...answer.slice(500, 505)], ["{a: string}", '"0.5"', '"2024-01-31"', '"true"', '"007"', '"1"']);
  match(answer.at(-1), /^column-is-text: t.xlsx\[Sheet1\]:A504: .* holds text and others a number$/);
  equal((await readColumn([0.5, typed("n", "9007199254740993")])).slice(0, 3), [
    "{a: string}",
    '"0.5"',
    '"9007199254740993"',
  ]);
});

test("numbers and dates that are all stored as text stay text, with a warning", async () => {
  for (const text of ["12", "$1,234.50", "31.01.2024"]) {
    const [schema, , warning] = await readColumn([text]);
    match(`${schema} ${warning}`, /^{a: string} column-is-text: .* stores its (number|time)s as text/);
    equal((await readColumn([text], {}, "schema: {a: string}")).length, 2);
  }
});

test("dates count from either epoch, and Excel's 29 February 1900 is no day", async () => {
  const days = async (serials: number[], before = "") =>
    (await readColumn(serials.map(day), { before }, 'errors: "null"')).slice(1).join();
  equal(await days([0, 1, 59, 60, 61, -1]), 'null,"1900-01-01","1900-02-28",null,"1900-03-01","1899-12-29"');
  equal(await days([0, 43860], '<workbookPr date1904="true"/>'), '"1904-01-01","2024-01-31"');
  equal(await days([2, 60, 61], '<fileVersion appName="Calc"/>'), '"1900-01-01","1900-02-28","1900-03-01"');
});

test("strict workbooks hold times as text", async () => {
  const times = (...texts: string[]) => texts.map((text) => typed("d", text));
  putSheet([
    ["a", "b", "c"],
    times("2024-01-31T09:30:00.000Z", "09:29:59.99999999999680225", "PT36H"),
    times("2024-01-31"),
  ]);
  equal(await readSheet(), [
    "{a: timestamp, b: time, c: duration}",
    '"2024-01-31T09:30:00Z", "09:30:00", "PT36H"',
    '"2024-01-31T00:00:00Z", null, null',
  ]);
});

test("only its format tells a time from a number", async () => {
  const formats = {
    date: [
      "dd.mm.yyyy",
      "[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy",
      "mmm-yy;@",
      'yyyy"年"m"月"d"日"',
      "[Red]D/M",
      "mmmm",
      15,
      31,
      57,
    ],
    timestamp: ["m/d/yy h:mm AM/PM", 'yyyy\\-mm\\-dd"T"hh:mm:ss.000', "h:mm", 22],
    duration: ["[h]:mm", "[mm]:ss", "[$-409][HH]:MM:SS", 46],
    int: [
      "General",
      '0 "days"',
      "0.00E+00",
      "[Red]#,##0.00",
      "#,##0\\ \\d",
      "[$USD] 0",
      "0 days",
      "_-* #,##0_-",
      "@",
      '"d"General',
      9,
      44,
    ],
  };
  const all = Object.entries(formats).flatMap(([type, codes]) => codes.map((code) => ({ type, code })));
  putSheet([all.map((_, i) => `c${i}`), all.map((_, i) => styled(i + 1, 45322))], {
    formats: all.map(({ code }) => code),
  });
  equal((await readSheet())[0], `{${all.map(({ type }, i) => `c${i}: ${type}`).join(", ")}}`);
});

test("text is read however it is stored", async () => {
  const texts = {
    '<t xml:space="preserve"> a\r\nb </t>': " a\nb ",
    "<r><rPr><b/></rPr><t>bo</t></r><r><t/></r><r><t>l&amp;d</t></r>": "bol&d",
    '<t>課</t><rPh sb="0" eb="1"><t>カ</t></rPh><phoneticPr fontId="1"/>': "課",
    "<t>a_x000D_b_x005F_x0041__xD83D__xDE00_</t>": "a\rb_x0041_😀",
    "<t>&lt;&#233;&#x1F600;&amp;amp;</t>": "<é😀&amp;",
    "<!-- <t>no</t> --><t>a<![CDATA[<b>&amp;]]></t>": "a<b>&amp;",
  };
  const strings = Object.keys(texts);
  const rows = strings.map((xml, i) => [typed("s", String(i)), raw(`<is>${xml}</is>`, 't="inlineStr"')]);
  putSheet([["shared", "inline"], ...rows], { strings });
  equal(
    await rowsOf('from excel("t.xlsx")'),
    Object.values(texts).map((text) => [text, text]),
  );
});

test("formulas give their stored values, and errors nulls", async () => {
  putSheet([
    ["n", "s"],
    [raw("<f>1+1</f><v>2</v>"), raw('<f t="shared" si="0"/><v>x</v>', 't="str"')],
    [raw("<f>1/0</f><v>#DIV/0!</v>", 't="e"'), typed("e", "#N/A")],
    [raw("<f>A2</f><v/>"), raw('<f>""</f><v></v>', 't="str"')],
    [null, raw('<f>""</f><v></v>', 't="str"')],
  ]);
  const answer = await readSheet();
  equal(answer.slice(0, 4), ["{n: int, s: string}", '2, "x"', "null, null", "null, null"]);
  match(answer[4], /^error-cells: t.xlsx\[Sheet1\]:A3 \(and 1 more\): /);
  match(answer[5], /^uncalculated-formulas: t.xlsx\[Sheet1\]:A4: /);
  equal(await readSheet('errors: "null"'), answer.slice(0, 4));
  equal((await failureOf('from excel("t.xlsx", errors: "fail")')).code, "error-cells");
  const zeros = await readColumn([raw("<f>1+1</f><v>0</v>")], { after: '<calcPr fullCalcOnLoad="1"/>' });
  match(zeros[2], /^uncalculated-formulas: .*A2: the formula's stored 0/);
});

test("a declared type converts cells, and never rounds", async () => {
  const columns: [CellSpec[], string, ...string[]][] = [
    [
      [typed("n", "19.989999999999998"), 0.1 + 0.2, "1,5"],
      'schema: {a: decimal(5, 2)}, decimal: ","',
      "19.99",
      "0.30",
      "1.50",
    ],
    [[day(45322), 45323, "2 Feb 2024"], "schema: {a: date}", '"2024-01-31"', '"2024-02-01"', '"2024-02-02"'],
    [[day(45322), "01/02/2024"], 'schema: {a: date}, date_format: "%d/%m/%Y"', '"2024-01-31"', '"2024-02-01"'],
    [[instant(45322.5)], 'tz: "Asia/Tokyo"', '"2024-01-31T03:00:00Z"'],
    [[1234567890123, instant(45322.5)], "schema: {a: string}", '"1234567890123"', '"2024-01-31T12:00:00"'],
    [[1, "-", -999, "007"], 'schema: {a: int}, nulls: ["-", "-999"]', "1", "null", "null", "7"],
    [[1, "-"], 'nulls: "-"', "1", "null"],
  ];
  for (const [cells, options, ...values] of columns) equal((await readColumn(cells, {}, options)).slice(1), values);

  putSheet([
    ["a", "b"],
    [1, "x"],
    [1.5, "y"],
    ["many", "z"],
  ]);
  equal(
    (await failureOf('from excel("t.xlsx", schema: {a: int})')).message,
    't.xlsx[Sheet1]:A3: "1.5" in the column a is not int',
  );
  equal(await rowsOf('from excel("t.xlsx", schema: {a: int}, rejects: "bad.jsonl") | select(b)'), [["x"]]);
  equal(await rowsOf('from jsonl("bad.jsonl") | select(line, value, row)'), [
    [3, "1.5", '{"a":"1.5","b":"y"}'],
    [4, "many", '{"a":"many","b":"z"}'],
  ]);
});

test("shared strings that don't fit in memory are read from disk", async () => {
  const texts = Array.from({ length: 40 }, (_, i) => `é${i}`.repeat(1 + ((i * 37) % 200) ** 2 / 8));
  const order = texts.map((_, i) => (i * 101) % texts.length);
  putSheet([["a"], ...order.map((i) => [typed("s", String(i))])], { strings: texts.map((text) => `<t>${text}</t>`) });
  equal(
    (await rowsOf('from excel("t.xlsx")', { taskBytes: 50_000 })).flat(),
    order.map((i) => texts[i]),
  );
});

test("workbooks are matched by their columns' names", async () => {
  put(
    "in/a.xlsx",
    zipped(
      partsOf([
        {
          rows: [
            ["k", "x"],
            ["a", 1],
          ],
        },
      ]),
    ),
  );
  put(
    "in/b.xlsx",
    zipped(
      partsOf([
        {
          rows: [
            ["x", "k", "d"],
            [2.5, "b", day(45322)],
          ],
        },
      ]),
    ),
  );
  put("in/~$a.xlsx", "the lock file of a workbook that is open");
  equal(await answerOf('from excel("in/", filename: true)'), [
    "{k: string, x: float, d: date, filename: string}",
    '"a", 1, null, "in/a.xlsx"',
    '"b", 2.5, "2024-01-31", "in/b.xlsx"',
    "missing-column: in/a.xlsx has no column d, so that is null in its rows",
  ]);
  equal(await rowsOf('from "in/*.xlsx" | agg(n = count())'), [[2]]);
});

test.run();
