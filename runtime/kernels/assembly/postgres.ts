// AssemblyScript. PostgreSQL's binary rows, which are big-endian: a count of cells, then each cell after its length.
// Cell `i` of a column lies from `bytes + starts[i]` up to `bytes + ends[i]`. An array that a column lacks has the address 0.
import { HAS_UNSAFE_INTEGERS, PASSES_64_BITS } from "./findings";
import { copyApart } from "./shared/copies";

/** Where `indexRows` stopped. */
export const STOP = memory.data(4, 4);
/** The room that `writeNumerics` takes for a row. */
export const NUMERIC_BYTES = 32;

const COPY_DATA = 0x64;
const DATA_ROW = 0x44;
/** The first two bytes of COPY's header, which no count of cells can be. */
const SIGNATURE = 0x5047;
const HEADER_BYTES = 19;
const NEGATIVE = 0x4000;
const SAFE: u64 = (1 << 53) - 1;
const POWERS = memory.data<u32>([1, 10, 100, 1000, 10000]);

function int16At(at: usize): i32 {
  return (i32(load<i8>(at)) << 8) | load<u8>(at, 1);
}

function int32At(at: usize): i32 {
  return bswap<i32>(load<i32>(at));
}

function putInt16(at: usize, value: i32): void {
  store<u8>(at, value >> 8);
  store<u8>(at, value, 1);
}

function powerOfTen(exponent: i32): u32 {
  return load<u32>(POWERS + (exponent << 2));
}

/**
 * Finds the cells of the messages from `from` up to `size`, as rows from `row` on. Each column's rows are `stride` after
 * those of the last. It stops at a message that is cut short or is no row. Gives the rows so far, or -1 for a damaged one.
 */
export function indexRows(
  bytes: usize,
  from: usize,
  size: usize,
  row: usize,
  most: usize,
  columns: i32,
  stride: usize,
  starts: usize,
  ends: usize,
  valid: usize,
  hasNulls: usize,
): i32 {
  while (row < most && size - from >= 5) {
    const kind = load<u8>(bytes + from);
    const length: usize = int32At(bytes + from + 1);
    if (length >= size - from || (kind !== COPY_DATA && kind !== DATA_ROW)) break;
    let at = from + 5;
    from += 1 + length;
    if (int16At(bytes + at) === SIGNATURE) at += HEADER_BYTES;
    if (at === from) continue;
    const count = int16At(bytes + at);
    at += 2;
    if (count === -1 && at === from) continue;
    if (count !== columns) return -1;
    for (let column = 0, cell = row; column < columns; column++, cell += stride) {
      if (at + 4 > from) return -1;
      const cellBytes = int32At(bytes + at);
      at += 4;
      store<u32>(starts + (cell << 2), at);
      store<bool>(valid + cell, cellBytes >= 0);
      if (cellBytes < 0) store<u8>(hasNulls + column, 1);
      else if (usize(cellBytes) > from - at) return -1;
      else at += cellBytes;
      store<u32>(ends + (cell << 2), at);
    }
    if (at !== from) return -1;
    row++;
  }
  store<u32>(STOP, from);
  return i32(row);
}

// Each `read…` gives its findings, or -1 for a cell that it can't take. A null cell is empty, and gives 0.

/** Reads `width` bytes at `offset` in each cell, or all of it if that is 0. Checks the integer, then adds `shift`. */
export function readIntegers(
  bytes: usize,
  starts: usize,
  ends: usize,
  count: usize,
  offset: usize,
  width: usize,
  least: i64,
  most: i64,
  shift: i64,
  values: usize,
  low: usize,
): i32 {
  let isWide = false;
  for (let row: usize = 0; row < count; row++) {
    const start = load<u32>(starts + (row << 2));
    const length = load<u32>(ends + (row << 2)) - start;
    let value: i64 = 0;
    if (length > 0) {
      const size = width === 0 ? length : width;
      value = bswap<i64>(load<i64>(bytes + start + offset)) >> i64(64 - (size << 3));
      if (value < least || value > most || size > 8 || offset + size > length) return -1;
      value += shift;
    }
    store<f64>(values + (row << 3), f64(value));
    store<i64>(low + (row << 3), value);
    if (u64(value + SAFE) > 2 * SAFE) isWide = true;
  }
  return isWide ? HAS_UNSAFE_INTEGERS : 0;
}

export function readFloats(bytes: usize, starts: usize, ends: usize, count: usize, values: usize): i32 {
  for (let row: usize = 0; row < count; row++) {
    const start = load<u32>(starts + (row << 2));
    const length = load<u32>(ends + (row << 2)) - start;
    let value: f64 = 0;
    if (length === 8) value = reinterpret<f64>(bswap<i64>(load<i64>(bytes + start)));
    else if (length === 4) value = reinterpret<f32>(int32At(bytes + start));
    else if (length !== 0) return -1;
    store<f64>(values + (row << 3), value);
  }
  return 0;
}

/** The 128-bit magnitude of the numeric at hand. */
let lower: u64 = 0;
let upper: u64 = 0;

function multiplyAdd(factor: u64, addend: u64): void {
  const first = (lower & 0xffffffff) * factor + addend;
  const second = (lower >> 32) * factor + (first >> 32);
  lower = (second << 32) | (first & 0xffffffff);
  upper = upper * factor + (second >> 32);
}

/** Gives the remainder. */
function divide(divisor: u64): u32 {
  if (upper === 0) {
    const whole = lower;
    lower = whole / divisor;
    return u32(whole - lower * divisor);
  }
  const second = ((upper % divisor) << 32) | (lower >> 32);
  const first = ((second % divisor) << 32) | (lower & 0xffffffff);
  upper /= divisor;
  lower = ((second / divisor) << 32) | (first / divisor);
  return u32(first % divisor);
}

