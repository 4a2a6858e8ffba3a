// Against a real server, whose time zone and date style are not the client's.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";
import pg from "pg";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { stagePostgres } from "../../../../runtime/formats/postgres/stage.js";
import { Region } from "../../../../runtime/kernels/heap.js";
import { columnFromValues } from "../../../../runtime/vector/builder/index.js";
import { formatSchema, INT } from "../../../../runtime/vector/types.js";
import { Client, env, postgres, range } from "../../../../stdlib/index.js";
import { clusterClient, until } from "../../../runtime/backends/dask/cluster.js";
import { failLoudly } from "../../../support/hooks.js";
import { explainOf, failureOf, jsonRows, optionsOf, queryOf, rowsOf } from "../../../support/queries.js";
import { EXTREMES, testAnyDatabase } from "./any-database.js";
import { freePort, HOST, Relay, TestServer } from "./postgres-server.js";

process.env.TZ = "Pacific/Auckland";
const SETTINGS = {
  timezone: "Asia/Tokyo",
  datestyle: "SQL,DMY",
  intervalstyle: "sql_standard",
  ssl: "on",
  fsync: "off",
};
const PASSWORD = "p@ss/w:rd 42";
const SMALL = { partitionSize: "200kB" };

let server: TestServer;
let relay: Relay;
const at = (address: string, options: string): string => `postgres(${JSON.stringify(address)}, ${options})`;
const call = (options: string): string => at(server.address(), options);
const table = (name: string): string => call(`table: ${JSON.stringify(name)}`);
const cell = async (sql: string): Promise<string | null> => (await server.rows(sql))[0][0];
const computed = (program: string) => queryOf(program).compute(optionsOf());
const leftovers = async (): Promise<number> =>
  Number(await cell("SELECT count(*) FROM pg_tables WHERE tablename LIKE 'tdq%'"));
const disconnected = () =>
  until(
    "tdq to hang up",
    async () => (await cell("SELECT count(*) FROM pg_stat_activity WHERE application_name = 'tdq'")) === "0",
  );

const untilWaiting = (event: string) =>
  until(event, async () => (await cell(`SELECT count(*) FROM pg_stat_activity WHERE wait_event = '${event}'`)) !== "0");

async function withVariables<Result>(variables: Record<string, string>, work: () => Promise<Result>): Promise<Result> {
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
  }
}

async function otherClient(): Promise<pg.Client> {
  const client = new pg.Client(server.address());
  await client.connect();
  return client;
}

test.before(
  failLoudly(async () => {
    server = await TestServer.start(SETTINGS);
    relay = await Relay.to(server);
    await server.rows(`
      CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
      CREATE USER ann PASSWORD '${PASSWORD}'; CREATE USER secure PASSWORD 'tls';
      CREATE TABLE big AS SELECT i AS id, 1 AS v, repeat('x', 40) AS pad FROM generate_series(1, 20000) AS i`);
  }),
);
test.before.each(() => relay.reset());
test.after(() => server.stop());

testAnyDatabase(test, { call, rows: (sql) => server.rows(sql), caseless: "caseless", leftovers });

