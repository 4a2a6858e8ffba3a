// AssemblyScript. Counts and sums by group. `shared/slots.ts` describes the parameters.
import { groupOf, rowAt, slotsOfFour } from "./shared/slots";

const MAX_SAFE: f64 = 9007199254740991;
const LIMB_BITS: i64 = 48;
const LIMB = f64(i64(1) << LIMB_BITS);

function increase(slot: usize, amount: f64): void {
  store<f64>(slot, load<f64>(slot) + amount);
}

function increaseFour(slots: v128, first: v128, second: v128): void {
  inline.always(increase(i32x4.extract_lane(slots, 0), f64x2.extract_lane(first, 0)));
  inline.always(increase(i32x4.extract_lane(slots, 1), f64x2.extract_lane(first, 1)));
  inline.always(increase(i32x4.extract_lane(slots, 2), f64x2.extract_lane(second, 0)));
  inline.always(increase(i32x4.extract_lane(slots, 3), f64x2.extract_lane(second, 1)));
}

export function count(slots: usize, stride: usize, groups: usize, rows: usize, length: usize): void {
  if (!groups) {
    increase(slots, f64(length));
    return;
  }
  const ones = f64x2.splat(1);
  let i: usize = 0;
  for (; !rows && i + 4 <= length; i += 4) {
    inline.always(increaseFour(inline.always(slotsOfFour(slots, stride, groups, i)), ones, ones));
  }
  for (; i < length; i++) {
    inline.always(increase(slots + inline.always(groupOf(groups, inline.always(rowAt(rows, i)))) * stride, 1));
  }
}

/** Adds another of each group's numbers, times a factor. */
export function addMultiple(slots: usize, stride: usize, size: usize, others: usize, factor: f64): void {
  for (let at: usize = 0; at < size * stride; at += stride)
    inline.always(increase(slots + at, factor * load<f64>(others + at)));
}

/** Adds `zero` to each value first: 0 turns -0 into 0, and -0 changes nothing. */
export function sumFloats(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  zero: f64,
): void {
  if (!groups) {
    let sum = load<f64>(slots);
    for (let i: usize = 0; i < length; i++) sum += load<f64>(values + (inline.always(rowAt(rows, i)) << 3)) + zero;
    store<f64>(slots, sum);
    return;
  }
  const zeros = f64x2.splat(zero);
  let i: usize = 0;
  for (; !rows && i + 4 <= length; i += 4) {
    const first = f64x2.add(v128.load(values + (i << 3)), zeros);
    const second = f64x2.add(v128.load(values + (i << 3), 16), zeros);
    inline.always(increaseFour(inline.always(slotsOfFour(slots, stride, groups, i)), first, second));
  }
  for (; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    inline.always(increase(slots + load<u32>(groups + (row << 2)) * stride, load<f64>(values + (row << 3)) + zero));
  }
}

// An exact sum is a double that stays a safe integer, and `limbCount` limbs for what outgrows it: whole numbers of 2^48,
// 2^96 and so on. Ordinary data never touches the limbs.

function increaseLimb(limbs: usize, limbCount: usize, index: usize, amount: f64): void {
  inline.always(increase(limbs + (index << 3), amount));
  for (let limb = limbs + (index << 3); limb + 8 < limbs + (limbCount << 3); limb += 8) {
    const carry = trunc(load<f64>(limb) / LIMB);
    inline.always(increase(limb, -carry * LIMB));
    inline.always(increase(limb + 8, carry));
  }
}

function addWithCarry(slot: usize, limbs: usize, limbCount: usize, term: f64): void {
  const held = load<f64>(slot);
  const heldCarry = trunc(held / LIMB);
  const termCarry = trunc(term / LIMB);
  store<f64>(slot, held - heldCarry * LIMB + (term - termCarry * LIMB));
  increaseLimb(limbs, limbCount, 0, heldCarry + termCarry);
}

/** The values' sum, in no set order, after their bits are masked. */
function sumMasked(values: usize, length: usize, mask: v128): f64 {
  let a = f64x2.splat(0);
  let b = a;
  let c = a;
  let d = a;
  const end = values + (length << 3);
  for (; values + 64 <= end; values += 64) {
    a = f64x2.add(a, v128.and(v128.load(values), mask));
    b = f64x2.add(b, v128.and(v128.load(values, 16), mask));
    c = f64x2.add(c, v128.and(v128.load(values, 32), mask));
    d = f64x2.add(d, v128.and(v128.load(values, 48), mask));
  }
  for (; values < end; values += 8) a = f64x2.add(a, v128.and(v128.load64_zero(values), mask));
  return sumOfLanes(f64x2.add(f64x2.add(a, b), f64x2.add(c, d)));
}

