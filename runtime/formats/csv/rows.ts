// Finds a table's rows among a file's lines. The kernel takes runs of regular rows, and stops at any other.
import { Region } from "../../kernels/heap.js";
import { kernels, viewAt } from "../../kernels/module.js";
import { isLineEnd } from "../text/ascii.js";
import { countLineEnds, type Range, skimLines } from "../text/lines.js";
import { SLOT_ROWS } from "../text/slots.js";
import { type Checkpoint, openText, type TextFile } from "../text/stream.js";
import { TextWindow, WINDOW_BYTES } from "../text/window.js";
import { FieldCursor, isBlankLine, type SplitRow, type Syntax, splitLine, splitRow, startsWith } from "./fields.js";
import { COMMENT_MARK, mayEndFooter, SPACED_COMMENT_MARK } from "./notes.js";

/** The options that a line far from a file's start can call for. */
export type LateOption = "quote" | "escape" | "comment" | "shortRows" | "emptyRows" | "skipFooter";

/** Which lines are rows, and how they are cut. */
export interface RowRules {
  readonly syntax: Syntax;
  /** The number of fields in a row. */
  readonly width: number;
  /** Lines that start with this are left out, unless it is empty. */
  readonly comment: string;
  readonly shortRows: "pad" | "error";
  /** Whether rows of nothing but separators are read. In a table of one column, those are the blank lines. */
  readonly emptyRows: "keep" | "skip";
  /** The options that have their defaults only until some line calls for another value. Such a line is a conflict. */
  readonly undecided: readonly LateOption[];
}

const { csvRows } = kernels;
/** For each row of the last run, and then for the one after it. */
export const rowStarts: Int32Array = viewAt(Int32Array, csvRows.ROW_STARTS, SLOT_ROWS + 1);

/** A line that may be a comment is a row by itself if its quotes don't pair up. */
export function splitRowOrComment(
  cursor: FieldCursor,
  bytes: Uint8Array,
  at: number,
  limit: number,
): SplitRow | undefined {
  const row = splitRow(cursor, bytes, at, limit);
  const isBroken = !row || (row.spansLines && row.malformed >= 0);
  return isBroken && startsWith(bytes, at, SPACED_COMMENT_MARK) ? splitLine(cursor.syntax, bytes, at, limit) : row;
}

export class RowFinder {
  readonly cursor: FieldCursor;
  /** What starts the lines that are comments, or may be. */
  private readonly mark: string;
  private readonly markWord: number;
  private readonly lineRules: number;

  constructor(
    readonly rules: RowRules,
    suspectMark = SPACED_COMMENT_MARK,
  ) {
    const { syntax, width, comment, shortRows, emptyRows, undecided } = rules;
    this.cursor = new FieldCursor(syntax);
    this.mark = undecided.includes("comment") ? suspectMark : comment;
    this.markWord = Buffer.from(this.mark.padEnd(4, "\0")).readUInt32LE();
    const keptBlanks = undecided.includes("emptyRows") ? csvRows.STOPS_AT_BLANK_LINES : csvRows.TAKES_BLANK_LINES;
    this.lineRules =
      (shortRows === "pad" ? csvRows.PADS_SHORT_ROWS : 0) |
      (width === 1 && emptyRows === "keep" ? keptBlanks : 0) |
      (undecided.includes("quote") ? csvRows.STOPS_AT_QUOTED_LINE_ENDS : 0);
  }

  /** The tasks of a thread share the kernel, so it is told the rules before each use. */
  prepareKernel(): void {
    const { width, syntax } = this.rules;
    csvRows.setDialect(
      width,
      syntax.separator,
      syntax.quote,
      syntax.escape,
      this.markWord,
      this.mark.length,
      this.lineRules,
    );
  }

  /** Fills `rowStarts` with a run of up to `most` regular rows from the window's `at`, and gives their number. */
  findRun({ bytes, at, limit }: TextWindow, most: number): number {
    this.prepareKernel();
    return csvRows.findRows(bytes.byteOffset, at, limit, most);
  }

  /** Any row or comment. Undefined if it goes on past `limit`. */
  split(bytes: Uint8Array, at: number, limit: number): SplitRow | undefined {
    const { syntax, comment, undecided } = this.rules;
    if (startsWith(bytes, at, comment)) return splitLine(syntax, bytes, at, limit);
    return (undecided.includes("comment") ? splitRowOrComment : splitRow)(this.cursor, bytes, at, limit);
  }

  /** `RowParser.skim`. It never stops at a blank line, so the task that meets a file's end has its last line too. */
  skim(window: TextWindow, position: number): boolean {
    const { bytes, limit } = window;
    const { syntax } = this.rules;
    const text = bytes.subarray(window.at, limit);
    if (![syntax.quote, syntax.escape].some((byte) => byte >= 0 && text.includes(byte))) skimLines(window, position);
    while (window.at < limit) {
      const { at } = window;
      if (at >= position && !isLineEnd(bytes[at])) return true;
      const count = at < position ? this.findRun(window, SLOT_ROWS) : 0;
      const reached = count > 0 ? rowStarts.subarray(0, count + 1).findLast((start) => start <= position) : undefined;
      const next = reached !== undefined && reached > at ? reached : this.split(bytes, at, limit)?.next;
      if (next === undefined) break;
      window.at = next;
    }
    return false;
  }

