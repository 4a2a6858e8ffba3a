import { deepStrictEqual } from "node:assert";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { SpillFolder } from "../../../../runtime/backends/local/store/folder.js";
import { fence, stagingName } from "../../../../runtime/io/commit/staging.js";
import { FolderSpelling } from "../../../../runtime/io/folder-names.js";
import { localStorage } from "../../../../runtime/io/local.js";
import { startTime, thisMachine } from "../../../../runtime/io/owner.js";
import { FILE_FORMATS } from "../../../../stdlib/catalog.js";
import { partFormatsOf } from "../../../../stdlib/connectors/files/sink.js";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, filesIn, put, withRacingClock } from "./support.js";

const program = (rows: string, target: string, mode = "create") => `from ${rows} | write(${target}, mode: "${mode}")`;
const write = (rows: string, target: string, mode?: string) => rowsOf(program(rows, target, mode));
const refusal = async (target: string, mode?: string, rows = "rows([{v: 1, k: 1}])") =>
  (await failureOf(program(rows, target, mode))).message;
const read = async (source: string) => (await rowsOf(`from ${source} | select(v)`)).join();
const modeOf = (path: string) => (fs.statSync(path).mode & 0o777).toString(8);
const stagingsIn = (folder: string) => fs.readdirSync(folder).filter((name) => name.startsWith(".tdq-"));

/** Runs `work`, and `step` just before the first file whose path matches is made. */
async function beforeCreating<Result>(pattern: RegExp, step: (path: string) => unknown, work: () => Promise<Result>) {
  const { create } = localStorage;
  localStorage.create = async (path) => {
    if (pattern.test(path)) {
      localStorage.create = create;
      await step(path);
    }
    return create(path);
  };
  const result = await work().finally(() => Object.assign(localStorage, { create }));
  return result;
}

test.before.each(enterScratch);

test("programs' parts are told from people's files", () => {
  const uuid = "0f8fad5b-d9cb-469f-a165-70867728950e";
  const parts = [
    ...["part-000000.txt.gz", "part_000001-0a1b2c3d.csv", "sales_part-000000-0a1b2c3d.arrow", "k=1/part.10.parquet"],
    ...[`part-00000-${uuid}-c000.snappy.parquet`, `part-00001-tid-12-${uuid}-3-1.c000.zstd.parquet`, "part-0.arrow"],
    ...[`${uuid.replaceAll("-", "")}-0.parquet`, `data_${uuid}.csv`, "data_0.csv", "data_3.csv", "0.csv", "1.csv"],
    ...[..."0123456789a"].map((digit) => `0000000${digit}.parquet`),
  ];
  const others = [
    ...["2023.csv", "20230101.parquet", "data_2023.csv", "data_customers.csv", "data_1.jsonl", "1.arrow"],
    ...["part_numbers.csv", "part-list.csv", "part.csv", "part1.csv", "part-0.txt", "old/part-0.csv"],
    ...[
      "00.csv",
      "01.csv",
      "12.csv",
      "17.csv",
      "k=1/2.csv",
      "0000000c.parquet",
      "part-2023-dec.csv",
      "part-202312.csv",
    ],
    ...["part-1.csv", "part-2.arrow", "part-2023.parquet"],
  ];
  deepStrictEqual([...partFormatsOf(FILE_FORMATS).partsAmong([...parts, ...others])].sort(), parts.sort());
});

test("overwriting removes only parts of its own format, and what it converts", async () => {
  for (const [name, format, message] of [
    ["2023.csv", "parquet", "isn't a data part"],
    ["2023.csv", "csv", "isn't a data part"],
    ["part-0.csv", "parquet", "of another format"],
  ]) {
    put(`out/${name}`, "v\n1\n");
    assert.match(await refusal(`${format}("out/")`, "overwrite"), message);
    if (name === "2023.csv")
      assert.match(await refusal('parquet("out/")', "overwrite", 'csv("out/")'), "another format");
    deepStrictEqual(filesIn("out"), [name]);
    fs.rmSync(`out/${name}`);
  }
  put("out/2023.csv", "v\n1\n");
  assert.match(await refusal('parquet("out/")', "append"), "another format");
  await write('csv("out/")', 'csv("out/")', "overwrite");
  await write('csv("out/")', 'parquet("out/")', "overwrite");
  deepStrictEqual(filesIn("out"), ["part-000000.parquet"]);
});

test("reading makes a file removable only as one of its folder", async () => {
  put("d/lookup.csv", "v\n1\n");
  for (const source of ['"d/lookup.csv"', '"*/lookup.csv"', '"."']) {
    assert.match(await refusal('csv("d/")', "overwrite", `rows([{v: 1}]) | join(csv(${source}), on: v)`), "lookup.csv");
  }
  await write('csv("d/*.csv")', 'csv("d/")', "overwrite");
  await write('csv("d/part-000000.csv")', 'parquet("d/")', "overwrite");
  deepStrictEqual(filesIn("d"), ["part-000000.parquet"]);
});

