/** A whole connector that reads and writes no file: a database in memory. It is the model for adding one. */
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { contentHash, freshId } from "../../../compiler/content-hash.js";
import type { Connector, Sink } from "../../../compiler/lower/connector.js";
import { makeFlow } from "../../../compiler/lower/flow.js";
import { blockwise } from "../../../compiler/lower/stage.js";
import type { Expr } from "../../../compiler/plan/expr.js";
import { LocalBackend } from "../../../runtime/backends/local/backend.js";
import { RunError } from "../../../runtime/errors.js";
import { literalRows } from "../../../runtime/operators/rows/sources.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import type { Batches } from "../../../runtime/vector/column.js";
import { INT, type Schema } from "../../../runtime/vector/types.js";
import { registry } from "../../../runtime/worker.js";
import { catalog } from "../../../stdlib/catalog.js";
import { Client } from "../../../stdlib/client/client.js";
import { explainOf, failureOf, rowsOf } from "../../support/queries.js";

type Row = Record<string, number>;
type Test = readonly [column: string, value: number];

const tables = new Map<string, Row[]>();
/** The rows of each partition of each write, until it commits. */
const staging = new Map<string, Row[][]>();
/** The rows that have left the database, with the columns that they had. */
const sent: Row[] = [];
/** Pages are read side by side, so they are sent in any order. */
const sentBy = (name: string) => sent.toSorted((a, b) => Number(a[name]) - Number(b[name]));

// What runs on workers.

interface Select {
  readonly table: string;
  readonly schema: Schema;
  readonly equal: readonly Test[];
  readonly limit?: number;
}

const operators = {
  async *select({ table, schema, equal, limit }: Select, _inputs: unknown, task: unknown, [from, to]: number[]) {
    const rows = (tables.get(table) ?? []).slice(from, to).filter((row) => equal.every(([key, is]) => row[key] === is));
    const cells = rows.slice(0, limit).map((row) => schema.map(({ name }) => row[name]));
    sent.push(...cells.map((row) => Object.fromEntries(schema.map(({ name }, i) => [name, row[i]]))));
    yield* literalRows({ types: schema.map(({ type }) => type) }, [], task, cells);
  },
  async *insert({ id, schema }: { id: string; schema: Schema }, [input]: Batches[], _task: unknown, part: number) {
    const rows: Row[] = [];
    for await (const { length, columns } of input) {
      for (let row = 0; row < length; row++) {
        rows.push(
          Object.fromEntries(schema.map(({ name, type }, i) => [name, Number(valueAt(type, columns[i], row))])),
        );
      }
    }
    (staging.get(id) ?? [])[part] = rows;
    yield* [];
  },
};

// The connector. It applies `column == constant` exactly, and skips whole pages by `id < constant`.

const PAGE_ROWS = 10;
const endpoint = { name: "db", signature: "db(table)", summary: "A table.", location: "address", options: {} } as const;

function testOf(operator: string, condition: Expr): Test[] {
  if (condition.kind !== "call" || condition.name !== operator) return [];
  const [left, right] = condition.args;
  return left.kind === "column" && right.kind === "literal" ? [[left.name, Number(right.value)]] : [];
}

const sink: Sink = {
  ...endpoint,
  modes: ["append", "overwrite", "merge"],
  canPartition: false,
  lower({ target: { location, mode, key } }, input) {
    const id = freshId();
    const { partitions } = input.stage;
    const operator = { operator: "insert", spec: { id, schema: input.schema } };
    const args = Array.from({ length: partitions }, (_, part) => part);
    return {
      flow: makeFlow({ name: "write-db", partitions, inputs: [blockwise(input)], operator, args, schema: [] }),
      participant: {
        name: location,
        writesFiles: false,
        onlyAdds: mode === "append",
        place: () => `db:${location}/`,
        begin: async () => void staging.set(id, []),
        async prepare() {},
        async commit() {
          const added = (staging.get(id) ?? []).flat();
          const isReplaced = (old: Row) => added.some((row) => key.every((name) => row[name] === old[name]));
          const all = mode === "overwrite" ? [] : (tables.get(location) ?? []);
          const kept = mode === "merge" ? all.filter((old) => !isReplaced(old)) : all;
          tables.set(location, [...kept, ...added]);
          return { rows: added.length };
        },
        cleanUp: async () => void staging.delete(id),
      },
    };
  },
};

