import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import fc from "fast-check";
import type { Client } from "../../stdlib/client/client.js";
import { inlineClient, rowsOf } from "../support/queries.js";
import { type Case, cases, FOLDER } from "./cases.js";
import { difference, type Rows, showRows } from "./compare.js";

export interface DifferentialOptions {
  readonly count: number;
  readonly seed: number;
  /** Where to run, given the memory budget that a case would like for its tasks. The default is this thread. */
  readonly clientFor?: (taskBytes: number | undefined) => Client;
  /** How long to spend on making a failure smaller. */
  readonly shrinkSeconds?: number;
}

export interface Outcome {
  /** Pipelines that matched DuckDB. */
  compared: number;
  /** Those among them whose result had rows. */
  withRows: number;
  /** Pipelines without SQL, whose runs matched each other. */
  selfCompared: number;
  /** The first pipeline that didn't, made as small as possible. */
  failure?: string;
}

/** Runs random pipelines until one gives a wrong answer. */
export async function runDifferential(options: DifferentialOptions): Promise<Outcome> {
  const { count, seed, clientFor = inlineClient, shrinkSeconds = 30 } = options;
  const database = await DuckDBInstance.create(":memory:", { threads: "1" });
  const connection = await database.connect();
  // The plainest plan makes the best oracle, and its optimizer refuses some comparisons of records.
  await connection.run("PRAGMA disable_optimizer");
  const outcome: Outcome = { compared: 0, withRows: 0, selfCompared: 0 };
  const folder = mkdtempSync(join(tmpdir(), "tdq-differential-"));
  const inFolder = (program: string): string => program.replaceAll(FOLDER, JSON.stringify(folder).slice(1, -1));
  let deadline = Number.POSITIVE_INFINITY;

  async function problemWith(example: Case): Promise<string | undefined> {
    const { sql, runs } = example;
    let expected: Rows | undefined;
    for (const { setup, program, settings } of runs) {
      const report = (problem: string): string =>
        `${problem}\n${JSON.stringify(settings)}\n${setup}${program}\n\n${sql ?? runs[0].program}`;
      try {
        if (sql !== undefined) expected ??= (await connection.runAndReadAll(sql)).getRowsJS();
      } catch (error) {
        return report(`DuckDB failed: ${error}`);
      }
      try {
        const client = clientFor(settings.taskBytes);
        if (setup) await rowsOf(inFolder(setup), { client });
        const actual = await rowsOf(inFolder(program), { ...settings, client });
        expected ??= actual;
        const problem = difference(example, expected, actual);
        if (problem) return report(`${problem}\nexpected:\n${showRows(expected)}\nactual:\n${showRows(actual)}`);
      } catch (error) {
        return report(`tdq failed: ${(error as Error).stack}`);
      }
    }
    if (outcome.failure === undefined) {
      outcome[sql === undefined ? "selfCompared" : "compared"]++;
      if (sql !== undefined && expected?.length) outcome.withRows++;
    }
    return undefined;
  }

  const property = fc.asyncProperty(cases, async (example) => {
    if (performance.now() > deadline) return true;
    const problem = await problemWith(example);
    if (problem === undefined) return true;
    deadline = Math.min(deadline, performance.now() + 1000 * shrinkSeconds);
    outcome.failure = problem;
    return false;
  });
  try {
    const { failed, errorInstance } = await fc.check(property, { numRuns: count, seed });
    if (failed && outcome.failure === undefined) throw errorInstance;
  } finally {
    connection.closeSync();
    database.closeSync();
    rmSync(folder, { recursive: true, force: true });
  }
  return outcome;
}
