// What a user should know of how a sheet's cells are read.
import type { SourceRequest } from "../../../compiler/lower/connector.js";
import { type Diagnostic, RunError } from "../../../runtime/errors.js";
import { cellName, sheetPlace } from "../../../runtime/formats/excel/grid.js";
import { ERROR, UNCALCULATED } from "../../../runtime/formats/excel/read/cell.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { formatName } from "../../../runtime/vector/types.js";
import { warning } from "../files/text-options.js";
import type { SheetTable } from "./reader.js";
import type { TableColumn } from "./table.js";
import { PLACEHOLDER } from "./tally.js";

const RECALCULATE = "open the workbook in a spreadsheet and save it, which works its formulas out";

function placeOf({ file, sheet }: SheetTable): string {
  return sheetPlace(file.name, sheet.name);
}

/** Where the table's first cell of a kind is, and how many more it has. */
function findCells(table: SheetTable, kind: number): string | undefined {
  const seen = table.columns.flatMap(({ position, tally }) => {
    const sighting = tally.sighting(kind);
    return sighting ? { ...sighting, position } : [];
  });
  if (seen.length === 0) return undefined;
  const [first] = seen.sort((a, b) => a.firstRow - b.firstRow);
  const more = seen.reduce((sum, { count }) => sum + count, -1);
  return `${placeOf(table)}:${cellName(first.firstRow, first.position)}${more > 0 ? ` (and ${more} more)` : ""}`;
}

/** Throws where `errors: "fail"` asks for that. */
export function sheetWarnings(request: SourceRequest, table: SheetTable): Diagnostic[] {
  const { errors, merged } = request.options;
  const place = placeOf(table);
  const warnings = table.remarks.map(({ code, line, message, hint }) =>
    warning(request, code, `${place}:${line}: ${message}`, hint),
  );
  const warn = (code: string, message: string, hint: string): void =>
    void warnings.push(warning(request, code, message, hint));
  if (table.rival) {
    const message = `${table.file.name} has several sheets, of which ${shown(table.sheet.name)} is read`;
    warn("several-sheets", message, `set \`sheet:\` to one of ${table.sheetNames}`);
  }
  const [failed, uncalculated, zeros] = [ERROR, UNCALCULATED, PLACEHOLDER].map((kind) => findCells(table, kind));
  const lacking = [
    failed && [
      "error-cells",
      `${failed}: the cell holds an error such as #DIV/0!, or a day that the calendar lacks`,
      "mend it in the sheet",
    ],
    uncalculated && ["uncalculated-formulas", `${uncalculated}: the formula has no stored value`, RECALCULATE],
  ];
  for (const [code, message, hint] of errors === "null" ? [] : lacking.filter((found) => Array.isArray(found))) {
    if (errors === "fail") throw new RunError(code, message, { hint: `${hint}, or set \`errors: "null"\`` });
    warn(code, `${message}, and is read as null`, `${hint}, or set \`errors: "null"\` or \`errors: "fail"\``);
  }
  if (zeros && errors !== "null")
    warn("uncalculated-formulas", `${zeros}: the formula's stored 0 may never have been worked out`, RECALCULATE);
  const numbers = new Set(table.columns.flatMap(({ position, tally }) => (tally.count > 0 ? position : [])));
  const repeated = merged === undefined ? table.merged.find(([column]) => numbers.has(column)) : undefined;
  if (repeated) {
    const [column, top, bottom] = repeated;
    const message = `${place}:${cellName(top, column)}: the cell is merged down to row ${bottom}, so a sum counts its number in each of those rows`;
    warn(
      "merged-numbers",
      message,
      'set `merged: "fill"` if that is right, or `merged: "first"` to leave the lower rows null',
    );
  }
  return warnings;
}

/** For a column whose cells no one type takes, in these tables. */
export function mixedWarning(
  request: SourceRequest,
  name: string,
  columns: readonly (readonly [SheetTable, TableColumn])[],
): Diagnostic {
  const families = columns.flatMap(([table, { position, tally }]) =>
    tally
      .families()
      .map((family) => ({ ...family, place: `${placeOf(table)}:${cellName(family.firstRow, position)}` })),
  );
  const [usual, ...others] = families.sort((a, b) => b.count - a.count);
  const odd = others.find(({ noun }) => noun !== usual.noun) ?? usual;
  const message = `${odd.place}: the column ${formatName(name)} is read as text, because this cell holds ${odd.noun} and others ${usual.noun}`;
  return warning(
    request,
    "column-is-text",
    message,
    "list such text in `nulls:`, or declare the column's type in `schema:`",
  );
}