const db: Connector<{ readonly table: string; readonly firstIds: readonly number[] }, readonly [number, number]> = {
  ...endpoint,
  async inspect({ locations: [table] }) {
    const rows = tables.get(table);
    if (!rows) throw new RunError("unknown-table", `no table named ${table}`);
    return {
      connector: "db",
      id: contentHash([table, rows]),
      label: `db(${table})`,
      schema: Object.keys(rows[0]).map((name) => ({ name, type: INT })),
      statistics: { rows: rows.length, columns: new Map() },
      detail: { table, firstIds: rows.filter((_, row) => row % PAGE_ROWS === 0).map(({ id }) => id) },
    };
  },
  pushdown: {
    filter(_source, condition) {
      if (testOf("eq", condition).length > 0) return "exact";
      return testOf("lt", condition)[0]?.[0] === "id" ? "inexact" : "no";
    },
    columns: true,
    limit: true,
  },
  split({ source, hints }) {
    const end = Math.min(...hints.flatMap((hint) => testOf("lt", hint)).map(([, value]) => value));
    const pages = source.detail.firstIds.filter((id, page) => page === 0 || id < end);
    return { parts: pages.map((_, page) => [page * PAGE_ROWS, (page + 1) * PAGE_ROWS]) };
  },
  read({ source: { detail, filters = [], limit }, schema }, { parts }) {
    const spec: Select = { table: detail.table, schema, equal: filters.flatMap((term) => testOf("eq", term)), limit };
    const operator = { operator: "select", spec };
    return makeFlow({ name: "scan-db", partitions: parts.length, inputs: [], operator, args: parts, schema });
  },
  sink,
};

const test = suite("a connector that is not a file");
const backend = new LocalBackend(
  { ...registry, operators: { ...registry.operators, ...operators } },
  { threads: 2, inlineBytes: Infinity },
);
const options = { client: Client.over(backend) };

test.before(() => {
  (catalog.connectors as Map<string, Connector>).set("db", db);
  (catalog.sinks as Map<string, Sink>).set("db", sink);
});

test.before.each(() => {
  tables.clear();
  tables.set(
    "t",
    Array.from({ length: 40 }, (_, id) => ({ id, k: id % 8, v: 10 * id })),
  );
  sent.length = 0;
});

test.after(async () => {
  for (const entries of [catalog.connectors, catalog.sinks]) (entries as Map<string, unknown>).delete("db");
  await options.client.close();
});

test("only the columns that are used are read", async () => {
  assert.equal(await rowsOf('from db("t") | agg(v = sum(v))', options), [[7800]]);
  assert.equal([sent.length, sentBy("v")[1]], [40, { v: 10 }]);
});

test("an inexact filter skips pages, and is applied again", async () => {
  assert.equal(await rowsOf('from db("t") | filter(id < 13) | agg(n = count())', options), [[13]]);
  assert.is(sent.length, 20);
});

test("no answer depends on what is pushed down", async () => {
  const queries: [string, unknown[][]][] = [
    ['from db("t") | filter(k == 3 and id < 20 and v > 30) | select(id)', [[11], [19]]],
    ['from db("t") | filter(k == 3) | take(2, skip: 1) | select(id)', [[11], [19]]],
    ['from db("t") | filter(v > 50) | take(2) | select(id)', [[6], [7]]],
    ['from db("t") | take(4) | filter(k == 3) | select(id)', [[3]]],
    ['let t = from db("t")\nfrom t | filter(k == 1) | concat(from t | filter(k == 2)) | agg(s = sum(id))', [[175]]],
    ['let t = from db("t")\nfrom t | take(1) | concat(t) | agg(n = count())', [[41]]],
  ];
  for (const [query, rows] of queries) {
    for (const optimize of [true, false]) assert.equal(await rowsOf(query, { ...options, optimize }), rows, query);
  }
});