test("every type of the server is read exactly, and written back into its column", async () => {
  await server.rows(`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE TYPE pair AS (a int, b text);
    CREATE DOMAIN price AS numeric(6, 2); CREATE DOMAIN tags AS text[]`);
  const id = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11";
  const cases: [declared: string, literal: string, type: string, json: string][] = [
    ["smallint", "-32768", "int", "-32768"],
    ["integer", "2147483647", "int", "2147483647"],
    ["bigint", "-9223372036854775808", "int64", "-9223372036854775808"],
    ["oid", "4294967295", "int", "4294967295"],
    ["real", "0.5", "float", "0.5"],
    ["float8", "-0", "float", "-0.0"],
    [
      "numeric(38, 10)",
      "-1234567890123456789012345678.0123456789",
      "decimal(38, 10)",
      "-1234567890123456789012345678.0123456789",
    ],
    ["numeric(5, 5)", "0.00001", "decimal(5, 5)", "0.00001"],
    ["numeric(20, 0)", "10000000000000000000", "decimal(20, 0)", "10000000000000000000"],
    ["numeric", "12.3450", "decimal(38, 4)", "12.3450"],
    ["numeric", "NaN", "string", '"NaN"'],
    ["numeric(50, 0)", "1e45", "string", `"1${"0".repeat(45)}"`],
    ["money", "12.34", "decimal(38, 2)", "12.34"],
    ["price", "12.3", "decimal(6, 2)", "12.30"],
    ["boolean", "t", "bool", "true"],
    ["varchar(3)", "é😀", "string", '"é😀"'],
    ["char(4)", "ab", "string", '"ab"'],
    ["bytea", "\\x00ff", "bytes", '"AP8="'],
    ["uuid", id, "string", `"${id}"`],
    ["json", '{"b": 1,  "a": 12345678901234567890}', "string", JSON.stringify('{"b": 1,  "a": 12345678901234567890}')],
    ["jsonb", "[1,null]", "string", '"[1, null]"'],
    ["mood", "ok", "string", '"ok"'],
    ["pair", "(1,x)", "string", '"(1,x)"'],
    ["int4range", "[1,5)", "string", '"[1,5)"'],
    ["bit(3)", "101", "string", '"101"'],
    ["point", "(1,2)", "string", '"(1,2)"'],
    ["timetz", "09:30+02", "string", '"09:30:00+02"'],
    ["date", "2024-01-01", "date", '"2024-01-01"'],
    ["date", "0001-01-01 BC", "date", '"0000-01-01"'],
    ["time", "23:59:59.999999", "time", '"23:59:59.999999"'],
    ["timestamp", "2024-01-01 00:30:00.000001", "timestamp", '"2024-01-01T00:30:00.000001Z"'],
    ["timestamptz", "2024-01-01 00:30:00+09", "timestamp", '"2023-12-31T15:30:00Z"'],
    ["timestamptz", "3000-01-01 00:00:00.000001+00", "timestamp", '"3000-01-01T00:00:00.000001Z"'],
    ["interval", "P1Y2M3DT4.5S", "duration", '"P1Y2M3DT4.5S"'],
    ["int[]", "{1,NULL,3}", "list(int)", "[1,null,3]"],
    ["int[]", "{}", "list(int)", "[]"],
    ["bigint[]", "[5:5]={9007199254740993}", "list(int64)", "[9007199254740993]"],
    ["int[][]", "{{1,2},{3,NULL}}", "list(list(int))", "[[1,2],[3,null]]"],
    ["tags", '{"a,b","",NULL}', "list(string)", '["a,b","",null]'],
    ["uuid[]", `{${id},NULL}`, "list(string)", `["${id}",null]`],
    ["mood[]", "{sad}", "list(string)", '["sad"]'],
    ["jsonb[]", '{"{}"}', "list(string)", '["{}"]'],
    ["numeric[]", "{1.5,2.25}", "list(decimal(38, 2))", "[1.50,2.25]"],
    ["price[]", "{1.5}", "list(decimal(6, 2))", "[1.50]"],
    ["timestamp[]", '{"2024-01-01 00:00"}', "list(timestamp)", '["2024-01-01T00:00:00Z"]'],
    ["interval[]", "{P1D}", "list(duration)", '["P1D"]'],
  ];
  const columns = cases.map(([declared], i) => `c${i} ${declared}`);
  await server.rows(`CREATE TABLE typed (${columns}); CREATE TABLE copied (${columns});
    INSERT INTO typed VALUES (${cases.map(([, literal]) => `'${literal}'`)}); INSERT INTO typed DEFAULT VALUES`);
  await rowsOf(`from ${table("typed")} | write(${table("copied")}, mode: "append")`);
  // With a parameter, rows come as a plain result instead of through COPY.
  for (const source of [
    table("typed"),
    table("copied"),
    call('query: "SELECT * FROM typed WHERE $1", params: [true]'),
  ]) {
    const result = await computed(`from ${source}`);
    assert.equal(jsonRows(result), [cases.map(([, , , json]) => json), cases.map(() => "null")]);
    if (!source.includes("query"))
      assert.is(formatSchema(result.schema), `{${cases.map(([, , type], i) => `c${i}: ${type}`).join(", ")}}`);
    else break;
  }
  for (const condition of [
    `c18 == "${id}"`,
    `c18 != "${id.toUpperCase()}"`,
    'c21 < "sad"',
    'c16 != "ab "',
    "c4 == 0.5",
    "c22 is not null",
  ])
    assert.equal(await rowsOf(`from ${table("typed")} | filter(${condition}) | agg(n = count())`), [[1]], condition);
});

