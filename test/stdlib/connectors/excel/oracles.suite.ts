// Needs a Python with openpyxl and XlsxWriter (TDQ_EXCEL_PYTHON), and LibreOffice's `soffice` on the PATH.
import { deepStrictEqual as equal, match, ok } from "node:assert";
import { execFileSync } from "node:child_process";
import { copyFileSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { test } from "uvu";
import type { DataType } from "../../../../runtime/vector/types.js";
import { durationLength, type Value } from "../../../../runtime/vector/value.js";
import { formatValue } from "../../../../runtime/vector/values/text.js";
import { failLoudly } from "../../../support/hooks.js";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { columnsOf, enterScratch, required, tableOf } from "../files/support.js";
import { answerOf } from "./support.js";

const SCRIPT = fileURLToPath(new URL("oracle.py", import.meta.url));
const MADE = ["plain", "1904", "shared", "inline"].map((name) => `${name}.xlsx`);
const TYPES =
  "{text: string, whole: int, fraction: float, flag: bool, day: date, instant: timestamp, clock: time, elapsed: duration}";
const ATTACKS = [
  "=1+1",
  "+1+1",
  "-1+1",
  "@SUM(1,1)",
  '=HYPERLINK("a","b")',
  "\t=1+1",
  "'=1",
  "1e3",
  "TRUE",
  "2024-01-31",
];
let expected: unknown[][];

function openpyxl(...args: string[]) {
  return JSON.parse(execFileSync(required("TDQ_EXCEL_PYTHON"), [SCRIPT, ...args], { encoding: "utf8" }));
}

/** Has LibreOffice open files, and save them in `saved/`. */
function libreOffice(format: string, ...files: string[]) {
  const profile = `-env:UserInstallation=${pathToFileURL(resolve("profile"))}`;
  execFileSync("soffice", [profile, "--headless", "--convert-to", format, "--outdir", "saved", ...files], {
    stdio: "pipe",
  });
}

/** A value as oracle.py shows it. */
function shown(type: DataType, value: Value): unknown {
  if (value === null) return null;
  if (type.kind === "duration") return ["elapsed", Number(durationLength(value as Value[])) / 1000];
  if (type.kind === "time") return ["clock", new Date(Number(value) / 1000).toISOString().slice(11, -1)];
  const isDated = type.kind === "date" || type.kind === "timestamp";
  return isDated ? ["instant", new Date(formatValue(type, value)).toISOString().slice(0, -1)] : value;
}

async function cellsOf(path: string) {
  const table = await tableOf(`from "${path}"`);
  const columns = columnsOf(table).map((values, i) => values.map((value) => shown(table.schema[i].type, value)));
  return [table.schema.map(({ name }) => name), ...columns[0].map((_, row) => columns.map((cells) => cells[row]))];
}

/** These programs store 15 or 16 digits. */
function rounded(rows: unknown[][]) {
  return rows.map((row) => row.map((cell) => (typeof cell === "number" ? Number(cell.toPrecision(14)) : cell)));
}

test.before(
  failLoudly(async () => {
    enterScratch();
    expected = rounded(openpyxl("make"));
  }),
);

test("tdq reads what openpyxl and XlsxWriter save, and what LibreOffice makes of that", async () => {
  libreOffice("xlsx", ...MADE);
  // LibreOffice itself misreads times in ISO 8601.
  for (const path of ["iso.xlsx", ...MADE.flatMap((name) => [name, `saved/${name}`])]) {
    equal((await answerOf(`from "${path}" | take(0)`)).join(), TYPES, path);
    equal(rounded(await cellsOf(path)), expected, path);
  }
});

test("a report's formulas have the values that LibreOffice works out", async () => {
  match((await answerOf('from "report.xlsx"')).join("\n"), /uncalculated-formulas: report.xlsx\[Plan\]:D4/);
  libreOffice("xlsx", "report.xlsx");
  const answer = await answerOf('from "saved/report.xlsx"');
  equal(
    answer.map((line) => line.replace(/: saved.*/, "")),
    [
      "{region: string, shop: string, units: int, share: int, label: string}",
      '"East", "Graz", 6, 2, "Graz!"',
      '"East", "Linz", 0, null, null',
      '"West", "Wels", 4, 3, "WELS"',
      ...["skipped-title", "skipped-footer", "error-cells"],
    ],
  );
});

test("LibreOffice's other formats are refused by name", async () => {
  for (const format of ["xls", "ods"]) {
    libreOffice(format, "report.xlsx");
    match((await failureOf(`from "saved/report.${format}"`)).message, new RegExp(` \\.${format}\\b`));
  }
});

test("openpyxl and LibreOffice read what tdq writes", async () => {
  await rowsOf(`
    from "plain.xlsx" | repartition(partitions: 3) | write(excel("ours.xlsx", sheet: "All"))
    from rows([${ATTACKS.map((text) => `{text: ${JSON.stringify(text)}}`)}]) | write(excel("ours.xlsx", sheet: "R&D"))`);
  libreOffice("xlsx", "ours.xlsx");
  for (const path of ["ours.xlsx", "saved/ours.xlsx"]) {
    const { All: all, "R&D": attacks } = openpyxl("read", path);
    equal(rounded(all.rows), expected, path);
    equal([attacks.rows.flat(), attacks.formulas], [["text", ...ATTACKS], 0], path);
    // Without a window, LibreOffice saves no view.
    if (path === "ours.xlsx") equal([all.frozen, attacks.frozen], ["A2", "A2"]);
    ok(all.widths[1] > "-6172839450".length && all.widths[5] > "2024-01-31 00:00:00.000".length, path);
  }
});

test("LibreOffice shows all of each value", async () => {
  const row = `{id: 123456789012345, price: decimal("1.50", 5, 2), day: date("2024-01-31"), at: timestamp("2024-01-31T09:30:00Z"),
    took: duration("36h"), odd: "a\\u0001_x0041_"}`;
  await rowsOf(`from rows([${row}]) | write(excel("shown.xlsx"))`);
  libreOffice("csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true", "shown.xlsx");
  equal(
    readFileSync("saved/shown.csv", "utf8").split("\n")[1],
    "123456789012345,1.50,2024-01-31,2024-01-31 09:30:00,36:00:00,a\x01_x0041_",
  );
});

test("a sheet joins the workbooks of other programs, which stay as they were", async () => {
  const paths = ["report.xlsx", "saved/report.xlsx", "shared.xlsx"];
  for (const [i, path] of paths.entries()) {
    const before = openpyxl("read", path);
    for (const rows of ["range(1)", '"plain.xlsx"'])
      await rowsOf(`from ${rows} | write(excel("${path}", sheet: "New"), mode: "overwrite")`);
    const { New: added, ...others } = openpyxl("read", path);
    equal([rounded(added.rows), others], [expected, before], path);
    copyFileSync(path, `joined${i}.xlsx`);
  }
  libreOffice("xlsx", ...paths.map((_, i) => `joined${i}.xlsx`));
  for (const i of paths.keys()) equal(rounded(openpyxl("read", `saved/joined${i}.xlsx`).New.rows), expected);
});

test("a sheet takes its last row, and more are refused without being made", async () => {
  await rowsOf('from range(1048575, partitions: 4) | write(excel("full.xlsx"))');
  for (const rows of ["range(1048576)", "range(1000000000000, partitions: 1000) | filter(i % 2 == 0)"]) {
    equal((await failureOf(`from ${rows} | write(excel("full.xlsx"), mode: "overwrite")`)).code, "too-many-rows");
  }
  equal(await rowsOf('from "full.xlsx" | agg(n = count(), last = max(i))'), [[1048575, 1048574]]);
});

test.run();
