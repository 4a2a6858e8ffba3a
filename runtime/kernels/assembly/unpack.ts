// AssemblyScript. Turns numbers as Parquet and Arrow store them into the doubles and integers of a column.
// Loops may read and write a few items past the end.
import { floorDivide } from "./shared/division";

/** Added to the bits of this double, a whole number of up to 51 bits adds itself to its value. */
const ANCHOR: f64 = 6755399441055744;
const ANCHORED_BITS = 51;

/** Writes `source[rows[i]]` for items of any number of bytes. */
export function pickAnyWidth(source: usize, width: usize, rows: usize, count: usize, target: usize): void {
  for (let at = rows; at < rows + 4 * count; at += 4, target += width) {
    const from = source + load<usize>(at) * width;
    for (let done: usize = 0; done < width; done += 16) v128.store(target + done, v128.load(from + done));
  }
}

/** Copies items of `width` bytes, with zeros in place of those that are null. */
export function clearNulls(source: usize, width: usize, valid: usize, count: usize, target: usize): void {
  for (let row: usize = 0; row < count; row++, source += width, target += width) {
    const mask = i32x4.splat(-i32(load<u8>(valid + row) !== 0));
    for (let done: usize = 0; done < width; done += 16) {
      v128.store(target + done, v128.and(v128.load(source + done), mask));
    }
  }
}

/** Gives the greatest size among them. */
export function fromInt32(source: usize, count: usize, values: usize): f64 {
  const end = source + 4 * count;
  let sizes = i32x4.splat(0);
  for (; source + 16 <= end; source += 16, values += 32) {
    const four = v128.load(source);
    sizes = i32x4.max_u(sizes, i32x4.abs(four));
    v128.store(values, f64x2.convert_low_i32x4_s(four));
    v128.store(values, f64x2.convert_low_i32x4_s(v128.load64_zero(source, 8)), 16);
  }
  let size = max<u32>(i32x4.extract_lane(sizes, 0), i32x4.extract_lane(sizes, 1));
  size = max<u32>(size, max<u32>(i32x4.extract_lane(sizes, 2), i32x4.extract_lane(sizes, 3)));
  for (; source < end; source += 4, values += 8) {
    size = max<u32>(size, abs(load<i32>(source)));
    store<f64>(values, f64(load<i32>(source)));
  }
  return f64(size);
}

/** Writes the nearest doubles, and gives a bound on their sizes. */
export function fromInt64(source: usize, count: usize, values: usize): f64 {
  if (count === 0) return 0;
  const last = load<i64>(source + 8 * count - 8);
  // The top bit that differs from its neighbour tells the size, whatever the sign.
  let sizes = i64x2.splat(last ^ (last << 1));
  if (u64(last ^ (last << 1)) >> (ANCHORED_BITS + 1) !== 0) return fromLargeInt64(source, count, values);
  const anchor = f64x2.splat(ANCHOR);
  for (let at: usize = 0; at + 16 <= 8 * count; at += 16) {
    const pair = v128.load(source + at);
    sizes = v128.or(sizes, v128.xor(pair, i64x2.add(pair, pair)));
    v128.store(values + at, f64x2.sub(i64x2.add(pair, anchor), anchor));
  }
  store<f64>(values + 8 * count - 8, f64(last));
  const bits = 63 - i32(clz<u64>(i64x2.extract_lane(sizes, 0) | i64x2.extract_lane(sizes, 1) | 1));
  return bits > ANCHORED_BITS ? fromLargeInt64(source, count, values) : f64(u64(1) << bits);
}

/** Gives the greatest size among them. */
function fromLargeInt64(source: usize, count: usize, values: usize): f64 {
  // Each half is exact when it is put in the lower bits of a power of two, so only their sum rounds.
  const lowerBase = i64x2.splat(0x4330000000000000);
  const upperBase = i64x2.splat(0x4530000080000000);
  const bothBases = i64x2.splat(0x4530000080100000);
  const lowerHalves = i64x2.splat(0xffffffff);
  let sizes = f64x2.splat(0);
  for (let at: usize = 0; at + 16 <= 8 * count; at += 16) {
    const pair = v128.load(source + at);
    const lower = v128.or(v128.and(pair, lowerHalves), lowerBase);
    const upper = v128.xor(i64x2.shr_u(pair, 32), upperBase);
    const nearest = f64x2.add(f64x2.sub(upper, bothBases), lower);
    sizes = f64x2.pmax(sizes, f64x2.abs(nearest));
    v128.store(values + at, nearest);
  }
  const last = f64(load<i64>(source + 8 * count - 8));
  store<f64>(values + 8 * count - 8, last);
  return max(abs(last), max(f64x2.extract_lane(sizes, 0), f64x2.extract_lane(sizes, 1)));
}

export function fromFloat32(source: usize, count: usize, values: usize): void {
  for (let at: usize = 0; at < 4 * count; at += 8) {
    v128.store(values + 2 * at, f64x2.promote_low_f32x4(v128.load64_zero(source + at)));
  }
}

export function fromFloat16(source: usize, count: usize, values: usize): void {
  /** 2^112, by which the exponents of the two formats differ. */
  const rescale = reinterpret<f32>(0x77800000);
  for (let row: usize = 0; row < count; row++) {
    const half: u32 = load<u16>(source + 2 * row);
    const moved = (half & 0x7fff) << 13;
    const isNumber = (half & 0x7c00) !== 0x7c00;
    const size = f64(isNumber ? reinterpret<f32>(moved) * rescale : reinterpret<f32>(moved | 0x7f800000));
    store<f64>(values + 8 * row, half & 0x8000 ? -size : size);
  }
}

