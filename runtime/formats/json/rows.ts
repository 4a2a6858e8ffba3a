// Finds and checks JSON rows one at a time: for samples, and for the rows that the kernel refuses.

import { formatName, type Schema } from "../../vector/types.js";
import { CLOSE_BRACKET, COMMA, isLineEnd, OPEN_BRACE, OPEN_BRACKET, SPACE, TAB } from "../text/ascii.js";
import { type ParserStop, type RowError, shown } from "../text/errors.js";
import { findLineEnd } from "../text/lines.js";
import type { TextWindow } from "../text/window.js";
import { JsonCursor } from "./cursor.js";
import { objectReader, readerFor, type ValueReader } from "./values.js";
import { Wrapper } from "./wrapper.js";

/**
 * How a file holds its rows: one to a line, as the items of an array, or one after another over any lines. Or else each of
 * its objects has an array of rows, or a lone one, `at` the end of some keys.
 */
export type Framing = "lines" | "array" | "sequence" | { readonly at: readonly string[] };

export interface RowKeys {
  /** Every key that rows are known to have. */
  readonly keys: Schema;
  readonly declared: readonly boolean[];
  /** The positions of the keys that are decoded, ascending. */
  readonly decoded: readonly number[];
}

/** What may come next in a file whose rows are in arrays. Outside those, a `Wrapper` may know more. */
type ArrayState = "open" | "first-row" | "row" | "lone-row" | "comma" | "nothing";

const EXPECTED: Readonly<Record<ArrayState, string>> = {
  open: "[",
  "first-row": "an object or ]",
  row: "an object",
  "lone-row": "an object",
  comma: "a comma or ]",
  nothing: "the end of the file",
};

