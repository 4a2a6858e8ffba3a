// biome-ignore-all lint/correctness/noPrecisionLoss: these literals are 64-bit integers
// AssemblyScript. Finds the cells of a sheet's XML that are spelt as nearly all programs spell them. JavaScript reads the rest.
import { afterDigits, byteAt, CR, equalTo, MINUS, POINT, QUOTE, repeated, SLASH, SPACE } from "./shared/characters";
import { longFloat, MAX_SAFE, PLACES_BITS, PLACES_MASK, powerOfTen, shortDecimal, shortDigits } from "./shared/numbers";

export const MOST_CELLS = 256;
/** For each cell: its column, style, content, whether it has a formula, and where its type and its text start and end. */
export const CELL_WORDS = 8;
export const CELLS = memory.data(4 * CELL_WORDS * MOST_CELLS, 16);
/** For each cell, its text as a number. NaN if that is for JavaScript to say. */
export const NUMBERS = memory.data(8 * MOST_CELLS, 16);
/** The position after the last cell. */
export const END = memory.data(4, 4);

/** A cell's content: none, `<v>` or `<is>`. */
export const NO_CONTENT = 0;
export const VALUE = 1;
export const INLINE = 2;

const AMPERSAND = 0x26;
const LESS = 0x3c;
const GREATER = 0x3e;
const LETTER_A = 0x41;
const UNDERSCORE = 0x5f;
const LETTER_X = 0x78;

/** ASCII, with its first character in the lowest byte. */
const CELL_START: u64 = 0x223d7220633c; // <c r="
const STYLE: u64 = 0x223d7320; // ␣s="
const TYPE: u64 = 0x223d7420; // ␣t="
const FORMULA_START: u64 = 0x663c; // <f
const FORMULA_END: u64 = 0x3e662f3c; // </f>
const VALUE_START: u64 = 0x3e763c; // <v>
const VALUE_END: u64 = 0x3e762f3c; // </v>
const INLINE_START: u64 = 0x743c3e73693c; // <is><t
const SPACE_NAME: u64 = 0x6170733a6c6d7820; // ␣xml:spa
const SPACE_VALUE: u64 = 0x73657270223d6563; // ce="pres
const SPACE_END: u64 = 0x2265767265; // erve"
const TEXT_END: u64 = 0x3e742f3c; // </t>
const INLINE_END: u64 = 0x3e73692f3c; // </is>
const CELL_END: u64 = 0x3e632f3c; // </c>

function startsWith(at: usize, word: u64, length: u64): bool {
  return (load<u64>(at) ^ word) << (64 - 8 * length) === 0;
}

/** The first `<`, or this other byte. */
function find(from: usize, byte: i32): usize {
  let at = from;
  while (byteAt(at) !== byte && byteAt(at) !== LESS) at++;
  return at;
}

/** The first byte that ends a text, or makes it mean something else than it says. */
function afterVerbatim(from: usize): usize {
  let at = from;
  while (true) {
    const bytes = v128.load(at);
    const markup = v128.or(v128.or(equalTo(bytes, LESS), equalTo(bytes, AMPERSAND)), equalTo(bytes, CR));
    const codes = v128.and(equalTo(bytes, UNDERSCORE), equalTo(v128.load(at, 1), LETTER_X));
    const found = i8x16.bitmask(v128.or(markup, codes));
    if (found !== 0) return at + ctz(found);
    at += 16;
  }
}

function numberOf(first: usize, end: usize): f64 {
  const start = first + usize(byteAt(first) === MINUS);
  const short = inline.always(shortDecimal(start, end, repeated(POINT)));
  const isExact = short >= 0 && u64(short >> PLACES_BITS) <= MAX_SAFE;
  const size = isExact
    ? f64(short >> PLACES_BITS) / powerOfTen(i32(short) & PLACES_MASK)
    : longFloat(start, end, POINT, false);
  return start > first ? 0 - size : size;
}

/** Gives the position after a cell's attributes, or 0. */
function readAttributes(text: usize, from: usize, cell: usize): usize {
  let at = from;
  let column = 0;
  for (; u32(byteAt(at) - LETTER_A) < 26 && at < from + 3; at++) column = 26 * column + byteAt(at) - LETTER_A + 1;
  store<i32>(cell, column - 1);
  at = inline.always(afterDigits(at));
  while (byteAt(at++) === QUOTE) {
    const start = at + 4;
    if (startsWith(at, STYLE, 4)) {
      at = inline.always(afterDigits(start));
      if (at - start - 1 >= 8) return 0;
      store<i32>(cell, inline.always(shortDigits(start, i32(at - start))), 4);
    } else if (startsWith(at, TYPE, 4)) {
      at = inline.always(find(start, QUOTE));
      store<u32>(cell, u32(start - text), 16);
      store<u32>(cell, u32(at - text), 20);
    } else return at;
  }
  return 0;
}

/** Gives the position after the end of a cell, or 0. */
function readContent(text: usize, from: usize, cell: usize, number: usize): usize {
  let at = from;
  if (startsWith(at, FORMULA_START, 2) && (byteAt(at + 2) === GREATER || byteAt(at + 2) === SPACE)) {
    store<i32>(cell, 1, 12);
    at = find(at + 2, LESS);
    if (startsWith(at, FORMULA_END, 4)) at += 4;
    else if (byteAt(at - 2) !== SLASH) return 0;
  }
  const isInline = startsWith(at, INLINE_START, 6);
  if (isInline)
    at +=
      startsWith(at + 6, SPACE_NAME, 8) && startsWith(at + 14, SPACE_VALUE, 8) && startsWith(at + 22, SPACE_END, 5)
        ? 27
        : 6;
  else if (startsWith(at, VALUE_START, 3)) at += 2;
  else return 0;
  if (byteAt(at) !== GREATER) return 0;
  const start = at + 1;
  const end = inline.always(afterVerbatim(start));
  if (!startsWith(end, isInline ? TEXT_END : VALUE_END, 4) || (isInline && !startsWith(end + 4, INLINE_END, 5)))
    return 0;
  store<i32>(cell, isInline ? INLINE : VALUE, 8);
  store<u32>(cell, u32(start - text), 24);
  store<u32>(cell, u32(end - text), 28);
  store<f64>(number, isInline || end === start ? NaN : inline.always(numberOf(start, end)));
  at = end + (isInline ? 9 : 4);
  return startsWith(at, CELL_END, 4) ? at + 4 : 0;
}

/** Reads the cells that follow each other from `from` on, and gives their number. The text must end in `<<`. */
export function readCells(text: usize, from: i32): i32 {
  let at = text + from;
  let count = 0;
  for (; count < MOST_CELLS && startsWith(at, CELL_START, 6); count++) {
    const cell = CELLS + 4 * CELL_WORDS * count;
    v128.store(cell, i32x4.splat(0));
    v128.store(cell, i32x4.splat(0), 16);
    let next = inline.always(readAttributes(text, at + 6, cell));
    if (next === 0) break;
    if (byteAt(next) === GREATER) next = inline.always(readContent(text, next + 1, cell, NUMBERS + 8 * count));
    else next = byteAt(next) === SLASH && byteAt(next + 1) === GREATER ? next + 2 : 0;
    if (next === 0) break;
    at = next;
  }
  store<u32>(END, u32(at - text));
  return count;
}
