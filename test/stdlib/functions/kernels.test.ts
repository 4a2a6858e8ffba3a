// The functions that kernels work out, against models in plain JavaScript.
import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compilePredicate } from "../../../compiler/codegen/expression/index.js";
import { makeSelector } from "../../../runtime/operators/expression/evaluate.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { type TextColumn, textColumn } from "../../../runtime/vector/column.js";
import { DATE, STRING, TIMESTAMP } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { castValue } from "../../../runtime/vector/values/cast.js";
import { timeParser } from "../../../runtime/vector/values/strptime.js";
import { catalog } from "../../../stdlib/catalog.js";
import { batchOf, bindExprs, projectorOf, region, sample, textOf } from "./support.js";

test.after.each(() => region.clear());

const orNull = <Item>(items: fc.Arbitrary<Item>) => fc.option(items, { freq: 12 });

function trimmed(s: string, drops: (character: string) => boolean, atStart: boolean, atEnd: boolean): string {
  const kept = [...s];
  while (atStart && kept.length > 0 && drops(kept[0])) kept.shift();
  while (atEnd && kept.length > 0 && drops(kept[kept.length - 1])) kept.pop();
  return kept.join("");
}

const partsOf = (s: string, t: string): string[] => (t === "" ? [...s] : s.split(t));
const filling = (s: string, t: string, n: number): string =>
  [...t.repeat(Math.abs(n))].slice(0, Math.max(0, n - [...s].length)).join("");

const TEXT_MODELS: Record<string, (s: string, t: string, n: number) => Value> = {
  "s < t": (s, t) => Buffer.compare(Buffer.from(s), Buffer.from(t)) < 0,
  't != "a"': (_, t) => t !== "a",
  '"aa" >= t': (_, t) => Buffer.compare(Buffer.from("aa"), Buffer.from(t)) >= 0,
  't in ["a", "", "a,", "a text that is rather long"]': (_, t) => ["a", "", "a,"].includes(t),
  't in ["aa", null]': (_, t) => t === "aa" || null,
  "contains(s, t)": (s, t) => s.includes(t),
  'contains("ab,😀", t)': (_, t) => "ab,😀".includes(t),
  'contains(s, "a,aa")': (s) => s.includes("a,aa"),
  'contains(s, "")': () => true,
  'contains(slice(s, 2, 9), "aa")': (s) => [...s].slice(2, 9).join("").includes("aa"),
  'like(s, "%ab%, _%")': (s) => /ab.*, ./u.test(s),
  'like(s, "%aa")': (s) => s.endsWith("aa"),
  "starts_with(s, t)": (s, t) => s.startsWith(t),
  "ends_with(s, t)": (s, t) => s.endsWith(t),
  "index_of(s, t)": (s, t) => (s.includes(t) ? [...s.slice(0, s.indexOf(t))].length : -1),
  "length(s)": (s) => [...s].length,
  "slice(s, n)": (s, _, n) => [...s].slice(n).join(""),
  "slice(s, 2, n)": (s, _, n) => [...s].slice(2, n).join(""),
  "s[n]": (s, _, n) => [...s].at(n) ?? null,
  "trim(s)": (s) => trimmed(s, (character) => /\p{Zs}/u.test(character), true, true),
  "trim_start(s, t)": (s, t) => trimmed(s, (character) => t.includes(character), true, false),
  "trim_end(s, t)": (s, t) => trimmed(s, (character) => t.includes(character), false, true),
  "split(s, t)": partsOf,
  "split(s, t)[n % 5]": (s, t, n) => partsOf(s, t).at(n % 5) ?? null,
  'replace(s, t, "<é>")': (s, t) => (t === "" ? s : s.replaceAll(t, "<é>")),
  "repeat(t, n)": (_, t, n) => t.repeat(Math.max(0, n)),
  "pad_start(s, n, t)": (s, t, n) => filling(s, t, n) + s,
  "pad_end(s, n, t)": (s, t, n) => s + filling(s, t, n),
  "lower(s)": (s) => s.toLowerCase(),
  "upper(slice(s, 1))": (s) => [...s].slice(1).join("").toUpperCase(),
  // This argument can fail, and not all rows reach it.
  'if(n > 0, slice(s, n + 1), "")': (s, _, n) => (n > 0 ? [...s].slice(n + 1).join("") : ""),
};

test("text functions agree with JavaScript's strings", () => {
  const codes = Object.keys(TEXT_MODELS);
  const { schema, exprs } = bindExprs("{s: string, t: string, n: int}", ...codes);
  const project = projectorOf(schema, exprs);
  const alphabets = [[..."aaab, Z"], [..."aaab, Zß😀\u3000"]];
  for (const [seed, count] of [5, 300, 1, 400].entries()) {
    const units = alphabets[seed % 2];
    const cells = fc.tuple(orNull(textOf(units, 50)), orNull(textOf(units, 2)), fc.integer({ min: -40, max: 60 }));
    const rows = sample(cells, count, seed);
    const results = project(batchOf(schema, ...[0, 1, 2].map((at) => rows.map((row) => row[at]))));
    for (const [i, code] of codes.entries()) {
      const expected = rows.map(([s, t, n]) => {
        if (code.startsWith("if") && n <= 0) return "";
        const isNull = (s === null && /\bs\b/.test(code)) || (t === null && /\bt\b/.test(code));
        return isNull ? null : TEXT_MODELS[code](s ?? "", t ?? "", n);
      });
      deepStrictEqual({ [code]: results[i] }, { [code]: expected });
    }
  }
});