test("Dask's parts without a format's ending take no others beside them", async () => {
  for (const v of [0, 1]) put(`d/${v}.part`, `v\n${v}\n`);
  assert.match(await refusal('csv("d/")', "append"), "0.part, whose name doesn't tell its format");
  await write('csv("d/")', 'csv("d/")', "overwrite");
  await write("rows([{v: 2}])", 'csv("d/")', "append");
  assert.is(await read('csv("d/")'), "0,1,2");
});

test("a file's name agrees with its format", async () => {
  for (const target of [
    ...['csv("o.xlsx")', 'csv("o.PARQUET")', 'csv("o.json.gz")', 'parquet("o.csv")', 'parquet("o.parquet.gz")'],
    ...['arrow("o.parquet")', 'jsonl("o.csv")', 'csv("o.bz2")', 'csv("o.zip")', 'csv("o.csv.lz4")', 'csv("o.tar.gz")'],
    ...['csv("o.gz", compression: "none")', 'csv("o.zst", compression: "gzip")'],
  ]) {
    assert.is((await failureOf(program("range(1)", target))).code, "bad-target", target);
  }
  for (const target of [
    ...['csv("o.txt")', 'csv("o.dat")', 'csv("o.tsv")', 'csv("o")', 'jsonl("o.json")', 'text("o.csv")'],
    ...['parquet("v1.2")', 'parquet("o.parquet.gzip", compression: "gzip")', 'csv("o.xlsx.d/")', 'csv("o.csv.gzip")'],
  ]) {
    await write('rows([{v: "a"}])', target);
  }
  for (const [name, codec] of Object.entries({ "o.parquet.gz": "gzip", "o.parquet.zst": "zstd" })) {
    await write("rows([{v: 1}])", `parquet("c/${name}", compression: "${codec}")`);
  }
  assert.is(await read('parquet("c/")'), "1,1");
  assert.is(fs.readFileSync("o.csv.gzip").toString("hex", 0, 2), "1f8b");
});

test("new files and folders take the permissions of the old, and staging shows no more", async () => {
  const target = 'csv("t/", partition_by: [k])';
  await write("rows([{v: 1, k: 1}])", target);
  await write("rows([{v: 1}])", 'csv("one.csv")');
  for (const path of ["one.csv", "t/k=1/part-000000.csv"]) fs.chmodSync(path, 0o600);
  fs.chmodSync("t/k=1", 0o710);
  const staged: string[] = [];
  const look = (path: string) => staged.push(modeOf(path.replace(/[^/]*$/, "")));
  for (const [k, mode] of ["overwrite", "append", "overwrite_partitions"].entries()) {
    await beforeCreating(/\.tdq-/, look, () => write(`rows([{v: 2, k: 1}, {v: 3, k: ${k + 2}}])`, target, mode));
    const modes = fs.readdirSync("t", { recursive: true }).map((path) => modeOf(`t/${path}`));
    deepStrictEqual(new Set(modes), new Set(["600", "710"]), mode);
  }
  await beforeCreating(/\.tdq-/, look, () => write("rows([{v: 2}])", 'csv("one.csv")', "append"));
  deepStrictEqual([modeOf("one.csv"), staged], ["600", ["700", "700", "700", "700"]]);
});

test("a link to a file that doesn't exist yet stays a link", async () => {
  fs.symlinkSync("real.csv", "link.csv");
  await write("rows([{v: 1}])", 'csv("link.csv")', "overwrite");
  assert.is(fs.readFileSync("real.csv", "utf8"), "v\n1\n");
});

test("no mode writes at, in or above a table with a log", async () => {
  for (const [format, log] of [
    ["Delta Lake", "_delta_log/0.json"],
    ["Iceberg", "metadata/v1.metadata.json"],
    ["Hudi", ".hoodie/hoodie.properties"],
  ]) {
    enterScratch();
    put(`lake/t/${log}`, "{}");
    fs.symlinkSync("lake/t", "link");
    for (const mode of ["create", "append", "overwrite", "overwrite_partitions"]) {
      for (const path of ["lake/", "lake/t/", "link/data/"]) {
        assert.match(await refusal(`parquet("${path}", partition_by: [k])`, mode), format);
      }
    }
    assert.match(await refusal('parquet("lake/t/k=1/a.parquet")'), format);
    deepStrictEqual(filesIn("lake"), [`t/${log}`]);
  }
});

