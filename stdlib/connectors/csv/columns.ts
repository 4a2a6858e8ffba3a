// From the sampled cells of all files to typed columns.

import type { SourceRequest } from "../../../compiler/lower/connector.js";
import type { ColumnStatistics } from "../../../compiler/plan/source.js";
import type { Diagnostic } from "../../../runtime/errors.js";
import { CellReader, type CsvColumn, DATE_FORMAT_HINT, DECIMAL_HINT } from "../../../runtime/formats/csv/cells.js";
import type { SplitRow } from "../../../runtime/formats/csv/fields.js";
import {
  ALL_CANDIDATES,
  chooseType,
  DATE_BITS,
  initialCandidates,
  isBlank,
  isText,
  NULL_WORD_CANDIDATES,
  NUMBER_BITS,
  type Spelling,
  settledMark,
  settledOrder,
} from "../../../runtime/formats/csv/inference.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { type Field, findColumn, formatName, isNumeric, isTemporal, NULL } from "../../../runtime/vector/types.js";
import { isPrintedTime } from "../../../runtime/vector/values/iso-time.js";
import type { FileSet } from "../files/format.js";
import { ColumnTally } from "../files/text-files.js";
import { warning } from "../files/text-options.js";
import type { CsvFile, TableSample } from "./table.js";

export interface Inference {
  readonly spelling: Spelling;
  readonly columns: readonly CsvColumn[];
  readonly statistics: ReadonlyMap<string, ColumnStatistics>;
  readonly warnings: readonly Diagnostic[];
}

const CELLS_JUDGED = 100;

/** A column that has no values so far gives way to any type, so that a query can bind before the scan finds one. */
export function inferredColumn(name: string, candidates: number, spelling: Spelling, isComplete: boolean): CsvColumn {
  const inferred = chooseType(candidates, spelling);
  return { name, candidates, ...inferred, type: !isComplete && isBlank(candidates) ? NULL : inferred.type };
}

function tallyColumns(tables: readonly Pick<TableSample, "file" | "rows">[]): Map<string, ColumnTally> {
  const tallies = new Map<string, ColumnTally>();
  for (const { file, rows } of tables) {
    for (const [field, name] of file.names.entries()) {
      if (name === null) continue;
      const tally = tallies.get(name) ?? new ColumnTally();
      tallies.set(name, tally);
      for (const { cells } of rows) if (cells[field] !== null) tally.add(cells[field]);
    }
  }
  return tallies;
}

/** Narrows `candidates` by each cell. With `only`, cells that have none of those bits are passed over. */
export function weigh(cells: CellReader, texts: Iterable<string | null>, candidates: number, only = -1): number {
  let result = candidates;
  for (const text of texts) {
    if (isText(result)) return 0;
    const own = cells.candidates(text);
    if (only === -1 || own & only) result &= own;
  }
  return isText(result) ? 0 : result;
}

/** The rows that fit the declared types. The others will be rejected or refused, and must not widen a type. */
export function fittingRows(
  rows: readonly SplitRow[],
  { names }: CsvFile,
  columns: readonly CsvColumn[],
  cells: CellReader,
): SplitRow[] {
  const checks = columns.flatMap((column) => {
    const field = column.candidates === undefined ? names.indexOf(column.name) : -1;
    return field < 0 ? [] : [{ column, field }];
  });
  return rows.filter((row) => checks.every(({ column, field }) => cells.read(column, row.cells[field]) !== undefined));
}

export function inferColumns(
  tables: readonly TableSample[],
  options: Spelling,
  { declared, request, skipsBadRows }: FileSet,
): Inference {
  const isComplete = tables.every((table) => table.isComplete);
  const initial = initialCandidates(options);
  let cells = new CellReader(options);
  let tallies = tallyColumns(tables);
  const candidatesOf = (name: string): number => {
    const type = declared[findColumn(declared, name)]?.type;
    const only = type === undefined ? -1 : isNumeric(type) ? NUMBER_BITS : DATE_BITS;
    return type?.kind === "string" ? 0 : weigh(cells, tallies.get(name)?.distinct ?? [], initial, only);
  };
  let candidates = new Map([...tallies.keys()].map((name) => [name, candidatesOf(name)]));
  const spelling = { ...options, ...likelyMarks([...candidates.values()], tables[0].file) };
  cells = new CellReader(spelling);
  const typed = declared.map((field) => declaredColumn(field, candidates.get(field.name) ?? 0, spelling));
  if (skipsBadRows) {
    tallies = tallyColumns(tables.map(({ file, rows }) => ({ file, rows: fittingRows(rows, file, typed, cells) })));
    candidates = new Map([...tallies.keys()].map((name) => [name, candidatesOf(name)]));
  }
  // Empty files have the columns that are declared.
  const columns =
    candidates.size === 0
      ? typed
      : [...candidates].map(
          ([name, bits]) => typed[findColumn(declared, name)] ?? inferredColumn(name, bits, spelling, isComplete),
        );
  const sampledRows = tables.reduce((sum, table) => sum + table.rows.length, 0);
  const rows = tables.reduce((sum, table) => sum + table.estimatedRows, 0);
  const statistics = new Map<string, ColumnStatistics>();
  const warnings: Diagnostic[] = [];
  for (const column of columns) {
    const tally = tallies.get(column.name) ?? new ColumnTally();
    const { kind } = column.type;
    const order = isTemporal(column.type)
      ? (text: string) => cells.read(column, text)
      : /^(?:int|float)/.test(kind) && column.mark !== ","
        ? Number
        : undefined;
    statistics.set(column.name, tally.statistics(sampledRows, rows, order));
    const odd = column.candidates === 0 ? oddText(cells, tally) : undefined;
    if (odd !== undefined) warnings.push(textWarning(request, placeOf(tables, column.name, odd), column.name, odd));
  }
  return { spelling, columns, statistics, warnings };
}

