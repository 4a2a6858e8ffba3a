// Judges a file's first rows: which lie above the table, whether one holds names, and whether units follow it.

import type { CellReader } from "../../../runtime/formats/csv/cells.js";
import {
  isAligned,
  quotedFields,
  type SplitRow,
  type Syntax,
  startsWith,
} from "../../../runtime/formats/csv/fields.js";
import { type CellKind, kindOf } from "../../../runtime/formats/csv/inference.js";
import { COMMENT_MARK, filledCells, mayEndFooter, SPACED_COMMENT_MARK } from "../../../runtime/formats/csv/notes.js";
import { COMMA, SEMICOLON } from "../../../runtime/formats/text/ascii.js";
import type { Given } from "./dialect.js";

type Cell = string | null;

const MAX_TITLE_ROWS = 40;
export const MARKS_ABOVE = [COMMENT_MARK, "%", "//"];
const UNIT_NAMES =
  "[kcmdµnhMG]?(?:m|g|s|l|L|W|Wh|V|A|Pa|Hz|J|N|B|bar|mol|Ohm)|K|C|F|h|t|d|min|sec|ft|in|mi|lbs?|oz|psi|rpm|pp[mb]|mph|kn|dB|pcs|" +
  "deg\\w*|[Uu]nits?|UTC|EUR|USD|GBP|CHF|years?|days?|hours?|minutes|seconds|met(?:er|re)s|percent|count|[kcm]?m[23]|mmHg|bpm|k?cal|(?:yyyy|YYYY|hh|HH|dd|DD)[-/.:]\\w[-\\w/.: ]*";
const UNIT = new RegExp(
  `^(?:\\[.*\\]|\\(.*\\)|[°%‰$€£].{0,3}|(?:1|${UNIT_NAMES})(?:[ /*·^²³]+(?:${UNIT_NAMES})?-?\\d?)*)$`,
);
/** As database clients draw under a header. */
const RULE = /^[-=+|:;,\s]*[-=]{3}[-=+|:;,\s]*$/;

export function hasGap(line: string): boolean {
  return /\S {2,}\S/.test(line);
}

/** The commonest number of fields; of equally common ones, the first met. */
function usualWidth(rows: readonly SplitRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const most = Math.max(...counts.values());
  return [...counts].find(([, count]) => count === most)?.[0] ?? 0;
}

/** In a short file, lines of text above and below the table can outnumber its rows. */
function tableWidth(rows: readonly SplitRow[]): number {
  const isCut = ({ cells }: SplitRow): boolean => cells.length > 1;
  const table = rows.slice(rows.findIndex(isCut), rows.findLastIndex(isCut) + 1);
  const isEven = table.length > 1 && table.every(({ cells }) => cells.length === table[0].cells.length);
  return usualWidth(isEven ? table : rows);
}

function isYear(number: number): boolean {
  return Number.isInteger(number) && number >= 1900 && number <= 2100;
}

/** Numbers that rise as the names of columns do: years, or at least three at even steps. */
function isSeries(cells: readonly Cell[]): boolean {
  const numbers = cells.filter((cell) => /^[-\d.]+$/.test(cell ?? "")).map(Number);
  const steps = numbers.slice(1).map((number, i) => number - numbers[i]);
  if (steps.length === 0 || !steps.every((step) => step > 0)) return false;
  return numbers.every(isYear) || (steps.length > 1 && steps.every((step) => Math.abs(step - steps[0]) < 1e-9 * step));
}

/** Judges rows that were cut from one text with one syntax. */
export class RowJudge {
  private readonly kinds = new Map<Cell, CellKind>();

  constructor(
    readonly text: Buffer,
    readonly syntax: Syntax,
    readonly cells: CellReader,
  ) {}

  kindOf(cell: Cell): CellKind {
    const kind = this.kinds.get(cell) ?? kindOf(this.cells.candidates(cell), cell);
    if (this.kinds.size < 10_000) this.kinds.set(cell, kind);
    return kind;
  }

  isValue(cell: Cell): boolean {
    const kind = this.kindOf(cell);
    return kind !== "null" && kind !== "text";
  }

  lineOf({ start, end }: SplitRow): string {
    return this.text.toString("utf8", start, end);
  }

  /** The rows that tell what a table's columns hold: not comments, totals or rows of another width. */
  plainRows(rows: readonly SplitRow[], width: number): SplitRow[] {
    const isNote = (row: SplitRow): boolean =>
      startsWith(this.text, row.start, SPACED_COMMENT_MARK) || mayEndFooter(row, false);
    return rows.filter((row) => row.cells.length === width && !isNote(row));
  }

  private bodyOf([first, ...rest]: readonly SplitRow[]): SplitRow[] {
    return this.plainRows(rest, first.cells.length);
  }

  /** The kind of all the values in a field, or else text. */
  columnKind(rows: readonly SplitRow[], field: number): CellKind {
    let found: CellKind = "null";
    for (const { cells } of rows) {
      const kind = this.kindOf(cells[field] ?? null);
      if (kind === "text" || (kind !== "null" && found !== "null" && kind !== found)) return "text";
      if (kind !== "null") found = kind;
    }
    return found;
  }