test("added parts come after those of other tools", async () => {
  for (const [i, names] of [
    ["part.2", "part.10"],
    ["part-00000-0f8fad5b-c000", "part-00001-0f8fad5b-c000"],
    ["part-0", "part-1"],
    ["data_0", "data_1"],
    ["sales9", "sales10"],
  ].entries()) {
    for (const [v, name] of names.entries()) put(`${i}/${name}.csv`, `v\n${v}\n`);
    for (const v of [2, 3]) await write(`rows([{v: ${v}}])`, `csv("${i}/")`, "append");
    assert.is(await read(`csv("${i}/")`), "0,1,2,3");
    const last = filesIn(String(i)).map((name) => fs.readFileSync(`${i}/${name}`, "utf8"));
    deepStrictEqual(last.slice(2), ["v\n2\n", "v\n3\n"]);
  }
});

test("a partition is replaced however another tool spelled its value", async () => {
  for (const folder of ["m=01/t=2024-01-02 03%3A00%3A00", "m=NULL/t=NULL"]) put(`t/${folder}/data_0.csv`, "v\n1\n");
  const rows = 'rows([{v: 2, m: 1, t: timestamp("2024-01-02T03:00:00")}, {v: 3, m: null, t: null}])';
  await write(rows, 'csv("t/", partition_by: [m, t])', "overwrite_partitions");
  assert.is(await read('csv("t/")'), "2,3");
});

test("a change to a Parquet folder leaves no stale summary", async () => {
  const target = 'parquet("t/", partition_by: [k])';
  await write("rows([{v: 1, k: 1}])", target);
  for (const [rows, place, mode] of [
    ["{v: 2, k: 2}", target, "append"],
    ["{v: 3, k: 2}", target, "overwrite_partitions"],
    ["{v: 4}", 'parquet("t/k=2/")', "append"],
    ["{v: 5}", 'parquet("t/k=1/part-000000.parquet")', "overwrite"],
    ["{v: 6}", 'parquet("t/k=1/extra.parquet")', "create"],
  ]) {
    put("t/_metadata", "PAR1");
    await write(`rows([${rows}])`, place, mode);
    assert.not.ok(fs.existsSync("t/_metadata"), place);
  }
  put("t/_spark_metadata/0", "");
  assert.match(await refusal(target, "append"), "Spark stream");
});

test("each folder gets one part with its rows in order, also when they spill", async () => {
  const rows = 'range(6000) | select(v = i, k = if(i % 50 == 0, null, i % 7), j = concat("j", i % 3))';
  await rowsOf(program(rows, 'csv("t/", partition_by: [k, j])'), { taskBytes: 20_000 });
  assert.is(filesIn("t").filter((name) => name.endsWith(".csv")).length, 24);
  assert.is(
    await read('csv("t/") | filter(k == 3 and j == "j1")'),
    await read(`${rows} | filter(k == 3 and j == "j1")`),
  );
  await write(
    'rows([{v: 1, d: duration("1mo")}, {v: 2, d: duration("30d")}, {v: 3, d: duration("1mo")}])',
    'csv("d/", partition_by: [d])',
  );
  assert.is(fs.readdirSync("d").filter((name) => name.startsWith("d=")).length, 2);
});

test("values that differ only in case get folders of their own where names ignore it", async () => {
  const spelling = new FolderSpelling(["k=ab", "k=a b"], [], true);
  deepStrictEqual(
    ["k=Ab/j=x", "k=ab/j=x", "k=ab/j=X", "k=Ab/j=x", "k=a%20b"].map((folder) => spelling.of(folder)),
    ["k=%41%62/j=x", "k=ab/j=x", "k=ab/j=%58", "k=%41%62/j=x", "k=a b"],
  );
  const target = 'csv("t/", partition_by: [v])';
  // A second name for the staging folder is how such a file system shows.
  const alias = (path: string) => {
    const [, home, name] = /(.*)\/(\.tdq-[^/]*)/.exec(path) ?? [];
    fs.symlinkSync(name, `${home}/${name.toUpperCase()}`);
  };
  await beforeCreating(/\.tdq-/, alias, () => write('rows([{i: 1, v: "a"}, {i: 2, v: "A"}])', target));
  deepStrictEqual(fs.readdirSync("t"), ["_tdq_keys", "v=%41", "v=a"]);
  assert.is(await read('csv("t/") | sort(i)'), "a,A");
});

test("a rewrite of its own input doesn't drop rows that were added meanwhile", async () => {
  for (const target of ['csv("t/")', 'csv("one.csv")']) {
    await write("rows([{v: 1}])", target);
    const append = () => write("rows([{v: 2}])", target, "append");
    assert.match(
      await beforeCreating(/manifest/, append, () => refusal(target, "overwrite", target)),
      "changed during",
    );
    assert.is(await read(target), "1,2");
  }
});

