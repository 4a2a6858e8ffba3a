// biome-ignore-all lint/correctness/noPrecisionLoss: these literals are 64-bit integers
// AssemblyScript. Turns number columns into cells. `valid` and `low` are 0 for a column without them.
import { endCell, isPresent, putQuote, startOf } from "./print/cells";
import { POINT, putPadded, putSign, putUnsigned } from "./print/digits";
import { GREATEST_POWER, LEAST_POWER, POWERS, putFloat } from "./print/floats";
import { DAY_COUNT, FIRST_DAY, MICROS_PER_DAY, putDate, putTime, putTimestamp } from "./print/times";
import { floorDivide } from "./shared/division";

/** The most that one cell takes. */
export const CELL_BYTES = 32;
/** The largest power of ten in 64 bits. */
export const MAX_SCALE = 19;
export const POWER_TABLE = POWERS;
export const FIRST_POWER = LEAST_POWER;
export const LAST_POWER = GREATEST_POWER;

/** These words in ASCII. */
const TRUE: u64 = 0x65757274;
const FALSE: u64 = 0x65736c6166;
const NAN: u64 = 0x4e614e;
const INFINITY: u64 = 0x7974696e69666e49;

function integerAt(values: usize, low: usize, row: usize): i64 {
  return low === 0 ? i64(load<f64>(values + (row << 3))) : load<i64>(low + (row << 3));
}

export function bools(values: usize, valid: usize, count: usize, bounds: usize): void {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    const isTrue = load<f64>(values + (row << 3)) !== 0;
    store<u64>(to, select<u64>(TRUE, FALSE, isTrue));
    if (inline.always(isPresent(valid, row))) to += 5 - usize(isTrue);
    endCell(bounds, row, to);
  }
}

/** Integers over 10^scale, with all of their places. */
export function decimals(values: usize, low: usize, valid: usize, count: usize, bounds: usize, scale: u32): void {
  let unit: u64 = 1;
  for (let place: u32 = 0; place < scale; place++) unit *= 10;
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const value = inline.always(integerAt(values, low, row));
      const size = u64(abs(value));
      const whole = scale === 0 ? size : size / unit;
      to = inline.always(putUnsigned(inline.always(putSign(to, value < 0)), whole));
      if (scale !== 0) {
        store<u8>(to, POINT);
        to = putPadded(to + 1, size - whole * unit, scale);
      }
    }
    endCell(bounds, row, to);
  }
}

function putNotFinite(to: usize, value: f64, isQuoted: bool): usize {
  const isNan = abs(value) !== Infinity;
  to = putSign(putQuote(to, isQuoted), value < 0);
  store<u64>(to, isNan ? NAN : INFINITY);
  return putQuote(to + (isNan ? 3 : 8), isQuoted);
}

/** With `isQuoted`, NaN and the infinities are strings. */
export function floats(
  values: usize,
  valid: usize,
  count: usize,
  bounds: usize,
  marksWhole: bool,
  isQuoted: bool,
): void {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const value = load<f64>(values + (row << 3));
      to = value - value === 0 ? inline.always(putFloat(to, value, marksWhole)) : putNotFinite(to, value, isQuoted);
    }
    endCell(bounds, row, to);
  }
}

/** False if a year has more than four digits, or a sign. */
export function dates(values: usize, valid: usize, count: usize, bounds: usize, isQuoted: bool): bool {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const days = u64(inline.always(integerAt(values, 0, row)) - FIRST_DAY);
      if (days >= u64(DAY_COUNT)) return false;
      to = putQuote(inline.always(putDate(putQuote(to, isQuoted), u32(days))), isQuoted);
    }
    endCell(bounds, row, to);
  }
  return true;
}

/** False if a year has more than four digits, or a sign. */
export function timestamps(
  values: usize,
  low: usize,
  valid: usize,
  count: usize,
  bounds: usize,
  isQuoted: bool,
  inNanos: bool,
): bool {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      const value = inline.always(integerAt(values, low, row));
      const instant = inNanos ? inline.always(floorDivide(value, 1000)) : value;
      const nanos = inNanos ? u32(value - 1000 * instant) : 0;
      const micros = u64(instant - FIRST_DAY * MICROS_PER_DAY);
      if (micros >= u64(DAY_COUNT * MICROS_PER_DAY)) return false;
      to = putQuote(inline.always(putTimestamp(putQuote(to, isQuoted), micros, nanos)), isQuoted);
    }
    endCell(bounds, row, to);
  }
  return true;
}

export function times(values: usize, valid: usize, count: usize, bounds: usize, isQuoted: bool): void {
  for (let row: usize = 0, to = startOf(bounds, 0); row < count; row++) {
    if (inline.always(isPresent(valid, row))) {
      to = putQuote(putTime(putQuote(to, isQuoted), integerAt(values, 0, row), 0), isQuoted);
    }
    endCell(bounds, row, to);
  }
}
