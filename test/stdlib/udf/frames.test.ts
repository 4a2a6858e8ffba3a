// Users' functions run on threads, so this goes through dist/, whose workers start quickly.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { format } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import * as tdq from "../../../dist/index.js";
import { failureOf, project } from "./support.js";

const { aggregate, caseWhen, Client, coalesce, fromRows, ifElse, perWorker, range, tryCast, udf } = tdq;
const client = await Client.local({ threads: 2 });
test.after(() => client.close());

const rowsOf = async (frame, options = {}) => (await frame.compute({ client, ...options })).toRows();
const valuesOf = async (frame, expr, options = {}) =>
  (
    await rowsOf(
      frame.select((c) => ({ y: expr(c) })),
      options,
    )
  ).map((row) => row.y);
const numbers = fromRows([{ x: 0 }, { x: 1 }, { x: null }, { x: 3 }, { x: 4 }], { partitions: 2 });

test("a function sees and returns every type as TypeScript has it", async () => {
  const schema = {
    b: "bool",
    n: "int64",
    d: "decimal(30, 2)",
    day: "date",
    at: "timestamp",
    raw: "bytes",
    span: "duration",
    list: "list(string)",
    record: { a: "float" },
  };
  const row = {
    b: true,
    n: 2n ** 60n + 1n,
    d: "1234567890123456789.25",
    day: new Date("2024-02-29"),
    at: new Date(1e12),
    raw: new Uint8Array([0, 255]),
    span: "P1D",
    list: ["é", null],
    record: { a: -0 },
  };
  const nulls = Object.fromEntries(Object.keys(row).map((name) => [name, null]));
  const frame = fromRows([row, nulls], { schema });
  for (const [fn, options] of [
    [(x) => x, {}],
    [async (x) => x, {}],
    [(xs) => xs, { batch: true }],
  ]) {
    const each = (c) =>
      Object.fromEntries(Object.entries(schema).map(([name, type]) => [name, udf(fn, type, options)(c[name])]));
    assert.equal(await rowsOf(frame.select(each)), [row, nulls]);
  }
  assert.equal(await rowsOf(frame.mapRows((all) => all, schema)), [row, nulls]);
});

test("null gives null without a call, unless the function takes nulls", async () => {
  for (const fn of [(x) => String(x), async (x) => String(x), (x) => Promise.resolve(String(x))]) {
    assert.equal(await valuesOf(numbers, (c) => udf(fn, "string")(c.x)), ["0", "1", null, "3", "4"]);
    assert.equal(await valuesOf(numbers, (c) => udf(fn, "string", { nulls: true })(c.x)), ["0", "1", "null", "3", "4"]);
  }
});

test("results that grow large all arrive in their rows, from plain, async and batched functions", async () => {
  const grow = (i) => String(i % 10).repeat(i < 100 ? 1 : 400_000);
  const functions = [
    udf(grow, "string"),
    udf(async (i) => grow(i), "string"),
    udf((all) => all.map(grow), "string", { batch: 7 }),
  ];
  const expected = Array.from({ length: 170 }, (_, i) => (i % 4 === 0 ? null : grow(i).slice(-2)));
  for (const fn of functions) {
    const ending = (c) => fn(ifElse(c.i.mod(4).eq(0), null, c.i)).slice(-2);
    assert.equal(await valuesOf(range(170), ending), expected);
  }
});

test("a function is called only for the rows that reach it, with or without the optimizer", async () => {
  const odd = (x) => {
    if (x % 2 === 0) throw new Error(`${x} is even`);
    return 10 * x;
  };
  for (const f of [udf(odd, "int"), udf(async (x) => odd(x), "int"), udf((xs) => xs.map(odd), "int", { batch: 2 })]) {
    const isOdd = (c) => c.x.mod(2).eq(1);
    const branches = numbers.select((c) => ({
      a: ifElse(isOdd(c), f(c.x), -1),
      b: caseWhen(c.x.eq(0), 0, c.x.eq(4), 4, { else: f(c.x) }),
      c: coalesce(ifElse(isOdd(c), null, 7), f(c.x)),
      d: isOdd(c).not().or(f(c.x).gt(10)),
      e: isOdd(c).and(f(f(c.x).add(1)).gt(200)),
    }));
    for (const optimize of [true, false]) {
      assert.equal((await branches.compute({ client, optimize })).toColumns(), {
        a: [-1, 10, -1, 30, -1],
        b: [0, 10, null, 30, 4],
        c: [7, 10, 7, 30, 7],
        d: [true, false, null, true, true],
        e: [false, false, null, true, false],
      });
    }
    const joined = numbers.join(fromRows([{ x: 3 }]), { on: "x" }).filter((c) => f(c.x).gt(0));
    assert.equal(await rowsOf(joined.concat(numbers.filter(isOdd).filter((c) => f(c.x).lt(20)))), [{ x: 3 }, { x: 1 }]);
    await failureOf(
      valuesOf(numbers, (c) => f(c.x)),
      /failed: [04] is even/,
    );
  }
  assert.equal(await valuesOf(numbers, (c) => tryCast(udf(odd, "int")(c.x))), [null, 10, null, 30, null]);
});