  /** The position of the table's first row. Rows above it are passed over only on good evidence. */
  firstRow(rows: readonly SplitRow[], { skip, header, comment }: Given): number {
    const comments = (comment ?? skip === undefined) ? this.commentsAbove(rows, comment, skip) : 0;
    return skip !== undefined || header === false ? comments : comments + this.titlesAbove(rows.slice(comments));
  }

  private commentsAbove(rows: readonly SplitRow[], comment: string | undefined, skip: number | undefined): number {
    const marks = comment === undefined ? MARKS_ABOVE : [comment];
    const isMarked = (row: SplitRow): boolean => marks.some((mark) => startsWith(this.text, row.start, mark));
    const block = rows.findIndex((row) => !isMarked(row));
    if (comment !== undefined && skip === undefined) return block < 0 ? rows.length : block;
    if (block === 0) return 0;
    const [marked, below] = block < 0 ? [rows, []] : [rows.slice(0, block), rows.slice(block)];
    const width = tableWidth(below.length > 0 ? below.filter((row) => !isMarked(row)) : rows);
    const comments = marked.findLastIndex(({ cells }) => cells.length !== width) + 1;
    if (comments === marked.length || below.length === 0) return comments;
    // These are as wide as the table, so they could be its header and first rows.
    const { labels, values } = this.compare(this.hasUnits(below) ? below.slice(1) : below);
    if (labels > 0) return block;
    const signs = (row: SplitRow): number => this.signsOfProse(this.lineOf(row), this.lineOf(below[0]));
    return Math.max(comments, marked.findLastIndex((row) => signs(row) > Number(values > 0)) + 1);
  }

  /** From 0 to 2: how much a line with a comment's mark reads like a sentence, beside a row of the table. */
  signsOfProse(line: string, row: string): number {
    if (!line.startsWith(SPACED_COMMENT_MARK)) return 0;
    const [label, ...others] = line.split(String.fromCharCode(this.syntax.separator));
    return Number(label.split(" ").length > 3) + Number(others.length === 0 || this.isSpacedAsProse(line, row));
  }

  /** Whether what separates the fields of a line is spaced as in a sentence, and otherwise in a row of the table. */
  isSpacedAsProse(line: string, row: string): boolean {
    if (isAligned(this.syntax)) return !hasGap(line) && hasGap(row);
    const spaced = `${String.fromCharCode(this.syntax.separator)} `;
    return line.includes(spaced) && !row.includes(spaced);
  }

  private titlesAbove(rows: readonly SplitRow[]): number {
    const top = Math.max(
      0,
      rows.findIndex((row) => filledCells(row) > 0),
    );
    const width = tableWidth(rows);
    const isTitle = (row: SplitRow): boolean =>
      row.cells.length === width
        ? filledCells(row) <= Math.min(2, width / 2)
        : row.cells.length < width || filledCells(row) <= 2;
    const isSentence = (row: SplitRow, below?: SplitRow): boolean =>
      below !== undefined && below.start > row.next && this.isSpacedAsProse(this.lineOf(row), this.lineOf(below));
    const header = rows.findIndex((row, i) => !isTitle(row) && !isSentence(row, rows[i + 1]));
    if (header <= top || header > MAX_TITLE_ROWS || rows[header].cells.length !== width) return top;
    const table = rows.slice(header);
    const { labels, values } = this.compare(table);
    if (values > 0 && !this.hasSeries(table)) return top;
    const isSetOff = rows[header].start > rows[header - 1].next || filledCells(rows[header - 1]) === 0;
    const isLoneText = width > 2 && rows.slice(top, header).every(({ cells }) => cells.length === 1);
    const isNamed = labels > 0 || values > 0 || !rows[header].cells.some((cell) => this.isValue(cell));
    return isNamed && (isSetOff || isLoneText || labels > 0) ? header : top;
  }

  /** Whether the first row holds names, and whether the file leaves any doubt of that. */
  header(rows: readonly SplitRow[]): { hasHeader: boolean; isSure: boolean } {
    const [first] = rows;
    if (first.cells.every((cell) => this.kindOf(cell) === "text")) return { hasHeader: true, isSure: true };
    const body = this.bodyOf(rows);
    const { labels, values } = this.compare(rows);
    if (labels > values || this.hasQuotedValues(first, body)) return { hasHeader: true, isSure: true };
    if (values > 0) return { hasHeader: labels > 0 || this.hasSeries(rows), isSure: false };
    const isNullValue = (cell: Cell, field: number): boolean =>
      cell === "\\N" || (this.kindOf(cell) === "null" && !["null", "text"].includes(this.columnKind(body, field)));
    const nulls = first.cells.flatMap((cell, field) => (isNullValue(cell, field) ? field : []));
    // A data frame's index has no name.
    const isIndex = nulls.length === 1 && nulls[0] === 0 && !first.cells[0];
    // Above text, a gap could be a null, or the sign of a title.
    const hasGap = first.cells.some((cell, field) => field > 0 && !cell && body.some((row) => row.cells[field]));
    if (nulls.length === 0 && hasGap) return { hasHeader: true, isSure: false };
    if (nulls.length === 0 || (isIndex && /^[01]$/.test(body[0].cells[0] ?? "")))
      return { hasHeader: true, isSure: true };
    return { hasHeader: isIndex, isSure: false };
  }

