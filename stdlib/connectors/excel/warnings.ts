// What a user should know of how a sheet's cells are read.
import type { SourceRequest } from "../../../compiler/lower/connector.js";
import { type Diagnostic, RunError } from "../../../runtime/errors.js";
import { cellName, sheetPlace } from "../../../runtime/formats/excel/grid.js";
import { ERROR, UNCALCULATED } from "../../../runtime/formats/excel/read/cell.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { formatName } from "../../../runtime/vector/types.js";
import { warning } from "../files/text-options.js";
import type { SheetTable, TableColumn } from "./table.js";
import { PLACEHOLDER } from "./tally.js";

const RECALCULATE = "open the workbook in a spreadsheet and save it, which works its formulas out";

const LACKING = [
  {
    kind: ERROR,
    code: "error-cells",
    problem: "the cell holds an error such as #DIV/0!, or a day that the calendar lacks",
    hint: "mend it in the sheet",
  },
  { kind: UNCALCULATED, code: "uncalculated-formulas", problem: "the formula has no stored value", hint: RECALCULATE },
  {
    kind: PLACEHOLDER,
    code: "uncalculated-formulas",
    problem: "the formula's stored 0 may never have been worked out",
    hint: RECALCULATE,
  },
];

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

/** Of cells that are read as null for want of a value. It throws where `errors: "fail"` asks for that. */
function lackingValues(request: SourceRequest, table: SheetTable): Diagnostic[] {
  const { errors } = request.options;
  return LACKING.flatMap(({ kind, code, problem, hint }) => {
    const cells = errors === "null" ? undefined : findCells(table, kind);
    if (cells === undefined) return [];
    if (errors === "fail")
      throw new RunError(code, `${cells}: ${problem}`, { hint: `${hint}, or set \`errors: "null"\`` });
    const message = `${cells}: ${problem}, and is read as ${kind === PLACEHOLDER ? 0 : null}`;
    return warning(request, code, message, `${hint}, or set \`errors: "null"\` or \`errors: "fail"\``);
  });
}

function mergedNumbers(request: SourceRequest, table: SheetTable): Diagnostic[] {
  const numbers = new Set(table.columns.flatMap(({ position, tally }) => (tally.count > 0 ? position : [])));
  const repeated = table.merged.find(([column]) => numbers.has(column));
  if (!repeated || request.options.merged !== undefined) return [];
  const [column, top, bottom] = repeated;
  const message = `${placeOf(table)}:${cellName(top, column)}: the cell is merged down to row ${bottom}, so a sum counts its number in each of those rows`;
  const hint = 'set `merged: "fill"` if that is right, or `merged: "first"` to leave the lower rows null';
  return [warning(request, "merged-numbers", message, hint)];
}

export function sheetWarnings(request: SourceRequest, table: SheetTable): Diagnostic[] {
  const { file, sheet, sheetNames, remarks } = table;
  const choice = `${file.name} has several sheets, of which ${shown(sheet.name)} is read`;
  return [
    ...(table.hasRival ? [warning(request, "several-sheets", choice, `set \`sheet:\` to one of ${sheetNames}`)] : []),
    ...remarks.map(({ code, line, message, hint }) =>
      warning(request, code, `${placeOf(table)}:${line}: ${message}`, hint),
    ),
    ...lackingValues(request, table),
    ...mergedNumbers(request, table),
  ];
}

/** For a column of text, which would sort and compare as text although it shows numbers or times. */
export function storedAsText(
  request: SourceRequest,
  name: string,
  [table, { looksLike, written }]: readonly [SheetTable, TableColumn],
): Diagnostic[] {
  if (written || (looksLike !== "number" && looksLike !== "time")) return [];
  const message = `${placeOf(table)}: the column ${formatName(name)} is read as text, because the sheet stores its ${looksLike}s as text`;
  return [warning(request, "column-is-text", message, "declare its type in `schema:`, or `string` if that is right")];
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