/** The usual ways in which text is nearly JSON, by what stands where it fails. */
const SLIPS: readonly (readonly [found: RegExp, hint: string])[] = [
  [/^(?:\/[/*]|#)/, "JSON has no comments: remove this one"],
  [/^```/, "remove the Markdown fence around the JSON"],
  [/^'/, "JSON's strings have double quotes"],
];

function hintFor(rest: string, before: string): string {
  if (/^[\]}]/.test(rest) && /,\s*$/.test(before)) return "remove the comma before it";
  return SLIPS.find(([found]) => found.test(rest))?.[1] ?? "correct the JSON there";
}

function rowReader({ keys, declared, decoded }: RowKeys): ValueReader {
  const readers: ValueReader[] = [];
  for (const key of decoded) {
    const { name, type } = keys[key];
    readers[key] = readerFor(type, { path: formatName(name), depth: 1, isDeclared: declared[key] });
  }
  return objectReader(keys, readers, { path: "", depth: 0, isDeclared: false });
}

export class RowChecker {
  readonly cursor: JsonCursor;
  readonly cutsAtLines: boolean;
  /** Why `findRow` or `checkRow` last failed. Undefined if the window only has no further whole row. */
  stop: ParserStop | undefined;
  private state: ArrayState | undefined;
  private wrapper: Wrapper | undefined;
  private readRow: ValueReader | undefined;

  /** With `isMidFile`, the text starts at a row. */
  constructor(
    private readonly keys: RowKeys,
    private readonly framing: Framing,
    isMidFile = false,
  ) {
    this.cutsAtLines = framing === "lines";
    this.cursor = new JsonCursor(!this.cutsAtLines);
    if (framing !== "lines" && framing !== "sequence") this.state = isMidFile ? "row" : "open";
    if (typeof framing === "object" && !isMidFile) this.wrapper = new Wrapper(framing.at);
  }

  /** One that goes on from the same place. */
  copy(): RowChecker {
    const copy = new RowChecker(this.keys, this.framing);
    [copy.state, copy.wrapper] = [this.state, this.wrapper?.copy()];
    return copy;
  }

  /** No other row can follow the one that `findRow` found, before more of the wrapper. */
  get isLoneRow(): boolean {
    return this.state === "lone-row";
  }

  /** Moves the window to the next row, over what lies between rows. */
  findRow(window: TextWindow): boolean {
    const { bytes, limit } = window;
    this.cursor.use(bytes);
    this.stop = undefined;
    for (; ; window.at++) {
      if (this.wrapper && this.state === "open") {
        if (!this.passWrapper(this.wrapper, window)) return false;
        if (bytes[window.at] === OPEN_BRACE) this.state = "lone-row";
      }
      if (window.at >= limit) break;
      const byte = bytes[window.at];
      if (byte === SPACE || byte === TAB || isLineEnd(byte)) continue;
      const { state } = this;
      if (state === undefined || state === "row" || state === "lone-row") return true;
      if (state === "first-row" && byte !== CLOSE_BRACKET) return true;
      if (state === "open" && byte === OPEN_BRACKET) this.state = "first-row";
      else if (state === "comma" && byte === COMMA) this.state = "row";
      else if (state !== "open" && state !== "nothing" && byte === CLOSE_BRACKET)
        this.state = this.wrapper ? "open" : "nothing";
      else break;
    }
    if (this.state && (window.at < limit || (window.last && this.state !== "nothing"))) {
      this.cursor.fail(window.at, EXPECTED[this.state]);
      this.stop = this.syntaxError(window);
    }
    return false;
  }

  /** Gives the end of the row that `findRow` found, or -1. With `isSampling`, it may have any keys and types. */
  checkRow(window: TextWindow, isSampling = false): number {
    const { cursor } = this;
    const start = window.at;
    cursor.rowError = undefined;
    cursor.isUnlikeSample = false;
    this.readRow ??= rowReader(this.keys);
    const end = this.endOfRow(window.bytes[start] === OPEN_BRACE ? this.readRow(cursor, start) : -1);
    if (end >= 0 && (isSampling || !cursor.isUnlikeSample) && window.isUtf8(start, end)) return end;
    this.stop = this.diagnose(window, end);
    return -1;
  }

  passRow(window: TextWindow, end: number): void {
    window.at = end;
    this.noteRow();
  }

  private noteRow(): void {
    if (this.state) this.state = this.isLoneRow ? "open" : "comma";
  }

  private passWrapper(wrapper: Wrapper, window: TextWindow): boolean {
    const { cursor } = this;
    cursor.rowError = undefined;
    const outcome = wrapper.seek(window, cursor);
    if (outcome !== "fault") return outcome === "found";
    const { rowError, failedAt: at } = cursor;
    if (rowError) this.stop = { kind: "bad", rowError, at, end: at, next: at };
    else if (at < window.limit || window.last) this.stop = this.syntaxError(window);
    return false;
  }

  private endOfRow(end: number): number {
    if (end < 0 || !this.cutsAtLines) return end;
    const at = this.cursor.space(end);
    return isLineEnd(this.cursor.bytes[at]) ? at : this.cursor.fail(at, "the end of the line");
  }

  /** Undefined if the row only goes on past the window. */
  private diagnose(window: TextWindow, readEnd: number): ParserStop | undefined {
    const { cursor } = this;
    const { rowError, failedAt } = cursor;
    const start = window.at;
    const end = this.endOfRow(cursor.value(start, 0));
    const mayGoOn = readEnd < 0 && (end < 0 ? cursor.failedAt : end) >= window.limit;
    if (mayGoOn && !window.last && !window.endsBeforeRow) return undefined;
    if (end < 0) return this.syntaxError(window);
    this.noteRow();
    if (!window.isUtf8(start, end)) return { kind: "not-utf8", end, next: end };
    if (readEnd >= 0) return { kind: "unlike-sample", end };
    if (rowError) return { kind: "bad", rowError, at: failedAt, end, next: end };
    const message = `a row must be an object, not ${shown(window.bytes.toString("utf8", start, Math.min(end, start + 200)))}`;
    const hint = 'give each value a key, as in {"value": 1}, or read the lines with `text`';
    return { kind: "bad", rowError: { code: "bad-json", message, hint }, at: start, end, next: end };
  }

  private syntaxError({ bytes, view, at: start, limit }: TextWindow): ParserStop {
    const { failedAt: at, expected } = this.cursor;
    const rest = bytes.toString("utf8", at, Math.min(limit, at + 20)).split(/[\r\n]/)[0];
    const found = at >= limit ? "the end of the file" : rest === "" ? "the end of the line" : shown(rest);
    const isCut = rest === "" && this.cutsAtLines;
    const rowError: RowError = {
      code: "bad-json",
      message: `not valid JSON: expected ${expected}, but found ${found}`,
      hint: isCut
        ? "the file may be cut short; if objects span lines, read it with `json`"
        : hintFor(rest, bytes.toString("latin1", Math.max(0, at - 80), at)),
      fatal: !this.cutsAtLines,
    };
    const end = this.cutsAtLines ? findLineEnd(bytes, view, start) : at;
    return { kind: "bad", rowError, at, end, next: end };
  }
}
