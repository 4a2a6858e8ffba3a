// AssemblyScript. Narrows selections: ascending row numbers, of which `rows` has `count`. With `isWhole` the selection
// is the first `count` rows, and `rows` is only written. Each kernel gives the count that is left.
import { nullsAt } from "./shared/batch";

/** A comparison is the sum of the outcomes that it accepts. NaN is greater than any number. */
export const LESS = 1;
export const EQUAL = 2;
export const GREATER = 4;

/** For each four bits, the positions of those that are set. */
const POSITIONS = memory.data(16 * 16, 16);
for (let bits = 0; bits < 16; bits++) {
  for (let left = bits, at = bits << 4; left !== 0; left &= left - 1, at += 4) store<i32>(at, ctz(left), POSITIONS);
}

function rowAt(rows: usize, i: i32, isWhole: bool): i32 {
  return isWhole ? i : load<i32>(rows + (i << 2));
}

/** Keeps a row without a branch, which rows in random order would mispredict. */
function keepIf(rows: usize, kept: i32, row: i32, passes: i32): i32 {
  store<i32>(rows + (kept << 2), row);
  return kept + passes;
}

/** Keeps those of the four rows from `first` on whose bits are set. */
function keepOfFour(rows: usize, kept: i32, first: i32, passing: i32): i32 {
  v128.store(rows + (kept << 2), i32x4.add(v128.load(passing << 4, POSITIONS), i32x4.splat(first)));
  return kept + popcnt(passing);
}

function accepts<T>(outcomes: i32, a: T, b: T): i32 {
  return (outcomes >> (2 - i32(a < b) - i32(a <= b))) & 1;
}

function compareFrom<T>(
  first: i32,
  kept: i32,
  values: usize,
  outcomes: i32,
  constant: T,
  rows: usize,
  count: i32,
  isWhole: bool,
): i32 {
  let left = kept;
  for (let i = first; i < count; i++) {
    const row = rowAt(rows, i, isWhole);
    left = keepIf(rows, left, row, accepts<T>(outcomes, load<T>(values + (row << 3)), constant));
  }
  return left;
}

/** The constant isn't NaN. */
export function compareDoubles(
  values: usize,
  outcomes: i32,
  constant: f64,
  rows: usize,
  count: i32,
  isWhole: bool,
): i32 {
  const bound = f64x2.splat(constant);
  // A row starts with the verdict for GREATER, which flips where the next lower outcome has another.
  const ifGreater = outcomes & GREATER ? 15 : 0;
  const flipsAtEqual = i64x2.splat(-i64(((outcomes >> 2) ^ (outcomes >> 1)) & 1));
  const flipsAtLess = i64x2.splat(-i64(((outcomes >> 1) ^ outcomes) & 1));
  let kept = 0;
  let row = 0;
  for (; isWhole && row + 4 <= count; row += 4) {
    const a = v128.load(values + (row << 3));
    const b = v128.load(values + (row << 3), 16);
    const flipsA = v128.xor(v128.and(f64x2.le(a, bound), flipsAtEqual), v128.and(f64x2.lt(a, bound), flipsAtLess));
    const flipsB = v128.xor(v128.and(f64x2.le(b, bound), flipsAtEqual), v128.and(f64x2.lt(b, bound), flipsAtLess));
    const passing = (i64x2.bitmask(flipsA) | (i64x2.bitmask(flipsB) << 2)) ^ ifGreater;
    kept = inline.always(keepOfFour(rows, kept, row, passing));
  }
  return compareFrom<f64>(row, kept, values, outcomes, constant, rows, count, isWhole);
}

export function compareIntegers(
  values: usize,
  outcomes: i32,
  constant: i64,
  rows: usize,
  count: i32,
  isWhole: bool,
): i32 {
  return compareFrom<i64>(0, 0, values, outcomes, constant, rows, count, isWhole);
}

/** Neither column of doubles holds NaN. */
export function compareColumns(left: usize, outcomes: i32, right: usize, rows: usize, count: i32, isWhole: bool): i32 {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    const row = rowAt(rows, i, isWhole);
    kept = keepIf(rows, kept, row, accepts<f64>(outcomes, load<f64>(left + (row << 3)), load<f64>(right + (row << 3))));
  }
  return kept;
}

function search<T>(values: usize, members: usize, size: i32, rows: usize, count: i32, isWhole: bool): i32 {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    const row = rowAt(rows, i, isWhole);
    const value = load<T>(values + (row << 3));
    let first = members;
    for (let left = size; left > 1; left -= left >> 1) {
      const step = (left >> 1) << 3;
      first += step & -i32(load<T>(first + step) <= value);
    }
    kept = keepIf(rows, kept, row, i32(load<T>(first) === value));
  }
  return kept;
}

/** There is at least one member, and they are in order. */
export function searchDoubles(values: usize, members: usize, size: i32, rows: usize, count: i32, isWhole: bool): i32 {
  return search<f64>(values, members, size, rows, count, isWhole);
}

export function searchIntegers(values: usize, members: usize, size: i32, rows: usize, count: i32, isWhole: bool): i32 {
  return search<i64>(values, members, size, rows, count, isWhole);
}

