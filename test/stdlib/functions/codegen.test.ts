import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compilePredicate, compileProjection } from "../../../compiler/codegen/expression/index.js";
import type { ScalarFunction } from "../../../compiler/codegen/functions.js";
import { type CallExpr, canFail, columnRef, type Expr, literal, rewriteExpr } from "../../../compiler/plan/expr.js";
import { finish } from "../../../compiler/steps.js";
import { isInMemory } from "../../../runtime/kernels/module.js";
import { makeProjector, makeSelector } from "../../../runtime/operators/expression/evaluate.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { type Batch, type TextColumn, textColumn } from "../../../runtime/vector/column.js";
import { INT, STRING } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import {
  dayOfMonth,
  daysFromCivil,
  monthIndexOf,
  monthOf,
  weekdayOf,
  yearOf,
} from "../../../runtime/vector/values/calendar.js";
import { formatDuration, parseDuration } from "../../../runtime/vector/values/duration.js";
import { floorDivide, multiplyExact, quotientExact, remainderExact } from "../../../runtime/vector/values/exact.js";
import { formatTimestamp, parseTimestamp } from "../../../runtime/vector/values/iso-time.js";
import { fromJs, toJs } from "../../../runtime/vector/values/js.js";
import { type TimeZone, timeZone } from "../../../runtime/vector/values/zone.js";
import { catalog } from "../../../stdlib/catalog.js";
import { assertRows } from "../../support/queries.js";
import { batchOf, bindExprs, projectorOf, region } from "./support.js";

test.after.each(() => region.clear());

/** Replaces `abs` and `length` by a call into JavaScript that records its arguments. */
function spying(exprs: readonly Expr[]) {
  const calls: Value[] = [];
  const record = (value: Value) => {
    calls.push(value);
    return typeof value === "string" ? value.length : value;
  };
  const spy: ScalarFunction = {
    ...(catalog.functions.get("abs") as ScalarFunction),
    simd: undefined,
    emit(call, code) {
      const x = code.evaluate(call.args[0]);
      return code.guarded(call, [x], `${code.constant("record", record)}(${code.value(x)})`);
    },
  };
  const toSpy = (expr: Expr): Expr =>
    expr.kind === "call" && ["abs", "length"].includes(expr.name) ? { ...expr, name: "spy", canFail: true } : expr;
  const functions = { ...catalog, functions: new Map([...catalog.functions, ["spy", spy]]) };
  return { calls, functions, exprs: exprs.map((expr) => rewriteExpr(expr, toSpy)) };
}

test("a branch or a later term raises no error for a row that doesn't reach it", async () => {
  const source = `from rows([{s: "7"}, {s: "x"}], [{s: null}])`;
  const items = [
    `if(s != "x", int(s), -1)`,
    `case(s == "x", -1, int(s) > 0, int(s) + 1, else: int(s))`,
    `coalesce(if(s == "x", -1, null), int(s))`,
    `s != "x" and int(s) > 0`,
    `s == "x" or int(s) > 9`,
    `if(s == "never", int("bad"), 0)`,
  ];
  await assertRows(`${source} | select(${items.map((item, i) => `c${i} = ${item}`)})`, [
    [7, 8, 7, true, false, 0],
    [-1, -1, -1, false, true, 0],
    [-1, null, null, null, null, 0],
  ]);
  await assertRows(`${source} | filter(s != "x" and int(s) > 0 and int(s) < 9)`, [["7"]]);
});

test("a common subexpression runs once for a row, and only for rows that reach it", () => {
  const big = "abs(x + 1 + 2 + 3 + 4)";
  const bound = bindExprs("{x: int}", "abs(x) + 1", "abs(x) * abs(x)", `if(x > 1, ${big}, 0) + if(x > 2, ${big}, 0)`);
  const { calls, functions, exprs } = spying(bound.exprs);
  const results = projectorOf(bound.schema, exprs, functions)(batchOf(bound.schema, [1, 3, null]));
  assert.equal(results, [
    [2, 4, null],
    [1, 9, null],
    [0, 26, 0],
  ]);
  assert.equal(calls, [1, 3, 13]);
});

