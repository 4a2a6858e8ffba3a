/**
 * A numeric function on every row, beside the same function in DuckDB. Both sum its results over a table in memory.
 *
 *   npm run bench:functions -- [rows = 10000000]
 */
import { ok } from "node:assert";
import { availableParallelism } from "node:os";
import { DOUBLE, DuckDBInstance, DuckDBScalarFunction } from "@duckdb/node-api";
import { Client, range, udf } from "../../../dist/index.js";
import { formatSeconds, median } from "../report.js";

const RUNS = 5;
const rows = Number(process.argv[2] ?? 10_000_000);
const score = (x: number, y: number): number => Math.sqrt(x * x + y * y) / (1 + y);

let expected = 0;
for (let i = 0; i < rows; i++) expected += score(i / 7, i % 100);

/** The first run, which warms up, isn't counted. */
async function time(sum: () => Promise<number>): Promise<number[]> {
  const seconds: number[] = [];
  for (let run = 0; run <= RUNS; run++) {
    const start = performance.now();
    const total = await sum();
    seconds.push((performance.now() - start) / 1000);
    ok(Math.abs(total / expected - 1) < 1e-9, `${total} is not ${expected}`);
  }
  return seconds.slice(1);
}

async function timeTdq(threads: number): Promise<number[]> {
  const client = await Client.local({ threads });
  const table = await range(rows)
    .select((c) => ({ x: c.i.div(7), y: c.i.mod(100).float() }))
    .persist({ client });
  const query = table.agg((c) => ({ total: udf(score, "float")(c.x, c.y).sum() }));
  const seconds = await time(async () => (await query.compute()).toRows()[0].total);
  await client.close();
  return seconds;
}

async function timeDuckDb(threads: number): Promise<number[]> {
  const instance = await DuckDBInstance.create(":memory:", { threads: String(threads) });
  const connection = await instance.connect();
  await connection.run(`create table t as select i / 7 as x, (i % 100)::double as y from range(${rows}) r(i)`);
  connection.registerScalarFunction(
    DuckDBScalarFunction.create({
      name: "score",
      parameterTypes: [DOUBLE, DOUBLE],
      returnType: DOUBLE,
      mainFunction(_, input, output) {
        const [xs, ys, count] = [input.getColumnVector(0), input.getColumnVector(1), input.rowCount];
        for (let row = 0; row < count; row++) output.setItem(row, score(xs.getItem(row), ys.getItem(row)));
        output.flush();
      },
    }),
  );
  const sum = async () => (await connection.runAndReadAll("select sum(score(x, y)) from t")).getRows()[0][0] as number;
  const seconds = await time(sum);
  connection.closeSync();
  instance.closeSync();
  return seconds;
}

console.log(`| ${rows.toLocaleString("en")} rows | tdq | DuckDB | times faster |\n|---|---|---|---|`);
for (const threads of new Set([1, availableParallelism()])) {
  const [ours, theirs] = [await timeTdq(threads), await timeDuckDb(threads)];
  const ratio = (median(theirs) / median(ours)).toFixed(1);
  console.log(`| threads: ${threads} | ${formatSeconds(ours)} | ${formatSeconds(theirs)} | ${ratio} |`);
}