test("every type of tdq's comes back as it was written", async () => {
  const lists = "derive(ls = [s, null], lm = [m], lt = if(b, [t, t], null), lu = [u], lb = if(b, [b], []))";
  await rowsOf(`from ${EXTREMES} | ${lists} | write(${table("extremes")})`);
  assert.equal(
    jsonRows(await computed(`from ${table("extremes")}`)),
    jsonRows(await computed(`from ${EXTREMES} | ${lists}`)),
  );
  const printed = "SELECT m, to_json(d), to_json(t AT TIME ZONE 'UTC'), u = 'P1M2DT0.000003S' FROM extremes LIMIT 1";
  assert.equal(await server.rows(printed), [
    ["99999999999999999999999999999999999.999", '"2024-02-29"', '"2024-03-10T02:30:00.000001"', "t"],
  ]);
  const nested =
    'rows([{r: {a: 1, b: "x"}, l: [[1], [2, 3]], n: null, t: timestamp("2024-01-01T00:00:00.000001Z", 9)}])';
  await rowsOf(`from ${nested} | write(${table("nested")})`);
  assert.equal(jsonRows(await computed(`from ${table("nested")}`)), [
    [JSON.stringify('{"a": 1, "b": "x"}'), '"[[1], [2, 3]]"', "null", '"2024-01-01T00:00:00.000001Z"'],
  ]);
});

test("decimals of every size and scale agree with the server's text", async () => {
  const scales = [0, 1, 2, 3, 4, 5, 17, 37, 38];
  const digits = "left(repeat((i * 7919)::text || '0000', 9), 1 + i % 38)::numeric * (1 - i % 2 * 2)";
  await server.rows(`CREATE TABLE scaled AS SELECT ${scales.map((s) => `(${digits} * 1e-${s})::numeric(38, ${s}) AS s${s}`)}
    FROM generate_series(0, 400) AS i`);
  assert.equal(await rowsOf(`from ${table("scaled")}`), await server.rows("TABLE scaled"));
  await rowsOf(`from ${table("scaled")} | write(${table("rescaled")})`);
  assert.equal(await server.rows("TABLE rescaled"), await server.rows("TABLE scaled"));
});

test("a numeric without a scale widens for a late row", async () => {
  await server.rows(
    "CREATE TABLE late AS SELECT CASE i WHEN 15000 THEN 0.125 ELSE 1 END AS n FROM generate_series(1, 15000) AS i",
  );
  assert.equal(await rowsOf(`from ${table("late")} | agg(n = sum(n))`), [["14999.125"]]);
  assert.equal(await rowsOf(`from ${table("late")} | filter(n < 1)`), [["0.125"]]);
  assert.equal(await rowsOf(`from ${call('table: "late", schema: {n: float}')} | agg(n = sum(n))`), [[14999.125]]);
});

