// AssemblyScript. Turns timestamps between microseconds and nanoseconds. Those can need 74 bits, and are worked out in
// two parts: the lowest 32 bits, and the rest. Loops may read and write a few items past the end.
import { floorDivide } from "./shared/division";

const JULIAN_1970: i64 = 2440588;
const MICROS_PER_DAY: i64 = 86400000000;
const WORD: f64 = 4294967296;

/** Stores `1000 * micros + past` as a row of a column, and gives its size. */
function storeNanos(micros: i64, past: i64, at: usize, values: usize, low: usize, high: usize): f64 {
  const lower = (micros & 0xffffffff) * 1000 + past;
  const upper = (micros >> 32) * 1000 + (lower >> 32);
  const nearest = f64(upper) * WORD + f64(lower & 0xffffffff);
  store<f64>(values + at, nearest);
  store<i64>(low + at, (upper << 32) | (lower & 0xffffffff));
  store<i64>(high + at, upper >> 32);
  return abs(nearest);
}

/** Writes all three arrays of a column, and gives the greatest size in it. */
export function fromMicros(micros: usize, count: usize, values: usize, low: usize, high: usize): f64 {
  let most: f64 = 0;
  for (let at: usize = 0; at < 8 * count; at += 8) {
    const size = inline.always(storeNanos(load<i64>(micros + at), 0, at, values, low, high));
    if (size > most) most = size;
  }
  return most;
}

/** The same for Parquet's INT96: nanoseconds into a day, and then the Julian day. */
export function fromInt96(source: usize, count: usize, values: usize, low: usize, high: usize): f64 {
  let most: f64 = 0;
  for (let at: usize = 0; at < 8 * count; at += 8, source += 12) {
    const nanos = load<i64>(source);
    const midnight = (i64(load<i32>(source, 8)) - JULIAN_1970) * MICROS_PER_DAY;
    // Spark writes far dates with nanoseconds that have wrapped around, and reads them back by cutting.
    const hasWrapped = nanos < -1000 * MICROS_PER_DAY;
    const micros = hasWrapped ? nanos / 1000 : inline.always(floorDivide(nanos, 1000));
    const past = hasWrapped ? 0 : nanos - 1000 * micros;
    const size = inline.always(storeNanos(midnight + micros, past, at, values, low, high));
    if (size > most) most = size;
  }
  return most;
}

/** Rounds down. `high` is 0 for a column without it. */
export function toMicros(low: usize, high: usize, count: usize, micros: usize): void {
  for (let at: usize = 0; at < 8 * count; at += 8) {
    const lower = load<i64>(low + at);
    if (high === 0) store<i64>(micros + at, inline.always(floorDivide(lower, 1000)));
    else {
      const upper = (load<i64>(high + at) << 32) | (lower >>> 32);
      const quotient = inline.always(floorDivide(upper, 1000));
      const rest = ((upper - 1000 * quotient) << 32) | (lower & 0xffffffff);
      store<i64>(micros + at, (quotient << 32) + rest / 1000);
    }
  }
}
