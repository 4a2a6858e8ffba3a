import { deepStrictEqual } from "node:assert";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fence, recordCommit } from "../../../../runtime/io/commit/staging.js";
import { findFile, folderStorageFor, writeFile } from "../../../../runtime/io/index.js";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put, withRacingClock } from "../files/support.js";
import { type Call, MockS3, refusal } from "./mock.js";

let s3: MockS3;

const program = (value: number, path: string, mode: string) =>
  `from rows([{v: ${value}}], [{v: ${value + 1}}]) | write(csv("s3://${path}"), mode: "${mode}")`;
const write = (value: number, path: string, mode = "create") => rowsOf(program(value, path, mode));
const read = async (path: string) => (await rowsOf(`from csv("s3://${path}") | select(v)`)).join();
const DENIED = refusal(403, "AccessDenied", "Access Denied");

test.before.each(async () => {
  enterScratch();
  s3 = await MockS3.start();
});
test.after.each(() => s3.stop());

test("an object whose HEAD has no length is not empty", async () => {
  s3.put("zipped.csv", gzipSync("v\n1\n"), { "content-encoding": "gzip" });
  assert.is(await read("b/zipped.csv"), "1");
  assert.match((await failureOf(program(2, "b/zipped.csv", "append"))).message, "it is compressed otherwise");
  assert.is(await read("b/zipped.csv"), "1");
  s3.put("plain.csv", "v\n1\n");
  s3.put("empty.csv", "");
  s3.intercept = ({ method }, serve) => {
    const { status, headers } = method === "HEAD" ? serve() : { status: 0, headers: {} };
    return status === 200 ? { status, headers: { etag: String(headers?.etag) } } : undefined;
  };
  await write(2, "b/plain.csv", "append");
  assert.is(s3.textOf("plain.csv"), "v\n1\n2\n3\n");
  assert.is((await findFile("s3://b/empty.csv"))?.size, 0);
});

test("racing writes neither lose nor mix rows, whatever the service makes of conditions", async () => {
  for (const [conditions, name, mode] of [
    ["honoured", "a.csv", "create"],
    ["honoured", "a.csv", "append"],
    ["ignored", "a.csv", "append"],
    ["honoured", "t/", "create"],
    ["honoured", "t/", "overwrite"],
    ["refused", "t/", "overwrite"],
    ["ignored", "t/", "append"],
  ] as const) {
    s3.conditions = conditions;
    const before = mode === "append" ? [await read(`b/${name}`)] : [];
    const outcomes = await Promise.allSettled([10, 20].map((value) => write(value, `b/${name}`, mode)));
    const won = ["10,11", "20,21"].filter((_, i) => outcomes[i].status === "fulfilled");
    const allowed = mode === "overwrite" ? won : [won, won.toReversed()].map((rows) => [...before, ...rows].join());
    assert.ok(won.length > 0 && allowed.includes(await read(`b/${name}`)), `${mode} ${name}`);
    if (mode === "create" || name === "t/") assert.is(won.length, mode === "create" ? 1 : 2, `${mode} ${name}`);
  }
  assert.not.match(s3.keys().join(), ".tdq-");
});

test("racing merges leave one row for each key", async () => {
  const merge = (rows: string) =>
    rowsOf(`from rows([${rows}]) | write(parquet("s3://b/t/", partition_by: [k]), mode: "merge", key: [id])`);
  await merge("{id: 1, k: 1}, {id: 2, k: 1}, {id: 3, k: 2}");
  await Promise.all([merge("{id: 1, k: 3}, {id: 4, k: 3}"), merge("{id: 3, k: 1}, {id: 4, k: 3}")]);
  assert.is((await rowsOf('from parquet("s3://b/t/") | sort(id)')).join(" "), "1,3 2,1 3,1 4,3");
  assert.not.match(s3.keys().join(), ".tdq-");
});

test("a file that another program writes at the last moment is kept", async () => {
  s3.put("append.csv", "v\n1\n");
  for (const mode of ["create", "append"]) {
    s3.intercept = ({ method, key }) => void (method === "PUT" && key === `${mode}.csv` && s3.put(key, "v\n9\n"));
    assert.match((await failureOf(program(2, `b/${mode}.csv`, mode))).message, /already exists|changed during/);
    assert.is(s3.textOf(`${mode}.csv`), "v\n9\n");
  }
  s3.put("large", Buffer.alloc(9 << 20));
  s3.intercept = ({ query }) => void (query.has("partNumber") && s3.put("taken", "theirs"));
  const storage = await folderStorageFor("s3://b");
  assert.not.ok(await storage.moveIf("s3://b/large", "s3://b/taken", undefined));
  assert.ok(await storage.moveIf("s3://b/large", "s3://b/free", undefined));
  deepStrictEqual([s3.textOf("taken"), s3.objects.get("free")?.bytes.length], ["theirs", 9 << 20]);
});