test("what a type can't hold is an error that names the column", async () => {
  for (const value of [
    "'infinity'::date",
    "'-infinity'::timestamptz",
    "'NaN'::numeric(5, 2)",
    "'{{1}}'::int[]",
    "'infinity'::interval",
  ]) {
    const { message, hint } = await failureOf(`from ${call(`query: "SELECT ${value} AS odd"`)}`);
    assert.match(`${message}; ${hint}`, /column odd .*schema: \{odd: string\}/, value);
    assert.is((await rowsOf(`from ${call(`query: "SELECT ${value} AS odd", schema: {odd: string}`)}`)).length, 1);
  }
  await server.rows(
    "CREATE TABLE narrow (n smallint, s varchar(2), d date, e mood, t timestamptz, g int GENERATED ALWAYS AS (1) STORED)",
  );
  const refusals: [cell: string, message: RegExp][] = [
    ["n: 40000", /out of range/],
    ['s: "abc"', /too long/],
    ['s: "a\\u0000"', /0x00.*column s/],
    ['d: timestamp("2024-01-01T12:00:00Z")', /d is timestamp/],
    ['e: "cross"', /cross/],
    ['t: timestamp("2024-01-01T00:00:00.000000001Z", 9)', /nanoseconds/],
    ["g: 1", /generated column/],
    [`${"n".repeat(64)}: 1`, /no column named/],
  ];
  for (const [cell, message] of refusals)
    assert.match(
      (await failureOf(`from rows([{${cell}}]) | write(${table("narrow")}, mode: "append")`)).message,
      message,
    );
  await rowsOf(`from rows([{t: date("2024-01-01")}]) | write(${table("narrow")}, mode: "append")`);
  assert.equal(await rowsOf(`from ${table("narrow")} | select(t = string(t))`), [["2024-01-01T00:00:00Z"]]);
});

test("parameters of each type arrive as they are", async () => {
  const casts = {
    m: "numeric",
    d: "date",
    t: "timestamptz",
    u: "interval",
    y: "bytea",
    l: "text[]",
    f: "float8",
    n: "int",
  };
  const values = ["12345678901234567890123", 'date("-000044-03-15")', 'timestamp("2024-01-01T00:00:00.5Z")'].concat(
    'duration("P-1M2DT-3S")',
    'bytes("\\\\x")',
    '["a\\"\\\\", null, "NULL"]',
    "-1 / 0",
    "null",
  );
  const names = Object.keys(casts);
  const query = `SELECT ${Object.entries(casts).map(([name, type], i) => `$${i + 1}::${type} AS ${name}`)}`;
  assert.equal(
    jsonRows(await computed(`from ${call(`query: "${query}", params: [${values}]`)}`)),
    jsonRows(await computed(`from rows([{${values.map((value, i) => `${names[i]}: ${value}`)}}])`)),
  );
});

test("ranges cover a table, a partitioned table and a view, in their stored order", async () => {
  await server.rows(`CREATE SCHEMA "Shop"; CREATE TABLE "Shop".parts (LIKE big) PARTITION BY RANGE (id);
    CREATE TABLE few PARTITION OF "Shop".parts FOR VALUES FROM (0) TO (100);
    CREATE TABLE most PARTITION OF "Shop".parts DEFAULT; INSERT INTO "Shop".parts TABLE big; CREATE VIEW seen AS TABLE big`);
  for (const name of ["BIG", '"Shop".Parts', "seen"]) {
    assert.is(/ranges of pages/.test(await explainOf(`from ${table(name)}`, SMALL)), name !== "seen");
    const ids = (await rowsOf(`from ${table(name)} | select(id)`, SMALL)).flat();
    assert.ok(ids.length === 20000 && ids.every((id, i) => id === i + 1), name);
  }
  const wide = call(`query: "SELECT repeat('ab', 1500000) AS s FROM generate_series(1, 3)"`);
  assert.equal(await rowsOf(`from ${wide} | agg(n = sum(length(s)))`), [[9_000_000]]);
});

