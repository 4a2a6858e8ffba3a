import { isAscii } from "node:buffer";
import { kernels } from "../../kernels/module.js";
import { decodeText } from "../../vector/cells.js";
import { isLineEnd, SPACE, TAB } from "../text/ascii.js";
import { afterLineEnd } from "../text/lines.js";

/** How rows are cut into fields. */
export interface Syntax {
  /** An ASCII character's code, or one of `ALIGNED`. */
  readonly separator: number;
  /** An ASCII character's code, or -1 if nothing quotes. */
  readonly quote: number;
  /** The code of the character that makes the next one text, or -1. */
  readonly escape: number;
  /** Spaces and tabs around a field without quotes are not part of it. */
  readonly trim: boolean;
}

/** The separators of aligned columns, by their names: any run of spaces and tabs, and any but one space alone. */
export const ALIGNED: ReadonlyMap<string, number> = new Map([
  ["gaps", kernels.csvRows.GAPS],
  ["spaces", kernels.csvRows.SPACES],
]);

export function isAligned({ separator }: Syntax): boolean {
  return separator < 0;
}

/** A field goes on past the bytes at hand. */
const UNFINISHED = -1;

export function isPadding(byte: number, separator: number): boolean {
  return (byte === SPACE || byte === TAB) && byte !== separator;
}

/** Finds the extent of any field. The bytes up to `limit` end with a line end. */
export class FieldCursor {
  start = 0;
  end = 0;
  quoted = false;
  /** It holds doubled quotes or escapes. */
  escaped = false;
  /** Text follows its closing quote. */
  malformed = false;
  /** It holds a line end. */
  spansLines = false;

  private decoded: { readonly bytes: Uint8Array; readonly text: string } | undefined;

  constructor(readonly syntax: Syntax) {}

  /** For bytes that won't change, and whose fields will all be read. Slicing one string costs far less than decoding each. */
  decodeOnce(bytes: Buffer): void {
    this.decoded = isAscii(bytes) ? { bytes, text: bytes.toString("latin1") } : undefined;
  }

  /** Gives the position of the separator or line end after the field, or `UNFINISHED`. */
  next(bytes: Uint8Array, from: number, limit: number): number {
    const { separator, quote, escape: escapeCode, trim } = this.syntax;
    const areAligned = isAligned(this.syntax);
    let at = this.afterPadding(bytes, from);
    this.quoted = bytes[at] === quote;
    this.escaped = false;
    this.spansLines = false;
    this.start = this.quoted ? ++at : trim ? at : from;
    if (this.quoted) {
      while (at < limit && (bytes[at] !== quote || bytes[at + 1] === quote)) {
        if (bytes[at] === quote || bytes[at] === escapeCode) at = this.afterEscape(bytes, at);
        else if (isLineEnd(bytes[at++])) this.spansLines = true;
      }
      this.end = at++;
      if (!areAligned) at = this.afterPadding(bytes, at);
    }
    const rest = at;
    while (at < limit) {
      const byte = bytes[at];
      if (byte === separator || isLineEnd(byte) || (areAligned && this.startsGap(bytes, at))) break;
      at = byte === escapeCode ? this.afterEscape(bytes, at) : at + 1;
    }
    if (at >= limit) return UNFINISHED;
    this.malformed = this.quoted && at > rest;
    if (!this.quoted) this.end = trim ? this.beforePadding(bytes, at) : at;
    return areAligned && isLineEnd(bytes[this.afterPadding(bytes, at)]) ? this.afterPadding(bytes, at) : at;
  }

  text(bytes: Uint8Array): string | null {
    if (this.start === this.end && !this.quoted) return null;
    const { decoded, start, end } = this;
    const text = decoded?.bytes === bytes ? decoded.text.slice(start, end) : decodeText(bytes, start, end);
    return this.escaped ? unescaped(text, this.syntax, this.quoted) : text;
  }

  private startsGap(bytes: Uint8Array, at: number): boolean {
    const isGap = this.syntax.separator === kernels.csvRows.SPACES || bytes[at + 1] <= SPACE;
    return bytes[at] === TAB || (bytes[at] === SPACE && isGap);
  }

  private afterPadding(bytes: Uint8Array, from: number): number {
    let at = from;
    while (isPadding(bytes[at], this.syntax.separator)) at++;
    return at;
  }

  private beforePadding(bytes: Uint8Array, end: number): number {
    const { separator, escape: escapeCode } = this.syntax;
    let at = end;
    while (at > this.start && isPadding(bytes[at - 1], separator) && bytes[at - 2] !== escapeCode) at--;
    return at;
  }

