import { renameSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { from } from "../../../stdlib/index.js";
import { failureOf, optionsOf, rowsOf } from "../../support/queries.js";
import { enterScratch, put } from "./files/support.js";

test.before.each(enterScratch);

test("a file, a folder or a glob is read by the source that its name stands for", async () => {
  const targets = { csv: "A.TSV.gz", jsonl: "a.ndjson", parquet: "p/", arrow: "a.feather" };
  for (const [format, path] of Object.entries(targets)) {
    await rowsOf(`from range(2) | write(${format}("${path}"))`);
    assert.equal(await rowsOf(`from "${path}"`), [[0], [1]], path);
  }
  put("a.json", '[{"i": 0}, {"i": 1}]');
  renameSync("a.feather", "unnamed");
  for (const source of ['"p"', '"p/*"', '"unnamed"', '["p/"]', "$path"]) {
    assert.equal(await rowsOf(`param path: string = "a.json"\nfrom ${source} | agg(n = count())`), [[2]], source);
  }
  assert.equal(await rowsOf('from range(1) | join(from "a.json", on: i)'), [[0]]);
  const table = await from<{ i: number }>("a.json").select("i").compute(optionsOf());
  assert.equal(table.toRows(), [{ i: 0 }, { i: 1 }]);
});

test("a name that tells no format, or several, is an error", async () => {
  put("d/a.csv", "i\n1\n");
  put("d/b.jsonl", '{"i":2}\n');
  put("notes.txt", "i\n1\n");
  const failures = {
    '"notes.txt"': "the name of notes.txt doesn't tell its format",
    '"d/"': "several formats: d/a.csv and d/b.jsonl",
    '["d/b.jsonl", "d/a.csv"]': "several formats",
    '"gone"': "gone doesn't exist",
    '""': "the path is empty",
    "[1]": "the path must be a string or a list of strings",
  };
  for (const [source, message] of Object.entries(failures)) {
    const failure = await failureOf(`from ${source}`);
    assert.match(failure.message, message);
    assert.is(failure.span?.column, 6);
  }
});

test("a write knows the files that were read by name", async () => {
  put("d/sales.csv", "i\n1\n");
  await rowsOf('from "d/" | derive(i = i + 1) | write(csv("d/"), mode: "overwrite")');
  assert.equal(await rowsOf('from "d/"'), [[2]]);
});

test.run();