test("all ranges and tables of a run see one moment, although they change during the read", async () => {
  await server.rows("CREATE TABLE moving AS TABLE big; CREATE TABLE other AS SELECT 1 AS v");
  let changes = 0;
  relay.onSend = (text) =>
    text.includes("COPY") &&
    server.rows(
      `UPDATE moving SET v = v + 1 WHERE id % 9 = ${changes++}; INSERT INTO moving VALUES (0, 1); UPDATE other SET v = 9`,
    );
  const [moving, other] = ["moving", "other"].map((name) => at(relay.address, `table: "${name}"`));
  const program = `from ${moving} | select(v) | concat(from ${other}) | agg(n = count(), v = sum(v))`;
  assert.equal(await rowsOf(program, SMALL), [[20001, 20001]]);
  assert.ok(changes > 3);
});

test("a run starts again if its table is emptied or altered under it", async () => {
  const other = await otherClient();
  const program = `from ${at(relay.address, 'table: "moving"')} | agg(n = count(), v = max(v))`;
  const whenSending = async (words: string, change: () => Promise<unknown>) => {
    let changing: Promise<unknown> | undefined;
    relay.onSend = async (text) => {
      if (!text.includes(words)) return;
      changing ??= change();
      await changing;
    };
    return rowsOf(program, SMALL);
  };
  // The first waits for the run's lock, and tasks queue behind it.
  const truncateLater = async () => {
    void other.query("TRUNCATE moving; INSERT INTO moving SELECT id, 5 FROM big WHERE id <= 7");
    await untilWaiting("relation");
  };
  assert.equal(await whenSending("COPY", truncateLater), [[7, 5]]);
  assert.equal(
    await whenSending("pg_export_snapshot", () => other.query("ALTER TABLE moving ALTER v TYPE real USING 0.5")),
    [[7, 0.5]],
  );
  let isPinned = false;
  relay.onSend = async (text) => {
    if (isPinned) {
      relay.reset();
      await other.query("TRUNCATE moving; INSERT INTO moving VALUES (1, 2)");
    }
    isPinned = text.includes("pg_export_snapshot");
  };
  assert.equal(await rowsOf(program), [[1, 2]]);
  await other.end();
});

test("a lost connection fails a read, wherever it is lost", async () => {
  const program = `from ${at(relay.address, 'table: "big"')} | agg(n = count(), s = max(pad))`;
  for (const limit of [300, 3000, 200_000, 900_000]) {
    let received = 0;
    relay.reset();
    relay.onReceive = ({ length }) => {
      received += length;
      if (received > limit) relay.cut();
    };
    assert.match((await failureOf(program, SMALL)).code, /^(connection-lost|database-unreachable)$/);
  }
  const ends = call(
    'query: "SELECT i, i = 5000 AND pg_terminate_backend(pg_backend_pid()) FROM generate_series(1, 9000) AS i"',
  );
  assert.is((await failureOf(`from ${ends}`)).code, "connection-lost");
  const fails = call('query: "SELECT 1 / (5000 - i) AS x FROM generate_series(1, 9000) AS i"');
  assert.match((await failureOf(`from ${fails}`)).message, "division by zero");
  await disconnected();
});

test("cancelling a run ends its statements, and so does leaving its rows", async () => {
  const stop = new AbortController();
  const failure = failureOf(`from ${call('query: "SELECT pg_sleep(600)::text AS s"')}`, { signal: stop.signal });
  await untilWaiting("PgSleep");
  stop.abort(new Error("enough"));
  assert.is((await failure).message, "enough");
  for await (const _ of queryOf(`from ${table("big")}`).batches(optionsOf(SMALL))) break;
  await disconnected();
});

test("an overwrite keeps indexes, grants and views, and a reader's snapshot", async () => {
  await server.rows(`CREATE TABLE served AS SELECT 1 AS i; CREATE INDEX served_i ON served (i);
    GRANT SELECT ON served TO ann; CREATE VIEW served_view AS TABLE served`);
  const reader = await otherClient();
  await reader.query("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE served");
  await rowsOf(`from range(3) | write(${table("served")}, mode: "overwrite")`);
  assert.equal((await reader.query("TABLE served")).rows, [{ i: 1 }]);
  await reader.end();
  const kept =
    "SELECT count(*), to_regclass('served_i'), has_table_privilege('ann', 'served', 'SELECT') FROM served_view";
  assert.equal(await server.rows(kept), [["3", "served_i", "t"]]);
});