  /** Counts the first row's cells that are unlike the values below them, and those that are like them. */
  private compare(rows: readonly SplitRow[]): { labels: number; values: number } {
    const counts = { labels: 0, values: 0 };
    const body = this.bodyOf(rows);
    for (const [field, cell] of rows[0].cells.entries()) {
      const kind = this.kindOf(cell);
      if (kind === "null") continue;
      const below = this.columnKind(body, field);
      if (below !== "null" && below !== "text" && below !== kind) counts.labels++;
      else if (kind === "text") continue;
      else if (below !== "text" || body.some(({ cells }) => this.kindOf(cells[field]) === kind)) counts.values++;
    }
    return counts;
  }

  /** Names that are numbers: a series unlike any row, or rising whole numbers above nothing but fractions. */
  private hasSeries(rows: readonly SplitRow[]): boolean {
    const { cells } = rows[0];
    const body = this.bodyOf(rows);
    if (isSeries(cells)) return !body.some((row) => isSeries(row.cells));
    const fields = [...cells.keys()].filter((field) => this.isValue(cells[field]));
    const isName = (field: number, i: number): boolean =>
      /^\d+$/.test(cells[field] ?? "") &&
      (i === 0 || Number(cells[field]) > Number(cells[fields[i - 1]])) &&
      body.every((row) => /[.,]/.test(row.cells[field] ?? "."));
    const areEnough = fields.length > 1 || isYear(Number(cells[fields[0]]));
    return body.length > 1 && areEnough && fields.every(isName);
  }

  /** Needless quotes around a value, above values that have none, are how tdq and R write a name. */
  private hasQuotedValues(first: SplitRow, body: readonly SplitRow[]): boolean {
    const isPlainValue = (cell: Cell): boolean => !!cell && this.kindOf(cell) !== "text" && !/[,;]/.test(cell);
    const fields = this.quoted(first).flatMap((isQuoted, i) => (isQuoted && isPlainValue(first.cells[i]) ? i : []));
    const isQuotedBelow = (row: SplitRow): boolean => {
      const quoted = this.quoted(row);
      return fields.some((field) => quoted[field] && isPlainValue(row.cells[field]));
    };
    return fields.length > 0 && !body.some(isQuotedBelow);
  }

  quoted(row: SplitRow): boolean[] {
    return quotedFields(this.syntax, this.text, row);
  }

  /** R's `write.table` starts each row with a name of its own, for which the header has no field. */
  hasRowNames([header, ...body]: readonly SplitRow[]): boolean {
    const width = header.cells.length + 1;
    if (body.length === 0 || body.some(({ cells }) => cells.length !== width)) return false;
    const names = new Set(body.map(({ cells }) => cells[0]));
    if (names.size < body.length || names.has(null) || body.every(({ cells }) => cells.at(-1) === null)) return false;
    if (this.quoted(header).every(Boolean) && body.every((row) => this.quoted(row)[0])) return true;
    // Without R's quotes, a comma is more likely a stray one.
    const { separator } = this.syntax;
    const isLabelled = header.cells.every((cell) => this.kindOf(cell) === "text");
    return separator !== COMMA && separator !== SEMICOLON && width > 2 && body.length > 1 && isLabelled;
  }

  /** Whether the first of the rows below a header is a rule, or holds the units of the values below it. */
  hasUnits(rows: readonly SplitRow[]): boolean {
    if (rows.length === 0) return false;
    if (RULE.test(this.lineOf(rows[0]))) return true;
    const { cells } = rows[0];
    const filled = [...cells.keys()].filter((field) => !/^-?$/.test(cells[field] ?? ""));
    const units = filled.filter((field) => UNIT.test(cells[field] ?? "") && this.kindOf(cells[field]) === "text");
    if (2 * units.length < filled.length || cells.some((cell) => cell !== "1" && this.isValue(cell))) return false;
    const body = this.bodyOf(rows);
    return units.some((field) => this.columnKind(body, field) === "number");
  }
}

/** Empty names become `column0` and so on by position, and repeats get `_1`, `_2` and so on. */
export function uniqueNames(header: readonly Cell[]): string[] {
  const given = new Set(header);
  const taken = new Set<string>();
  const repeats = new Map<string, number>();
  return header.map((cell, field) => {
    const stem = cell || `column${field}`;
    let name = stem;
    while (taken.has(name) || (name !== cell && given.has(name))) {
      repeats.set(stem, (repeats.get(stem) ?? 0) + 1);
      name = `${stem}_${repeats.get(stem)}`;
    }
    taken.add(name);
    return name;
  });
}
