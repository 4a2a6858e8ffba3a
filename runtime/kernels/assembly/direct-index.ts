// AssemblyScript. An array with a cell for each possible key, for keys whose columns have few possible values.
//
// Each column adds a digit to a row's place in that array. A cell holds an id plus 2, 1 for a key that is known to be
// absent, or 0. The place of a key that is out of range has its sign bit set, and stands for a last cell that stays 0.
import { nullsAt } from "./shared/batch";

const OUTSIDE = i32.MIN_VALUE;
const ID_BIAS = 2;
/** So many rows are checked at once for a cell that has yet to be claimed. */
const CLAIMED_ROWS: usize = 32;
/** Adding this to a small whole double leaves that number in its lower 32 bits. */
const INTEGER_SHIFTER: f64 = 6755399441055744;
const SHIFTER_UPPER_HALF = 0x43380000;

/** What `measure` found: the least number, and the greatest. */
export const EXTENT = memory.data(16, 16);

export function measure(values: usize, valid: usize, count: usize): void {
  let least = f64x2.splat(f64.POSITIVE_INFINITY);
  let greatest = f64x2.splat(f64.NEGATIVE_INFINITY);
  for (let row: usize = 0; row < count; row++) {
    if (valid && !load<u8>(valid + row)) continue;
    const value = v128.load64_splat(values + (row << 3));
    least = f64x2.pmin(least, value);
    greatest = f64x2.pmax(greatest, value);
  }
  store<f64>(EXTENT, f64x2.extract_lane(least, 0));
  store<f64>(EXTENT, f64x2.extract_lane(greatest, 0), 8);
}

function lowerHalves(a: v128, b: v128): v128 {
  return v128.shuffle<i32>(a, b, 0, 2, 4, 6);
}

/** The digit of a whole number is how far it is above `origin`, and that of null is the span. One out of range is -1. */
function fourDigits(values: usize, valid: usize, row: usize, origin: v128, spans: v128): v128 {
  const shifter = f64x2.splat(INTEGER_SHIFTER);
  const a = f64x2.add(f64x2.sub(v128.load(values + (row << 3)), origin), shifter);
  const b = f64x2.add(f64x2.sub(v128.load(values + (row << 3), 16), origin), shifter);
  const distances = inline.always(lowerHalves(a, b));
  // The upper halves are still the shifter's only for distances from 0 up to 2^32.
  const isNear = i32x4.eq(v128.shuffle<i32>(a, b, 1, 3, 5, 7), i32x4.splat(SHIFTER_UPPER_HALF));
  const digits = v128.or(distances, v128.not(v128.and(isNear, i32x4.lt_u(distances, spans))));
  return valid ? v128.bitselect(spans, digits, inline.always(nullsAt(valid, row))) : digits;
}

// These two add their digits to the places at `before`.

export function addNumbers(
  values: usize,
  valid: usize,
  count: usize,
  least: f64,
  span: i32,
  weight: i32,
  before: usize,
  places: usize,
): void {
  const origin = f64x2.splat(least);
  const spans = i32x4.splat(span);
  const weights = i32x4.splat(weight);
  const zeros = i32x4.splat(0);
  const outside = i32x4.splat(OUTSIDE);
  for (let row: usize = 0; row < count; row += 4) {
    const digits = inline.always(fourDigits(values, valid, row, origin, spans));
    const sums = i32x4.add(v128.load(before + (row << 2)), i32x4.mul(i32x4.max_s(digits, zeros), weights));
    v128.store(places + (row << 2), v128.or(sums, v128.and(digits, outside)));
  }
}

/** The digit of a dictionary's entry is its code, and that of null is `span`. */
export function addCodes(
  codes: usize,
  valid: usize,
  count: usize,
  span: i32,
  weight: i32,
  before: usize,
  places: usize,
): void {
  const spans = i32x4.splat(span);
  const weights = i32x4.splat(weight);
  for (let row: usize = 0; row < count; row += 4) {
    let digits = v128.load(codes + (row << 2));
    if (valid) digits = v128.bitselect(spans, digits, inline.always(nullsAt(valid, row)));
    v128.store(places + (row << 2), i32x4.add(v128.load(before + (row << 2)), i32x4.mul(digits, weights)));
  }
}