test("a merge serves a partitioned table, and an identity column", async () => {
  await server.rows(`CREATE TABLE split (id int GENERATED ALWAYS AS IDENTITY, day int) PARTITION BY LIST (day);
    CREATE TABLE day1 PARTITION OF split FOR VALUES IN (1); CREATE TABLE days PARTITION OF split DEFAULT;
    INSERT INTO split OVERRIDING SYSTEM VALUE VALUES (1, 1), (2, 1), (2, 2), (3, 2)`);
  await rowsOf(
    `from rows([{id: 1, day: 2}, {id: 2, day: 1}, {id: 4, day: 1}]) | write(${table("split")}, mode: "merge", key: [id])`,
  );
  assert.is((await server.rows("TABLE split ORDER BY id")).join(" "), "1,2 2,1 3,2 4,1");
});

test("a write that waits for a lock can be cancelled", async () => {
  const [other, stop] = [await otherClient(), new AbortController()];
  await other.query("BEGIN; UPDATE served SET i = i");
  const failure = failureOf(`from range(9) | write(${table("served")}, mode: "overwrite")`, { signal: stop.signal });
  await untilWaiting("relation");
  stop.abort(new Error("enough"));
  assert.is((await failure).message, "enough");
  await other.end();
  assert.equal([await cell("SELECT count(*) FROM served"), await leftovers()], ["3", 0]);
});

const STEP = /BEGIN|CREATE|COPY|INSERT INTO|UPDATE|DELETE|LOCK|ALTER|DROP|COMMIT/;
const NEW_ROWS = "range(6, partitions: 2) | select(id = i + 2, v = 10)";
const OUTCOMES = [
  ['mode: "create"', "", "6:60"],
  ['mode: "append"', "3:3", "9:63"],
  ['mode: "overwrite"', "3:3", "6:60"],
  ['mode: "merge", key: [id]', "3:3", "7:61"],
];

/** `run` writes, and is stopped in place of each statement in turn, until it gets through. */
async function stopAtEachStep(
  [options, before, after]: string[],
  run: (program: string, stopAt: (stop: () => void) => void) => Promise<unknown>,
) {
  const program = `from ${NEW_ROWS} | write(${at(relay.address, 'table: "victim"')}, ${options})`;
  await server.rows("DROP TABLE IF EXISTS victim");
  if (before) await server.rows("CREATE TABLE victim AS SELECT generate_series(1, 3) AS id, 1 AS v");
  const state = async (): Promise<string | null> =>
    (await cell("SELECT to_regclass('victim')")) ? cell("SELECT count(*) || ':' || sum(v) FROM victim") : "";
  for (let step = 1; ; step++) {
    let seen = 0;
    relay.reset();
    await run(program, (stop) => {
      relay.onSend = (text) => {
        if (!STEP.test(text) || ++seen !== step) return;
        stop();
        relay.cut();
      };
    });
    await disconnected();
    assert.is(await state(), seen < step ? after : before, `${options}, at step ${step}`);
    if (seen >= step) continue;
    assert.equal([step > 10, await leftovers()], [true, 0]);
    return;
  }
}

test("a connection that is lost at any step of a write leaves the table as it was", async () => {
  for (const outcome of OUTCOMES) {
    await stopAtEachStep(outcome, (program, stopAt) => {
      stopAt(() => undefined);
      return rowsOf(program).catch(({ code }) => assert.match(code, /^(connection-lost|database-unreachable)$/));
    });
  }
});

test("so does a kill, and the next write removes what was staged", async () => {
  await stopAtEachStep(OUTCOMES[3], (program, stopAt) => {
    const child = spawn(process.execPath, ["dist/tdq.cjs", "run", "-e", program], { stdio: "ignore" });
    stopAt(() => child.kill("SIGKILL"));
    return once(child, "exit");
  });
});