function negate(): void {
  upper = ~upper + u64(lower === 0);
  lower = -lower;
}

/** A numeric has a count of digits in base 10,000, the first one's exponent, a sign, a scale, and the digits. */
function readNumeric(at: usize, length: i32, precision: i32, scale: i32): bool {
  const digits = int16At(at);
  const sign = int16At(at + 4);
  if (length !== 8 + 2 * digits || (sign & ~NEGATIVE) !== 0) return false;
  if (digits <= 0) return digits === 0;
  // The decimal places that follow the digit at hand.
  let places = 4 * int16At(at + 2) + scale;
  const first = int16At(at + 8);
  if (places + 1 + i32(first > 9) + i32(first > 99) + i32(first > 999) > precision) return false;
  for (let i = 0; i < digits || places > -4; i++, places -= 4) {
    const digit: u32 = i < digits ? int16At(at + 8 + 2 * i) : 0;
    if (digit > 9999) return false;
    if (places >= 0) inline.always(multiplyAdd(10000, digit));
    else {
      const unit = powerOfTen(min(4, -places));
      if (digit % unit !== 0) return false;
      if (places > -4) multiplyAdd(powerOfTen(4 + places), digit / unit);
    }
  }
  if (sign === NEGATIVE) negate();
  return true;
}

/** `values` gets the nearest double only of a number that fits 64 bits. */
export function readNumerics(
  bytes: usize,
  starts: usize,
  ends: usize,
  count: usize,
  precision: i32,
  scale: i32,
  values: usize,
  low: usize,
  high: usize,
): i32 {
  let found = 0;
  for (let row: usize = 0; row < count; row++) {
    const start = load<u32>(starts + (row << 2));
    const length = load<u32>(ends + (row << 2)) - start;
    lower = upper = 0;
    if (length > 0 && !readNumeric(bytes + start, length, precision, scale)) return -1;
    store<f64>(values + (row << 3), f64(i64(lower)));
    store<u64>(low + (row << 3), lower);
    store<u64>(high + (row << 3), upper);
    if (i64(upper) !== i64(lower) >> 63) found = HAS_UNSAFE_INTEGERS | PASSES_64_BITS;
    else if (lower + SAFE > 2 * SAFE) found |= HAS_UNSAFE_INTEGERS;
  }
  return found;
}

/** The starts and ends of cells of one width, end to end. */
export function evenCells(count: usize, width: usize, starts: usize, ends: usize): void {
  for (let row: usize = 0; row < count; row++) {
    store<u32>(starts + (row << 2), row * width);
    store<u32>(ends + (row << 2), (row + 1) * width);
  }
}

/** Writes each integer less `shift`, `stride` bytes apart. */
export function writeIntegers(
  values: usize,
  low: usize,
  count: usize,
  shift: i64,
  width: usize,
  stride: usize,
  to: usize,
): void {
  for (let at: usize = 0; at < count << 3; at += 8, to += stride) {
    const value = (low === 0 ? i64(load<f64>(values + at)) : load<i64>(low + at)) - shift;
    if (width === 8) store<i64>(to, bswap<i64>(value));
    else if (width === 4) store<i32>(to, bswap<i32>(i32(value)));
    else store<bool>(to, value !== 0);
  }
}

/** Each numeric ends where its room does. It may have zeros at either end, which the server drops. */
export function writeNumerics(
  values: usize,
  low: usize,
  high: usize,
  count: usize,
  scale: i32,
  to: usize,
  starts: usize,
): void {
  const oddPlaces = scale & 3;
  for (let row: usize = 0; row < count; row++) {
    lower = low === 0 ? i64(load<f64>(values + (row << 3))) : load<i64>(low + (row << 3));
    upper = high === 0 ? i64(lower) >> 63 : load<i64>(high + (row << 3));
    const isNegative = i64(upper) < 0;
    if (isNegative) negate();
    const end = to + (row + 1) * NUMERIC_BYTES;
    let at = oddPlaces > 0 ? end - 2 : end;
    if (oddPlaces > 0) putInt16(at, divide(powerOfTen(oddPlaces)) * powerOfTen(4 - oddPlaces));
    for (; (lower | upper) !== 0; at -= 2) putInt16(at - 2, inline.always(divide(10000)));
    const digits = i32(end - at) >> 1;
    at -= 8;
    putInt16(at, digits);
    putInt16(at + 2, digits - 1 - ((scale + 3) >> 2));
    putInt16(at + 4, isNegative ? NEGATIVE : 0);
    putInt16(at + 6, scale);
    store<u32>(starts + (row << 2), at - to);
  }
}

/** Joins cells into rows. `table` has the addresses `bytes`, `starts`, `ends` and `valid` for each column. Gives the size. */
export function joinRows(table: usize, columns: i32, count: usize, output: usize): usize {
  let to = output;
  for (let row: usize = 0; row < count; row++) {
    putInt16(to, columns);
    to += 2;
    for (let column = table; column < table + (columns << 4); column += 16, to += 4) {
      const valid = load<u32>(column, 12);
      if (valid !== 0 && load<u8>(valid + row) === 0) store<i32>(to, -1);
      else {
        const start = load<u32>(load<u32>(column, 4) + (row << 2));
        const length = load<u32>(load<u32>(column, 8) + (row << 2)) - start;
        store<u32>(to, bswap<u32>(length));
        inline.always(copyApart(to + 4, load<u32>(column) + start, length));
        to += length;
      }
    }
  }
  return to - output;
}