export function dropNulls(valid: usize, rows: usize, count: i32, isWhole: bool): i32 {
  let kept = 0;
  let i = 0;
  for (; isWhole && i + 4 <= count; i += 4) {
    const passing = i8x16.bitmask(i8x16.ne(v128.load32_zero(valid + i), i8x16.splat(0)));
    kept = inline.always(keepOfFour(rows, kept, i, passing));
  }
  for (; i < count; i++) {
    const row = rowAt(rows, i, isWhole);
    kept = keepIf(rows, kept, row, i32(load<u8>(valid + row) !== 0));
  }
  return kept;
}

/** Writes 1 at each of the rows, among bytes that are otherwise 0. */
export function markRows(rows: usize, count: i32, marks: usize): void {
  for (let i = 0; i < count; i++) store<u8>(marks + load<i32>(rows + (i << 2)), 1);
}

/** Selects the rows whose dictionary entries are marked. The mark before the first is that of null. */
export function listMarked(codes: usize, valid: usize, count: i32, marks: usize, rows: usize): i32 {
  let kept = 0;
  let row = 0;
  for (; !valid && row + 4 <= count; row += 4) {
    const at = codes + (row << 2);
    const first = i32(load<u8>(marks + load<i32>(at))) | (i32(load<u8>(marks + load<i32>(at, 4))) << 1);
    const second = i32(load<u8>(marks + load<i32>(at, 8))) | (i32(load<u8>(marks + load<i32>(at, 12))) << 1);
    kept = inline.always(keepOfFour(rows, kept, row, first | (second << 2)));
  }
  for (; row < count; row++) {
    const absent = valid === 0 ? 0 : -i32(load<u8>(valid + row) === 0);
    kept = keepIf(rows, kept, row, load<u8>(marks + (load<i32>(codes + (row << 2)) | absent)));
  }
  return kept;
}

/** Selects the rows whose items, of 32 bits, are negative. */
export function listNegative(items: usize, count: i32, rows: usize): i32 {
  let kept = 0;
  for (let row = 0; row < count; row += 4) {
    const passing = i32x4.bitmask(v128.load(items + (row << 2))) & ((1 << min(count - row, 4)) - 1);
    if (passing !== 0) kept = inline.always(keepOfFour(rows, kept, row, passing));
  }
  return kept;
}

/**
 * Gives each selected row the slot of its dictionary entry, in `rowSlots`. `slots` has that of null and then those of
 * the entries, or -1. An entry without one gets the next after `used`, and its first row is what the selection keeps.
 */
export function assignSlots(
  codes: usize,
  valid: usize,
  slots: usize,
  used: i32,
  rowSlots: usize,
  rows: usize,
  count: i32,
  isWhole: bool,
): i32 {
  let kept = 0;
  for (let i = 0; i < count; i++) {
    const row = rowAt(rows, i, isWhole);
    const present = valid === 0 ? -1 : -i32(load<u8>(valid + row) !== 0);
    const place = slots + (((load<i32>(codes + (row << 2)) + 1) & present) << 2);
    let slot = load<i32>(place);
    if (slot < 0) {
      slot = used + kept;
      store<i32>(place, slot);
      kept = keepIf(rows, kept, row, 1);
    }
    store<i32>(rowSlots + (row << 2), slot);
  }
  return kept;
}

/** Writes 0 for each id that is -1, and otherwise 1: as a byte, and as a double. */
export function flagFound(ids: usize, count: i32, flags: usize, values: usize): void {
  for (let row = 0; row < count; row++) {
    const isFound = ~load<i32>(ids + (row << 2)) >>> 31;
    store<u8>(flags + row, isFound);
    store<f64>(values + (row << 3), f64(isFound));
  }
}

/** Writes, for each of `length` rows, its place in the selection or -1. */
export function placeRows(rows: usize, count: i32, length: i32, places: usize): void {
  memory.fill(places, 0xff, length << 2);
  for (let i = 0; i < count; i++) store<i32>(places + (load<i32>(rows + (i << 2)) << 2), i);
}

/** Gives a place to each row whose condition is true, or to all if `values` is 0. */
export function takeBranch(values: usize, valid: usize, length: u32, place: i32, places: usize): void {
  const zeros = i32x4.splat(0);
  const own = i32x4.splat(place);
  for (let row: u32 = 0; row < length; row += 4) {
    let passed = zeros;
    if (values) {
      const source = values + (row << 3);
      passed = v128.shuffle<u32>(
        f64x2.eq(v128.load(source), zeros),
        f64x2.eq(v128.load(source, 16), zeros),
        0,
        2,
        4,
        6,
      );
    }
    if (valid) passed = v128.or(passed, inline.always(nullsAt(valid, row)));
    v128.store(places + (row << 2), v128.bitselect(v128.load(places + (row << 2)), own, passed));
  }
}

/** Lists the rows whose place is `mark`, and gives them the places from `first` on. */
export function renumberMarked(places: usize, length: u32, mark: i32, first: i32, rows: usize): i32 {
  let count = 0;
  for (let row: u32 = 0; row < length; row++) {
    const place = load<i32>(places + (row << 2));
    store<i32>(places + (row << 2), select<i32>(first + count, place, place === mark));
    store<u32>(rows + (count << 2), row);
    count += i32(place === mark);
  }
  return count;
}
