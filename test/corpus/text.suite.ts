// Reads public CSV files from the folder in TDQ_CORPUS: csv-spectrum against its answers, and real data against DuckDB.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { formatName } from "../../runtime/vector/types.js";
import { optionsOf, queryOf, rowsOf } from "../support/queries.js";

const corpus = process.env.TDQ_CORPUS;
if (!corpus) throw new Error("set TDQ_CORPUS to the folder that holds csv/ and real/");

for (const name of readdirSync(join(corpus, "csv/csvs"))) {
  test(name, async () => {
    const expected: Record<string, string>[] = JSON.parse(
      readFileSync(join(corpus, "csv/json", name.replace(/csv$/, "json")), "utf8"),
    );
    const schema = Object.keys(expected[0]).map((key) => `${formatName(key)}: string`);
    for (const partitionSize of [undefined, 1, 7]) {
      const rows = await rowsOf(`from csv(${JSON.stringify(join(corpus, "csv/csvs", name))}, schema: {${schema}})`, {
        partitionSize,
      });
      assert.equal(rows, expected.map(Object.values));
    }
  });
}

/** A file's text, and its cells as DuckDB cuts them. It is given UTF-8, since it reads no Windows-1252 by itself. */
async function cellsOf(path: string) {
  const folder = mkdtempSync(join(tmpdir(), "tdq-corpus-"));
  try {
    const bytes = readFileSync(path);
    const isUtf8 = Buffer.from(bytes.toString()).equals(bytes);
    const text = isUtf8 ? bytes.toString() : new TextDecoder("windows-1252").decode(bytes, { stream: true });
    writeFileSync(join(folder, "in.csv"), text);
    const connection = await (await DuckDBInstance.create()).connect();
    const sql = "from read_csv($1, all_varchar = true, header = true)";
    const columns = (await connection.runAndReadAll(sql, [join(folder, "in.csv")])).getColumns();
    return { text, encoding: isUtf8 ? "utf-8" : "windows-1252", columns: columns as (string | null)[][] };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const NULL_WORDS = ["NA", "N/A", "#N/A"];
const SPELLINGS = {
  int: /^-?(?:0|[1-9]\d*)$/,
  float: /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i,
  bool: /^(?:yes|no)$/i,
  timestamp: /^\d{4}-\d\d-\d\dT[\d:]{8}Z$/,
};

/** The first type whose spelling all the values have. A column of only "no" stays text. */
function expectedKind(cells: readonly (string | null)[]): string {
  const values = [...new Set(cells)].filter((cell) => cell !== null && !NULL_WORDS.includes(cell)) as string[];
  const [kind] = Object.entries(SPELLINGS).find(([, spelling]) => values.every((value) => spelling.test(value))) ?? [];
  return !kind || values.every((value) => /^no$/i.test(value)) ? "string" : kind;
}

function expectedValue(kind: string, cell: string | null, text: string) {
  if (cell === null) return null;
  if (kind === "string") {
    const trimmed = cell.replace(/^[ \t]+|[ \t]+$/g, "");
    // Padding stays only inside quotes.
    return trimmed === cell || text.includes(`"${cell.replaceAll('"', '""')}"`) ? cell : trimmed;
  }
  if (NULL_WORDS.includes(cell)) return null;
  if (kind === "bool") return /^yes$/i.test(cell);
  return kind === "timestamp" ? new Date(cell) : Number(cell);
}

/** Columns that are easy to get wrong, with the types that a reader of the file would give them. */
const KINDS: Readonly<Record<string, Record<string, string>>> = {
  "weather.csv": { wind_gust: "float", wind_dir: "int", time_hour: "timestamp" },
  "planes.csv": { speed: "int", tailnum: "string" },
  "airports.csv": { faa: "string", lat: "float" },
  "movies.csv": { domgross: "int", binary: "string" },
  "avengers.csv": { Appearances: "int", "Current?": "bool" },
  "StarWars.csv": { RespondentID: "int" },
  "recent-grads.csv": { ShareWomen: "float" },
};

const paths = readdirSync(join(corpus, "real")).flatMap((folder) =>
  readdirSync(join(corpus, "real", folder)).map((name) => join(corpus, "real", folder, name)),
);

test("the corpus has its files", () => {
  assert.ok(readdirSync(join(corpus, "csv/csvs")).length > 0);
  for (const name of Object.keys(KINDS))
    assert.ok(
      paths.some((path) => basename(path) === name),
      name,
    );
});

for (const path of paths) {
  test(basename(path), async () => {
    const { text, encoding, columns } = await cellsOf(path);
    const kinds = columns.map(expectedKind);
    for (const partitionSize of [undefined, 10_000]) {
      const table = await queryOf(`from csv(${JSON.stringify(path)}, encoding: "${encoding}")`).compute(
        optionsOf({ partitionSize }),
      );
      const rows = table.toRows();
      assert.equal(
        table.schema.map(({ type }) => type.kind),
        kinds,
      );
      for (const [column, kind] of Object.entries(KINDS[basename(path)] ?? {})) {
        assert.is(table.schema.find(({ name }) => name === column)?.type.kind, kind, column);
      }
      for (const [field, { name }] of table.schema.entries()) {
        assert.equal(
          rows.map((row) => row[name]),
          columns[field].map((cell) => expectedValue(kinds[field], cell, text)),
          name,
        );
      }
    }
  });
}

test.run();