  /** Whether the rules make no row of a line, even an empty one. */
  isPassedOver(row: SplitRow, bytes: Uint8Array): boolean {
    const { width, comment, emptyRows } = this.rules;
    if (startsWith(bytes, row.start, comment)) return true;
    return isBlankLine(row, bytes, width) && (width > 1 || emptyRows === "skip");
  }

  /** Whether a row is as the kernel takes them. */
  isRegular(row: SplitRow, bytes: Uint8Array): boolean {
    const { width, shortRows } = this.rules;
    const { cells, start, end, malformed, spansLines } = row;
    if (malformed >= 0 || cells.length > width || (cells.length < width && shortRows === "error")) return false;
    if (spansLines && this.lineRules & csvRows.STOPS_AT_QUOTED_LINE_ENDS) return false;
    return start === end ? (this.lineRules & csvRows.TAKES_BLANK_LINES) !== 0 : !startsWith(bytes, start, this.mark);
  }

  /** Whether the last line of some text that has any could end a footer that no option has left out yet. */
  endsLikeFooter(bytes: Buffer, limit: number): boolean | undefined {
    if (!this.rules.undecided.includes("skipFooter")) return false;
    const lastBefore = (from: number, isEnd: boolean): number => {
      let at = from;
      while (at > 0 && isLineEnd(bytes[at - 1]) !== isEnd) at--;
      return at;
    };
    const end = lastBefore(limit, false);
    if (end === 0) return undefined;
    const start = lastBefore(end, true);
    const row = splitRow(this.cursor, bytes, start, limit);
    const followsBlankLine = countLineEnds(bytes.subarray(lastBefore(start, false), start)) > 1;
    return row?.cells.length === this.rules.width && mayEndFooter(row, followsBlankLine);
  }
}

/** Lines that start with a row, and where they are in a range's stream. */
export interface Excerpt {
  readonly text: Buffer;
  readonly offset: number;
}

export interface WalkEnd {
  /** The last rows, up to the end or to an unfinished one. */
  readonly tail: Excerpt;
  /** The last line has no line end. */
  readonly isCut: boolean;
  /** The start of a row that never ends, or is too long. */
  readonly unfinished?: Excerpt;
}

export const TAIL_ROWS = 32;

/**
 * Reads a range without decoding its regular rows, and visits the others. If comments are undecided, those include any line
 * that could be one. A row's positions are in the window.
 */
export async function walkRows(
  file: TextFile,
  range: Range,
  rules: RowRules,
  checkpoint: Checkpoint,
  visit: (row: SplitRow, window: TextWindow) => void = () => {},
): Promise<WalkEnd> {
  const finder = new RowFinder(rules, COMMENT_MARK);
  const region = new Region();
  const stream = await openText(file, range.start, range.end, checkpoint);
  try {
    const window = new TextWindow(stream, true, WINDOW_BYTES, region);
    const copy = (from: number, to: number): Buffer => Buffer.from(window.bytes.subarray(from, to));
    let tail: Excerpt = { text: Buffer.alloc(0), offset: 0 };
    while (!window.last && (await window.advance())) {
      const starts = walkWindow(finder, window, visit);
      const from = starts.at(-TAIL_ROWS);
      const isFew = from === undefined && tail.text.length < WINDOW_BYTES;
      tail = isFew
        ? { text: Buffer.concat([tail.text, copy(0, window.at)]), offset: tail.offset }
        : { text: copy(from ?? 0, window.at), offset: window.offset + (from ?? 0) };
    }
    const { isCut } = window;
    if (window.last && window.at >= window.limit) return { tail, isCut };
    return { tail, isCut, unfinished: { text: copy(window.at, window.limit), offset: window.offset + window.at } };
  } finally {
    await stream.close();
    region.release();
  }
}

/** Gives where the last rows of each run start, and each row between runs. */
function walkWindow(
  finder: RowFinder,
  window: TextWindow,
  visit: (row: SplitRow, window: TextWindow) => void,
): number[] {
  const starts: number[] = [];
  while (window.at < window.limit) {
    const count = finder.findRun(window, SLOT_ROWS);
    for (let row = Math.max(0, count - TAIL_ROWS); row < count; row++) starts.push(rowStarts[row]);
    window.at = rowStarts[count];
    if (count > 0 || window.at >= window.limit) continue;
    const row = finder.split(window.bytes, window.at, window.limit);
    if (!row) break;
    if (!finder.isPassedOver(row, window.bytes)) visit(row, window);
    starts.push(row.start);
    window.at = row.next;
  }
  return starts;
}