test("a filter's terms see only the rows that are left", () => {
  const bound = bindExprs("{x: int}", "x > 1 and abs(x) < 9 and abs(x) != 3");
  const { calls, functions, exprs } = spying(bound.exprs);
  const rows = new Int32Array(5);
  const count = makeSelector(compilePredicate(bound.schema, exprs[0], functions), region)(
    batchOf(bound.schema, [1, 2, 3, 9, 4]),
    rows,
  );
  assert.equal([...rows.subarray(0, count)], [1, 4]);
  assert.equal(calls, [2, 3, 9, 4]);
});

test("a condition on a dictionary runs once for each entry that a row uses", () => {
  const bound = bindExprs("{s: string}", "(length(s) ?? 9) > 1");
  const { calls, functions, exprs } = spying(bound.exprs);
  const project = projectorOf(bound.schema, exprs, functions);
  const coded = (entries: TextColumn, codes: readonly number[]): Batch => {
    const valid = Uint8Array.from(codes, (code) => Number(code >= 0));
    const inBounds = Int32Array.from(codes, (code) => Math.max(0, code));
    const { bytes, starts, ends } = entries;
    return { length: codes.length, columns: [textColumn(codes.length, valid, bytes, starts, ends, inBounds, true)] };
  };
  const [first, second] = [["a", "bb", "unused"], ["cc"]].map((texts) => columnFromValues(STRING, texts) as TextColumn);
  assert.equal(project(coded(first, [-1, 0, 1, 0])), [[true, false, true, false]]);
  assert.equal(project(coded(first, [1, -1, 0])), [[true, true, false]]);
  assert.equal(project(coded(second, [0, 0])), [[true, true]]);
  assert.equal(calls, ["a", "bb", "cc"]);
});

test("a choice among written texts is a dictionary, and numbers need no loop until they outgrow doubles", () => {
  const codes = ['case(x < 0, "ice", x < 25 or y > 1, "mild")', "coalesce(x * y, 0) + 1"];
  const { schema, exprs } = bindExprs("{x: int64, y: int64}", ...codes);
  const project = makeProjector(finish(compileProjection(schema, exprs, catalog)), region);
  const [labels, numbers] = project(batchOf(schema, [-1, 3, null, 30], [2, null, 2, 0]));
  assert.ok(labels.layout === "text" && labels.dictionary && numbers.layout === "number" && isInMemory(numbers.values));
  const run = projectorOf(schema, exprs);
  assert.equal(run(batchOf(schema, [-1, 3, null, 30], [2, null, 2, 0])), [
    ["ice", "mild", "mild", null],
    [-1, 1, 1, 1],
  ]);
  assert.equal(run(batchOf(schema, [2 ** 40, 1], [2 ** 20, 1])), [
    ["mild", "mild"],
    [2n ** 60n + 1n, 2],
  ]);
});

test("outputs keep nothing of an earlier batch", () => {
  const { schema, exprs } = bindExprs("{w: int64, s: string}", "w + 1", "upper(s)", "[w]", '"same"');
  const project = projectorOf(schema, exprs);
  project(batchOf(schema, [2n ** 60n, null], [null, "long enough"]));
  assert.equal(project(batchOf(schema, [1, 2n ** 61n, 3], ["a", "", "c"])), [
    [2, 2n ** 61n + 1n, 4],
    ["A", "", "C"],
    [[1], [2n ** 61n], [3]],
    ["same", "same", "same"],
  ]);
});

test("plain columns pass through untouched, and users' text stays out of the source", () => {
  const { schema, exprs } = bindExprs("{secret: string}", "secret", 'concat({secret: secret}, "secret", 12345)');
  const spec = finish(compileProjection(schema, exprs, catalog));
  const batch = batchOf(schema, ["a"]);
  assert.is(makeProjector(spec, region)(batch)[0], batch.columns[0]);
  assert.not.match(spec.code?.source ?? "secret", /secret|12345/);
});

test("code stays in proportion to a graph of shared branches", () => {
  const { schema, exprs } = bindExprs("{x: int}", "if(x % 2 == 0, x + 1, x + 3)");
  let expr: Expr = columnRef(schema[0]);
  for (let level = 0; level < 200; level++) {
    const below = expr;
    expr = rewriteExpr(exprs[0], (node) => (node.kind === "column" ? below : node));
  }
  const guard = bindExprs("{x: int}", "if(x < 100, x, 0)").exprs[0] as CallExpr;
  const guarded = { ...guard, args: guard.args.with(1, expr) };
  assert.ok((finish(compileProjection(schema, [guarded], catalog)).code?.source.length ?? Infinity) < 500_000);
  assert.equal(projectorOf(schema, [guarded])(batchOf(schema, [0, Number.MAX_SAFE_INTEGER])), [[400, 0]]);
});

