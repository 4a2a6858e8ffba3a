// What a user should know of how a source's columns are read.

import type { SourceRequest } from "../../../compiler/lower/connector.js";
import type { Diagnostic } from "../../../runtime/errors.js";
import { CellReader, DATE_FORMAT_HINT, DECIMAL_HINT } from "../../../runtime/formats/csv/cells.js";
import type { SplitRow } from "../../../runtime/formats/csv/fields.js";
import {
  ALL_CANDIDATES,
  hasShortYears,
  isText,
  leavesOpen,
  NULL_WORD_CANDIDATES,
  settledMark,
} from "../../../runtime/formats/csv/inference.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { findColumn, formatName, hasDate } from "../../../runtime/vector/types.js";
import { isPrintedTime } from "../../../runtime/vector/values/iso-time.js";
import type { FileSet } from "../files/format.js";
import type { ColumnTally } from "../files/text-files.js";
import { warning } from "../files/text-options.js";
import type { Typing } from "./columns.js";
import type { CsvFile, TableSample } from "./table.js";

const CELLS_JUDGED = 100;

/** Amounts with a unit, a currency or brackets, and what is nearly a date. */
const NEARLY_TYPED =
  /^[-(]?[$€£¥]\s?-?\d[\d.,]*\)?$|^-?\d[\d.,]*(?:\s?[%€£-]|\s\p{L}{1,3})$|^\(\d[\d.,]*\)$|^\d\d?([-/.])\d\d?\1\d\d$/u;
const CODE = /^\+?\d+$/;

/** In a column of text that is mostly numbers or dates, a cell that keeps it from being read as such. */
function oddText(cells: CellReader, texts: Iterable<string>): string | undefined {
  let [judged, typed, candidates] = [0, 0, ALL_CANDIDATES];
  let odd: string | undefined;
  let longest = "";
  for (const text of texts) {
    const own = cells.candidates(text);
    if (own === ALL_CANDIDATES || own === NULL_WORD_CANDIDATES) continue;
    if ((isText(own) && CODE.test(text)) || isPrintedTime(text)) return undefined;
    judged++;
    if (!isText(own) || NEARLY_TYPED.test(text)) typed++;
    candidates &= own;
    if (isText(candidates)) odd ??= text;
    if (text.length > longest.length) longest = text;
    if (odd !== undefined && judged >= CELLS_JUDGED) break;
  }
  // If each fits a decimal, no one decimal holds them all.
  return judged > 0 && 2 * typed >= judged ? (odd ?? longest) : undefined;
}

export function textWarning(request: SourceRequest, place: string, name: string, value: string): Diagnostic {
  const message = `${place}: the column ${formatName(name)} is read as text because of ${shown(value)}`;
  const hint = "list that in `nulls:`, set `decimal:` or `date_format:`, or declare the column's type in `schema:`";
  return warning(request, "column-is-text", message, hint);
}

export function textWarnings(
  request: SourceRequest,
  tables: readonly TableSample[],
  tallies: ReadonlyMap<string, ColumnTally>,
  { options, readings }: Typing,
): Diagnostic[] {
  const cells = new CellReader(options);
  return readings[0].columns.flatMap(({ name, candidates }) => {
    const odd = candidates === 0 ? oddText(cells, tallies.get(name)?.distinct ?? []) : undefined;
    for (const table of odd === undefined ? [] : tables) {
      const field = table.file.names.indexOf(name);
      const row: SplitRow | undefined = table.rows.find((each) => each.cells[field] === odd);
      if (!row) continue;
      const found = textWarning(request, table.placeOf(row), name, odd as string);
      const mayBeUnits = row === table.rows[0] && table.file.dialect.header && !/\d/.test(odd as string);
      return mayBeUnits
        ? { ...found, hint: `${found.hint}; \`skip_after_header: 1\` leaves out a row of units` }
        : found;
    }
    return [];
  });
}

/** A name that is spelled otherwise in one file would quietly make two half-empty columns. */
export function missingColumns(set: FileSet, files: readonly CsvFile[], typing: Typing): Diagnostic[] {
  const isOwn = (name: string | null): boolean => name !== null && findColumn(set.folderColumns, name) < 0;
  const columns = typing.columns.filter(({ name }) => isOwn(name));
  const file = files.find(({ names }) => names.length > 0 && names.filter(isOwn).length < columns.length);
  const column = file && columns.find(({ name }) => !file.names.includes(name));
  if (!file || !column) return [];
  const message = `${file.text.stored.name} has no column ${formatName(column.name)}, so that is null in its rows`;
  return [warning(set.request, "missing-column", message, "files are matched by the exact names in their headers")];
}

const AMBIGUITIES = {
  order: ["ambiguous-dates", "its dates have the day or the month first", DATE_FORMAT_HINT],
  mark: ["ambiguous-numbers", "its numbers have fractions or thousands", DECIMAL_HINT],
};

/** Of the conventions that are open or guessed. Each is told once, of the first file that it concerns. */
export function conventionWarnings(request: SourceRequest, files: readonly CsvFile[], typing: Typing): Diagnostic[] {
  const { options, readings, evidence, evidenceOfFile } = typing;
  const warnings = new Map<string, Diagnostic>();
  for (const [i, { columns, doubts }] of readings.entries()) {
    const warn = (key: string, code: string, name: string, reading: string, hint: string): void => {
      if (warnings.has(code + key)) return;
      const file = files[evidenceOfFile.indexOf(i)].text.stored.name;
      warnings.set(code + key, warning(request, code, `${file}: the column ${formatName(name)} ${reading}`, hint));
    };
    for (const { name, ambiguity } of doubts.map((column) => columns[column])) {
      if (!ambiguity || ambiguity === "values") continue;
      const [code, question, hint] = AMBIGUITIES[ambiguity];
      warn(name, code, name, `is read as text, as nothing shows whether ${question}`, hint);
    }
    for (const [column, { name, type, mark, dates, candidates }] of columns.entries()) {
      // Where commas also separate fields, "1,10" is as likely to be a list as a number.
      if (mark === "," && candidates !== undefined && evidence[i].separator === "," && options.decimal === undefined) {
        const hint = 'set `decimal: ","` if that is right, or `decimal: "."`';
        warn("", "guessed-decimal", name, "is read as numbers with a decimal comma", hint);
      }
      const own = evidence[i].candidates;
      if (mark === "," && candidates !== undefined && leavesOpen(own[column], ".") && !own.some(settledMark)) {
        const hint = 'set `decimal: ","` if that is right, or read the files as separate sources';
        warn(
          "",
          "borrowed-decimal",
          name,
          "has points that are read as thousands, since other files have decimal commas",
          hint,
        );
      }
      if (hasDate(type) && dates !== "format" && hasShortYears(evidence[i].candidates[column])) {
        const hint = 'set `date_format:`, such as "%m/%d/%y" or "%y/%m/%d", or declare it as `string` in `schema:`';
        warn(name, "short-years", name, "has dates that are read as ending in a year from 1969 to 2068", hint);
      }
    }
  }
  return [...warnings.values()];
}
