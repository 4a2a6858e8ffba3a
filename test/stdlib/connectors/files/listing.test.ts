import { deepStrictEqual, match, ok, rejects } from "node:assert";
import fs from "node:fs";
import { test } from "uvu";
import { listSnapshot } from "../../../../runtime/io/commit/snapshot.js";
import { listFiles } from "../../../../runtime/io/listing.js";
import { absolutePath } from "../../../../runtime/io/paths.js";
import { tableAround, tableOfFiles, tablesIn } from "../../../../runtime/io/table-formats.js";
import { failureOf, optionsOf, queryOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put } from "./support.js";

const LOGS = {
  "Delta Lake": "_delta_log/00000000000000000000.json",
  Iceberg: "metadata/00001-5f1c2a9e-0b7d-4c11-9a55-3e0d6f7b8c21.metadata.json",
  Hudi: ".hoodie/hoodie.properties",
};

async function namesOf(...paths: string[]) {
  return (await listFiles(paths, { extensions: [".parquet"] })).files.map(({ name }) => name);
}

function putAll(...paths: string[]) {
  for (const path of paths) put(path, "");
}

test.before.each(enterScratch);

for (const [format, log] of Object.entries(LOGS)) {
  test(`no folder or glob gives the files of a table of ${format}`, async () => {
    putAll(`lake/t/${log}`, "lake/t/data/y=1/a.parquet", "lake/plain/b.parquet", "farm/c.parquet", "nest/c.parquet");
    fs.symlinkSync("lake/t/data/y=1", "link");
    fs.symlinkSync("../lake/t/data/y=1/a.parquet", "farm/a.parquet");
    fs.symlinkSync("../lake/t/data", "nest/inner");
    const folders = ["lake", "lake/t/", "lake/t/data/y=1", "link", "farm", "nest"];
    for (const path of [...folders, "lake/**/*.parquet", "lake/*/*/*/a.*", "lake/t/data/y=1/*", "link/*"]) {
      await rejects(namesOf(path), new RegExp(`${format} table`), path);
    }
    deepStrictEqual(await namesOf("lake/*/b.parquet"), ["lake/plain/b.parquet"]);
    deepStrictEqual(await namesOf("lake/t/data/y=1/a.parquet"), ["lake/t/data/y=1/a.parquet"]);
    deepStrictEqual(await namesOf(`lake/t/${log.replace(/\/.*/, "/*")}`), [`lake/t/${log}`]);
    deepStrictEqual((await tableAround(absolutePath("link/new/part.parquet")))?.format, format);
    deepStrictEqual(tablesIn("s3://b", [`t/${log}`, "t/a.parquet"]), [{ format, root: "s3://b/t" }]);
  });
}

test("a folder named metadata makes no table", async () => {
  putAll("d/metadata/survey.metadata.json", "d/data/a.parquet");
  deepStrictEqual(await namesOf("d"), ["d/data/a.parquet"]);
});

test("folders that start with _ are left out, unless they are keys or are named", async () => {
  putAll("d/_a.parquet", "d/_k=1/a.parquet", "d/_k=1/_tmp/a.parquet", "d/_old/_a.parquet", "d/_tdq_k=1/a.parquet");
  const data = ["d/_a.parquet", "d/_k=1/a.parquet", "d/_tdq_k=1/a.parquet"];
  deepStrictEqual(await namesOf("d"), data);
  deepStrictEqual(await namesOf("d/**/*.parquet"), data);
  deepStrictEqual(await namesOf("d/_k=*/**"), ["d/_k=1/a.parquet"]);
  deepStrictEqual(await namesOf("d/**/_a.parquet"), ["d/_a.parquet"]);
  for (const path of ["d/_old", "d/_old/*", "*/_old/*", "d/{x,_old}/*"]) {
    deepStrictEqual(await namesOf(path), ["d/_old/_a.parquet"]);
  }
});

