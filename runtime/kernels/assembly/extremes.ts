// AssemblyScript. The least or greatest number of each group. `shared/slots.ts` describes the parameters.
//
// NaN is above all other numbers, and of equal ones the first stays. A wide number has its nearest double and then its two
// parts of excess, which mean nothing while that double is a safe integer.
import { HAS_UNSAFE_INTEGERS, PASSES_64_BITS } from "./findings";
import { groupOf, rowAt, slotsOfFour } from "./shared/slots";

const TWO_TO_63 = -f64(i64.MIN_VALUE);

/** A mask in the first lane. */
function beats(value: v128, best: v128, isLeast: bool): v128 {
  return isLeast
    ? v128.or(f64x2.lt(value, best), f64x2.ne(best, best))
    : v128.or(f64x2.gt(value, best), f64x2.ne(value, value));
}

/** It has no branch, since in a small group any row may win. */
function offerTo(slot: usize, source: usize, isLeast: bool): void {
  const value = v128.load64_zero(source);
  const best = v128.load64_zero(slot);
  v128.store64_lane(slot, v128.bitselect(value, best, inline.always(beats(value, best, isLeast))), 0);
}

function offerRows(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  isLeast: bool,
): void {
  let i: usize = 0;
  if (!groups) {
    for (let best = v128.load64_zero(slots); i < length; i++) {
      const value = v128.load64_zero(values + (inline.always(rowAt(rows, i)) << 3));
      if (!(i64x2.bitmask(inline.always(beats(value, best, isLeast))) & 1)) continue;
      best = value;
      v128.store64_lane(slots, best, 0);
    }
    return;
  }
  for (; !rows && i + 4 <= length; i += 4) {
    const four = inline.always(slotsOfFour(slots, stride, groups, i));
    const first = values + (i << 3);
    inline.always(offerTo(i32x4.extract_lane(four, 0), first, isLeast));
    inline.always(offerTo(i32x4.extract_lane(four, 1), first + 8, isLeast));
    inline.always(offerTo(i32x4.extract_lane(four, 2), first + 16, isLeast));
    inline.always(offerTo(i32x4.extract_lane(four, 3), first + 24, isLeast));
  }
  for (; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    inline.always(offerTo(slots + load<u32>(groups + (row << 2)) * stride, values + (row << 3), isLeast));
  }
}

/** For floats, and for whole numbers that are safe integers. */
export function offer(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  isLeast: bool,
): void {
  if (isLeast) inline.always(offerRows(slots, stride, groups, rows, length, values, true));
  else inline.always(offerRows(slots, stride, groups, rows, length, values, false));
}

/** For wide numbers. A row's two parts of excess lie in `middles` and `lasts`, whose items are `step` bytes apart. */
export function offerWide(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  middles: usize,
  lasts: usize,
  step: usize,
  isLeast: bool,
): void {
  const sign: f64 = isLeast ? -1 : 1;
  for (let i: usize = 0; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    const slot = slots + inline.always(groupOf(groups, row)) * stride;
    const value = load<f64>(values + (row << 3));
    if (sign * value < sign * load<f64>(slot)) continue;
    const middle = load<f64>(middles + row * step);
    const last = load<f64>(lasts + row * step);
    if (value === load<f64>(slot)) {
      const lead = middle === load<f64>(slot, 8) ? last - load<f64>(slot, 16) : middle - load<f64>(slot, 8);
      if (sign * lead <= 0) continue;
    }
    store<f64>(slot, value);
    store<f64>(slot, middle, 8);
    store<f64>(slot, last, 16);
  }
}

/** Writes each group's float. It is null if the group's count is 0. */
export function finishFloats(
  slots: usize,
  counts: usize,
  stride: usize,
  count: usize,
  values: usize,
  valid: usize,
): i32 {
  let found = 0;
  for (let group: usize = 0; group < count; group++) {
    const isNull = load<f64>(counts + group * stride) === 0;
    store<u64>(values + (group << 3), select<u64>(0, load<u64>(slots + group * stride), isNull));
    store<u8>(valid + group, !isNull);
    found |= i32(isNull);
  }
  return found;
}

/** Writes each group's whole number, and its 64 bits unless `low` is 0. It is null if its slot is still infinite. */
export function finishIntegers(
  slots: usize,
  stride: usize,
  count: usize,
  values: usize,
  valid: usize,
  low: usize,
): i32 {
  let found = 0;
  for (let group: usize = 0, slot = slots; group < count; group++, slot += stride) {
    const isNull = abs(load<f64>(slot)) === Infinity;
    const nearest = isNull ? 0 : load<f64>(slot);
    store<f64>(values + (group << 3), nearest);
    store<u8>(valid + group, !isNull);
    found |= i32(isNull);
    if (!low) continue;
    if (abs(nearest) >= TWO_TO_63) return PASSES_64_BITS;
    const isUnsafe = abs(nearest) > f64.MAX_SAFE_INTEGER;
    store<i64>(low + (group << 3), i64(nearest) + select<i64>(i64(load<f64>(slot, 8)), 0, isUnsafe));
    found |= i32(isUnsafe) * HAS_UNSAFE_INTEGERS;
  }
  return found;
}