test("a task that runs twice stages its rows once", async () => {
  await server.rows("CREATE TABLE staged (i bigint); CREATE TABLE ledger (part int PRIMARY KEY, count bigint)");
  const target = { host: HOST, port: String(server.port), user: "admin", dbname: "postgres" };
  const spec = { server: target, schema: [{ name: "i", type: INT }], table: "staged", ledger: "ledger" };
  const task = { partition: 3, region: new Region(), checkpoint() {} };
  async function* input() {
    yield { length: 2, columns: [columnFromValues(INT, [1, 2])] };
  }
  const attempt = () => stagePostgres(spec, [input()], task as never).next();
  await Promise.all([attempt(), attempt()]);
  assert.equal(await server.rows("SELECT count(*), (SELECT count FROM ledger) FROM staged"), [["2", "2"]]);
});

test("a user who can't create tables beside the target stages them elsewhere", async () => {
  await server.rows(
    "CREATE TABLE inbox (i int); GRANT INSERT ON inbox TO ann; CREATE SCHEMA scratch AUTHORIZATION ann",
  );
  const write = (more: string): string =>
    `from range(2) | write(${at(server.address(`ann:${encodeURIComponent(PASSWORD)}`), `table: "inbox"${more}`)}, mode: "append")`;
  assert.match((await failureOf(write(""))).hint, "staging_schema");
  await rowsOf(write(', staging_schema: "scratch"'));
  await rowsOf(`from range(3) | write(${call('table: "outbox", staging_schema: "scratch"')})`);
  assert.is(await cell("SELECT count(*) FROM inbox, public.outbox"), "6");
});

test("the PG* variables, the password file and both forms of address log in", async () => {
  const who = 'query: "SELECT current_user::text AS name"';
  const variables = { PGHOST: HOST, PGPORT: String(server.port), PGDATABASE: "postgres", PGUSER: "ann" };
  const passfile = join(server.folder, "pgpass");
  writeFileSync(passfile, `other:*:*:*:no\n${HOST}:*:postgres:ann:${PASSWORD.replace(":", "\\:")}\n`, { mode: 0o600 });
  const logins: [Record<string, string>, source: string, user: string][] = [
    [{ PGPASSWORD: PASSWORD }, `postgres(${who})`, "ann"],
    [{ PGPASSFILE: passfile }, at("postgres://", who), "ann"],
    [{}, at("postgresql://admin@/postgres", who), "admin"],
    [{}, at(`password='${PASSWORD}' dbname = postgres`, who), "ann"],
  ];
  for (const [more, source, user] of logins)
    assert.equal(await withVariables({ ...variables, ...more }, () => rowsOf(`from ${source}`)), [[user]], source);
  const missing = await withVariables({ ...variables, PGPASSFILE: `${passfile}.none` }, () =>
    failureOf(`from postgres(${who})`),
  );
  assert.match(missing.hint, "PGPASSWORD");
});

test("`sslmode` means what it does to psql", async () => {
  const authority = `sslrootcert=${join(server.folder, "data/server.crt")}`;
  const secure = server.address("secure:tls");
  const isEncrypted = 'query: "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"';
  const modes: [address: string, outcome: boolean | RegExp][] = [
    [server.address(), true],
    [`${server.address()}?sslmode=disable`, false],
    [`${server.address()}?sslmode=allow`, false],
    [`${secure}?sslmode=allow`, true],
    [`${secure}?sslmode=disable`, /rejects/],
    [`${secure}?sslmode=require&channel_binding=require`, true],
    [`${server.address()}?channel_binding=require`, /channel_binding/],
    [`${secure}?sslmode=verify-full`, /self.signed/],
    [`${secure}?sslmode=verify-full&${authority}`, true],
    [`${secure.replace(HOST, "localhost")}?sslmode=verify-ca&${authority}`, true],
    [`${secure.replace(HOST, "localhost")}?sslmode=verify-full&${authority}`, /does not match/],
    [`${secure}?sslmode=sure`, /must be one of/],
  ];
  for (const [address, outcome] of modes) {
    const program = `from ${at(address, isEncrypted)}`;
    if (outcome instanceof RegExp) assert.match((await failureOf(program)).message, outcome);
    else assert.equal(await rowsOf(program), [[outcome]], address);
  }
  assert.equal(await withVariables({ PGSSLMODE: "disable" }, () => rowsOf(`from ${call(isEncrypted)}`)), [[false]]);
});