  private afterEscape(bytes: Uint8Array, at: number): number {
    this.escaped = true;
    if (isLineEnd(bytes[at + 1])) this.spansLines = true;
    return afterLineEnd(bytes, at + 1);
  }
}

/** The letters that stand for controls after an escape, as MySQL reads them. Before any other letter, an escape is text. */
const CONTROLS: Readonly<Record<string, string>> = { 0: "\0", b: "\b", n: "\n", r: "\r", t: "\t", Z: "\x1a" };

/** What a character stands for after an escape; undefined if the two are ordinary text. */
export function escapedCharacter(character: string): string | undefined {
  return CONTROLS[character] ?? (/[a-z\d\x80-\uffff]/i.test(character) ? undefined : character);
}

/** A field's text without its escapes and doubled quotes. */
export function unescaped(text: string, syntax: Syntax, isQuoted: boolean): string | null {
  const quote = String.fromCharCode(syntax.quote);
  if (syntax.escape < 0) return text.replaceAll(quote + quote, () => quote);
  const mark = String.fromCharCode(syntax.escape);
  if (!isQuoted && text === `${mark}N`) return null;
  let result = "";
  for (let at = 0; at < text.length; at++) {
    const isDoubled = isQuoted && text[at] === quote;
    const meant = text[at] === mark ? escapedCharacter(text.charAt(at + 1)) : isDoubled ? quote : undefined;
    result += meant ?? text[at];
    if (meant !== undefined) at++;
  }
  return result;
}

/** A row as strings, for samples and for rows that may be bad. */
export interface SplitRow {
  /** Null for a field that is empty and has no quotes. */
  readonly cells: readonly (string | null)[];
  readonly start: number;
  /** Where its line end is, and where the next row starts. */
  readonly end: number;
  readonly next: number;
  /** The first field with text after its closing quote, or -1. */
  readonly malformed: number;
  readonly spansLines: boolean;
}

/** More than any table has. It bounds the memory for a row of nothing but separators. */
export const MAX_COLUMNS = 100_000;

/** Undefined if a field is unfinished. */
export function splitRow(cursor: FieldCursor, bytes: Uint8Array, start: number, limit: number): SplitRow | undefined {
  const cells: (string | null)[] = [];
  let malformed = -1;
  let spansLines = false;
  for (let at = start; ; at++) {
    at = cursor.next(bytes, at, limit);
    if (at === UNFINISHED) return undefined;
    if (cursor.malformed && malformed < 0) malformed = cells.length;
    spansLines ||= cursor.spansLines;
    if (cells.length <= MAX_COLUMNS) cells.push(cursor.text(bytes));
    if (isLineEnd(bytes[at])) return { cells, start, end: at, next: afterLineEnd(bytes, at), malformed, spansLines };
  }
}

/** One line as a row, whatever quotes and escapes it has. */
export function splitLine(syntax: Syntax, bytes: Uint8Array, start: number, limit: number): SplitRow {
  return splitRow(new FieldCursor({ ...syntax, quote: -1, escape: -1 }), bytes, start, limit) as SplitRow;
}

/** For each field of a row, where it starts, before any padding or quote. */
export function fieldStarts(cursor: FieldCursor, bytes: Uint8Array, { cells, start, next }: SplitRow): number[] {
  const starts = [start];
  while (starts.length < cells.length) starts.push(cursor.next(bytes, starts[starts.length - 1], next) + 1);
  return starts;
}

/** For each field of a row, whether it is in quotes. */
export function quotedFields(syntax: Syntax, bytes: Uint8Array, row: SplitRow): boolean[] {
  const cursor = new FieldCursor(syntax);
  return fieldStarts(cursor, bytes, row).map((start) => {
    cursor.next(bytes, start, row.next);
    return cursor.quoted;
  });
}

/** Whether the line at `at` starts with some ASCII. None starts with the empty text. */
export function startsWith(bytes: Uint8Array, at: number, prefix: string): boolean {
  for (let i = 0; i < prefix.length; i++) if (bytes[at + i] !== prefix.charCodeAt(i)) return false;
  return prefix !== "";
}

/** In a table of one column, a line of spaces is a padded empty cell, and the only way to write a null text. */
export function isBlankLine({ cells, start, end }: SplitRow, bytes: Uint8Array, width?: number): boolean {
  if (start === end) return true;
  return width !== 1 && cells.length === 1 && bytes.subarray(start, end).every((byte) => isPadding(byte, -1));
}