test("expressions of a dictionary give what those of plain text do, and fail only for entries in use", () => {
  const codes = [
    "upper(s)",
    "int(s)",
    's ?? "none"',
    'split(s, "1")',
    "int64(s) * 10000000000000",
    'slice(s, 1) == "2"',
  ];
  const { schema, exprs } = bindExprs("{s: string}", ...codes);
  const [coded, plain] = [projectorOf(schema, exprs), projectorOf(schema, exprs)];
  for (const size of [3, 900]) {
    const texts = ["no number", ...Array.from({ length: size }, (_, i) => String(7 * i + size))];
    const { bytes, starts, ends } = columnFromValues(STRING, texts) as TextColumn;
    for (let seed = 0; seed < 4; seed++) {
      const entries = Int32Array.from(sample(fc.nat(size), 200, seed));
      const valid = Uint8Array.from(entries, (entry) => Number(entry > 0));
      const column = textColumn(entries.length, valid, bytes, starts, ends, entries, true);
      const values = Array.from(entries, (entry) => (entry > 0 ? texts[entry] : null));
      deepStrictEqual(coded({ length: entries.length, columns: [column] }), plain(batchOf(schema, values)));
    }
  }
});

test("a branch fails only for rows that reach it, and makes no text for the others", () => {
  const { schema, exprs } = bindExprs(
    "{s: string, n: int}",
    'if(n > 0, upper(concat("n", int(s) + n)), "")',
    'if(n > 0, length(try(repeat("x", abs(n)))), 0)',
  );
  const project = projectorOf(schema, exprs);
  const unreached = new Array(40).fill(-1e8);
  const results = project(batchOf(schema, ["1", ...unreached.map(() => "x")], [2, ...unreached]));
  assert.equal(results, [
    ["N3", ...unreached.map(() => "")],
    [2, ...unreached.map(() => 0)],
  ]);
  assert.throws(() => project(batchOf(schema, ["x"], [1])), /can't cast "x" to int/);
});

test("casts of columns give what those of single values do", () => {
  const texts = sample(
    fc.oneof(
      textOf([..."0001599-.e +"], 5),
      fc.bigInt(-(2n ** 64n), 2n ** 64n).map(String),
      fc.double().map(String),
      fc.integer().map((n) => (n / 1000).toFixed(n & 3)),
      fc
        .tuple(
          fc.date({ min: new Date(-7e13), max: new Date(3e14), noInvalidDate: true }),
          fc.constantFrom(10, 16, 19, 23, 24),
        )
        .map(([date, length]) => date.toISOString().slice(0, length)),
      fc.constantFrom("-0", "-0.0", "2023-02-29", "2024-01-01 24:00:00", "2024-01-01T10:00:00+02:00"),
    ),
    1500,
  );
  const casts = ["int(s)", "int64(s)", "float(s)", "decimal(s, 9, 2)", "decimal(s, 30, 1)", "date(s)", "timestamp(s)"];
  const { schema, exprs } = bindExprs(
    "{s: string}",
    ...casts.flatMap((cast) => [`try(${cast})`, `string(try(${cast}))`]),
  );
  const results = projectorOf(schema, exprs)(batchOf(schema, texts));
  for (const [i, cast] of casts.entries()) {
    const { type } = exprs[2 * i];
    const read = (text: string): Value => {
      if (type.kind !== "date") return castValue(STRING, type, text) ?? null;
      return castValue(TIMESTAMP, type, castValue(STRING, TIMESTAMP, text) ?? null) ?? null;
    };
    const values = texts.map(read);
    const printed = values.map((value) => castValue(type, STRING, value));
    deepStrictEqual({ [cast]: results.slice(2 * i, 2 * i + 2) }, { [cast]: [values, printed] });
  }
});

test("case follows Unicode's rules, also once the kernel has learnt some", () => {
  const { schema, exprs } = bindExprs("{s: string}", "lower(s)", "upper(s)");
  const project = projectorOf(schema, exprs);
  for (let seed = 0; seed < 3; seed++) {
    const texts = sample(textOf([..."aZ éÉжЖяЯÿŸΣσςİıßǅⱥȺẞＡａḀ中𐐀"], 3), 400, seed);
    const expected = [texts.map((s) => s.toLowerCase()), texts.map((s) => s.toUpperCase())];
    deepStrictEqual(project(batchOf(schema, texts)), expected);
  }
});

test("times in a format are read as single values are", () => {
  const field = fc.constantFrom("01", "02", "12", "24", "29", "31", "60", "00", "7", " 7", "+1", "1Z");
  const texts = sample(fc.array(field, { minLength: 4, maxLength: 4 }), 600).map(
    ([a, b, c, d]) => `${a}/${b}/20${c} ${d}`,
  );
  const formats = ["%d/%m/%Y %H", "%m/%d/%Y %S", "%H/%M/%Y %d", "%d/%d/20%m %M", "%d/%m/%Y 12"];
  const codes = formats.flatMap((format) =>
    ["timestamp", "date"].map((name) => `try(${name}(s, format: "${format}"))`),
  );
  const { schema, exprs } = bindExprs("{s: string}", ...codes);
  const expected = formats.flatMap((format) => {
    const times = texts.map(timeParser(format)).map((time) => time ?? null);
    return [times, times.map((time) => castValue(TIMESTAMP, DATE, time))];
  });
  deepStrictEqual(projectorOf(schema, exprs)(batchOf(schema, texts)), expected);
});

test("the remainder of an int64 has its sign", () => {
  const { schema, exprs } = bindExprs("{w: int64}", "w % 10");
  const project = projectorOf(schema, exprs);
  deepStrictEqual(project(batchOf(schema, [-(2n ** 63n), 2n ** 62n + 1n, null, -20, 7])), [[-8, 5, null, 0, 7]]);
  deepStrictEqual(project(batchOf(schema, [-13, 25])), [[-3, 5]]);
});

test("the time between timestamps compares with a constant as it does with a column", () => {
  const signs = ["==", "<", ">="];
  const codes = ['duration("1mo")', "d"].flatMap((limit) => signs.map((sign) => `a - b ${sign} ${limit}`));
  const { schema, exprs } = bindExprs("{a: timestamp, b: timestamp, d: duration}", ...codes);
  const month = 30 * 86_400_000_000;
  const times = [month + 4, month + 5, month + 6, -(2n ** 62n), 2n ** 62n, null];
  const results = projectorOf(
    schema,
    exprs,
  )(
    batchOf(
      schema,
      times,
      times.map(() => 5),
      times.map(() => [1, 0, 0]),
    ),
  );
  assert.equal(results.slice(0, signs.length), results.slice(signs.length));
  assert.equal(results[0], [false, true, false, false, false, null]);
});

test("filters keep the rows for which their condition is true", () => {
  const big = 2n ** 60n;
  const cells = fc.tuple(
    orNull(fc.constantFrom(-1.5, -0, 0, 2, Number.NaN, Number.POSITIVE_INFINITY)),
    orNull(fc.constantFrom<Value>(-big, 0, 2, big - 1n, big, big + 1n)),
    orNull(fc.nat(3)),
    fc.nat(3),
  );
  const pairs = [
    ["f", "0"],
    ["2", "f"],
    ["w", `${big}`],
    ["w", "2"],
    [`${-big}`, "w"],
    ["a", "b"],
    ["b", "1"],
  ];
  const comparisons = pairs.flatMap(([a, b]) => ["==", "!=", "<", "<=", ">", ">="].map((sign) => `${a} ${sign} ${b}`));
  const terms = [...comparisons, "f in [2, 0, null]", `w in [${big}, 2, ${-big}, 7, 9]`, "w in [2]", "a in [3, 0, 1]"];
  const codes = terms.flatMap((term) => [term, `b != 2 and ${term}`]);
  const { schema, exprs } = bindExprs("{f: float, w: int64, a: int, b: int}", ...codes);
  const all = sample(cells, 203);
  const batches = [all, all.filter(([, w]) => typeof w !== "bigint")].map((rows) =>
    batchOf(schema, ...[0, 1, 2, 3].map((at) => rows.map((row) => row[at]))),
  );
  const project = projectorOf(schema, exprs);
  for (const batch of batches) {
    for (const [i, answers] of project(batch).entries()) {
      const rows = new Int32Array(batch.length);
      const count = makeSelector(compilePredicate(schema, exprs[i], catalog), region)(batch, rows);
      assert.equal(
        [...rows.subarray(0, count)],
        answers.flatMap((answer, row) => (answer ? [row] : [])),
        codes[i],
      );
    }
  }
});

test("formatted times are right across a change of clocks, however they are cached", () => {
  const formats = ["%F", "%F %H %z", "%T", "%T.%f"];
  const { schema, exprs } = bindExprs(
    "{t: timestamp}",
    ...formats.map((format) => `format_time(t, "${format}", tz: "Europe/Oslo")`),
  );
  const project = projectorOf(schema, exprs);
  const change = Date.UTC(2024, 9, 27, 1);
  for (let batch = 0; batch < 10; batch++) {
    const times = Array.from(
      { length: 2000 },
      (_, row) => change + (((row * 7919 + batch) % 2000) - 1000) * 97_001 + batch * 1000,
    );
    const expected = times.map((time) => {
      const hours = time < change ? 2 : 1;
      const [day, clock] = new Date(time + hours * 3_600_000).toISOString().split(/[TZ]/);
      return [day, `${day} ${clock.slice(0, 2)} +0${hours}00`, clock.slice(0, 8), `${clock}000`];
    });
    const results = project(
      batchOf(
        schema,
        times.map((time) => time * 1000),
      ),
    );
    deepStrictEqual(
      results,
      formats.map((_, i) => expected.map((row) => row[i])),
    );
  }
});

test.run();
