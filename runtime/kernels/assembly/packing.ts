// AssemblyScript. Stores whole numbers in as few bytes as their range needs, and reads them again.
// Loops take 16 bytes at a time, so they pass the ends of their arrays.

/** What `rangeOfIntegers` found to be the least. */
export const LEAST = memory.data(8, 8);

/** Added to a whole number from 0 up to 2^32, this leaves it in the double's lower word. */
const ALIGNER: f64 = 4503599627370496;
/** A column of fractions is given up after this many bytes. */
const TRIAL_BYTES: usize = 256;

/** The greatest value minus the least, or infinity unless all are whole. -0 is not, as it would come back as 0. */
export function rangeOfIntegers(values: usize, count: usize): f64 {
  const last = (count - 1) << 3;
  let least = v128.load64_splat(values + last);
  let greatest = least;
  let strays = v128.xor(least, f64x2.add(f64x2.trunc(least), f64x2.splat(0)));
  for (let first: usize = 0; first < last; first += TRIAL_BYTES) {
    const end = min(first + TRIAL_BYTES, last);
    for (let at = first; at < end; at += 16) {
      const pair = v128.load(values + at);
      least = f64x2.pmin(least, pair);
      greatest = f64x2.pmax(greatest, pair);
      strays = v128.or(strays, v128.xor(pair, f64x2.add(f64x2.trunc(pair), f64x2.splat(0))));
      strays = v128.or(strays, f64x2.ne(pair, pair));
    }
    if (v128.any_true(strays)) break;
  }
  const low = min(f64x2.extract_lane(least, 0), f64x2.extract_lane(least, 1));
  const range = max(f64x2.extract_lane(greatest, 0), f64x2.extract_lane(greatest, 1)) - low;
  store<f64>(LEAST, low);
  return v128.any_true(strays) || !(range >= 0) ? Infinity : range;
}

/** Writes each double's distance from `base` as a 32-bit word. */
export function toWords(values: usize, count: usize, base: f64, words: usize): void {
  const bases = f64x2.splat(base);
  const aligners = f64x2.splat(ALIGNER);
  for (let at: usize = 0; at < count << 2; at += 16, values += 32) {
    const a = f64x2.add(f64x2.sub(v128.load(values), bases), aligners);
    const b = f64x2.add(f64x2.sub(v128.load(values, 16), bases), aligners);
    v128.store(words + at, v128.shuffle<u32>(a, b, 0, 2, 4, 6));
  }
}

function unpackNumbers(source: usize, count: usize, width: usize, base: f64, values: usize): void {
  const bases = f64x2.splat(base);
  for (let to = values; to < values + (count << 3); to += 32, source += width << 2) {
    let words = i32x4.splat(0);
    if (width === 4) words = v128.load(source);
    else if (width === 2) words = v128.load16x4_u(source);
    else if (width === 1) words = i32x4.extend_low_i16x8_u(v128.load8x8_u(source));
    v128.store(to, f64x2.add(f64x2.convert_low_i32x4_s(words), bases));
    v128.store(to, f64x2.add(f64x2.convert_low_i32x4_s(v128.shuffle<u64>(words, words, 1, 1)), bases), 16);
  }
}

/** The reverse of `toWords` and `narrow`, for words below 2^31. Words of no `width` are 0. */
export function toNumbers(source: usize, count: usize, width: usize, base: f64, values: usize): void {
  if (width === 1) inline.always(unpackNumbers(source, count, 1, base, values));
  else if (width === 2) inline.always(unpackNumbers(source, count, 2, base, values));
  else unpackNumbers(source, count, width, base, values);
}

/** Writes words, all of which fit, in 1 or 2 bytes each. It can work in place. */
export function narrow(words: usize, count: usize, width: usize, target: usize): void {
  for (let at: usize = 0; at < count << 2; at += 32, target += width << 3) {
    const halves = i16x8.narrow_i32x4_u(v128.load(words + at), v128.load(words + at, 16));
    if (width === 2) v128.store(target, halves);
    else v128.store64_lane(target, i8x16.narrow_i16x8_u(halves, halves), 0);
  }
}

/** The reverse of `narrow`. */
export function widen(source: usize, count: usize, width: usize, words: usize): void {
  if (width === 4) {
    memory.copy(words, source, count << 2);
    return;
  }
  for (let at: usize = 0; at < count << 2; at += 32, source += width << 3) {
    const halves = width === 2 ? v128.load(source) : v128.load8x8_u(source);
    v128.store(words + at, i32x4.extend_low_i16x8_u(halves));
    v128.store(words + at, i32x4.extend_high_i16x8_u(halves), 16);
  }
}

/** Writes the gaps between `count + 1` offsets, and gives a bound on them. */
export function toLengths(offsets: usize, count: usize, lengths: usize): u32 {
  let bits: u32 = 0;
  for (let at: usize = 0; at < count << 2; at += 4) {
    const length = load<u32>(offsets + at, 4) - load<u32>(offsets + at);
    store<u32>(lengths + at, length);
    bits |= length;
  }
  return bits;
}

/** Replaces each length by the offset at which it ends, counting from `start`. */
export function toEnds(lengths: usize, count: usize, start: u32): void {
  const zeros = i32x4.splat(0);
  let before = i32x4.splat(start);
  for (let at: usize = 0; at < count << 2; at += 16) {
    let sums = v128.load(lengths + at);
    sums = i32x4.add(sums, v128.shuffle<u32>(zeros, sums, 3, 4, 5, 6));
    sums = i32x4.add(i32x4.add(sums, v128.shuffle<u32>(zeros, sums, 2, 3, 4, 5)), before);
    v128.store(lengths + at, sums);
    before = v128.shuffle<u32>(sums, sums, 3, 3, 3, 3);
  }
}

/** Writes the 64-bit integer of each double that is a safe integer, and leaves the others. */
export function fromSafe(values: usize, count: usize, integers: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const value = load<f64>(values + at);
    if (abs(value) <= f64.MAX_SAFE_INTEGER) store<i64>(integers + at, i64(value));
  }
}

/** Writes the double nearest to each 64-bit integer. */
export function toNearest(integers: usize, count: usize, values: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8) store<f64>(values + at, f64(load<i64>(integers + at)));
}

/** Writes what each 64-bit integer has beyond its nearest double, as the first of a pair of doubles. */
export function toExcess(integers: usize, values: usize, count: usize, pairs: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8) {
    const integer = load<i64>(integers + at);
    // The nearest double can be 2^63, which is no 64-bit integer, so the halves are taken apart.
    store<f64>(pairs + (at << 1), f64(integer >> 32) * 4294967296 - load<f64>(values + at) + f64(i64(u32(integer))));
    store<f64>(pairs + (at << 1), 0, 8);
  }
}
