// A random case: two tables, a pipeline over them, and how to run it. All follows from its seed.
import type { ComputeOptions } from "../../stdlib/client/options.js";
import { Choices } from "../support/choices.js";
import { type Item, Pipeline, Program } from "./pipeline.js";
import { pickTable, type RandomTable } from "./tables.js";
import { type Term, term } from "./terms.js";
import { FIRST_VERBS, VERBS } from "./verbs/index.js";

/** Where a run takes place. */
export interface Host {
  readonly usesThreads: boolean;
  /** A task's memory budget, if it is small enough to make operators spill. */
  readonly taskBytes?: number;
}

export interface Run {
  readonly host: Host;
  readonly options: Pick<ComputeOptions, "optimize" | "shuffle" | "partitionSize">;
}

export interface Case {
  /** Those that the pipeline reads, by its names for them. */
  readonly tables: ReadonlyMap<string, RandomTable>;
  readonly tdq: string;
  /** None if a verb has no counterpart in SQL. A second is slower and surer, and overrules the first. */
  readonly oracles: readonly string[];
  readonly columns: readonly Term[];
  readonly ordered: boolean;
  /** The first is optimized, and the second, if there is one, isn't. */
  readonly runs: readonly Run[];
}

/** DuckDB's surest way with a window is to work out each frame by itself, which is quadratic. */
const NAIVE_ROWS = { always: 400, toSettleDoubt: 5000 };

const HOSTS: readonly Host[] = [
  ...Array<Host>(5).fill({ usesThreads: false }),
  { usesThreads: false, taskBytes: 65_536 },
  { usesThreads: false, taskBytes: 16_384 },
  { usesThreads: false, taskBytes: 4096 },
  { usesThreads: true },
  { usesThreads: true, taskBytes: 32_768 },
];

function randomRun(choices: Choices, optimize: boolean, rows: number): Run {
  // Budgets and partitions of a few rows each would only make a large table slow.
  const hosts = HOSTS.filter(({ taskBytes = Infinity }) => taskBytes > Math.min(65_535, 12 * rows));
  const partitionSize = choices.oneIn(2) ? 64 + rows * choices.pick([4, 16, 64]) : undefined;
  const shuffle = choices.pick(["auto", "tasks", "p2p"] as const);
  return { host: choices.pick(hosts), options: { optimize, shuffle, partitionSize } };
}

/** JavaScript's values for these would lose digits. */
function losslessly(column: Term): Term {
  const { kind, tdq, sql } = column;
  if (kind === "timestamp") return term("int64", `epoch_us(${tdq})`, `epoch_us(${sql})`);
  if (kind === "timestamp(9)") return term("int64", `epoch_ns(${tdq})`, `epoch_ns(${sql})`);
  if (kind !== "duration") return column;
  return term("int64", `epoch_us(date("1970-04-01") + ${tdq})`, `epoch_us(DATE '1970-04-01' + ${sql})`);
}

/** The numbers of a seed's steps, each of which adds a few verbs. */
export function stepsOf(seed: number): number[] {
  const choices = new Choices(`steps ${seed}`);
  return Array.from({ length: 1 + choices.below(choices.oneIn(8) ? 8 : 4) }, (_, step) => step);
}

/** With only some of its steps, a failing case is easier to read. */
export function caseOf(seed: number, steps: readonly number[]): Case {
  const choices = new Choices(`case ${seed}`);
  const program = new Program({ a: pickTable(choices, seed), b: pickTable(choices, seed) });
  const pipeline = new Pipeline(program, "a");
  for (const step of steps) {
    const ofStep = new Choices(`step ${seed} ${step}`);
    ofStep.pick(step === 0 ? FIRST_VERBS : VERBS)(pipeline, ofStep);
  }
  const shown = pipeline.columns.map((column): Item => [column.tdq, losslessly(column)]);
  if (shown.some(([name, { tdq }]) => name !== tdq)) pipeline.select(shown);
  const { columns, ordered, table, tdq } = pipeline;
  const outputs = columns.map(({ kind, sql }) => (kind === "decimal" || kind === "time" ? `${sql}::VARCHAR` : sql));
  const queries = program.queries.map((query, i) => `q${i} AS MATERIALIZED (${query})`).join(",\n");
  const sql = `WITH ${queries}\nSELECT ${outputs} FROM ${table}${ordered ? " ORDER BY o" : ""}`;
  const modes = [
    ...(program.windowRows > NAIVE_ROWS.always ? ["window"] : []),
    ...(program.windowRows <= NAIVE_ROWS.toSettleDoubt ? ["separate"] : []),
  ];
  const oracles = program.hasOracle ? modes.map((mode) => `SET debug_window_mode = '${mode}';\n${sql}`) : [];
  const rows = Math.max(...[...program.used.values()].map(({ rows }) => rows));
  const runs = [randomRun(choices, true, rows)];
  if (!program.hasOracle || choices.oneIn(8)) runs.push(randomRun(choices, false, rows));
  return { tables: program.used, tdq, oracles, columns, ordered, runs };
}
