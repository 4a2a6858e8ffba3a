// Needs a Python with deltalake and pyarrow (TDQ_DELTA_PYTHON).
import { deepStrictEqual } from "node:assert";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { formatSchema } from "../../../../runtime/vector/types.js";
import { failLoudly } from "../../../support/hooks.js";
import { explainOf, jsonRows } from "../../../support/queries.js";
import { enterScratch, required, tableOf } from "../files/support.js";

/** Each version of each table, and the file of what deltalake read. */
let versions: (readonly [source: string, expected: string])[] = [];

async function answerOf(source: string, verbs = "") {
  const table = await tableOf(`from ${source} ${verbs} | sort(id)`);
  return [formatSchema(table.schema), ...jsonRows(table).map(String)];
}

test.before(
  failLoudly(() => {
    enterScratch();
    execFileSync(required("TDQ_DELTA_PYTHON"), [fileURLToPath(new URL("oracle.py", import.meta.url))]);
    versions = readdirSync(".").flatMap((name) => {
      const [table, version, ending] = name.split(".");
      return ending === "arrow" ? [[`delta("${table}", version: ${version})`, `arrow("${name}")`] as const] : [];
    });
  }),
);

test("every version has the columns and rows that deltalake reads", async () => {
  assert.ok(versions.length > 25);
  for (const [source, expected] of versions) {
    for (const verbs of ["", "| agg(id = count())"]) {
      deepStrictEqual(await answerOf(source, verbs), await answerOf(expected, verbs), source);
    }
  }
});

test("no value is skipped by the statistics or the partition values that deltalake writes", async () => {
  const casts = {
    money: "decimal(?, 30, 4)",
    single: "float(?)",
    double: "float(?)",
    day: "date(?)",
    at: "timestamp(?)",
    local: "timestamp(?)",
  };
  const literals = Object.entries({ ...casts, tiny: "int(?)", long: "int64(?)", text: "?", flag: "bool(?)" });
  for (const [source, expected] of versions.filter(([source]) =>
    /by_|"(in_parts|as_records)", version: 3/.test(source),
  )) {
    for (const [name, literal] of literals.filter(([name]) => !source.includes("by_") || source.includes(name))) {
      const texts = (await tableOf(`from ${expected} | select(text = string(${name})) | distinct()`)).toRows();
      for (const { text } of texts) {
        const filter = `| filter(${name} ${text === null ? "is null" : `== ${literal.replace("?", JSON.stringify(text))}`})`;
        const answer = await answerOf(source, `${filter} | select(id)`);
        assert.ok(answer.length > 1, `${source} ${filter}`);
        deepStrictEqual(answer, await answerOf(expected, `${filter} | select(id)`), `${source} ${filter}`);
      }
    }
  }
});

test("statistics skip files, from a commit and from both forms of a checkpoint", async () => {
  for (const table of ["in_parts", "as_records"]) {
    assert.match(await explainOf(`from delta("${table}") | filter(id == 5)`), "in 1 of 4 files", table);
  }
});

test("filters and top rows leave deleted rows out", async () => {
  for (const verbs of ['| filter(text == "a b" and id > 65_000 and id < 70_000)', "| sort(-id) | take(20_000)"]) {
    deepStrictEqual(await answerOf('delta("deleted")', verbs), await answerOf('arrow("deleted.2.arrow")', verbs));
  }
});

test.run();