test("an append outlasts an overwrite, and one program may append twice", async () => {
  await write("rows([{v: 1}])", 'csv("t/")');
  const overwrite = () => write("rows([{v: 2}])", 'csv("t/")', "overwrite");
  await beforeCreating(/manifest/, overwrite, () => write("rows([{v: 3}])", 'csv("t/")', "append"));
  await rowsOf(`${program("rows([{v: 4}])", 'csv("t/")', "append")} `.repeat(2));
  assert.is(await read('csv("t/")'), "2,3,4,4");
});

test("the writes of a run don't look into each other's staging folders", async () => {
  const { readdirSync } = fs;
  let listings = 0;
  fs.readdirSync = ((...args: Parameters<typeof readdirSync>) => ++listings && readdirSync(...args)) as never;
  const program = Array.from({ length: 16 }, (_, i) => `from range(${i}) | write(csv("out/${i}.csv"))`).join("\n");
  await rowsOf(program).finally(() => Object.assign(fs, { readdirSync }));
  assert.is(filesIn("out").length, 16);
  assert.ok(listings < 16 * 16, `${listings} listings`);
});

test("a listing that a whole commit falls into is made again", async () => {
  const target = 'csv("t/", partition_by: [k])';
  await write("rows([{v: 1, k: 1}, {v: 2, k: 2}])", target);
  const { list } = localStorage;
  localStorage.list = async (folder, options) => {
    if (options?.prefix) return list(folder, options);
    localStorage.list = list;
    const early = (await list(folder, options)).filter(({ relative }) => relative.startsWith("k=1"));
    await write("rows([{v: 3, k: 1}, {v: 4, k: 2}])", target, "append");
    return [...early, ...(await list(folder, options)).filter(({ relative }) => relative.startsWith("k=2"))];
  };
  assert.is(await read('csv("t/")').finally(() => Object.assign(localStorage, { list })), "1,3,2,4");
  put("t/.tdq-00000000-1-ab/commit", JSON.stringify({ version: 1, kind: "swap", name: "k=1" }));
  assert.is(await read('csv("t/")'), "1,3,2,4");
});

test("the lock of a living process holds, however long it is silent", async () => {
  const staging = `t/.tdq-${thisMachine()}-${process.ppid}-ab`;
  put(`${staging}/lock-all-${startTime(process.ppid) ?? ""}-ab-0`, "");
  for (const [target, mode] of [
    ['csv("t/")', "overwrite"],
    ['csv("t/k=1/a.csv")', "create"],
  ]) {
    assert.match(await withRacingClock(() => refusal(target, mode)), `locked by process ${process.ppid}`);
  }
  assert.is(filesIn().length, 1);
});

test("a silent run elsewhere loses its lock, and a run that lost its lock doesn't commit", async () => {
  put("t/.tdq-00000000-1-ab/lock-all-1-ab-0", "");
  await withRacingClock(() => write("rows([{v: 1}])", 'csv("t/")', "append"));
  deepStrictEqual(stagingsIn("t"), []);
  const takeOver = (path: string) => fence(path.replace(/\/[^/]*$/, ""));
  for (const mode of ["append", "overwrite"]) {
    const message = await beforeCreating(/\/commit\./, takeOver, () => refusal('csv("t/")', mode, "rows([{v: 2}])"));
    assert.match(message, "took over its lock");
  }
  assert.is(await read('csv("t/")'), "1");
});

test("folders of another container stay until nothing has touched them for a week", async () => {
  const ended = spawnSync(process.execPath, ["-v"]).pid;
  const owners = [`00000000-${ended}-aa`, `00000000-${ended}-bb`, `${thisMachine()}-${ended}-cc`];
  for (const prefix of [".tdq-", "tdq-spill-"]) {
    for (const owner of owners) put(`${prefix}${owner}/rows`, "");
    fs.utimesSync(prefix + owners[1], 0, 0);
  }
  put(`${stagingName("dd")}/rows`, "");
  await write("range(1)", 'csv("a.csv")');
  await new SpillFolder(".").close();
  deepStrictEqual(fs.readdirSync("."), [`.tdq-${owners[0]}`, stagingName("dd"), "a.csv", `tdq-spill-${owners[0]}`]);
});

test("writes work under Node's permission model", () => {
  const dist = fileURLToPath(new URL("../../../../dist/", import.meta.url));
  const flag = process.allowedNodeEnvironmentFlags.has("--permission") ? "--permission" : "--experimental-permission";
  const flags = [flag, "--allow-fs-read=*", `--allow-fs-write=${process.cwd()}/*`, "--allow-worker"];
  put("t/part-0.csv", "i\n9\n");
  const text = [program("range(2)", 'csv("t/")', "overwrite"), program("range(2)", 'csv("a.csv")')].join(" ");
  const { status, stderr } = spawnSync(process.execPath, [...flags, `${dist}tdq.cjs`, "run", "-e", text]);
  assert.is(status, 0, String(stderr));
  deepStrictEqual(filesIn(), ["a.csv", "t/part-000000.csv"]);
});

test.run();