test("2,000 outputs, and a sum 2,000 deep", () => {
  const { schema, exprs } = bindExprs("{x: int}", "x + 1");
  const plus = (a: Expr, n: number): Expr => ({ ...(exprs[0] as CallExpr), args: [a, literal(INT, n)] });
  const numbers = Array.from({ length: 2000 }, (_, i) => i);
  const x = columnRef(schema[0]);
  const results = projectorOf(schema, [...numbers.map((n) => plus(x, n)), numbers.reduce(plus, x)])(
    batchOf(schema, [5]),
  );
  assert.equal(results.flat(), [...numbers.map((n) => 5 + n), 5 + 1999 * 1000]);
});

test("calls with very many arguments", () => {
  const many = (write: (n: number) => string) => Array.from({ length: 1100 }, (_, n) => write(n));
  const { schema, exprs } = bindExprs(
    "{x: int}",
    `case(${many((n) => `x <= ${n}, x * ${n}`)}, else: -1)`,
    many((n) => `x == ${2 * n}`).join(" or "),
    `greatest(${many((n) => `x % ${n}`)})`,
  );
  assert.equal(projectorOf(schema, exprs)(batchOf(schema, [0, 1099, 2198, null])), [
    [0, 1099 * 1099, -1, -1],
    [true, false, true, null],
    [0, 549, 732, null],
  ]);
});

test("only what can fail says so", () => {
  const schema = "{n: int, w: int64, f: float, d: decimal(15, 2), big: decimal(38, 0), s: string, t: date}";
  const safe = [
    ...[
      "n + f",
      "n / 0",
      "n % n",
      "-n",
      "abs(n)",
      "quotient(n, n)",
      "quotient(w, 2)",
      "int64(n) + n",
      "n == w",
      "float(w)",
    ],
    ...["d * (1 - d)", "d + w", "round(d)", "big > d", "big % d", "decimal(d, 20, 4)", "int(d)", "string(f)"],
    ...[
      "year(t) * 100 + month(t)",
      "n % 7 + if(f > 0, 1, 0)",
      "t - t",
      "t < timestamp(t)",
      'matches(s, "a+")',
      "try(int(s))",
    ],
  ];
  const unsafe = [
    ...["n + 1", "n * 2", "-w", "quotient(w, n)", "int(w)", "int(f)", "int(s)", "big + 1", "d * d * d", "big ?? d"],
    ...["decimal(d, 14, 1)", "decimal(n, 15, 0)", "t + n", "matches(s, s)", "int(big) % w + 1"],
  ];
  const codes = [...safe, ...unsafe];
  const { exprs } = bindExprs(schema, ...codes);
  assert.equal(
    codes.filter((_, i) => canFail(exprs[i])),
    unsafe,
  );
});

function check<Value>(values: fc.Arbitrary<Value>, holds: (value: Value) => void, numRuns = 500) {
  fc.assert(fc.property(values, holds), { seed: 7, numRuns });
}

test("like agrees with a regular expression", () => {
  const text = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 7 });
  const { schema, exprs } = bindExprs("{s: string, pattern: string}", "like(s, pattern)");
  const project = projectorOf(schema, exprs);
  const holds = ([s, pattern]: [string, string]) => {
    const regex = new RegExp(`^${pattern.replaceAll("%", ".*").replaceAll("_", ".")}$`, "u");
    assert.is(project(batchOf(schema, ["a", s, "a"], ["a", pattern, "a"]))[0][1], regex.test(s));
  };
  check(fc.tuple(text("a", "b", "😀"), text("%", "%", "_", "a", "😀")), holds, 5000);
});

test("arithmetic on doubles agrees with BigInt", () => {
  check(fc.tuple(fc.maxSafeInteger(), fc.oneof(fc.maxSafeInteger(), fc.integer())), ([a, b]) => {
    fc.pre(b !== 0);
    const [x, y] = [BigInt(a), BigInt(b)];
    const floor = (x - (((x % y) + y) % y)) / y;
    const results = [multiplyExact, quotientExact, remainderExact, floorDivide].map((operate) => BigInt(operate(a, b)));
    assert.equal(results, [x * y, x / y, x % y, floor]);
  });
});