test("a write commits all of its rows, or none", async () => {
  await rowsOf('from range(3, partitions: 2) | write(db("out"))', options);
  await rowsOf('from db("t") | filter(id == 7) | select(i = v) | write(db("out"))', options);
  const rows = [{ i: 0 }, { i: 1 }, { i: 2 }, { i: 70 }];
  assert.equal(tables.get("out"), rows);
  await failureOf('from range(9, partitions: 3) | assert(i < 8) | write(db("out"), mode: "overwrite")', options);
  assert.equal([tables.get("out"), staging.size], [rows, 0]);
  await rowsOf('from range(1) | write(db("out"), mode: "overwrite")', options);
  assert.equal(tables.get("out"), [{ i: 0 }]);
});

test("a merge gets only rows whose keys are whole and distinct", async () => {
  const merge = (rows: string) => `from ${rows} | write(db("m"), mode: "merge", key: [a, b])`;
  await rowsOf(merge("rows([{a: 1, b: 1, v: 1}], [{a: 1, b: 2, v: 2}])"), options);
  assert.equal(await rowsOf(merge("rows([{a: 1, b: 1, v: 3}])"), options), [["m", 1, null, null]]);
  for (const partitionSize of [undefined, 16]) {
    const messageOf = async (rows: string) => (await failureOf(merge(rows), { ...options, partitionSize })).message;
    assert.match(await messageOf("rows([{a: 1, b: 2}, {a: 2, b: 2}], [{a: 1, b: 2}])"), "several have a = 1, b = 2");
    assert.match(await messageOf("rows([{a: 1, b: 2}], [{a: 3}])"), "a null in its key: a = 3, b = null");
  }
  assert.equal(
    tables.get("m")?.map(({ v }) => v),
    [2, 3],
  );
  const codeOf = async (rest: string) => (await failureOf(`from range(1) | write(db("m"), ${rest})`, options)).code;
  assert.is(await codeOf('mode: "merge"'), "missing-option");
  assert.is(await codeOf('mode: "merge", key: []'), "bad-value");
  assert.is(await codeOf('mode: "merge", key: [j]'), "unknown-column");
  assert.is(await codeOf("key: [i]"), "conflicting-options");
});

test("its mistakes are reported in its own terms", async () => {
  const messageOf = async (query: string) => (await failureOf(query, options)).message;
  assert.match(await messageOf('from db("")'), "the address is empty");
  assert.match(await messageOf('from db("u")'), "no table named u");
  assert.match(await messageOf('from range(1) | write(db("t"), mode: "create")'), '"overwrite"');
  assert.match(await messageOf('from range(1) | write(db("t", partition_by: [i]))'), "partition_by");
});

test("an exact filter leaves the plan, and so does the column that only it reads", async () => {
  const query = 'from db("t") | filter(k == 3 and v > 200) | select(v)';
  assert.equal(await rowsOf(query, options), [[270], [350]]);
  assert.equal(sentBy("v"), [{ v: 30 }, { v: 110 }, { v: 190 }, { v: 270 }, { v: 350 }]);
  const plan = await explainOf(query, { ...options, stage: "optimized" });
  assert.match(plan, "db(t) where k == 3");
  assert.not.match(plan, "may skip by");
});

test("a limit reaches the source", async () => {
  assert.equal(await rowsOf('from db("t") | select(id) | take(2, skip: 1)', options), [[1], [2]]);
  assert.equal(sentBy("id"), [{ id: 0 }, { id: 1 }, { id: 2 }]);
});

test.run();
