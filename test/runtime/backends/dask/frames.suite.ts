import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import type { TaskReport } from "../../../../runtime/exec/backend.js";
import { type Client, fromColumns, type Progress } from "../../../../stdlib/index.js";
import { assertSeeds } from "../../../differential/runner.js";
import {
  add,
  dataFile,
  deleting,
  field,
  linesOf,
  logName,
  metaData,
  protocol,
  storedVector,
  vectorBytes,
} from "../../../stdlib/connectors/delta/tables.js";
import { put } from "../../../stdlib/connectors/files/support.js";
import { checkAnalyzed } from "../../../stdlib/monitor/analyzed.js";
import { failLoudly } from "../../../support/hooks.js";
import { explainOf, failureOf, queryOf, rowsOf } from "../../../support/queries.js";
import { clusterClient } from "./cluster.js";
import { assertSameAsLocal, reportsOf, SHUFFLES } from "./programs.js";

const folder = mkdtempSync(join(tmpdir(), "tdq-cluster-frames-"));
let client: Client;
let spilling: Client;

test.before(
  failLoudly(async () => {
    client = await clusterClient();
    spilling = await clusterClient({ taskBytes: 200_000 });
  }),
);

test.after(async () => {
  await Promise.all([client.close(), spilling.close()]);
  rmSync(folder, { recursive: true });
});

test("the reference job gives the local answer, as planned and as written", async () => {
  const program = readFileSync("examples/reference.tdq", "utf8");
  await assertSameAsLocal(program, { client });
  for (const shuffle of ["p2p", "tasks"] as const)
    await assertSameAsLocal(program, { client, shuffle, optimize: false });
});

test("workers share a compressed JSON array", async () => {
  const path = join(folder, "rows.json.gz");
  const items = Array.from({ length: 5000 }, (_, i) => ({ i, at: `2024-01-01T00:00:00.${100_000_001 + i}Z` }));
  writeFileSync(path, gzipSync(JSON.stringify({ items })));
  const program = `from json(${JSON.stringify(path)}, at: "items", partition_size: "60kB") | select(i, at = string(at))`;
  assert.match(await explainOf(program, { client }), "skims");
  await assertSameAsLocal(program, { client });
});

for (const [name, program] of Object.entries(SHUFFLES)) {
  test(`${name}, by both transports`, async () => {
    for (const shuffle of ["p2p", "tasks"] as const) {
      await assertSameAsLocal(program, { client, shuffle, partitionSize: "200kB" });
    }
  });
}

test("one task can read a shard and send shards", async () => {
  const plan = await explainOf(SHUFFLES["a shuffle that feeds a shuffle"], { client, partitionSize: "200kB" });
  assert.match(plan, /shuffle-unpack\S*shuffle-transfer/);
});

test("a peer-to-peer shuffle has one barrier, and runs on both workers", async () => {
  const reports = await reportsOf(client, () => rowsOf(SHUFFLES.sort, { client, partitionSize: "200kB" }));
  const inStage = (name: string) => reports.filter((report: TaskReport) => report.stage.includes(name));
  assert.is(inStage("shuffle-barrier").length, 1);
  assert.ok(inStage("shuffle-barrier")[0].end > inStage("shuffle-barrier")[0].start, "it ran on a worker");
  assert.is(new Set(inStage("shuffle-unpack").map((report) => report.worker)).size, 2);
  assert.is(new Set(reports.map((report) => report.key)).size, reports.length);
});

test("inputs and outputs far larger than a task's budget pass through, and the task spills", async () => {
  const program = "from range(3000000, partitions: 1) | derive(key = i * 7919 % 3000017) | sort(key)";
  const reports = await reportsOf(spilling, () =>
    assertSameAsLocal(program, { client: spilling, partitionSize: "1GB" }),
  );
  assert.ok(reports.some((report) => report.spilledBytes > 10e6 && report.bytes > 20e6));
});

test("the client's own rows go to the workers, and persisted rows stay there", async () => {
  const values = Float64Array.from({ length: 1_500_000 }, (_, i) => i);
  const kept = await fromColumns({ value: values })
    .filter((c) => c.value.ge(10))
    .persist({ client });
  const reports = await reportsOf(client, async () => {
    const sum = await rowsOf("from kept | agg(total = sum(value))", { client, tables: { kept } });
    assert.equal(sum, [[(1_500_000 * 1_499_999) / 2 - 45]]);
  });
  assert.not(reports.some((report) => report.stage.includes("filter")));
  kept.unpersist();
});

test("progress counts every task", async () => {
  for (const shuffle of ["p2p", "tasks"] as const) {
    const seen: Progress[] = [];
    await rowsOf(SHUFFLES.sort, { client, shuffle, partitionSize: "200kB", onProgress: (state) => seen.push(state) });
    const { done, total } = seen.at(-1) as Progress;
    assert.ok(total > 10);
    assert.is(done, total);
  }
});

test("cancelling frees the workers for the next computation", async () => {
  const stop = new AbortController();
  const endless = queryOf("from range(4000000000000, partitions: 2) | agg(total = sum(i % 7))");
  const running = endless.compute({ client, signal: stop.signal }).catch((error) => error);
  setTimeout(() => stop.abort(new Error("enough")), 500);
  assert.is((await running).message, "enough");
  assert.equal(await rowsOf("from range(10, partitions: 4) | agg(total = sum(i))", { client }), [[45]]);
});