test("a large object is uploaded in parts, and a failed upload is aborted", async () => {
  const bytes = Buffer.alloc(9 << 20, "abcdefg");
  const uploadCalls: string[] = [];
  s3.intercept = ({ method, query }) => void (query.has("uploadId") && uploadCalls.push(method));
  await writeFile("s3://b/large", true, (sink) => sink.write(bytes));
  assert.ok(s3.objects.get("large")?.bytes.equals(bytes));
  deepStrictEqual(uploadCalls.splice(0), ["PUT", "PUT", "POST"]);
  const failing = writeFile("s3://b/failed", true, (sink) => sink.write(bytes).then(() => Promise.reject("stop")));
  assert.is(await failing.catch((reason) => reason), "stop");
  deepStrictEqual([uploadCalls, s3.objects.has("failed")], [["PUT", "DELETE"], false]);
});

test("a conditional write that conflicts, or whose answer is lost, happens once", async () => {
  s3.put("a.csv", "v\n1\n");
  let puts = 0;
  s3.intercept = ({ method, key }, serve) => {
    if (method !== "PUT" || key !== "a.csv" || ++puts > 2) return undefined;
    return puts === 1 ? refusal(409, "ConditionalRequestConflict") : serve() && refusal(500, "InternalError");
  };
  await write(2, "b/a.csv", "append");
  assert.is(s3.textOf("a.csv"), "v\n1\n2\n3\n");
});

test("a silent run loses its lock, and can't commit afterwards", async () => {
  const staging = "t/.tdq-00000000-1-ab";
  s3.put(`${staging}/lock-all-1-ab-0`, "");
  await withRacingClock(() => write(1, "b/t/"));
  assert.not.ok(await recordCommit(`s3://b/${staging}`, { kind: "moves", moves: [], removes: [] }));
  const isRecord = ({ method, key }: Call) => method === "PUT" && key.endsWith("/commit");
  s3.intercept = async (call) => {
    if (!isRecord(call)) return undefined;
    s3.intercept = () => undefined;
    await fence(`s3://b/${call.key.replace("/commit", "")}`);
    return undefined;
  };
  assert.is((await failureOf(program(5, "b/t/", "overwrite"))).code, "lock-lost");
  assert.is(await read("b/t/"), "1,2");
});

test("credentials that are limited to a prefix read and write in it", async () => {
  s3.intercept = ({ method, key, prefix }) => {
    if (!(prefix ?? key).startsWith("sales/") || key === "sales/secret.csv") return DENIED;
    return prefix === undefined && ["HEAD", "GET"].includes(method) && !s3.objects.has(key) ? DENIED : undefined;
  };
  await rowsOf('from rows([{v: 1, k: 1}]) | write(csv("s3://b/sales/", partition_by: [k]))');
  await write(2, "b/sales/k=2/a.csv");
  for (const path of ["sales/", "sales", "sales/*/*.csv", "sales/**"]) assert.is(await read(`b/${path}`), "1,2,3");
  assert.match((await failureOf('from csv("s3://b/sales/no.csv")')).message, "doesn't exist");
  s3.put("sales/secret.csv", "v\n1\n");
  for (const path of ["sales/secret.csv", "costs/"]) {
    const { message, hint } = await failureOf(`from csv("s3://b/${path}")`);
    assert.match(`${message} ${hint}`, /access denied.*s3:GetObject/);
  }
});

test("a public bucket needs no credentials", async () => {
  delete process.env.AWS_ACCESS_KEY_ID;
  s3.put("open/a.csv", "v\n1\n");
  s3.intercept = ({ method, headers }) => (headers.authorization || method === "PUT" ? DENIED : undefined);
  assert.is(await read("b/open/"), "1");
  assert.match((await failureOf(program(1, "b/open/b.csv", "create"))).hint, "no AWS credentials were found");
});

test("a directory bucket gets only prefixes that end in a slash", async () => {
  const session = `<Credentials><SessionToken>t</SessionToken><SecretAccessKey>s</SecretAccessKey>
    <AccessKeyId>a</AccessKeyId><Expiration>2999-01-01T00:00:00Z</Expiration></Credentials>`;
  const isPartial = ({ prefix }: Call) => /[^/]$/.test(prefix ?? "");
  s3.intercept = (call) => {
    if (call.query.has("session")) return { status: 200, body: `<Result>${session}</Result>` };
    return isPartial(call) ? refusal(400, "InvalidRequest") : undefined;
  };
  for (const bucket of ["d--use1-az4--x-s3", "alias"]) {
    await write(1, `${bucket}/t/`, "overwrite");
    await write(3, `${bucket}/t/z.csv`);
    deepStrictEqual([await read(`${bucket}/t/`), await read(`${bucket}/t/part-*`)], ["1,2,3,4", "1,2"]);
    s3.objects.clear();
  }
  assert.not.ok(s3.calls.some((call) => call.bucket !== "alias" && isPartial(call)));
});

