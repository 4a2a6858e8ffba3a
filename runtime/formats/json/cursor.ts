import { viewOf } from "../../vector/arrays.js";
import { decodeText } from "../../vector/cells.js";
import type { Value } from "../../vector/value.js";
import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  isDigit,
  isLineEnd,
  LETTER_E,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  POINT,
  QUOTE,
  SPACE,
  TAB,
  ZERO,
} from "../text/ascii.js";
import type { RowError } from "../text/errors.js";

export const MAX_DEPTH = 100;
export const TOO_DEEP: string = `at most ${MAX_DEPTH} levels of nesting`;

/** Python writes the last three. */
const WORDS = ["null", "true", "false", "NaN", "Infinity", "-Infinity"].map((word) => Buffer.from(word));

const NULL_WORD = WORDS[0].readInt32LE();

const LONE_SURROGATE = /\p{Surrogate}/gu;

/**
 * Checks and steps over JSON. Methods take a position and give the one after what they read, or -1.
 * The bytes end in a zero or a line end, which no token takes, so nothing tests for their end.
 */
export class JsonCursor {
  bytes: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  /** The last string had escapes. */
  private escaped = false;
  /** The value that a reader last read. */
  result: Value = null;
  /** Where the last failure was, and what should have been there. */
  failedAt = 0;
  expected = "";
  /** Set in place of `expected` when the JSON is sound. */
  rowError: RowError | undefined;
  /** A value or key contradicted what was inferred, and was stepped over. */
  isUnlikeSample = false;

  constructor(private readonly spansLines: boolean) {}

  use(bytes: Buffer): void {
    if (bytes !== this.bytes) [this.bytes, this.view] = [bytes, viewOf(bytes)];
  }

  isNullAt(at: number): boolean {
    return this.view.getInt32(at, true) === NULL_WORD;
  }

  fail(at: number, expected: string): number {
    this.failedAt = at;
    this.expected = expected;
    return -1;
  }

  refuse(at: number, rowError: RowError): number {
    this.rowError = rowError;
    return this.fail(at, "");
  }

  space(from: number): number {
    const { bytes } = this;
    let at = from;
    while (bytes[at] === SPACE || bytes[at] === TAB || (this.spansLines && isLineEnd(bytes[at]))) at++;
    return at;
  }

  /** From an opening quote. */
  string(from: number): number {
    const { bytes, view } = this;
    this.escaped = false;
    for (let at = from + 1; ; ) {
      // The first quote, backslash or control character, four bytes at a time.
      const word = view.getInt32(at, true);
      const stops =
        (((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101) | (word - 0x20202020)) &
        ~word &
        0x80808080;
      if (stops === 0) {
        at += 4;
        continue;
      }
      at += (31 - Math.clz32(stops & -stops)) >> 3;
      if (bytes[at] === QUOTE) return at + 1;
      if (bytes[at] !== BACKSLASH) return this.fail(at, "a closing quote, or an escape for this control character");
      const length = escapeLength(bytes, at);
      if (length < 0) return this.fail(at - length, "an escape such as \\n, \\\\ or \\u00e9");
      this.escaped = true;
      at += length;
    }
  }

  /** The string that was just stepped over. Half of a surrogate pair becomes U+FFFD. */
  text(start: number, end: number): string {
    if (!this.escaped) return decodeText(this.bytes, start + 1, end - 1);
    return this.unescaped(start, end).replace(LONE_SURROGATE, "\ufffd");
  }

  /** The value that was just stepped over: a string's text, or any other's JSON. */
  spelling(start: number, end: number): string {
    return this.bytes[start] === QUOTE ? this.text(start, end) : decodeText(this.bytes, start, end);
  }

  /** Whether the string that was just stepped over has half of a surrogate pair, which is no character. */
  hasLoneSurrogate(start: number, end: number): boolean {
    return this.escaped && this.unescaped(start, end).search(LONE_SURROGATE) >= 0;
  }

  /** From a key's end to its value's start. */
  colon(from: number): number {
    const at = this.space(from);
    return this.bytes[at] === COLON ? this.space(at + 1) : this.fail(at, "a colon");
  }

  key(at: number): number {
    return this.bytes[at] === QUOTE ? this.string(at) : this.fail(at, "a key in double quotes");
  }

  value(at: number, depth: number): number {
    const byte = this.bytes[at];
    if (byte === QUOTE) return this.string(at);
    if (isDigit(byte) || (byte === MINUS && isDigit(this.bytes[at + 1]))) return this.number(at);
    return byte === OPEN_BRACE || byte === OPEN_BRACKET ? this.members(at, depth) : this.word(at);
  }

  /** Steps over an object or array. `visit` reads each value in place of `value`, and gets its key and where that is. */
  members(from: number, depth: number, visit?: (at: number, key: string, keyAt: number) => number): number {
    const { bytes } = this;
    if (depth >= MAX_DEPTH) return this.fail(from, TOO_DEEP);
    const isObject = bytes[from] === OPEN_BRACE;
    const close = isObject ? CLOSE_BRACE : CLOSE_BRACKET;
    let at = this.space(from + 1);
    if (bytes[at] === close) return at + 1;
    for (;;) {
      const keyAt = at;
      let key = "";
      if (isObject) {
        const end = this.key(at);
        if (end < 0) return end;
        if (visit) key = this.text(at, end);
        at = this.colon(end);
        if (at < 0) return at;
      }
      at = visit ? visit(at, key, keyAt) : this.value(at, depth + 1);
      if (at < 0) return at;
      at = this.space(at);
      if (bytes[at] === close) return at + 1;
      if (bytes[at] !== COMMA) return this.fail(at, isObject ? "a comma or }" : "a comma or ]");
      at = this.space(at + 1);
    }
  }

  private unescaped(start: number, end: number): string {
    return JSON.parse(this.bytes.toString("utf8", start, end));
  }

  private number(from: number): number {
    const { bytes } = this;
    let at = bytes[from] === MINUS ? from + 1 : from;
    at = bytes[at] === ZERO ? at + 1 : this.digits(at);
    if (bytes[at] === POINT) at = this.digits(at + 1);
    if (at < 0 || (bytes[at] | 0x20) !== LETTER_E) return at;
    return this.digits(bytes[at + 1] === MINUS || bytes[at + 1] === PLUS ? at + 2 : at + 1);
  }

  private digits(from: number): number {
    const { bytes } = this;
    let at = from;
    while (isDigit(bytes[at])) at++;
    return at > from ? at : this.fail(at, "a digit");
  }

  private word(at: number): number {
    let longest = 0;
    for (const word of WORDS) {
      let same = 0;
      while (same < word.length && word[same] === this.bytes[at + same]) same++;
      if (same === word.length) return at + same;
      longest = Math.max(longest, same);
    }
    // A word that the bytes' end cuts short fails there, so that more is read.
    return this.fail(this.bytes[at + longest] === 0 ? at + longest : at, "a value");
  }
}

const LETTER_U = 0x75;
const SHORT_ESCAPES = new Set(Buffer.from('"\\/bfnrt'));
const HEX_DIGITS = new Set(Buffer.from("0123456789abcdefABCDEF"));

/** The bytes in the escape at `at`, or minus the distance to the byte that spoils it. */
function escapeLength(bytes: Uint8Array, at: number): number {
  if (bytes[at + 1] !== LETTER_U) return SHORT_ESCAPES.has(bytes[at + 1]) ? 2 : -1;
  for (let i = 2; i < 6; i++) if (!HEX_DIGITS.has(bytes[at + i])) return -i;
  return 6;
}