test("`workers` and `resources` become Dask's restrictions", async () => {
  const workersOf = async (options: object) => {
    const work = () => assertSameAsLocal(SHUFFLES.sort, { client, partitionSize: "500kB", ...options });
    const reports = await reportsOf(client, work);
    return [...new Set(reports.map((report) => report.worker).filter((worker) => worker.includes("#")))];
  };
  const licensed = await workersOf({ resources: { licence: 1 }, priority: 2, retries: 1 });
  const second = await workersOf({ workers: ["worker-2"] });
  assert.equal([licensed.length, second.length], [1, 1]);
  assert.is.not(licensed[0], second[0]);
  assert.equal(await workersOf({ workers: licensed }), licensed);
});

test("work that no worker can take fails, and says what it needs", async () => {
  const impatient = await clusterClient({ timeout: 2000 });
  const error = await failureOf("from range(10) | agg(rows = count())", { client: impatient, resources: { gpu: 1 } });
  assert.is(error.code, "no-worker");
  assert.match(error.message, "has 1 of `gpu`");
  await impatient.close();
});

test("a task's error keeps its code and place, and a late change of type plans again", async () => {
  const error = await failureOf("from range(100, partitions: 4)\n| assert(i < 90)", { client });
  const local = await failureOf("from range(100, partitions: 4)\n| assert(i < 90)");
  assert.equal([error.code, error.message, error.span], [local.code, local.message, local.span]);
  const path = join(folder, "late.csv");
  writeFileSync(path, `x\n${"1\n".repeat(900_000)}0.5\n${"1\n".repeat(900_000)}`);
  assert.equal(await rowsOf(`from csv(${JSON.stringify(path)}) | agg(total = sum(x))`, { client }), [[1_800_000.5]]);
});

test("workers write and read every format", async () => {
  const rows = 'range(50000, partitions: 3) | derive(name = concat("row ", string(i)))';
  const targets = { parquet: "parts/", csv: "a.csv.zst", jsonl: "a.jsonl.gz", arrow: "a.arrow", excel: "a.xlsx" };
  for (const [format, name] of Object.entries(targets)) {
    const file = `${format}(${JSON.stringify(`${folder}/${name}`)})`;
    await rowsOf(`from ${rows} | write(${file})`, { client });
    assert.equal(await rowsOf(`from ${file}`, { client }), await rowsOf(`from ${rows}`), format);
  }
});

test("workers merge into a Parquet folder", async () => {
  const folderOfParts = JSON.stringify(`${folder}/merged/`);
  const merge = (rows: string, partitionSize?: number) =>
    rowsOf(`from ${rows} | write(parquet(${folderOfParts}, partition_by: [k]), mode: "merge", key: [i])`, {
      client,
      partitionSize,
    });
  await merge("range(50000, partitions: 3) | derive(k = i % 2)");
  const [[, rows]] = await merge("range(20000, partitions: 2) | select(i = 3 * i, k = 2)", 100_000);
  const counts = await rowsOf(`from parquet(${folderOfParts}) | groupby(k) | agg(n = count()) | sort(k)`, { client });
  assert.equal([rows, counts.join(" ")], [20000, "0,16666 1,16667 2,20000"]);
});

test("workers read a Delta table, with both kinds of deletion vector", async () => {
  const { name, content, deletionVector } = storedVector(vectorBytes([0]), 1);
  const adds = [add("a.parquet", { deletionVector }), add("b.parquet", deleting(1))];
  put(
    `${folder}/delta/${logName(0)}`,
    linesOf([protocol("deletionVectors"), metaData([field("id", "integer")]), ...adds]),
  );
  put(`${folder}/delta/${name}`, content);
  for (const file of ["a", "b"]) put(`${folder}/delta/${file}.parquet`, dataFile({ id: [1, 2] }));
  assert.equal(await rowsOf(`from delta(${JSON.stringify(`${folder}/delta`)})`, { client }), [[2], [1]]);
});

test("each collection's run is measured, and tied to its lines", () => checkAnalyzed(client));

test("the client writes a local `rejects:` file, with what a local run would write", async () => {
  const [text, typed, bad] = ["mixed.csv", "mixed.parquet", "bad/rows.jsonl"].map((name) => join(folder, name));
  writeFileSync(text, `x\n${`${"1\n".repeat(20_000)}no\n`.repeat(3)}`);
  await rowsOf(`from rows([{x: 1}], [{x: 1000}]) | write(parquet(${JSON.stringify(typed)}))`);
  const lines = join(folder, "mixed.jsonl");
  writeFileSync(lines, '{"x": 1}\n{"x": "no"}\n');
  const rejects = `rejects: ${JSON.stringify(bad)}`;
  for (const source of [
    `csv(${JSON.stringify(text)}, schema: {x: int}, partition_size: "50kB", ${rejects})`,
    `jsonl(${JSON.stringify(lines)}, schema: {x: int}, ${rejects})`,
    `parquet(${JSON.stringify(typed)}, schema: {x: decimal(2, 0)}, ${rejects})`,
  ]) {
    for (const program of [`from ${source} | agg(n = count())`, `from ${source} | take(1)`]) {
      const expected = [await rowsOf(program), readFileSync(bad, "utf8")];
      rmSync(bad);
      const reports = await reportsOf(client, async () => {
        assert.equal([await rowsOf(program, { client }), readFileSync(bad, "utf8")], expected);
      });
      assert.ok(expected[1].length > 0 && !reports.some(({ stage }) => stage.includes("write-rejects")));
    }
  }
});

test("random pipelines match DuckDB", async () => {
  const withRows = await assertSeeds(200, 25, ({ taskBytes }) => (taskBytes === undefined ? client : spilling));
  assert.ok(withRows > 5);
});

test("a closed client refuses work", async () => {
  const closed = await clusterClient();
  await closed.close();
  assert.is((await failureOf("from range(3)", { client: closed })).code, "closed");
});

test.run();