test("calls with constant arguments run on workers, once for each row, and a join can test one", async () => {
  const next = perWorker(() => ({ calls: 0 }));
  const tick = udf(() => ++next().calls, "int");
  const ticks = await valuesOf(range(3, { partitions: 1 }), () => tick());
  assert.equal(ticks, [1, 2, 3]);
  assert.is(next().calls, 0);
  const near = (a, b) => Math.abs(a - b) === 1;
  const pairs = (f) => numbers.join(fromRows([{ z: 2 }]), { on: (l, r) => f(l.x, r.z) }).sort("x");
  assert.equal(await valuesOf(pairs(udf(near, "bool")), (c) => c.x), [1, 3]);
  await failureOf(rowsOf(pairs(udf(near, "bool", { retries: 1 }))), /`near` is async or batched/);
});

test("a failure names the function, and its stack has the user's line", async () => {
  function risk(x) {
    return x.missing.field;
  }
  const line =
    readFileSync(new URL(import.meta.url), "utf8")
      .split("\n")
      .findIndex((text) => text.includes("x.missing")) + 1;
  const error = await failureOf(
    valuesOf(numbers, (c) => udf(risk, "int")(c.x)),
    /`risk` failed: Cannot read/,
  );
  assert.match(error.stack, new RegExp(`\n +at risk .*frames.test.ts:${line}:`));
  assert.instance(error.cause, TypeError);
  const half = (x) => x / 2;
  await failureOf(
    valuesOf(numbers, (c) => udf(half, "int")(c.x)),
    /`half` returned [01].5, but must return int/,
  );
  await failureOf(
    valuesOf(numbers, (c) => udf(() => [], "int", { batch: true })(c.x)),
    /returned 0 values/,
  );
  await failureOf(rowsOf(numbers.filterRows((row) => row.x)), /`filterRows` returned \d, but must return bool/);
  await failureOf(rowsOf(numbers.mapRows(() => {}, { a: "int" })), /`mapRows` returned undefined/);
  await failureOf(rowsOf(numbers.mapPartitions((table) => table, { a: "int" })), /returned a table of \{x: int\}/);
  assert.throws(() => udf(half, "int", { concurency: 2 }), /no option `concurency`/);
  assert.throws(() => udf(half, "int", { concurrency: 0 }), /concurrency/);
});

test("row functions read only the columns that they name, and all where that can't be told", async () => {
  const wide = range(4).derive((c) => ({ a: c.i.mul(2), b: c.i.mul(3), bad: c.i.string().concat("x").int() }));
  const kept = wide.filterRows(({ a }) => a > 0).mapRows(async (row) => ({ sum: row.a + row.b }), { sum: "int" });
  assert.equal(await rowsOf(kept), [{ sum: 5 }, { sum: 10 }, { sum: 15 }]);
  const two = fromRows([{ a: 1, b: 2 }]);
  const key = "b";
  const tests = [
    (row) => row[key] === 2,
    ({ a, ...rest }) => rest.b > a,
    (row) => Object.keys(row).length === 2,
    (...all) => all[0].b === 2,
  ];
  assert.equal(await rowsOf(tests.reduce((frame, fn) => frame.filterRows(fn), two).select("a")), [{ a: 1 }]);
});

test("mapPartitions sees whole partitions in order, whatever follows it", async () => {
  const indexed = range(10_000, { partitions: 3 })
    .derive((c) => ({ k: c.i.neg() }))
    .setIndex("k", { divisions: [-9999, -2999, 0] });
  const firsts = indexed.mapPartitions((table, p) => [{ p, n: table.numRows, first: table.toRows()[0].i }], {
    p: "int",
    n: "int",
    first: "int",
  });
  assert.equal(await rowsOf(firsts.filter((c) => c.p.eq(1)).agg((c) => ({ n: c.n.sum(), first: c.first.sum() }))), [
    { n: 3000, first: 2999 },
  ]);
  assert.equal(await rowsOf(numbers.mapPartitions((table) => table).take(2)), [{ x: 0 }, { x: 1 }]);
  const sizes = numbers
    .filter((c) => c.x.gt(2))
    .mapPartitions(async (table) => ({ n: Int32Array.of(table.numRows) }), { n: "int" });
  assert.equal(await rowsOf(sizes), [{ n: 0 }, { n: 2 }]);
});