test("no plan, report or error shows a password", async () => {
  await server.rows("CREATE USER bob SUPERUSER PASSWORD 'sesame99'");
  const pairs = `host=${HOST} port=${server.port} dbname=postgres user=bob password=sesame99`;
  const shown: string[] = [];
  for (const address of [server.address("bob:sesame99"), `${server.address("bob")}?password=sesame99`, pairs]) {
    const program = `from ${at(address, 'table: "served"')} | write(${at(address, 'table: "shown"')}, mode: "append")`;
    for (const format of ["text", "json", "html"] as const)
      shown.push(await explainOf(program, { format, code: true, tasks: true }));
    shown.push(await explainOf(program, { analyze: true, format: "html" }), inspect(await rowsOf(program)));
  }
  const wrong = ["bob:sesame99x", "bob:sesame99/x", "bob:x/sesame99", "bob:sesame99%"].map((login) =>
    server.address(login),
  );
  for (const address of [
    ...wrong,
    server.address("bob:sesame99", await freePort()),
    `${pairs} sesame99`.replace("9 s", "9 'x"),
  ]) {
    for (const program of [
      `from ${at(address, 'table: "big"')}`,
      `from range(1) | write(${at(address, 'table: "big"')})`,
    ])
      shown.push(inspect(await failureOf(program), { depth: 9 }));
  }
  for (const text of shown) assert.not.match(text, "sesame");
});

test("the builder reads and writes on threads, within `connections:`", async () => {
  const client = await Client.local({ threads: 4 });
  const options = { client, ...SMALL };
  await withVariables({ SHOP_DB: relay.address }, async () => {
    const target = postgres(env("SHOP_DB"), { table: "threaded", connections: 2 });
    await range(400_000, { partitions: 8 }).write(target).compute(options);
    assert.ok(relay.peak <= 3, `${relay.peak} connections wrote`);
    relay.reset();
    const read = postgres(env("SHOP_DB"), { table: "threaded", connections: 1, schema: { i: "int" } });
    const [{ total }] = (await read.agg((c) => ({ total: c.i.sum() })).compute(options)).toRows();
    assert.equal([total, relay.peak], [(400_000 * 399_999) / 2, 2]);
  });
  const days = postgres<{ day: Date }>(server.address(), {
    query: "SELECT d AS day FROM numbered WHERE i < $1",
    params: [5],
  });
  const late = days.filter((c) => c.day.ge(new Date("2024-01-05")));
  assert.equal((await late.compute(options)).toRows(), [{ day: new Date("2024-01-05") }]);
  const query = "SELECT d FROM numbered WHERE d = $1 AND $2 < timestamptz '2024-01-05Z'";
  const [{ d }] = (
    await postgres(server.address(), { query, params: [new Date(2024, 0, 5), new Date(2024, 0, 5)] }).compute(options)
  ).toRows();
  assert.equal(d, new Date("2024-01-05"));
  await client.close();
});

test("workers of a Dask cluster read ranges and stage rows", async () => {
  const client = await clusterClient();
  const copy = `from ${table("big")} | select(id, v = id % 7) | write(${table("clustered")}, mode: "merge", key: [id])`;
  for (let run = 0; run < 2; run++) await rowsOf(copy, { client, ...SMALL });
  const total = `from ${table("clustered")} | agg(n = count(), v = int(sum(v)))`;
  assert.equal(await rowsOf(total, { client, ...SMALL }), [[20000, 59998]]);
  assert.equal(await rowsOf(`from ${table("late")} | agg(n = sum(n))`, { client }), [["14999.125"]]);
  await client.close();
});

test.run();
