import { deepStrictEqual, ok, rejects } from "node:assert";
import { test } from "uvu";
import { listFiles } from "../../../../runtime/io/listing.js";
import { rowsOf } from "../../../support/queries.js";
import {
  add,
  dataFile,
  field,
  linesOf,
  logName,
  metaData,
  protocol,
  storedVector,
  vectorBytes,
} from "../delta/tables.js";
import { MockS3, refusal } from "./mock.js";

const LOGS = {
  "Delta Lake": "_delta_log/0.json",
  Iceberg: "metadata/v2.metadata.json",
  Hudi: ".hoodie/hoodie.properties",
  "Spark streaming": "_spark_metadata/0",
};

let s3: MockS3;

async function namesOf(path: string) {
  return (await listFiles([`s3://b/${path}`], { extensions: [".parquet"] })).files.map(({ name }) => name);
}

test.before.each(async () => {
  s3 = await MockS3.start();
});
test.after.each(() => s3.stop());

test("no folder or glob on S3 gives the files of a table", async () => {
  for (const [format, log] of Object.entries(LOGS)) {
    s3.objects.clear();
    for (const key of [`t/${log}`, "t/d=1/a.parquet", "plain/b.parquet"]) s3.put(`lake/${key}`, "rows");
    for (const path of ["lake/", "lake/t/d=1/", "lake/*/*/*.parquet", "lake/t*/d=1/a.*", "lake/t/d*/*"]) {
      await rejects(namesOf(path), new RegExp(`${format} table`), path);
    }
    deepStrictEqual(await namesOf("lake/*/b.parquet"), ["s3://b/lake/plain/b.parquet"]);
  }
});

test("a Delta table is read through its log, which spares the requests for other files", async () => {
  const { name, content, deletionVector } = storedVector(vectorBytes([0]), 1);
  const actions = [
    protocol("deletionVectors"),
    metaData([field("id", "integer")]),
    add("s3a://b/t/a%20b.parquet", { deletionVector }),
    add("file:/local.parquet", { stats: { minValues: { id: 10 } } }),
  ];
  s3.put(`t/${logName(0)}`, linesOf(actions));
  s3.put("t/a b.parquet", Buffer.from(dataFile({ id: [1, 2] })));
  s3.put(`t/${name}`, content);
  deepStrictEqual(await rowsOf('from "s3://b/t" | filter(id < 10)'), [[2]]);
  await rejects(rowsOf('from delta("s3://b/t/")'), /another kind of storage/);
});

test("folders above that may not be listed count as no table", async () => {
  s3.put("sales/eu/a.parquet", "rows");
  s3.intercept = ({ key, prefix }) => ((prefix ?? key).startsWith("sales/") ? undefined : refusal(403, "AccessDenied"));
  deepStrictEqual(await namesOf("sales/eu/"), ["s3://b/sales/eu/a.parquet"]);
});

test("an abort ends a listing at its next page", async () => {
  const [controller, reason] = [new AbortController(), new Error("enough")];
  const page = "<ListBucketResult><NextContinuationToken>more</NextContinuationToken></ListBucketResult>";
  let pages = 0;
  s3.intercept = ({ prefix }) => {
    if (prefix !== "t/a") return undefined;
    if (++pages === 1) controller.abort(reason);
    return { status: 200, body: page };
  };
  await rejects(listFiles(["s3://b/t/a*"], { extensions: [], signal: controller.signal }), (error) => error === reason);
  deepStrictEqual(pages, 1);
});

test("many folders cost few requests", async () => {
  const folders = Array.from({ length: 20 }, (_, i) => `lake/t/d${i}/`);
  for (const folder of [...folders, "lake/t/_old/"]) s3.put(`${folder}a.parquet`, "rows");
  const { files, skippedFolders } = await listFiles(["s3://b/lake/t/*/a.parquet"], { extensions: [] });
  deepStrictEqual([files.length, skippedFolders], [20, ["s3://b/lake/t/_old/"]]);
  ok(s3.calls.length < folders.length, `${s3.calls.length} requests`);
  s3.calls.length = 0;
  await listFiles(
    folders.map((folder) => `s3://b/${folder}`),
    { extensions: [".parquet"] },
  );
  const probes = s3.calls.flatMap(({ prefix }) => (prefix?.includes("_delta_log") ? prefix : []));
  deepStrictEqual(probes.sort(), ["_delta_log/", "lake/_delta_log/", "lake/t/_delta_log/"]);
});

test("folders are listed one by one where a flat listing is long or isn't allowed", async () => {
  for (let i = 0; i < 10; i++) s3.put(`t/d${i}/a.parquet`, "rows");
  const long = "<ListBucketResult><NextContinuationToken>more</NextContinuationToken></ListBucketResult>";
  for (const answer of [{ status: 200, body: long }, refusal(403, "AccessDenied")]) {
    s3.intercept = ({ prefix, query }) => (prefix === "t/d" && !query.has("delimiter") ? answer : undefined);
    deepStrictEqual((await namesOf("t/d*/a.parquet")).length, 10);
  }
});

test.run();