test("a glob lists only what can match", async () => {
  const keys = [
    "2024-01.csv",
    "2024-02/a.csv",
    "2024-02/deep/b.csv",
    "2025-01.csv",
    "2025-02/a.csv",
    "2025-02/deep/b.csv",
  ];
  for (const [v, key] of keys.entries()) s3.put(key, `v\n${v}\n`);
  for (const [glob, listed, values] of [
    ["*.csv", [0, 3], "0,3"],
    ["2024-*.csv", [0], "0"],
    ["*4-02/*.csv", [0, 1, 3], "1"],
    ["2025*/**/b.csv", [3, 4, 5], "5"],
    ["{2024-02/deep,2025-02}/*.csv", [0, 1, 2, 3, 4, 5], "2,4"],
  ] as const) {
    s3.listed.clear();
    assert.is(await read(`b/${glob}`), values);
    deepStrictEqual([...s3.listed].map((key) => keys.indexOf(key)).sort(), listed, glob);
  }
});

test("a reader waits for a commit under way, and writes nothing", async () => {
  await write(1, "b/t/");
  let reading: Promise<string> | undefined;
  let resume = () => {};
  const isPart = ({ key }: Call) => key.startsWith("t/part-");
  s3.intercept = async (call) => {
    if (call.prefix?.endsWith("/lock-")) resume();
    if (call.method !== "DELETE" || !isPart(call) || reading) return undefined;
    reading = read("b/t/");
    await new Promise<void>((resolve) => (resume = resolve));
    return undefined;
  };
  await write(3, "b/t/", "overwrite");
  assert.is(await reading, "3,4");
  assert.is(s3.calls.filter((call) => call.method === "DELETE" && isPart(call)).length, 2);
});

test("a profile's region and endpoint are used", async () => {
  s3.put("a.csv", "v\n1\n");
  const keys = "aws_access_key_id = a\naws_secret_access_key = b";
  const endpoint = s3.endpoint.replace("127.0.0.1", "localhost");
  put("config", `[profile one]\nregion = eu-north-1\n${keys}\n[profile two]\nendpoint_url = ${endpoint}\n${keys}\n`);
  delete process.env.AWS_ACCESS_KEY_ID;
  Object.assign(process.env, { AWS_CONFIG_FILE: `${process.cwd()}/config`, AWS_PROFILE: "one" });
  assert.is(await read("bucket/a.csv"), "1");
  assert.match(s3.calls[0].headers.authorization ?? "", "/eu-north-1/s3/");
  process.env.AWS_PROFILE = "two";
  delete process.env.AWS_ENDPOINT_URL;
  assert.is(await read("bucket/a.csv"), "1");
  Object.assign(process.env, { AWS_ENDPOINT_URL: s3.endpoint, AWS_PROFILE: "tow" });
  assert.match((await failureOf('from csv("s3://bucket/a.csv")')).message, "profile tow doesn't exist");
});

test("a refusal says what is wrong", async () => {
  for (const [status, code, message] of [
    [400, "ExpiredToken", "have expired"],
    [403, "InvalidAccessKeyId", "doesn't know the access key"],
    [403, "SignatureDoesNotMatch", "secret key"],
    [404, "NoSuchBucket", "bucket doesn't exist"],
  ] as const) {
    s3.intercept = () => refusal(status, code);
    for (const text of ['from csv("s3://b/a.csv")', program(1, "b/t/", "create")]) {
      assert.match((await failureOf(text)).message, message);
    }
  }
  s3.put("a.csv", "v\n1\n");
  s3.intercept = ({ method, key }) => (method === "GET" && key ? refusal(403, "InvalidObjectState") : undefined);
  assert.match((await failureOf('from csv("s3://b/a.csv")')).message, "is archived");
});

test("no write touches a Delta table", async () => {
  s3.put("lake/t/_delta_log/0.json", "{}");
  for (const path of ["lake/", "lake/t/", "lake/t/y=1/", "lake/t/y=1/a.csv"]) {
    assert.match((await failureOf(program(1, `b/${path}`, "append"))).message, "Delta Lake");
  }
  assert.is(s3.objects.size, 1);
});

test.run();
