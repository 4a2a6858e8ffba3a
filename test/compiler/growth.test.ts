/** Long programs and many partitions: the answers, and plans whose size is in proportion. */
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { compileProjection } from "../../compiler/codegen/expression/index.js";
import { bind } from "../../compiler/compile.js";
import { finish } from "../../compiler/steps.js";
import { nodesOf } from "../../compiler/verbs/common/plans.js";
import { catalog } from "../../stdlib/catalog.js";
import { range } from "../../stdlib/frame/sources.js";
import { failureOf, optionsOf, queryOf, rowsOf } from "../support/queries.js";

const lines = (count: number, line: (i: number) => string): string =>
  Array.from({ length: count }, (_, i) => line(i)).join("\n");

function binding(program: string, onFile?: () => void) {
  const inspected = { file: () => void onFile?.(), host: () => undefined };
  return bind([queryOf(program).syntax], { catalog, inspected });
}

const bound = (program: string, onFile?: () => void) => finish(binding(program, onFile));

async function graphSize(program: string): Promise<number> {
  const graph = await queryOf(program).graph(optionsOf());
  return graph.order + graph.size;
}

test("a chain of projections over a wide table is a few nodes", async () => {
  const chains = [
    lines(200, (i) => `| derive(c${i + 1} = c${i} + 1)`),
    `| derive(${lines(200, (i) => `c${i + 1} = c${i} + 1,`)})`,
    lines(200, (i) => `| derive(t = c${i}, c${i + 1} = 0) | derive(c${i + 1} = t + 1) | rename(u = t) | drop(u)`),
  ];
  for (const chain of chains) {
    const program = `from range(2) | rename(c0 = i) ${chain}`;
    const wide = nodesOf(bound(program).tables?.[0].plan as never).filter(({ schema }) => schema.length > 100);
    assert.ok(wide.length < 10, `${wide.length} wide nodes`);
    assert.equal(
      await rowsOf(program),
      [0, 1].map((i) => Array.from({ length: 201 }, (_, c) => i + c)),
    );
  }
});

test("two tables that extend one wide table don't see each other's columns", async () => {
  const wide = `let t = from range(1) ${lines(80, (i) => `| derive(c${i} = ${i})`)}`;
  const both = `${wide} let a = from t | derive(x = 1, c0 = 7) let b = from t | derive(y = 2)`;
  assert.equal(await rowsOf(`${both} from a | concat(b) | select(c0, x, y)`), [
    [7, 1, null],
    [0, null, 2],
  ]);
  assert.is((await failureOf(`${both} from b | select(x)`)).code, "unknown-column");
  assert.is((await failureOf(`${both} from t | select(y)`)).code, "unknown-column");
});

test("a table that is appended to itself and reduced again isn't expected to grow", async () => {
  for (const reduce of ["distinct()", "groupby(i) | agg(n = count()) | select(i)"]) {
    const chain = (n: number) =>
      `let t0 = from range(2) ${lines(n, (i) => `let t${i + 1} = from t${i} | concat(t${i}) | ${reduce}`)} from t${n}`;
    assert.ok((await graphSize(chain(40))) < 2.2 * (await graphSize(chain(20))), reduce);
    assert.equal(await rowsOf(`${chain(40)} | sort(i)`), [[0], [1]]);
  }
});

test("the tasks of a chain of concats grow with its length", async () => {
  const chains: ((n: number) => string)[] = [
    (n) => `from range(1) ${lines(n, (i) => `| concat(range(${i}))`)}`,
    (n) => `let t0 = from range(1) ${lines(n, (i) => `let t${i + 1} = from range(${i}) | concat(t${i})`)} from t${n}`,
    (n) => `from range(1) ${lines(n, (i) => `| concat(range(${i})) | filter(i != ${-1 - i}) | derive(i = i + 0)`)}`,
  ];
  for (const chain of chains) {
    assert.ok((await graphSize(chain(64))) < 5 * (await graphSize(chain(16))));
    const counts = Array.from({ length: 40 }, (_, n) => Array.from({ length: n }, (_, i) => i));
    const expected = chain === chains[1] ? [...counts.reverse().flat(), 0] : [0, ...counts.flat()];
    assert.equal((await rowsOf(chain(40))).flat(), expected);
  }
});

test("filters past the number that are pushed down still apply, in order", async () => {
  const guards = lines(200, (i) => `| filter(i != ${i})`);
  const program = `from range(203) | sort(desc(i)) ${guards} | filter(int(if(i < 200, "x", "1")) == 1)`;
  assert.equal(await rowsOf(program), [[202], [201], [200]]);
});

test("all files of a chain are asked for at the first try", () => {
  let asked = 0;
  bound(
    'from csv("a") | concat(csv("b")) | join(from csv("c") | concat(csv("d")), on: k) | write(csv("e"))',
    () => asked++,
  );
  assert.is(asked, 4);
});

test("steps that read from all other partitions get fewer of them", async () => {
  const steps = [
    "derive(r = over(row_number()))",
    "derive(r = over(lag(i, 9000)))",
    "sample(0.5)",
    "upsample(i, every: 1)",
  ];
  for (const step of steps) {
    const sizeAt = (n: number): Promise<number> =>
      graphSize(`from range(${n}, partitions: ${n}) | filter(i > 0) | ${step}`);
    assert.ok((await sizeAt(500)) - (await sizeAt(300)) <= 3 * 200, step);
  }
  const numbered =
    "derive(r = over(row_number()), l = over(lag(i, 70))) | agg(n = count(where: r == i + 1 and l == i - 70))";
  assert.equal(await rowsOf(`from range(900, partitions: 300) | ${numbered}`), [[830]]);
});

test("binding can pause at each verb, and generating code among expressions", () => {
  const verbs = lines(50, (i) => `| filter(i != ${i})`);
  assert.ok([...binding(`let t = from range(9) ${verbs} from t ${verbs}`)].length >= 100);
  const plan = bound(`from range(9) | select(${lines(320, (i) => `c${i} = i + ${i},`)})`).tables?.[0].plan;
  if (plan?.kind !== "project") throw new Error("expected a projection");
  assert.ok([...compileProjection(plan.input.schema, plan.exprs, catalog)].length >= 20);
});

test("tables can nest up to the limit without overflowing the stack", async () => {
  let frame = range(1);
  for (let depth = 0; depth < 490; depth++) frame = range(1).concat(frame);
  assert.is((await frame.check(optionsOf())).schema.length, 1);
});

test("what would never end is refused at once", async () => {
  const doubling = (n: number): string =>
    `let t0 = from range(1) ${lines(n, (i) => `let t${i + 1} = from t${i} | concat(t${i})`)} from t${n}`;
  assert.match((await failureOf(doubling(40))).message, "a table can have at most 1000000");
  assert.match((await failureOf(`${doubling(19)} | sort(i) | concat(t19)`)).code, "too-large");
  assert.equal((await rowsOf(doubling(5))).length, 32);

  const folder = mkdtempSync(join(tmpdir(), "tdq-test-"));
  const path = join(folder, "in.csv");
  writeFileSync(path, `a\n${"1\n".repeat(400_000)}`);
  const { message } = await failureOf(`from csv(${JSON.stringify(path)}) | agg(n = count())`, { partitionSize: 64 });
  rmSync(folder, { recursive: true });
  assert.match(message, /a partition size of 64 B.* 12500 partitions.*64MB/);
});

test.run();
