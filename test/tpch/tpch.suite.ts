// Checks examples/tpch against the reference answers at scale 0.1. docs/joins.md says what it needs.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { estimate } from "../../compiler/plan/estimate.js";
import { joinsOf } from "../joins/plans.js";
import { rowsOf, type TestOptions } from "../support/queries.js";
import { WORDINGS } from "./wordings.js";

const TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"];
const SETTINGS: readonly TestOptions[] = [{}, { partitionSize: "2MB", shuffle: "tasks", taskBytes: 2e6 }];

function dataFolder(): string {
  const { TDQ_TPCH_DATA: folder, TDQ_TPCH_PYTHON: python } = process.env;
  if (!folder) throw new Error("set TDQ_TPCH_DATA to a folder for the TPC-H data");
  if (existsSync(join(folder, "q22.answer"))) return folder;
  if (!python) throw new Error(`${folder} has no data: set TDQ_TPCH_PYTHON to a Python with python-duckdb 1.2.2`);
  execFileSync(python, ["test/tpch/make_data.py", "0.1", folder], { stdio: "inherit" });
  return folder;
}

const data = dataFolder();
const params = { data };

function exampleOf(query: string): string {
  return readFileSync(`examples/tpch/${query}.tdq`, "utf8");
}

/** Decimals must be exact, though the answers leave out some trailing zeros. Floats may differ by rounding. */
function agrees(value: unknown, expected: string): boolean {
  if (typeof value === "number") return Math.abs(value - Number(expected)) <= 1e-11 * Math.abs(value);
  if (value instanceof Date) return value.toISOString().slice(0, 10) === expected;
  const trimmed = (text: string) => (/^-?\d+\.\d+$/.test(text) ? text.replace(/\.?0*$/, "") : text);
  return trimmed(String(value)) === trimmed(expected);
}

async function assertAnswer(query: string, program: string, options: TestOptions) {
  const answer = readFileSync(join(data, `${query}.answer`), "utf8");
  const expected = answer.split("\n").slice(1).filter(Boolean);
  const rows = await rowsOf(program, options);
  assert.is(rows.length, expected.length);
  for (const [i, row] of rows.entries()) {
    const cells = expected[i].split("|");
    const isSame = row.length === cells.length && row.every((value, column) => agrees(value, cells[column]));
    assert.ok(isSame, `row ${i} is ${row.join("|")}, but should be ${expected[i]}`);
  }
}

/** The rows that are expected to enter a plan's joins. A join without keys pairs them all. */
async function joinWork(program: string, options: TestOptions): Promise<number> {
  let work = 0;
  for (const { left, right, leftKeys } of await joinsOf(program, options)) {
    const [a, b] = [estimate(left).rows, estimate(right).rows];
    work += leftKeys.length > 0 ? a + b : a * b;
  }
  return work;
}

for (let number = 1; number <= 22; number++) {
  const query = `q${String(number).padStart(2, "0")}`;
  test(`${query} gives the reference answer`, async () => {
    for (const setting of SETTINGS) await assertAnswer(query, exampleOf(query), { ...setting, params });
  });
}

const tables = TABLES.map((name) => `let ${name} = from parquet(${JSON.stringify(join(data, `${name}.parquet`))})`);
for (const [query, wordings] of Object.entries(WORDINGS)) {
  test(`other wordings of ${query} get about as good a plan`, async () => {
    const usual = await joinWork(exampleOf(query), { params });
    for (const wording of wordings) {
      const program = [...tables, wording].join("\n");
      const work = await joinWork(program, {});
      assert.ok(work <= 1.5 * usual, `${Math.round(work)} rows against ${Math.round(usual)} for: ${wording}`);
      await assertAnswer(query, program, {});
    }
  });
}

test.run();