/** While all its terms' magnitudes add up to a safe integer, an exact sum needs no checks, and can go in any order. */
export function sumMagnitudes(values: usize, length: usize): f64 {
  return sumMasked(values, length, i64x2.splat(i64.MAX_VALUE));
}

export function sumInAnyOrder(slot: usize, values: usize, length: usize): void {
  increase(slot, sumMasked(values, length, i64x2.splat(-1)));
}

function sumOfLanes(pair: v128): f64 {
  return f64x2.extract_lane(pair, 0) + f64x2.extract_lane(pair, 1);
}

function tryIncrease(slot: usize, term: f64): bool {
  const sum = load<f64>(slot) + term;
  if (!(abs(sum) <= MAX_SAFE)) return false;
  store<f64>(slot, sum);
  return true;
}

/** For doubles that are safe integers. `zero` is as for `sumFloats`. */
export function sumSafeIntegers(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  limbs: usize,
  limbStride: usize,
  limbCount: usize,
  values: usize,
  zero: f64,
): void {
  for (let i: usize = 0; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    const group = inline.always(groupOf(groups, row));
    const slot = slots + group * stride;
    const term = load<f64>(values + (row << 3)) + zero;
    if (!inline.always(tryIncrease(slot, term))) addWithCarry(slot, limbs + group * limbStride, limbCount, term);
  }
}

/** For integers of 64 bits, or with `high` of 128, which need three limbs. */
export function sumIntegers(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  limbs: usize,
  limbStride: usize,
  limbCount: usize,
  low: usize,
  high: usize,
): void {
  for (let i: usize = 0; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    const group = inline.always(groupOf(groups, row));
    const slot = slots + group * stride;
    const own = limbs + group * limbStride;
    const word = load<i64>(low + (row << 3));
    // The lowest part is signed, so that those of many rows mostly cancel.
    const term = (word << (64 - LIMB_BITS)) >> (64 - LIMB_BITS);
    let middle = (word >> LIMB_BITS) + i64(term < 0);
    if (high) {
      const upper = load<i64>(high + (row << 3)) + i64(word < 0);
      middle += i64(u32(upper)) << (64 - LIMB_BITS);
      increaseLimb(own, limbCount, 1, f64(upper >> 32));
    }
    inline.always(increaseLimb(own, limbCount, 0, f64(middle)));
    if (!inline.always(tryIncrease(slot, f64(term)))) addWithCarry(slot, own, limbCount, f64(term));
  }
}

/** Adds one limb of other sums. */
export function mergeLimb(
  groups: usize,
  length: usize,
  limbs: usize,
  limbStride: usize,
  limbCount: usize,
  index: usize,
  values: usize,
): void {
  for (let row: usize = 0; row < length; row++) {
    const amount = load<f64>(values + (row << 3));
    if (amount !== 0) increaseLimb(limbs + inline.always(groupOf(groups, row)) * limbStride, limbCount, index, amount);
  }
}

export function usesLimbs(limbs: usize, limbStride: usize, limbCount: usize, count: usize): bool {
  let bits: u64 = 0;
  for (let first = limbs; first < limbs + (limbCount << 3); first += 8) {
    for (let group: usize = 0; group < count; group++) bits |= load<u64>(first + group * limbStride);
  }
  // The sign doesn't count.
  return bits << 1 !== 0;
}

/** Writes each group's tally, divided by its count unless `divisors` is 0. A sum of nothing is null: tells whether any is. */
export function finish(slots: usize, divisors: usize, stride: usize, count: usize, values: usize, valid: usize): bool {
  let hasNulls = 0;
  for (let group: usize = 0; group < count; group++) {
    const tally = load<f64>(slots + group * stride);
    const isNull = reinterpret<i64>(tally) === i64.MIN_VALUE;
    const result = divisors ? tally / load<f64>(divisors + group * stride) : tally;
    store<i64>(values + (group << 3), select<i64>(0, reinterpret<i64>(result), isNull));
    store<u8>(valid + group, !isNull);
    hasNulls |= i32(isNull);
  }
  return hasNulls !== 0;
}
