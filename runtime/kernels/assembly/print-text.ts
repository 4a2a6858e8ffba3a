// AssemblyScript. Turns text columns into cells, and joins cells into rows, objects and lists.

import { endCell, isPresent, QUOTE, startOf } from "./print/cells";
import { copyApart } from "./shared/copies";

/** How text is written: as it is, as a CSV field, as one that no spreadsheet takes for a formula, or as a JSON string. */
export const BARE = 0;
export const CSV = 1;
export const SPREADSHEET = 2;
export const JSON_STRING = 3;

const TAB = 0x09;
const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const HASH = 0x23;
const APOSTROPHE = 0x27;
const PLUS = 0x2b;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const SEMICOLON = 0x3b;
const EQUALS = 0x3d;
const AT = 0x40;
const OPEN_BRACKET = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_BRACKET = 0x5d;
const BAR = 0x7c;
/** `null` and `\u00` in ASCII. */
const NULL = 0x6c6c756e;
const CODE_ESCAPE = 0x3030755c;

/**
 * By their lower four bits, the bytes that put a field in quotes. Other separators are among them, so that a reader who
 * detects the separator, or a spreadsheet, can't be misled.
 */
const QUOTED = memory.data<u8>(
  [1, 0, u8(QUOTE), 0, 0, 0, 0, 0, 0, u8(TAB), u8(LF), u8(SEMICOLON), u8(COMMA), u8(CR), 0, 0],
  16,
);
/** The letters of `\b`, `\t`, `\n`, `\f` and `\r`, by the codes that they stand for. */
const ESCAPE_LETTERS = memory.data<u8>([0, 0, 0, 0, 0, 0, 0, 0, 0x62, 0x74, 0x6e, 0, 0x66, 0x72]);

function startsFormula(from: usize, end: usize): bool {
  while (from < end && load<u8>(from) === SPACE) from++;
  if (from === end) return false;
  const byte = load<u8>(from);
  return (
    byte === EQUALS || byte === PLUS || byte === MINUS || byte === AT || byte === TAB || byte === CR || byte === LF
  );
}

/** The starts of the labels of a row of totals, in lower case: `total`, `totaa`, `grand`, `gesam` and `summe`. */
const TOTAL_LABELS = memory.data<u64>([0x6c61746f74, 0x6161746f74, 0x646e617267, 0x6d61736567, 0x656d6d7573], 8);
const SUM = 0x6d7573;
/** By its lower five bits, a bit for each byte that may start such a label, a comment or an escape. */
const TELLING_STARTS = (1 << 20) | (1 << 7) | (1 << 19) | (1 << (HASH & 31)) | (1 << (BACKSLASH & 31));

/** Whether a reader could take a row with this field for a comment or for totals, or the field for an escape. */
function looksLikeMore(from: usize, length: usize): bool {
  const first = load<u8>(from);
  if (first === HASH || first === BACKSLASH) return true;
  const word = (load<u64>(from) | 0x2020202020) & 0xffffffffff;
  if ((word & 0xffffff) === SUM && (length === 3 || load<u8>(from, 3) < 0x41)) return length >= 3;
  for (let i = 0; i < 5; i++) if (word === load<u64>(TOTAL_LABELS + 8 * i)) return length >= 5;
  return false;
}

/** Copies a field, unless it would not read back without quotes: it is empty or padded, or holds a special byte. */
function copyPlainField(to: usize, from: usize, length: usize, separator: v128): bool {
  if (length === 0 || min<u32>(load<u8>(from), load<u8>(from + length - 1)) <= u32(SPACE)) return false;
  if ((TELLING_STARTS >> (load<u8>(from) & 31)) & 1 && looksLikeMore(from, length)) return false;
  let done: usize = 0;
  do {
    const bytes = v128.load(from + done);
    v128.store(to + done, bytes);
    const listed = i8x16.eq(bytes, i8x16.swizzle(v128.load(QUOTED), v128.and(bytes, i8x16.splat(15))));
    const others = v128.or(i8x16.eq(bytes, separator), i8x16.eq(bytes, i8x16.splat(i8(BAR))));
    const plain = usize(ctz(i8x16.bitmask(v128.or(listed, others)) | (1 << 16)));
    done += plain;
    if (plain < 16) break;
  } while (done < length);
  return done >= length;
}

function putQuotedField(to: usize, from: usize, end: usize, isFormula: bool): usize {
  store<u16>(to, QUOTE | (APOSTROPHE << 8));
  to += 1 + usize(isFormula);
  while (from < end) {
    const bytes = v128.load(from);
    v128.store(to, bytes);
    const most = min<usize>(end - from, 16);
    const plain = min<usize>(ctz(i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(i8(QUOTE))))), most);
    to += plain;
    from += plain;
    if (plain === most) continue;
    store<u16>(to, QUOTE | (QUOTE << 8));
    to += 2;
    from++;
  }
  store<u8>(to, QUOTE);
  return to + 1;
}

