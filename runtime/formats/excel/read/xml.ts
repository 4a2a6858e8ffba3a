/**
 * Steps through the tags of a workbook's large parts: sheets and shared strings. It works on bytes and makes no strings,
 * which is several times as fast as a general parser. Namespaces are ignored.
 */
import { isUtf8 } from "node:buffer";
import { RunError } from "../../../errors.js";
import type { FileReader } from "../../../io/storage.js";
import { MAX_ROW_BYTES } from "../../text/window.js";
import { type Part, xmlOf } from "./parts.js";

const CR = 0x0d;
const SPACE = 0x20;
const BANG = 0x21;
const QUOTE = 0x22;
const AMPERSAND = 0x26;
const APOSTROPHE = 0x27;
const SLASH = 0x2f;
const COLON = 0x3a;
const LESS = 0x3c;
const EQUALS = 0x3d;
const GREATER = 0x3e;
const QUESTION_MARK = 0x3f;
const UNDERSCORE = 0x5f;
const LETTER_X = 0x78;

/** Later attributes of a tag are passed over. */
const MAX_ATTRIBUTES = 32;
const SENTINEL = Uint8Array.of(LESS);
/** What starts with `<` and is no tag. */
const ASIDES = [
  ["<![CDATA[", "]]>"],
  ["<!--", "-->"],
  ["<?", "?>"],
] as const;

function extended(code: number, byte: number): number {
  return (Math.imul(code, 131) + byte) & 0x3fffffff;
}

/** The number that stands for a name. */
export function codeOf(name: string): number {
  return Buffer.from(name).reduce(extended, 0);
}

const [TEXT, PHONETIC_RUN] = ["t", "rPh"].map(codeOf);

/** Some UTF-8 that lies in other bytes. */
export interface TextSpan {
  bytes: Buffer;
  start: number;
  end: number;
}

export function stringOf({ bytes, start, end }: TextSpan): string {
  return bytes.toString("utf8", start, end);
}

export function setText(span: TextSpan, text: string): void {
  span.bytes = Buffer.from(text);
  span.start = 0;
  span.end = span.bytes.length;
}

