import { test } from "uvu";
import * as assert from "uvu/assert";
import { assertRows, failureOf, rowsOf } from "../support/queries.js";

const upTo = (end: number, start = 0) => Array.from({ length: end - start }, (_, i) => [start + i]);

test("take and skip cross partitions, whether or not their sizes are known", async () => {
  for (const partitions of [1, 3, 7, 50]) {
    for (const unknown of ["", "| filter(i % 1 == 0)", "| sort(i % 1)"]) {
      const source = `from range(20, partitions: ${partitions}) ${unknown}`;
      await assertRows(`${source} | take(6, skip: 5)`, upTo(11, 5));
      await assertRows(`${source} | take(30, skip: 18)`, upTo(20, 18));
    }
  }
  await assertRows("from range(9, partitions: 3) | take(0)", []);
  await assertRows("from range(9, partitions: 3) | take(2, skip: 9)", []);
  await assertRows("from range(9, partitions: 3) | take(5, skip: 1) | take(9, skip: 3)", upTo(6, 4));
});

test("an assert sees every row, whatever follows it", async () => {
  for (const rest of ["take(1)", "take(0)", "filter(i < 2)", "filter(false)", "agg(n = count())", "select(one = 1)"]) {
    const error = await failureOf(`from range(9000, partitions: 3) | assert(i < 8999, "too large") | ${rest}`);
    assert.match(error.message, "too large", rest);
  }
});

test("generated values depend only on the seed, the name and the row", async () => {
  const made = (columns: string, options: string) => rowsOf(`from generate(5000, ${columns}, ${options}) | select(a)`);
  const expected = await made("a = normal(0, 1)", "partitions: 1");
  assert.equal(await made("z = uniform(0, 1), a = normal(0, 1)", "partitions: 7"), expected);
  assert.not.equal(await made("a = normal(0, 1)", "seed: 1"), expected);
});

test("generated columns have their distributions, and are independent", async () => {
  const [[low, high, faces, mean, center, spread, correlation]] = (await rowsOf(`
    from generate(200_000, d = randint(1, 7), u = uniform(2, 4), v = uniform(2, 4), n = normal(10, 3))
    | agg(low = min(d), high = max(d), faces = mean(d), mean = mean(u), center = mean(n), spread = std(n), r = corr(u, v))`)) as number[][];
  assert.equal([low, high], [1, 6]);
  for (const error of [faces - 3.5, mean - 3, center - 10, spread - 3, correlation])
    assert.ok(Math.abs(error) < 0.02, String(error));
});

test("a sample depends only on the seed and the position", async () => {
  const sampled = (partitions: number, seed = 1) =>
    `from range(6000, partitions: ${partitions}) | filter(i % 2 == 0) | sample(0.1, seed: ${seed})`;
  const expected = await rowsOf(sampled(1));
  assert.ok(Math.abs(expected.length - 300) < 60);
  await assertRows(sampled(7), expected);
  assert.not.equal(await rowsOf(sampled(1, 2)), expected);
  await assertRows("from range(5, partitions: 2) | sample(1)", upTo(5));
});

test("repartition keeps the order, in one round or in several", async () => {
  for (const [from, to] of [
    [1, 4],
    [7, 3],
    [3, 40],
    [35, 36],
  ]) {
    await assertRows(
      `from range(90, partitions: ${from}) | filter(i % 1 == 0) | repartition(partitions: ${to})`,
      upTo(90),
    );
  }
  await assertRows(`from range(90, partitions: 2) | repartition(size: "100B")`, upTo(90));
});

test("a shuffle in rounds delivers rows in source order", async () => {
  const program = `from range(400, partitions: 37) | derive(k = i % 3) | repartition(by: k, partitions: 34) | groupby(k) | agg(all = list(i)) | sort(k)`;
  const expected = [0, 1, 2].map((k) => [
    k,
    upTo(400)
      .flat()
      .filter((i) => i % 3 === k),
  ]);
  assert.equal(await rowsOf(program, { shuffle: "tasks" }), expected);
});