test("an aggregate's states combine in row order, through trees, shuffles and windows", async () => {
  const joined = aggregate(
    { chunk: (xs) => xs, combine: (a, b) => a.concat(b), finish: (all) => all.join() },
    "string",
  );
  const input = range(6000, { partitions: 12 }).derive((c) => ({ k: c.i.mod(3) }));
  const expected = [0, 1, 2].map((k) => ({ k, all: Array.from({ length: 2000 }, (_, i) => 3 * i + k).join() }));
  for (const options of [{ splitEvery: 2 }, { splitOut: 2 }]) {
    assert.equal(
      await rowsOf(
        input
          .groupby("k")
          .agg((c) => ({ all: joined(c.i) }), options)
          .sort("k"),
      ),
      expected,
    );
  }
  const whole = numbers.sort(tdq.desc("x")).agg((c) => ({ all: joined(c.x), none: joined(c.x, { where: c.x.gt(9) }) }));
  assert.equal(await rowsOf(whole), [{ all: "4,3,1,0", none: null }]);
  assert.equal(await valuesOf(numbers, (c) => joined(c.x).over({ rows: 2 })), ["0", "0,1", "1", "3", "3,4"]);
  const centred = await valuesOf(numbers, (c) => joined(c.x).over({ rows: [-1, 1], minRows: 3 }));
  assert.equal(centred, [null, "0,1", "1,3", "3,4", null]);
  const all = Array.from({ length: 900 }, (_, i) => i);
  const open = range(900, { partitions: 3 }).select((c) => ({
    before: joined(c.i).over({ rows: [null, -2] }),
    after: joined(c.i).over({ order: "i", range: [-1, null] }),
  }));
  const listed = (start, end) => all.slice(Math.max(start, 0), Math.max(end, 0)).join() || null;
  assert.equal(
    await rowsOf(open),
    all.map((i) => ({ before: listed(0, i - 1), after: listed(i - 1, 900) })),
  );
  assert.equal(await valuesOf(numbers, (c) => joined(c.x).over({ by: c.x.mod(2) })), [
    "0,4",
    "1,3",
    null,
    "1,3",
    "0,4",
  ]);
});