test("the calendar agrees with Date over its whole range", () => {
  check(fc.oneof(fc.integer({ min: -1e8, max: 1e8 }), fc.integer({ min: -1e6, max: 1e6 })), (days) => {
    const date = new Date(days * 86_400_000);
    const civil = [date.getUTCFullYear(), date.getUTCMonth() + 1, date.getUTCDate()] as const;
    assert.equal([yearOf(days), monthOf(days), dayOfMonth(days), weekdayOf(days) % 7], [...civil, date.getUTCDay()]);
    assert.is(daysFromCivil(...civil), days);
  });
});

test("the kernel's calendar agrees with Date over a 400-year cycle, before the year 0 too", () => {
  const { schema, exprs } = bindExprs("{d: date}", "year(d) * 10_000 + month(d) * 100 + day(d)");
  const run = projectorOf(schema, exprs);
  for (let first = -800_000; first < -650_000; first += 30_000) {
    const days = Array.from({ length: 30_000 }, (_, i) => first + i);
    const dates = days.map((day) => new Date(day * 86_400_000));
    const expected = dates.map(
      (date) => date.getUTCFullYear() * 10_000 + date.getUTCMonth() * 100 + 100 + date.getUTCDate(),
    );
    assert.is(run(batchOf(schema, days))[0].join(), expected.join());
  }
});

test("each day of a 400-year cycle is in its month", () => {
  for (let month = 0; month < 4800; month++) {
    const first = Date.UTC(2000, month, 1) / 86_400_000;
    assert.equal([monthIndexOf(first - 1), monthIndexOf(first)], [23_999 + month, 24_000 + month]);
  }
});

test("times come back from their text and from JavaScript", () => {
  check(fc.date({ noInvalidDate: true }), (date) => {
    const micros = fromJs({ kind: "timestamp" }, date) as number;
    assert.is(Date.parse(formatTimestamp(micros)), date.getTime());
    assert.is(parseTimestamp(date.toISOString()), micros);
    assert.equal(toJs({ kind: "timestamp" }, micros), date);
  });
  const part = fc.integer({ min: -1e9, max: 1e9 });
  check(fc.tuple(part, part, fc.maxSafeInteger()), (duration) => {
    assert.equal(parseDuration(formatDuration(duration)), [...duration]);
  });
});

test("cached zones agree with Intl", () => {
  const names = ["Europe/London", "Australia/Lord_Howe", "Africa/Casablanca", "America/St_Johns"];
  const options = { dateStyle: "short", timeStyle: "medium" } as const;
  const formats = new Map(
    names.map((name) => [name, new Intl.DateTimeFormat("sv-SE", { ...options, timeZone: name })]),
  );
  const { schema, exprs } = bindExprs(
    "{t: timestamp}",
    ...names.map((name) => `format_time(t, "%F %T", tz: "${name}")`),
  );
  const project = projectorOf(schema, exprs);
  const seconds = fc.oneof(fc.integer({ min: -4e9, max: 4e9 }), fc.integer({ min: 0, max: 2e11 }));
  check(fc.tuple(fc.constantFrom(...names), seconds), ([name, second]) => {
    const [zone, instant] = [timeZone(name) as TimeZone, multiplyExact(second, 1e6)];
    assert.is(project(batchOf(schema, [instant]))[names.indexOf(name)][0], formats.get(name)?.format(second * 1000));
    assert.ok(
      [zone.fromLocal(zone.toLocal(instant)), zone.fromLocal(zone.toLocal(instant), "earlier")].includes(instant),
    );
  });
});

test("a call that fails under `try` is null also where only that is asked of it", async () => {
  const calls = [
    "9007199254740991 * x",
    "9007199254740991 + x",
    "-9007199254740991 - x",
    "abs(x * 9007199254740991) + 1",
  ];
  for (const call of calls) {
    const table = "from rows([{x: 5}, {x: null}, {x: 0}]) | filter(x != 0 or x is null)";
    await assertRows(`${table} | select(b = try(${call}) is null)`, [[true], [true]]);
    await assertRows(`${table} | filter(try(${call}) is not null)`, []);
  }
  await assertRows("from rows([{x: 5}, {x: 0}]) | filter(try(9007199254740991 * x) is null)", [[5]]);
});

test.run();