const ENTITIES: ReadonlyMap<string, string> = new Map(
  Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" }),
);
const MARKUP = /<!\[CDATA\[(.*?)\]\]>|<!--.*?-->|<\?.*?\?>|&(#?\w{0,20});?/gs;

function characterOf(reference: string, name: string): string {
  const code = /^#(?:\d+|x[\da-f]+)$/i.test(name) ? Number(name.replace("#", "0")) : Number.NaN;
  const character = code <= 0x10ffff ? String.fromCodePoint(code) : ENTITIES.get(name);
  if (character !== undefined && reference.endsWith(";")) return character;
  throw new Error(`its XML has the unknown reference ${reference}`);
}

/** A workbook spells the characters that XML forbids like `_x000D_`. */
export function withoutCodes(text: string): string {
  return text.replace(/_x([\da-fA-F]{4})_/g, (_, digits) => String.fromCharCode(Number.parseInt(digits, 16)));
}

function decoded(raw: string): string {
  const meaning = (all: string, verbatim?: string, name?: string): string =>
    name === undefined ? (verbatim ?? "") : characterOf(all, name);
  return withoutCodes(raw.replace(/\r\n?/g, "\n").replace(MARKUP, meaning));
}

/** A method that gives false has run out of bytes. The caller then puts `at` back, and waits for the next window. */
export class XmlCursor {
  /** Each window has new bytes, so what points into an earlier one stays good. */
  bytes: Buffer = Buffer.from(SENTINEL);
  at = 0;
  /** The position of the last `<`. Every tag before it is whole, and every loop stops at it. */
  limit = 0;

  /** Of the last tag: the code of its name, without a prefix. */
  name = 0;
  isEnd = false;
  /** It is like `<a/>`. */
  isEmpty = false;
  attributes = 0;
  /** For each attribute: the code of its name, and where its value starts and ends. */
  readonly attributeNames = new Int32Array(MAX_ATTRIBUTES);
  readonly valueStarts = new Int32Array(MAX_ATTRIBUTES);
  readonly valueEnds = new Int32Array(MAX_ATTRIBUTES);

  /** The text before the last tag, and whether it means just what it says. */
  textStart = 0;
  textEnd = 0;
  private isVerbatim = true;

  /** Moves past the next tag. */
  next(): boolean {
    const { bytes } = this;
    let { at } = this;
    this.textStart = at;
    this.isVerbatim = true;
    for (;;) {
      for (let byte = bytes[at]; byte !== LESS; byte = bytes[++at]) {
        if (byte === AMPERSAND || byte === CR || (byte === UNDERSCORE && bytes[at + 1] === LETTER_X)) {
          this.isVerbatim = false;
        }
      }
      if (at >= this.limit) return false;
      if (bytes[at + 1] !== BANG && bytes[at + 1] !== QUESTION_MARK) break;
      this.isVerbatim = false;
      at = this.afterAside(at);
    }
    this.textEnd = at;
    this.at = this.afterTag(at + 1);
    return true;
  }

  /** The position among the last tag's attributes of one with this name, or -1. */
  attribute(name: number): number {
    for (let i = 0; i < this.attributes; i++) if (this.attributeNames[i] === name) return i;
    return -1;
  }

  valueAt(attribute: number): string {
    return this.bytes.toString("utf8", this.valueStarts[attribute], this.valueEnds[attribute]);
  }

  /** The code of some bytes, such as an attribute's value. */
  codeIn(start: number, end: number): number {
    let code = 0;
    for (let at = start; at < end; at++) code = extended(code, this.bytes[at]);
    return code;
  }

  /** Reads the text of the element that the last tag started, and its end. */
  readText(span: TextSpan): boolean {
    const { name, isEmpty } = this;
    if (!isEmpty && !this.next()) return false;
    if (!isEmpty) this.expectEnd(name);
    span.bytes = this.bytes;
    span.start = isEmpty ? this.textEnd : this.textStart;
    span.end = this.textEnd;
    if (!isEmpty && !this.isVerbatim) setText(span, decoded(stringOf(span)));
    return true;
  }

  /** The same for a string that can have runs in several fonts. Guides to its pronunciation are left out. */
  readRichText(span: TextSpan): boolean {
    if (this.isEmpty) return this.readText(span);
    const { name } = this;
    let runs = 0;
    let joined = "";
    span.end = span.start;
    while (this.next()) {
      if (this.name === name) {
        this.expectEnd(name);
        if (runs > 1) setText(span, joined + stringOf(span));
        return true;
      }
      if (this.isEnd) continue;
      if (this.name === PHONETIC_RUN && !this.skipElement()) return false;
      if (this.name !== TEXT) continue;
      if (runs++ > 0) joined += stringOf(span);
      if (!this.readText(span)) return false;
    }
    return false;
  }

  /** Moves past the end of the element that the last tag started. */
  skipElement(): boolean {
    const { name } = this;
    if (this.isEmpty) return true;
    for (let depth = 1; depth > 0; ) {
      if (!this.next()) return false;
      if (!this.isEmpty) depth += this.isEnd ? -1 : 1;
    }
    this.expectEnd(name);
    return true;
  }

  expectEnd(name: number): void {
    if (!this.isEnd || this.name !== name) throw new Error("its XML has tags that don't match");
  }

  private afterAside(from: number): number {
    const { bytes, limit } = this;
    const start = bytes.toString("latin1", from, Math.min(from + ASIDES[0][0].length, limit));
    const aside = ASIDES.find(([opening]) => start.startsWith(opening));
    if (!aside) throw new Error("its XML declares a document type");
    const end = bytes.indexOf(aside[1], from + aside[0].length, "latin1");
    return end < 0 || end >= limit ? limit : end + aside[1].length;
  }

  private afterTag(from: number): number {
    const { bytes } = this;
    let at = from;
    let name = 0;
    this.isEnd = bytes[at] === SLASH;
    if (this.isEnd) at++;
    for (let byte = bytes[at]; byte > GREATER || (byte > SPACE && byte < LESS && byte !== SLASH); byte = bytes[++at]) {
      name = byte === COLON ? 0 : extended(name, byte);
    }
    this.name = name;
    this.attributes = 0;
    for (;;) {
      while (bytes[at] <= SPACE) at++;
      this.isEmpty = bytes[at] === SLASH && bytes[at + 1] === GREATER;
      if (this.isEmpty) return at + 2;
      if (bytes[at] === GREATER) return at + 1;
      at = this.afterAttribute(at);
    }
  }

  private afterAttribute(from: number): number {
    const { bytes } = this;
    let at = from;
    let name = 0;
    for (let byte = bytes[at]; byte !== EQUALS && byte !== LESS && byte !== GREATER; byte = bytes[++at]) {
      if (byte > SPACE) name = extended(name, byte);
    }
    if (bytes[at++] !== EQUALS) throw malformedTag();
    while (bytes[at] <= SPACE) at++;
    const quote = bytes[at++];
    if (quote !== QUOTE && quote !== APOSTROPHE) throw malformedTag();
    const start = at;
    for (; bytes[at] !== quote; at++) if (bytes[at] === LESS) throw malformedTag();
    if (this.attributes < MAX_ATTRIBUTES) {
      this.attributeNames[this.attributes] = name;
      this.valueStarts[this.attributes] = start;
      this.valueEnds[this.attributes++] = at;
    }
    return at + 1;
  }
}

function malformedTag(): Error {
  return new Error("its XML has a malformed tag");
}

/** Gives the cursor more of a part, each time from its `at` on, and pauses for the caller to read that. */
export async function* windowsOf(reader: FileReader, part: Part, cursor: XmlCursor): AsyncGenerator<void> {
  let fresh: Uint8Array[] = [];
  let freshBytes = 0;
  const advance = (): void => {
    const bytes = Buffer.concat([cursor.bytes.subarray(cursor.at), ...fresh]);
    Object.assign(cursor, { bytes, at: 0, limit: bytes.lastIndexOf(LESS) });
    if (!isUtf8(bytes.subarray(0, Math.max(0, cursor.limit)))) throw new Error(`${part.name} isn't valid UTF-8`);
    [fresh, freshBytes] = [[], 0];
  };
  cursor.at = cursor.bytes.length;
  for await (const chunk of xmlOf(reader, part)) {
    fresh.push(chunk);
    freshBytes += chunk.length;
    const unread = cursor.bytes.length - cursor.at;
    if (unread > MAX_ROW_BYTES) throw rowTooLong(`${reader.file.name}: a row or a text in ${part.name}`);
    // A long row is parsed again only when its bytes have doubled.
    if (freshBytes < Math.min(unread, MAX_ROW_BYTES / 4)) continue;
    advance();
    if (cursor.limit >= 0) yield;
  }
  fresh.push(SENTINEL);
  advance();
  yield;
}

export function rowTooLong(what: string): RunError {
  return new RunError("row-too-long", `${what} is longer than the limit of ${MAX_ROW_BYTES >> 20} MiB`, {
    hint: "shorten it, or leave it out of the sheet",
  });
}