test("concat matches columns by name, and widens them", async () => {
  await assertRows(`from rows([{a: 1, b: "x"}]) | concat(rows([{b: "y", a: 0.5}], []), rows([{c: true}]))`, [
    [1, "x", null],
    [0.5, "y", null],
    [null, null, true],
  ]);
  await assertRows(`let t = from range(2) from t | concat(t, t) | agg(n = count())`, [[6]]);
});

test("explode drops empty and null lists, and handles lists longer than a batch", async () => {
  await assertRows(`from rows([{k: 1, v: [1, null]}, {k: 2, v: []}], [{k: 3, v: null}, {k: 4, v: [5]}]) | explode(v)`, [
    [1, 1],
    [1, null],
    [4, 5],
  ]);
  await assertRows(`from range(5000) | agg(i = list(i)) | explode(i)`, upTo(5000));
});

test("unnest puts the fields in the record's place", async () => {
  await assertRows(`from rows([{a: 1, r: {x: 2, y: "b"}, z: 3}, {a: 4, r: null, z: 5}]) | unnest(r)`, [
    [1, 2, "b", 3],
    [4, null, null, 5],
  ]);
});

test("pivot and unpivot", async () => {
  const sales = `from rows([{shop: "a", q: "q1", n: 1}, {shop: "a", q: "q1", n: 2}], [{shop: "b", q: "q2", n: 5}, {shop: "b", q: null, n: 7}])`;
  const pivoted = `${sales} | groupby(shop) | pivot(q, sum(n), values: ["q1", "q2", null]) | sort(shop)`;
  await assertRows(`${pivoted} | select(shop, q1, q2, \`null\`)`, [
    ["a", 3, null, null],
    ["b", null, 5, 7],
  ]);
  await assertRows(`${pivoted} | drop(\`null\`) | unpivot(q1, q2)`, [
    ["a", "q1", 3],
    ["b", "q2", 5],
  ]);
  await assertRows(
    `${sales} | pivot(n, rows = count(), top = max(shop), values: [5]) | select(\`5_rows\`, \`5_top\`)`,
    [[1, "b"]],
  );
  await assertRows(`from rows([{a: null, b: 0.5}]) | unpivot(a, b, keep_nulls: true)`, [
    ["a", null],
    ["b", 0.5],
  ]);
});

test("describe gives a row for each column", async () => {
  await assertRows(`from rows([{n: 1, s: "b", l: [1]}, {n: 3, s: null}], [{n: 5, s: "a"}]) | describe()`, [
    ["n", "int", 3, 0, "1", "5", 3, 2, 2, 3, 4],
    ["s", "string", 2, 1, "a", "b", null, null, null, null, null],
    ["l", "list(int)", 1, 2, null, null, null, null, null, null, null],
  ]);
});

test("joins merge shared keys, rename clashes and mark each row's side", async () => {
  const both = (options: string) =>
    `from rows([{k: 1, v: "l1"}, {k: 2, v: "l2"}]) | join(rows([{v: "r2", k: 2.0}, {v: "r3", k: 3.5}]), on: k, ${options}) | sort(k)`;
  await assertRows(both(`how: "full", suffix: "_r", indicator: "side"`), [
    [1, "l1", null, "left_only"],
    [2, "l2", "r2", "both"],
    [3.5, null, "r3", "right_only"],
  ]);
  await assertRows(both(`how: "right", suffix: "_r"`), [
    [2, "l2", "r2"],
    [3.5, null, "r3"],
  ]);
  await assertRows(both(`how: "anti"`), [[1, "l1"]]);
});

test("a key that can fail stays behind the term that guards it", async () => {
  await assertRows(`from rows([{s: "1"}, {s: "x"}]) | join(range(3), on: s != "x" and int(s) == i)`, [["1", 1]]);
});

test.run();
