// Detects a file's dialect from its first lines, and with that where its table starts and what its fields are called.

import { isUtf8 } from "node:buffer";
import { type CellReader, shapeError } from "../../../runtime/formats/csv/cells.js";
import { isAligned, MAX_COLUMNS, type SplitRow, splitLine } from "../../../runtime/formats/csv/fields.js";
import type { LateOption, RowRules } from "../../../runtime/formats/csv/rows.js";
import { isLineEnd } from "../../../runtime/formats/text/ascii.js";
import {
  errorAt,
  NOT_UTF_8,
  OPEN_QUOTE,
  ROW_TOO_LONG,
  type RowError,
  shown,
} from "../../../runtime/formats/text/errors.js";
import { afterLineEnd, countLineEnds } from "../../../runtime/formats/text/lines.js";
import { type TextSample, wholeLines } from "../files/text-files.js";
import { CLEAN, type Dialect, type Given, syntaxOf } from "./dialect.js";
import type { RowJudge } from "./header.js";
import { detectPunctuation, mayLackQuoting, type Trial } from "./punctuation.js";

/** A warning about a line of a file. */
export interface Remark {
  readonly code: string;
  readonly line: number;
  readonly message: string;
  readonly hint: string;
}

export interface Head {
  readonly sample: TextSample;
  /** The whole lines of the sample's head. */
  readonly text: Buffer;
  readonly judge: RowJudge;
  readonly dialect: Dialect;
  /** Those of its options that the first lines can't settle. */
  readonly undecided: readonly LateOption[];
  /** A cell for each field: its name, or null. Empty if the file has no rows. */
  readonly header: readonly (string | null)[];
  /** The position of the first row after the header, and the first few from there. */
  readonly start: number;
  readonly rows: readonly SplitRow[];
  readonly remarks: readonly Remark[];
}

export const ENOUGH_ROWS = 20;
export const ENOUGH_BYTES = 2 << 20;

const TOO_WIDE: RowError = {
  code: "bad-csv",
  message: `a row has more fields than the limit of ${MAX_COLUMNS}`,
  hint: "set `separator:` if it was mistaken",
  fatal: true,
};

export function rulesOf({ dialect, header, undecided }: Pick<Head, "dialect" | "header" | "undecided">): RowRules {
  const { comment, shortRows, emptyRows } = dialect;
  return { syntax: syntaxOf(dialect), width: Math.max(1, header.length), comment, shortRows, emptyRows, undecided };
}

/** Whether a row that spans lines could as well be several, between two stray quotes: two of its lines are whole rows. */
export function swallowsRows(
  { syntax, width }: Pick<RowRules, "syntax" | "width">,
  text: Buffer,
  row: SplitRow,
): boolean {
  let rows = 0;
  for (let at = row.start; at < row.next && rows < 2; ) {
    const line = splitLine(syntax, text, at, row.next);
    if (line.cells.length === width) rows++;
    at = line.next;
  }
  return width > 1 && rows > 1;
}

export class HeadFinder {
  private readonly text: Buffer;
  /** The first line that is left to detection. */
  private readonly from: number;
  private readonly isAnnounced: boolean;
  private readonly trial: Trial;
  private readonly remarks: Remark[] = [];

  constructor(
    private readonly sample: TextSample,
    private readonly given: Given,
    cells: CellReader,
  ) {
    const text = wholeLines(sample.head, sample.isComplete);
    this.text = text;
    // Excel takes the separator from such a first line.
    const announced = /^"?sep=([,;|\t:^~])"?[\r\n]/i.exec(text.toString("latin1", 0, 10))?.[1];
    this.isAnnounced = announced !== undefined;
    const from = afterLines(text, 0, given.skip ?? Number(this.isAnnounced));
    this.from = given.skip === undefined ? afterCommentBlock(text, from, given.comment) : from;
    const { best, rival } = detectPunctuation(text, this.from, { separator: announced, ...given }, cells);
    this.trial = best;
    if (rival === undefined) return;
    const used = shown(best.punctuation.separator);
    const message = `both ${used} and ${shown(rival)} could separate the fields; ${used} is used`;
    this.remark("guessed-separator", this.from, message, "set `separator:`");
  }

  get isEnough(): boolean {
    return this.trial.rows.length >= (this.sample.head.length < ENOUGH_BYTES ? ENOUGH_ROWS : 1);
  }

  finish(): Head {
    const { sample, text, given, remarks } = this;
    const { judge, rows, punctuation } = this.trial;
    const [first] = rows;
    this.check(first);
    const top = first?.start ?? text.length;
    const rowNames = first !== undefined && given.header !== false && (given.rowNames ?? this.findRowNames());
    const hasUnits = given.header !== false && given.skipAfterHeader === undefined && judge.hasUnits(rows.slice(1));
    const hasHeader = first !== undefined && (given.header ?? (rowNames || this.findHeader(hasUnits)));
    const skipAfterHeader = hasHeader ? (given.skipAfterHeader ?? (hasUnits ? this.skipUnits() : 0)) : 0;
    const start = hasHeader ? afterLines(text, first.next, skipAfterHeader) : top;
    const body = rows.filter((row) => row.start >= start);
    const names = hasHeader ? this.headerCells(first, body, rowNames) : (first?.cells.map(() => null) ?? []);
    const skip = countLineEnds(text.subarray(0, top));
    if (given.skip === undefined) this.remarkTitles(top, skip);
    const dialect = { ...CLEAN, ...given, ...punctuation, skip, header: hasHeader, skipAfterHeader, rowNames };
    const undecided = this.undecided(dialect, names.length);
    return { sample, text, judge, dialect, undecided, header: names, start, rows: body, remarks };
  }