/** Writes integers of up to 8 bytes as 64-bit ones. */
export function widen(source: usize, width: usize, isSigned: bool, count: usize, low: usize): void {
  const spare = u64(64 - 8 * width);
  for (let row: usize = 0; row < count; row++, source += width) {
    const raised = load<i64>(source) << spare;
    store<i64>(low + 8 * row, isSigned ? raised >> spare : raised >>> spare);
  }
}

/** Writes big-endian integers of 1 to 32 bytes as `splitWide` does. */
export function splitBigEndian(source: usize, width: usize, count: usize, low: usize, high: usize): i32 {
  const kept = min<usize>(width, 16);
  const lanes = i8x16(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  const reversed = i8x16.sub(i8x16.splat(i8(kept - 1)), lanes);
  const above = i8x16.lt_s(reversed, i8x16.splat(0));
  let bytes = 8;
  for (let row: usize = 0; row < count; row++, source += width) {
    const first = source + width - kept;
    const sign = load<i8>(first) >> 7;
    for (let at = source; at < first; at++) if (load<i8>(at) !== sign) return 32;
    const whole = v128.or(i8x16.swizzle(v128.load(first), reversed), v128.and(i8x16.splat(sign), above));
    const lower = i64x2.extract_lane(whole, 0);
    const upper = i64x2.extract_lane(whole, 1);
    if (upper !== lower >> 63) bytes = 16;
    store<i64>(low + 8 * row, lower);
    store<i64>(high + 8 * row, upper);
  }
  return bytes;
}

/** Writes the halves of integers of 16 or 32 bytes, or unsigned ones of 8. Gives the bytes that they need: 8, 16 or 32. */
export function splitWide(source: usize, width: usize, isSigned: bool, count: usize, low: usize, high: usize): i32 {
  let bytes = 8;
  for (let row: usize = 0; row < count; row++, source += width) {
    const lower = load<i64>(source);
    const upper: i64 = width > 8 ? load<i64>(source, 8) : 0;
    if (!isSigned && upper < 0) return 32;
    if (width > 16 && (load<i64>(source, 16) !== upper >> 63 || load<i64>(source, 24) !== upper >> 63)) return 32;
    if (upper !== lower >> 63) bytes = 16;
    store<i64>(low + 8 * row, lower);
    store<i64>(high + 8 * row, upper);
  }
  return bytes;
}

/** Gives the first row whose product passes 64 bits, or else `count`. */
export function multiply(source: usize, count: usize, multiplier: f64, low: usize): i32 {
  const factor = i64(multiplier);
  const most = i64.MAX_VALUE / factor;
  for (let row: usize = 0; row < count; row++) {
    const value = load<i64>(source + 8 * row);
    if (value > most || value < -most) return i32(row);
    store<i64>(low + 8 * row, value * factor);
  }
  return i32(count);
}

/** Rounds down. */
export function divide(source: usize, count: usize, divisor: f64, low: usize): void {
  for (let at: usize = 0; at < 8 * count; at += 8) {
    const value = load<i64>(source + at);
    // Dividing by a constant is a multiplication, and nanoseconds are the usual case.
    if (divisor === 1000) store<i64>(low + at, inline.always(floorDivide(value, 1000)));
    else store<i64>(low + at, inline.always(floorDivide(value, i64(divisor))));
  }
}

/** Writes a byte of 0 or 1 for each bit, lowest first. `first` is below 8. */
export function spreadBits(bits: usize, first: usize, count: usize, target: usize): void {
  const byteOfLane = i8x16(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1);
  const bitOfLane = i8x16(1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128);
  for (let row: usize = 0; row < count; row += 16, bits += 2) {
    const bytes = i8x16.swizzle(i32x4.splat(load<u32>(bits) >> u32(first)), byteOfLane);
    v128.store(target + row, i8x16.min_u(v128.and(bytes, bitOfLane), i8x16.splat(1)));
  }
}

/** For each set of four flags, the positions of those that are set. */
const SET_FLAGS = memory.data(16 * 16, 16);
for (let flags = 0; flags < 16; flags++) {
  for (let flag = 0, to = 16 * flags; flag < 4; flag++) {
    store<u32>(to, flag, SET_FLAGS);
    to += 4 * ((flags >> flag) & 1);
  }
}

/** Writes the rows that are neither below `least` nor above `most`, and gives their number. NaN counts as infinity. */
export function selectBetween(
  values: usize,
  valid: usize,
  count: usize,
  least: f64,
  most: f64,
  keepsNulls: bool,
  rows: usize,
): i32 {
  const lowest = f64x2.splat(least);
  const highest = f64x2.splat(most);
  const passingNulls = keepsNulls ? 15 : 0;
  let kept = 0;
  for (let row: usize = 0; row < count; row += 4) {
    const first = inline.always(areBetween(v128.load(values + 8 * row), lowest, highest));
    const second = inline.always(areBetween(v128.load(values + 8 * row, 16), lowest, highest));
    let flags = i32x4.bitmask(i32x4.shuffle(first, second, 0, 2, 4, 6));
    if (valid !== 0) {
      const nulls = i8x16.bitmask(i8x16.eq(v128.load32_zero(valid + row), i8x16.splat(0))) & 15;
      flags = (flags & ~nulls) | (nulls & passingNulls);
    }
    if (count - row < 4) flags &= (1 << i32(count - row)) - 1;
    v128.store(rows + 4 * kept, i32x4.add(v128.load(16 * flags, SET_FLAGS), i32x4.splat(i32(row))));
    kept += popcnt(flags);
  }
  return kept;
}

function areBetween(pair: v128, lowest: v128, highest: v128): v128 {
  // Of two numbers that don't compare, this gives the first.
  const ordered = f64x2.pmin(f64x2.splat(Infinity), pair);
  return v128.and(f64x2.ge(ordered, lowest), f64x2.le(ordered, highest));
}