function putEscape(to: usize, byte: u32): usize {
  const letter: u32 = byte >= u32(SPACE) ? byte : byte <= u32(CR) ? load<u8>(byte, ESCAPE_LETTERS) : 0;
  if (letter !== 0) {
    store<u16>(to, BACKSLASH | (letter << 8));
    return to + 2;
  }
  const digit = byte & 15;
  store<u32>(to, CODE_ESCAPE);
  store<u8>(to, 0x30 + (byte >> 4), 4);
  store<u8>(to, digit + (digit < 10 ? 0x30 : 0x61 - 10), 5);
  return to + 6;
}

function putJsonString(to: usize, from: usize, end: usize): usize {
  store<u8>(to++, QUOTE);
  for (;;) {
    const bytes = v128.load(from);
    v128.store(to, bytes);
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(i8(QUOTE))), i8x16.eq(bytes, i8x16.splat(i8(BACKSLASH))));
    const plain = usize(ctz(i8x16.bitmask(v128.or(marks, i8x16.lt_u(bytes, i8x16.splat(i8(SPACE))))) | (1 << 16)));
    if (plain >= end - from) break;
    to += plain;
    from += plain;
    if (plain < 16) to = putEscape(to, load<u8>(from++));
  }
  to += end - from;
  store<u8>(to, QUOTE);
  return to + 1;
}

/** Copies printed numbers, with a zero after each that is like 1.125. A cell takes one byte more. */
export function withoutThousands(numbers: usize, count: usize, bounds: usize): void {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    const from = startOf(numbers, row);
    const length = startOf(numbers, row + 1) - from;
    copyApart(to, from, length);
    to += length;
    const first = from + usize(load<u8>(from) === MINUS);
    const hasThree = length > 4 && length - (first - from) < 8 && load<u8>(from + length - 4) === POINT;
    if (hasThree && load<u8>(first) !== ZERO) store<u8>(to++, ZERO);
    endCell(bounds, row, to);
  }
}

/** A cell takes up to 3 bytes, and 6 for each of its text. */
export function texts(
  bytes: usize,
  starts: usize,
  ends: usize,
  valid: usize,
  count: usize,
  bounds: usize,
  quoting: i32,
  separator: u32,
): void {
  const separators = i8x16.splat(i8(separator));
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const from = bytes + load<u32>(starts + (row << 2));
      const end = bytes + load<u32>(ends + (row << 2));
      if (quoting === JSON_STRING) to = inline.always(putJsonString(to, from, end));
      else if (quoting === BARE) {
        inline.always(copyApart(to, from, end - from));
        to += end - from;
      } else if (quoting === SPREADSHEET && startsFormula(from, end)) to = putQuotedField(to, from, end, true);
      else if (inline.always(copyPlainField(to, from, end - from, separators))) to += end - from;
      else to = putQuotedField(to, from, end, false);
    }
    endCell(bounds, row, to);
  }
}

/** Most cells fit in the first two vectors, so their lengths leave nothing to predict. */
function putCell(to: usize, bounds: usize, row: usize, nullText: u32, nullLength: usize): usize {
  const from = startOf(bounds, row);
  const length = startOf(bounds + 4, row) - from;
  if (length === 0) {
    store<u32>(to, nullText);
    return to + nullLength;
  }
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
  if (length > 32) inline.always(copyApart(to + 32, from + 32, length - 32));
  return to + length;
}

function putPhrase(to: usize, part: usize): usize {
  const length: usize = load<u32>(part, 4);
  inline.always(copyApart(to, load<u32>(part), length));
  return to + length;
}

/**
 * Makes a cell of each row. A part is the address and length of a phrase, and the bounds of the cells that follow it.
 * After `fields` parts comes a last phrase. A null is written as the first `nullLength` bytes of `nullText`.
 */
export function joinRows(
  parts: usize,
  fields: usize,
  nullText: u32,
  nullLength: usize,
  valid: usize,
  count: usize,
  bounds: usize,
): void {
  const last = parts + 12 * fields;
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      for (let part = parts; part < last; part += 12) {
        to = inline.always(putCell(inline.always(putPhrase(to, part)), load<u32>(part, 8), row, nullText, nullLength));
      }
      to = inline.always(putPhrase(to, last));
    }
    endCell(bounds, row, to);
  }
}

/** Makes a JSON array of each row, from the next `lengths[row]` cells of `items`. */
export function joinLists(items: usize, lengths: usize, valid: usize, count: usize, bounds: usize): void {
  for (let row: usize = 0, item: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const length: usize = load<u32>(lengths + (row << 2));
      store<u8>(to++, OPEN_BRACKET);
      for (const end = item + length; item < end; item++) {
        to = inline.always(putCell(to, items, item, NULL, 4));
        store<u8>(to++, COMMA);
      }
      to -= usize(length !== 0);
      store<u8>(to++, CLOSE_BRACKET);
    }
    endCell(bounds, row, to);
  }
}