export function isAnyOutside(places: usize, count: usize): bool {
  let signs = i32x4.splat(0);
  let row: usize = 0;
  for (; row + 4 <= count; row += 4) signs = v128.or(signs, v128.load(places + (row << 2)));
  for (; row < count; row++) signs = v128.or(signs, v128.load32_zero(places + (row << 2)));
  return i32x4.bitmask(signs) !== 0;
}

function fourCells(cells: usize, places: v128): v128 {
  const offsets = i32x4.shl(places, 2);
  let found = v128.load32_zero(cells + i32x4.extract_lane(offsets, 0));
  found = i32x4.replace_lane(found, 1, load<i32>(cells + i32x4.extract_lane(offsets, 1)));
  found = i32x4.replace_lane(found, 2, load<i32>(cells + i32x4.extract_lane(offsets, 2)));
  return i32x4.replace_lane(found, 3, load<i32>(cells + i32x4.extract_lane(offsets, 3)));
}

function fourIds(cells: usize, lasts: v128, places: v128): v128 {
  const contents = inline.always(fourCells(cells, i32x4.min_u(places, lasts)));
  return i32x4.max_s(i32x4.sub(contents, i32x4.splat(ID_BIAS)), i32x4.splat(-1));
}

/** Whether no id is negative. `before` has the signs of all but the last four that were written, which may pass the end. */
function hasAll(before: v128, last: v128, count: usize): bool {
  return (i32x4.bitmask(before) | (i32x4.bitmask(last) & (15 >> (-i32(count) & 3)))) === 0;
}

/** Writes each row's id, or -1 where there is none. Tells whether all have one. */
export function read(cells: usize, last: u32, places: usize, count: usize, ids: usize): bool {
  const lasts = i32x4.splat(last);
  let signs = i32x4.splat(0);
  let found = signs;
  for (let at: usize = 0; at < count << 2; at += 16) {
    signs = v128.or(signs, found);
    found = inline.always(fourIds(cells, lasts, v128.load(places + at)));
    v128.store(ids + at, found);
  }
  return hasAll(signs, found, count);
}

/** The same for a key of one number, whose digit is its place. */
export function readNumbers(
  cells: usize,
  values: usize,
  valid: usize,
  count: usize,
  least: f64,
  span: i32,
  ids: usize,
): bool {
  const origin = f64x2.splat(least);
  const spans = i32x4.splat(span);
  const lasts = i32x4.splat(span + 1);
  let signs = i32x4.splat(0);
  let found = signs;
  for (let row: usize = 0; row < count; row += 4) {
    signs = v128.or(signs, found);
    found = inline.always(fourIds(cells, lasts, inline.always(fourDigits(values, valid, row, origin, spans))));
    v128.store(ids + (row << 2), found);
  }
  return hasAll(signs, found, count);
}

/**
 * Lists the first row of each place whose cell is 0, and gives their number. Those cells get the ids from `firstId` on,
 * which `ids` then has for all rows. No place may be outside.
 */
export function claim(cells: usize, places: usize, count: usize, firstId: i32, rows: usize, ids: usize): i32 {
  const bias = i32x4.splat(ID_BIAS);
  let claimed = 0;
  for (let first: usize = 0; first < count; first += CLAIMED_ROWS) {
    const end = min(first + CLAIMED_ROWS, count);
    // Writing cells is several times slower than reading them, which also fetches them into the cache.
    let row = first;
    let least = bias;
    for (; row + 4 <= end; row += 4) {
      const contents = inline.always(fourCells(cells, v128.load(places + (row << 2))));
      v128.store(ids + (row << 2), i32x4.sub(contents, bias));
      least = i32x4.min_u(least, contents);
    }
    for (row = i32x4.all_true(least) ? row : first; row < end; row++) {
      const cell = cells + (load<u32>(places + (row << 2)) << 2);
      const isNew = i32(load<i32>(cell) === 0);
      const content = load<i32>(cell) | (-isNew & (firstId + claimed + ID_BIAS));
      store<i32>(cell, content);
      store<i32>(ids + (row << 2), content - ID_BIAS);
      store<u32>(rows + (claimed << 2), row);
      claimed += isNew;
    }
  }
  return claimed;
}

/** Gives the cells of the listed rows an id each, or -1. */
export function write(cells: usize, places: usize, rows: usize, count: usize, ids: usize): void {
  for (let at: usize = 0; at < count << 2; at += 4) {
    const place = load<u32>(places + (load<u32>(rows + at) << 2));
    store<i32>(cells + (place << 2), load<i32>(ids + at) + ID_BIAS);
  }
}