  private check(first: SplitRow | undefined): void {
    const { sample, text, trial } = this;
    if (first && first.cells.length > MAX_COLUMNS) this.fail(first.start, TOO_WIDE);
    if (first) return;
    const rest = trial.above.at(-1)?.next ?? this.from;
    if (!sample.isComplete) this.fail(rest, ROW_TOO_LONG);
    const unfinished = text.toString("latin1", rest).search(/[^ \t\r\n]/);
    if (unfinished >= 0) this.fail(rest + unfinished, OPEN_QUOTE);
  }

  private findRowNames(): boolean {
    const { judge, rows } = this.trial;
    if (!judge.hasRowNames(rows)) return false;
    const message = "the header is one name short, so the first field of each row is read as the column column0";
    this.remark("guessed-row-names", rows[0].start, message, "set `row_names: true` if that is right");
    return true;
  }

  private findHeader(hasUnits: boolean): boolean {
    const { judge, rows } = this.trial;
    const { hasHeader, isSure } = judge.header(hasUnits ? rows.toSpliced(1, 1) : rows);
    if (!isSure) {
      const message = `the first row could be names or values, and is read as ${hasHeader ? "names" : "values"}`;
      this.remark("guessed-header", rows[0].start, message, "set `header: true` or `header: false`");
    }
    return hasHeader;
  }

  private skipUnits(): number {
    const { judge, rows } = this.trial;
    const lines = countLineEnds(this.text.subarray(rows[0].next, rows[1].next));
    const message = `${shown(judge.lineOf(rows[1]))} is taken for a part of the header, such as units, and left out`;
    const hint = `set \`skip_after_header: ${lines}\` if that is right, or \`skip_after_header: 0\``;
    this.remark("skipped-units", rows[1].start, message, hint);
    return lines;
  }

  /** A separator at the end of only the header, or of only the other lines, is made up for. */
  private headerCells(header: SplitRow, rows: readonly SplitRow[], rowNames: boolean): readonly (string | null)[] {
    const { cells, start, end } = header;
    if (!isUtf8(this.text.subarray(start, end))) this.fail(start, { ...NOT_UTF_8, fatal: true });
    const rowError = shapeError(header, cells.length);
    if (rowError) this.fail(start, { ...rowError, fatal: true });
    if (rowNames) return [null, ...cells];
    // A line of one field is a comment or a footer, and says nothing.
    const body = cells.length > 2 ? rows.filter((row) => row.cells.length > 1) : rows;
    const allHave = (width: number): boolean => body.length > 0 && body.every((row) => row.cells.length === width);
    if (cells.at(-1) === null && allHave(cells.length - 1)) return cells.slice(0, -1);
    return allHave(cells.length + 1) && body.every((row) => row.cells.at(-1) === null) ? [...cells, null] : cells;
  }

  private remarkTitles(top: number, skip: number): void {
    const from = afterLines(this.text, 0, Number(this.isAnnounced));
    const { comment } = this.given;
    for (const { 0: line, index } of this.text.toString("latin1", from, top).matchAll(/[^\r\n]+/g)) {
      if (!/[^\s,;|"]/.test(line) || (comment && line.startsWith(comment))) continue;
      const title = shown(this.text.toString("utf8", from + index, from + index + line.length));
      const message = `${title} is taken for a title, and the table starts at line ${skip + 1}`;
      this.remark("skipped-title", from + index, message, `set \`skip: ${skip}\` if that is right, or \`skip: 0\``);
      return;
    }
  }

  private undecided(dialect: Dialect, width: number): LateOption[] {
    const { given, text } = this;
    const { judge, rows } = this.trial;
    const provesQuoting = (row: SplitRow): boolean =>
      row.spansLines && !shapeError(row, width) && !swallowsRows({ syntax: judge.syntax, width }, text, row);
    const mayBeUnquoted = width > 1 && mayLackQuoting(dialect.separator) && dialect.quote !== "";
    const isOpen: Record<LateOption, boolean> = {
      quote: given.quote === undefined && mayBeUnquoted && !rows.some(provesQuoting),
      escape: given.escape === undefined && dialect.escape === "",
      comment: given.comment === undefined,
      // Between spaces, nothing shows which field is missing.
      shortRows: given.shortRows === undefined && !isAligned(judge.syntax),
      // Even where blank lines are kept, those at the end are not.
      emptyRows: width === 1 && given.emptyRows !== "skip",
      skipFooter: given.skipFooter === undefined,
    };
    return (Object.keys(isOpen) as LateOption[]).filter((option) => isOpen[option]);
  }

  private remark(code: string, position: number, message: string, hint: string): void {
    this.remarks.push({ code, line: lineIn(this.text, position), message, hint });
  }

  private fail(position: number, rowError: RowError): never {
    throw errorAt(this.sample.file.stored.name, lineIn(this.text, position), rowError);
  }
}

export function lineIn(text: Buffer, position: number): number {
  return 1 + countLineEnds(text.subarray(0, position));
}

function afterLines(text: Buffer, from: number, lines: number): number {
  let at = from;
  for (let line = 0; line < lines && at < text.length; line++) {
    while (!isLineEnd(text[at])) at++;
    at = afterLineEnd(text, at);
  }
  return at;
}

/** A block of comments can be longer than the lines that are judged. Its last line is left, since that may be the header. */
function afterCommentBlock(text: Buffer, from: number, comment: string | undefined): number {
  const isComment = (at: number): boolean => {
    const start = text.toString("latin1", at, at + 4);
    return comment === undefined ? /^#[#\s]/.test(start) : comment !== "" && start.startsWith(comment);
  };
  let at = from;
  while (isComment(at) && isComment(afterLines(text, at, 1))) at = afterLines(text, at, 1);
  return at;
}