function declaredColumn({ name, type }: Field, candidates: number, { decimal, dateFormat }: Spelling): CsvColumn {
  if (isNumeric(type)) return { name, type, mark: decimal ?? settledMark(candidates) };
  return { name, type, dates: dateFormat === undefined ? settledOrder(candidates) : "format" };
}

/**
 * 1.234 and 1,234 each have two readings. The other columns settle which, unless the separator suggests otherwise:
 * files with decimal commas mostly have semicolons. Without any sign, a point is a decimal point.
 */
function likelyMarks(
  candidates: readonly number[],
  { syntax }: CsvFile,
): Pick<Spelling, "markGivenPoints" | "markGivenCommas"> {
  const separator = String.fromCharCode(syntax.separator);
  const marks = new Set(candidates.map(settledMark));
  const points = marks.has(".") && !marks.has(",");
  const commas = marks.has(",") && !marks.has(".");
  if (points) return { markGivenPoints: ".", markGivenCommas: separator === ";" ? undefined : "." };
  if (commas)
    return {
      markGivenPoints: separator === ";" ? "," : undefined,
      markGivenCommas: separator === "," ? undefined : ",",
    };
  return { markGivenPoints: separator === ";" ? undefined : "." };
}

/** Amounts with a unit, a currency or brackets, and dates with a year of two digits. */
const NEARLY_TYPED =
  /^[-(]?[$€£¥]\s?-?\d[\d.,]*\)?$|^-?\d[\d.,]*(?:\s?[%€£-]|\s\p{L}{1,3})$|^\(\d[\d.,]*\)$|^\d\d?([-/.])\d\d?\1\d\d$/u;
const CODE = /^\+?\d+$/;

/** In a column of text that is mostly numbers or dates, a cell that keeps it from being read as such. */
function oddText(cells: CellReader, { distinct }: ColumnTally): string | undefined {
  let [judged, typed, candidates] = [0, 0, ALL_CANDIDATES];
  let odd: string | undefined;
  for (const text of distinct) {
    const own = cells.candidates(text);
    if (own === ALL_CANDIDATES || own === NULL_WORD_CANDIDATES) continue;
    if ((isText(own) && CODE.test(text)) || isPrintedTime(text)) return undefined;
    judged++;
    if (!isText(own) || NEARLY_TYPED.test(text)) typed++;
    candidates &= own;
    if (isText(candidates)) odd ??= text;
    if (odd !== undefined && judged >= CELLS_JUDGED) break;
  }
  return 2 * typed >= judged ? odd : undefined;
}

function placeOf(tables: readonly TableSample[], name: string, text: string): string {
  const places = tables.flatMap((table) => {
    const field = table.file.names.indexOf(name);
    const row = table.rows.find(({ cells }) => cells[field] === text);
    return row ? [table.placeOf(row)] : [];
  });
  return places[0];
}

export function textWarning(request: SourceRequest, place: string, name: string, value: string): Diagnostic {
  const message = `${place}: the column ${formatName(name)} is read as text because of ${shown(value)}`;
  const hint = "list that in `nulls:`, set `decimal:` or `date_format:`, or declare the column's type in `schema:`";
  return warning(request, "column-is-text", message, hint);
}

const AMBIGUITIES = {
  order: ["ambiguous-dates", "its dates have the day or the month first", DATE_FORMAT_HINT],
  mark: ["ambiguous-numbers", "its numbers have fractions or thousands", DECIMAL_HINT],
};

export function ambiguityWarnings(request: SourceRequest, file: string, columns: readonly CsvColumn[]): Diagnostic[] {
  return columns.flatMap(({ name, ambiguity }) => {
    const start = `${file}: the column ${formatName(name)} is read as text, as nothing shows whether`;
    if (!ambiguity || ambiguity === "values") return [];
    const [code, question, hint] = AMBIGUITIES[ambiguity];
    return warning(request, code, `${start} ${question}`, hint);
  });
}