test("concurrency bounds the calls of all tasks and all uses together", async () => {
  let [open, most] = [0, 0];
  const server = createServer((_, response) => {
    most = Math.max(most, ++open);
    setTimeout(() => response.end(String(open--)), 3);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}`;
  try {
    for (const concurrency of [1, 3]) {
      most = 0;
      const ask = udf(async (x) => (await fetch(url)).text().then(() => x), "int", { concurrency });
      const [a, b] = [range(8, { partitions: 4 }), range(6, { partitions: 1 })].map((frame) =>
        frame.select((c) => ({ y: ask(c.i) })),
      );
      assert.equal(await rowsOf(a.concat(b).agg((c) => ({ y: c.y.sum() }))), [{ y: 43 }]);
      assert.ok(most <= concurrency, `${most} calls at once`);
    }
  } finally {
    server.close();
    server.closeAllConnections();
  }
});

const folder = project({
  "f.ts": `import { udf, aggregate } from "tdq";
    import { RATE } from "./rate.js";
    export function risk(price: number, country: string | null, extra = 0) { return price * RATE + (country?.length ?? 100) + extra; }
    export const label = async (item: { id: bigint }, at: Date): Promise<{ tags: string[] } | null> => ({ tags: [typeof item.id, at.toISOString()] });
    export const lengths = udf((words: string[]) => words.map((word) => word.length), "int", { batch: 2 });
    export const product = aggregate({ chunk: (xs: number[]) => xs.reduce((a, b) => a * b), combine: (a, b) => a * b }, "int");
    export function sizes(table: { numRows: number; toRows(): object[] }) { return [{ n: table.numRows }]; }
    export const answer = 42;`,
  "rate.ts": "export const RATE: number = 2;",
});
const program = (text: string) => tdq.compile(text, { file: join(folder, "program.tdq") });

test("a program imports functions, udfs and aggregates", async () => {
  const imports = 'import { risk, label, lengths, product, sizes } from "./f.ts"\n';
  const input = 'from rows([{p: 2, c: "fr"}, {p: 3, c: null}, {p: null, c: "x"}])';
  const derived = `${imports}${input} | select(r = risk(p, c), n = lengths(c), t = label({id: 1}, date("2024-01-02")).tags)`;
  const t = ["bigint", "2024-01-02T00:00:00.000Z"];
  assert.equal(await rowsOf(program(derived)), [
    { r: 6, n: 2, t },
    { r: 106, n: null, t },
    { r: null, n: 1, t },
  ]);
  assert.equal(await rowsOf(program(`${imports}${input} | agg(all = product(p))`)), [{ all: 6 }]);
  const mapped = `${imports}from range(5, partitions: 2) | map_partitions(sizes, schema: {n: int}) | agg(n = sum(n), parts = count())`;
  assert.equal(await rowsOf(program(mapped)), [{ n: 5, parts: 2 }]);
});

test("a wrong import or call is a compile error", async () => {
  const cases: [string, string, RegExp][] = [
    ["risk", 'derive(y = risk("a", "b"))', /`risk` takes a number for `price`, but this is string/],
    ["risk", "derive(y = risk(i))", /`risk` takes 2 to 3 arguments/],
    ["risk", 'derive(y = upper(risk(i, "a")))', /float/],
    ["risk", 'take(risk(1, "a"))', /a constant is needed/],
    ["lengths", "derive(y = lengths(i))", /`lengths` takes string for `words`/],
    ["sizes", "derive(y = sizes(i))", /`sizes` takes .* not the type of a column/],
    ["rsik", "take(1)", /no export named `rsik`/],
    ["answer", "take(1)", /`answer` is not a function/],
    ["risk", "map_partitions(sum)", /expected the name of an imported function/],
  ];
  for (const [name, verb, pattern] of cases) {
    const error = await failureOf(
      program(`import { ${name} } from "./f.ts"\nfrom range(1) | ${verb}`).check(),
      pattern,
    );
    assert.instance(error, tdq.CompileError);
  }
  await failureOf(program('import { f } from "./none.ts"\nfrom range(1)').check(), /can't find the module/);
});

test("the examples run", async () => {
  const [log, lines] = [console.log, []];
  console.log = (...args) => lines.push(format(...args));
  try {
    await import("../../../examples/risk/main.js");
    await import("../../../examples/flaky-service.js");
  } finally {
    console.log = log;
  }
  const service = ["{ rows: 1000, total: 4500 }", "5 calls were retried; within the limit: true"];
  assert.equal(lines, ["order 3: 0.75", "order 4: 0.50", ...service]);
});

test("`tdq types` writes a typed module, and --check finds one that is out of date", () => {
  const path = join(folder, "a b.tdq");
  const types = (...args: string[]) =>
    spawnSync(process.execPath, ["dist/tdq.cjs", "types", ...args], { encoding: "utf8" });
  writeFileSync(
    path,
    'param n: int\nparam tags: list(string) = ["a"]\nfrom range($n) | select(`x y` = {a: [int64(i)]})',
  );
  assert.is(types(path).status, 0);
  const text = readFileSync(`${path}.ts`, "utf8");
  const parts = [
    "readonly n: number;",
    "readonly tags?: (string | null)[];",
    '"x y": { a: (bigint | null)[] | null } | null;',
    "(params: Params):",
    "./a%20b.tdq",
  ];
  for (const part of parts) assert.match(text, part);
  writeFileSync(path, "from range(1)");
  const { status, stdout } = types("--check", path, "examples/risk/orders.tdq");
  assert.equal([status, stdout, readFileSync(`${path}.ts`, "utf8")], [1, `${path}.ts\n`, text]);
});

test("a busy function can be cancelled, however small its input", async () => {
  const spin = udf(() => {
    for (;;);
  }, "int");
  await failureOf(
    valuesOf(range(1), () => spin(), { signal: AbortSignal.timeout(100) }),
    /abort|timeout/,
  );
});

for (const [type, nanos] of [
  ["timestamp", ""],
  ["timestamp(9)", "007"],
]) {
  test(`a ${type} that passes through users' code as a Date keeps its digits, unless it is set`, async () => {
    const texts = ["2024-01-31T09:30:00.123456Z", "1969-12-31T23:59:59.999999Z", "9999-01-01T00:00:00.000001Z"].map(
      (text) => text.replace("Z", `${nanos}Z`),
    );
    const schema = { t: type };
    const times = fromRows(
      texts.map((t) => ({ t })),
      { schema },
    );
    const textsOf = (frame) => valuesOf(frame, (c) => c.t.string());
    const passing = [
      times.mapRows((row) => ({ ...row }), schema),
      times.mapPartitions((table) => table.toRows()),
      times.select((c) => ({ t: udf((t) => t, type)(c.t) })),
      fromRows(await rowsOf(times)),
      tdq.fromDelayed([tdq.delayed((table) => table.toRows())(times)], { schema }),
    ];
    for (const frame of passing) assert.equal(await textsOf(frame), texts);
    const [{ t }] = await rowsOf(times);
    assert.equal(await textsOf(times.filter((c) => c.t.eq(t))), [texts[0]]);
    t.setUTCMilliseconds(0);
    assert.equal(await textsOf(fromRows([{ t }])), ["2024-01-31T09:30:00Z"]);
  });
}

test.run();
