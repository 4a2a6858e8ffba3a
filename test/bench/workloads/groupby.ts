import { type Format, groupbyTable } from "../data.js";
import type { Query, Workload } from "./workload.js";

function simple(name: string, groupby: NonNullable<Query["groupby"]>): Query {
  const { keys, aggregates, above } = groupby;
  const condition = above && `${above.column} > ${above.value}`;
  const items = aggregates.map(([aggregate, column]) => `${column} = ${aggregate}(${column})`);
  const columns = aggregates.map(([aggregate, column]) => `${aggregate}(${column}) AS ${column}`);
  return {
    name,
    groupby,
    keyCount: keys.length,
    tdq: `from x ${condition ? `| filter(${condition})` : ""} | groupby(${keys}) | agg(${items})`,
    sql: `SELECT ${keys}, ${columns} FROM x ${condition ? `WHERE ${condition}` : ""} GROUP BY ALL`,
  };
}

export const BASIC = [
  simple("q1", { keys: ["id1"], aggregates: [["sum", "v1"]] }),
  simple("q2", { keys: ["id1", "id2"], aggregates: [["sum", "v1"]] }),
  simple("q3", {
    keys: ["id3"],
    aggregates: [
      ["sum", "v1"],
      ["mean", "v3"],
    ],
  }),
  simple("q4", {
    keys: ["id4"],
    aggregates: [
      ["mean", "v1"],
      ["mean", "v2"],
      ["mean", "v3"],
    ],
  }),
  simple("q5", {
    keys: ["id6"],
    aggregates: [
      ["sum", "v1"],
      ["sum", "v2"],
      ["sum", "v3"],
    ],
  }),
];

const FILTERED = simple("filtered", { keys: ["id2"], aggregates: [["sum", "v3"]], above: { column: "v2", value: 12 } });

const ADVANCED: Query[] = [
  {
    name: "q6",
    keyCount: 2,
    tdq: "from x | groupby(id4, id5) | agg(median = median(v3), std = std(v3))",
    sql: "SELECT id4, id5, median(v3), stddev(v3) FROM x GROUP BY ALL",
  },
  {
    name: "q7",
    keyCount: 1,
    tdq: "from x | groupby(id3) | agg(range = max(v1) - min(v2))",
    sql: "SELECT id3, max(v1) - min(v2) FROM x GROUP BY ALL",
  },
  {
    name: "q8",
    keyCount: 1,
    tdq: "from x | filter(v3 is not null) | filter(over(row_number(), by: id6, order: desc(v3)) <= 2) | select(id6, v3)",
    sql: "SELECT id6, unnest(max(v3, 2)) FROM x WHERE v3 IS NOT NULL GROUP BY id6",
  },
  {
    name: "q9",
    keyCount: 2,
    tdq: "from x | groupby(id2, id4) | agg(r2 = pow(corr(v1, v2), 2))",
    sql: "SELECT id2, id4, pow(corr(v1, v2), 2) FROM x GROUP BY ALL",
  },
  {
    name: "q10",
    keyCount: 6,
    tdq: "from x | groupby(id1, id2, id3, id4, id5, id6) | agg(v3 = sum(v3), count = count())",
    sql: "SELECT id1, id2, id3, id4, id5, id6, sum(v3), count(*) FROM x GROUP BY ALL",
  },
];

export function onGroupbyTable(format: Format, queries: Query[]): Workload["prepare"] {
  return async ({ rows, variant }) => ({ tables: { x: await groupbyTable(rows, variant, format) }, queries });
}

export const groupbyWorkloads: Workload[] = [
  {
    name: "groupby-csv",
    title: "groupby from CSV, whole process",
    mode: "process",
    peers: ["duckdb", "polars", "dask", "arquero"],
    prepare: onGroupbyTable("csv", [...BASIC, FILTERED]),
  },
  {
    name: "groupby-jsonl",
    title: "groupby from JSON Lines, whole process",
    mode: "process",
    peers: ["duckdb", "polars", "dask"],
    prepare: onGroupbyTable("jsonl", [...BASIC, FILTERED]),
  },
  {
    name: "groupby-memory",
    title: "groupby in memory",
    mode: "memory",
    peers: ["duckdb"],
    prepare: onGroupbyTable("parquet", [...BASIC, ...ADVANCED]),
  },
];