test("a skipped folder that holds wanted files is named", async () => {
  putAll("u/ann/x.csv", "u/_bob/x.csv", "u/_bob/y.csv", "u/_eve/z.md", "u/_temporary/x.csv", "u/.git/_a/x.csv");
  for (const path of ["u/*/x.csv", "u/**/x.csv", "u/"]) {
    deepStrictEqual((await listFiles([path], { extensions: [".csv"] })).skippedFolders, ["u/_bob/"], path);
  }
  put("u/ann/x.csv", "v\n1\n");
  const warnings: string[] = [];
  await queryOf('from csv("u/*/x.csv")').compute({
    ...optionsOf({}),
    onWarning: ({ message }) => warnings.push(message),
  });
  deepStrictEqual(warnings, ["skipped u/_bob/, as it starts with _"]);
  await rejects(namesOf("u/*/y.csv"), /no file matches \S+ outside u\/_bob\/, which is skipped/);
  deepStrictEqual(await namesOf("u/{*,_*}/y.csv"), ["u/_bob/y.csv"]);
});

test("a Spark stream's folder is refused in any format", async () => {
  putAll("s/_spark_metadata/0", "s/k=1/part-0.csv", "s/notes/a.csv");
  for (const path of [".", "s", "s/k=1/", "s/k=*/*.csv"]) await rejects(namesOf(path), /Spark streaming table/, path);
  deepStrictEqual(await namesOf("s/notes", "s/k=1/part-0.csv"), ["s/k=1/part-0.csv", "s/notes/a.csv"]);
  match((await failureOf('from range(1) | write(csv("s/k=1/a.csv"))')).message, /Spark streaming table/);
});

test("numbers in names sort by value, and a list gives all that each entry matches", async () => {
  const names = ["m=2/part.0", "m=2/part.02", "m=2/part.2", "m=2/part.10", "m=10/part.1"].map((name) => `d/${name}`);
  putAll(...names);
  deepStrictEqual(await namesOf("d"), names);
  deepStrictEqual(await namesOf("d/m=10/part.1", "d/m=2/*", "d/m=10/"), [...names, names[4]]);
});

test("a file that may hold rows is read or refused, whatever its name", async () => {
  for (const format of ["csv", "jsonl", "parquet", "arrow"]) {
    const from = `from ${format}("${format}/")`;
    await rowsOf(`from rows([{v: 1}]) | write(${format}("${format}/a.${format}"))
      from rows([{v: 2}]) | write(${format}("b.${format}"))`);
    const other = fs.readFileSync(`b.${format}`);
    for (const name of ["b_0", `a.${format}.bak`]) put(`${format}/${name}`, other);
    for (const name of ["README.txt", "LICENSE", "plot.png", `a.${format}.zip`]) put(`${format}/${name}`, "words\n");
    deepStrictEqual(await rowsOf(from), [[1], [2]]);
    for (const [name, content] of [
      ["c.export", other],
      [`c.${format}.bz2`, "BZh"],
      [`a.${format}.1`, "3"],
      ["part-00001", "3"],
      ["0.part", "3"],
    ] as const) {
      put(`${format}/${name}`, content);
      match((await failureOf(from)).message, new RegExp(`${name} may hold rows`));
      fs.rmSync(`${format}/${name}`);
    }
  }
});

test("an abort ends a listing, and the search for tables around its files", async () => {
  putAll(...Array.from({ length: 600 }, (_, i) => `d/${i}.csv`));
  const controller = new AbortController();
  const { signal } = controller;
  let seen = 0;
  const wanted = (): boolean => {
    controller.abort(new Error("enough"));
    return ++seen > 0;
  };
  await rejects(listSnapshot(absolutePath("d"), { wanted, signal }), /enough/);
  ok(seen < 600, `${seen} files`);
  const { files } = await listFiles(["d/0.csv"], { extensions: [] });
  await rejects(tableOfFiles(absolutePath("d"), files, [], new Set(), signal), /enough/);
});

test.run();
