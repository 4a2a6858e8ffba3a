// biome-ignore-all lint/correctness/noPrecisionLoss: these literals are 64-bit integers
// AssemblyScript. Plain numbers from text. Up to 16 bytes on either side of a number are loaded with it.
import { afterDigits, byteAt, LETTER_E, LOWER_CASE, MINUS, PLUS, repeated, ZERO } from "./characters";

export const MAX_SAFE: u64 = (u64(1) << 53) - 1;
/** Any this many digits fit an unsigned 64-bit integer. */
export const MAX_DIGITS = 19;
/** Above any number of `MAX_DIGITS`. */
const NOT_DIGITS: u64 = u64.MAX_VALUE;
/** Beyond this, the parts of a product in twice a double's precision could overflow or lose bits. */
const MAX_EXPONENT = 270;

const WHOLE_POWERS = memory.data(8 * (MAX_DIGITS + 1), 8);
/** Each power of ten as two doubles: the nearest, and what that lacks. */
const POWERS = memory.data(16 * (2 * MAX_EXPONENT + 1), 16);
const POWER_ZERO = POWERS + 16 * MAX_EXPONENT;
/** The 32 bytes from `n` on are a mask of the last `n` lanes of two vectors. */
const LAST_OF_TWO = memory.data(64, 64);
const LAST_LANES = LAST_OF_TWO + 16;

/** What digits, their pairs and their fours are multiplied by, to be added to the next. */
const PAIR_WEIGHTS = memory.data(16, 16);
const FOUR_WEIGHTS = memory.data(16, 16);
const EIGHT_WEIGHTS = memory.data(16, 16);

export function wholePowerOfTen(exponent: i32): u64 {
  return load<u64>(exponent << 3, WHOLE_POWERS);
}

/** Exact from 0 to 22. */
export function powerOfTen(exponent: i32): f64 {
  return load<f64>(POWER_ZERO + (exponent << 4));
}

function restOfPower(exponent: i32): f64 {
  return load<f64>(POWER_ZERO + (exponent << 4), 8);
}

function upperHalf(value: f64): f64 {
  const spread = value * f64((1 << 27) + 1);
  return spread - (spread - value);
}

/** What `product`, which is `a * b` rounded, lacks: exactly, by Dekker's method. */
function productError(a: f64, b: f64, product: f64): f64 {
  const aHigh = inline.always(upperHalf(a));
  const bHigh = inline.always(upperHalf(b));
  return aHigh * bHigh - product + aHigh * (b - bHigh) + (a - aHigh) * bHigh + (a - aHigh) * (b - bHigh);
}

function setPower(exponent: i32, rough: f64, rest: f64): void {
  store<f64>(POWER_ZERO + (exponent << 4), rough + rest);
  store<f64>(POWER_ZERO + (exponent << 4), rest - (rough + rest - rough), 8);
}

function fillTables(): void {
  memory.fill(LAST_OF_TWO + 32, 0xff, 32);
  v128.store(PAIR_WEIGHTS, i16x8.splat(10 * 0x100 + 1));
  v128.store(FOUR_WEIGHTS, i32x4.splat((1 << 16) + 100));
  v128.store(EIGHT_WEIGHTS, i32x4.splat((1 << 16) + 10_000));
  store<u64>(WHOLE_POWERS, 1);
  for (let i = 0; i < MAX_DIGITS; i++) store<u64>((i + 1) << 3, 10 * wholePowerOfTen(i), WHOLE_POWERS);
  setPower(0, 1, 0);
  for (let i = 0; i < MAX_EXPONENT; i++) {
    const product = powerOfTen(i) * 10;
    setPower(i + 1, product, productError(powerOfTen(i), 10, product) + restOfPower(i) * 10);
    const quotient = powerOfTen(-i) / 10;
    const remainder = powerOfTen(-i) - quotient * 10 - productError(quotient, 10, quotient * 10);
    setPower(-i - 1, quotient, (remainder + restOfPower(-i)) / 10);
  }
}

fillTables();

/** The value of 1 to 8 digits, all at once; -1 if they aren't digits. */
export function shortDigits(at: usize, count: i32): i32 {
  let word = (load<u64>(at) ^ 0x3030303030303030) << u64(-8 * count);
  if (((word | (word + 0x7676767676767676)) & 0x8080808080808080) !== 0) return -1;
  word = ((word * (10 * 0x100 + 1)) >> 8) & 0x00ff00ff00ff00ff;
  word = ((word * (100 * 0x10000 + 1)) >> 16) & 0x0000ffff0000ffff;
  return i32((word * ((u64(10000) << 32) + 1)) >> 32);
}

/** The value of 1 to `MAX_DIGITS` digits, or `NOT_DIGITS`. */
export function digits(start: usize, count: i32): u64 {
  const leading = ((count - 1) & 7) + 1;
  let signs = inline.always(shortDigits(start, leading));
  let value = u64(signs);
  for (let done = leading; done < count; done += 8) {
    const eight = inline.always(shortDigits(start + done, 8));
    signs |= eight;
    value = value * 100_000_000 + u64(eight);
  }
  return signs < 0 ? NOT_DIGITS : value;
}

/** Such digits are a code, and not a quantity. */
export function hasLeadingZero(start: usize, count: i32): bool {
  return bool(i32(count > 1) & i32(byteAt(start) === ZERO));
}

/** From 16 digits' values, the numbers that each four make. */
export function foursOf(values: v128): v128 {
  return i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(values, v128.load(PAIR_WEIGHTS)), 8), v128.load(FOUR_WEIGHTS));
}

export function eightsOf(fours: v128, nextFours: v128): v128 {
  return i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(fours, nextFours), v128.load(EIGHT_WEIGHTS));
}

/** Takes the mark out of digits' values: the lanes that aren't `kept` move up by one, and the last of `before` follows. */
function closedUp(before: v128, values: v128, kept: v128): v128 {
  const moved = i8x16.shuffle(before, values, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
  return v128.bitselect(values, moved, kept);
}

/** Negative unless these are digits' values, and the mark has digits on both sides, without a leading zero. */
function faultsOf(values: v128, start: usize, wholeDigits: i32, afterMark: i32): i32 {
  const strays = i8x16.bitmask(i8x16.add_sat_u(values, repeated(0x7f - 9)));
  // One branch costs less than several.
  return -strays | (afterMark - 1) | (wholeDigits - 1) | (((byteAt(start) ^ ZERO) - 1) & (1 - wholeDigits));
}

/** The bits of `shortDecimal`'s result that count the digits after the mark. */
export const PLACES_BITS = 4;
export const PLACES_MASK = (1 << PLACES_BITS) - 1;

/** Up to 16 bytes of digits, with or without a mark among them: their value without it, then the places. Else -1. */
export function shortDecimal(start: usize, end: usize, marks: v128): i64 {
  const length = i32(end - start);
  if (u32(length - 1) >= 16) return -1;
  const bytes = v128.load(end - 16);
  const inside = v128.load(length, LAST_LANES);
  // Without a mark, this is all 16 lanes.
  const afterMark = clz(i8x16.bitmask(v128.and(i8x16.eq(bytes, marks), inside))) - 16;
  const spaced = v128.and(i8x16.sub(bytes, repeated(ZERO)), inside);
  const closed = inline.always(closedUp(i8x16.splat(0), spaced, v128.load(afterMark, LAST_LANES)));
  const places = afterMark & PLACES_MASK;
  const wholeDigits = length - places - 1 + (afterMark >> 4);
  const fours = inline.always(foursOf(closed));
  const eights = inline.always(eightsOf(fours, fours));
  if (inline.always(faultsOf(closed, start, wholeDigits, afterMark)) < 0) return -1;
  const value = i64(i32x4.extract_lane(eights, 0)) * 100_000_000 + i64(i32x4.extract_lane(eights, 1));
  return (value << PLACES_BITS) | i64(places);
}

/** By how much the last result of `scaled` is off, in units of the last digit of `whole`. */
let roundingError: f64 = 0;

/** `(whole + tail) * 10^exponent`, worked out in twice a double's precision. NaN if it is too near a tie to be sure. */
function scaled(whole: u64, tail: f64, exponent: i32): f64 {
  if (abs(exponent) > MAX_EXPONENT) return NaN;
  const upper = f64(i64(whole >> 32)) * 4294967296.0;
  const lower = f64(i64(whole & 0xffffffff));
  const nearest = upper + lower;
  const power = inline.always(powerOfTen(exponent));
  const product = nearest * power;
  const crossed = nearest * inline.always(restOfPower(exponent)) + (upper - nearest + lower + tail) * power;
  const rest = inline.always(productError(nearest, power, product)) + crossed;
  const above = product + rest * (1 + 1e-9);
  roundingError = abs(product - above + rest) * inline.always(powerOfTen(-exponent));
  return above === product + rest * (1 - 1e-9) ? above : NaN;
}

/** Above any exponent that `scaled` takes, whatever the places. */
const BAD_EXPONENT = 1 << 30;

/** For text that is empty, or like `e-7`. */
function exponentOf(from: usize, end: usize): i32 {
  if (from === end) return 0;
  const sign = byteAt(from + 1);
  const start = from + 1 + usize(sign === MINUS || sign === PLUS);
  const count = i32(end - start);
  const size = (byteAt(from) | LOWER_CASE) === LETTER_E && u32(count - 1) < 4 ? shortDigits(start, count) : -1;
  return size < 0 ? BAD_EXPONENT : sign === MINUS ? -size : size;
}

/** A float keeps any number of this many digits. */
const SAFE_DIGITS = 15;
/** More than this many digits past `MAX_DIGITS`, `roundingError` is too rough to show whether it does. */
const CHECKED_DIGITS = 5;
const NEARLY_HALF = 0.499999;

/** A float as programs print one in full: 17 to 32 bytes with a mark, and up to `MAX_DIGITS` that count. Else NaN. */
export function fullFloat(start: usize, end: usize, marks: v128): f64 {
  const length = i32(end - start);
  if (u32(length - 17) >= 16) return NaN;
  const inside = v128.load(length, LAST_OF_TWO);
  const headBytes = v128.load(end - 32);
  const tailBytes = v128.load(end - 16);
  const headMarks = i8x16.bitmask(v128.and(i8x16.eq(headBytes, marks), inside));
  const places = clz(headMarks | (i8x16.bitmask(i8x16.eq(tailBytes, marks)) << 16));
  const spaced = v128.and(i8x16.sub(headBytes, repeated(ZERO)), inside);
  const head = inline.always(closedUp(i8x16.splat(0), spaced, v128.load(places, LAST_OF_TWO)));
  const tail = inline.always(closedUp(spaced, i8x16.sub(tailBytes, repeated(ZERO)), v128.load(places, LAST_LANES)));
  const eights = inline.always(eightsOf(inline.always(foursOf(head)), inline.always(foursOf(tail))));
  const top = i32x4.extract_lane(eights, 1);
  const faults = inline.always(faultsOf(i8x16.max_u(head, tail), start, length - places - 1, places));
  if ((faults | -i32x4.extract_lane(eights, 0) | (999 - top)) < 0) return NaN;
  const leading = u64(top) * 100_000_000 + u64(i32x4.extract_lane(eights, 2));
  const value = inline.always(scaled(leading * 100_000_000 + u64(i32x4.extract_lane(eights, 3)), 0, -places));
  return roundingError < NEARLY_HALF ? value : NaN;
}

/**
 * A number without a sign that has a fraction or an exponent, correctly rounded. NaN for any other text, and if it
 * `keepsDigits`, for one whose last digit the rounding may change.
 */
export function longFloat(start: usize, end: usize, mark: i32, keepsDigits: bool): f64 {
  const wholeEnd = inline.always(afterDigits(start));
  let count = i32(wholeEnd - start);
  if (wholeEnd >= end || u32(count - 1) >= u32(MAX_DIGITS) || hasLeadingZero(start, count)) return NaN;
  let whole = inline.always(digits(start, count));
  if (byteAt(wholeEnd) !== mark)
    return keepsDigits && count > SAFE_DIGITS ? NaN : scaled(whole, 0, exponentOf(wholeEnd, end));
  const fraction = wholeEnd + 1;
  const fractionEnd = inline.always(afterDigits(fraction));
  if (fractionEnd === fraction) return NaN;
  let at = fraction;
  if (whole === 0) for (count = 0; byteAt(at) === ZERO; ) at++;
  const taken = min(i32(fractionEnd - at), MAX_DIGITS - count);
  if (taken > 0) whole = whole * wholePowerOfTen(taken) + inline.always(digits(at, taken));
  at += taken;
  // Digits after these change less than the margin that `scaled` leaves.
  const further = min(i32(fractionEnd - at), 15);
  const tail = further > 0 ? f64(digits(at, further)) / powerOfTen(further) : 0;
  const value = inline.always(scaled(whole, tail, exponentOf(fractionEnd, end) - i32(at - fraction)));
  if (!keepsDigits || (further === 0 && roundingError < NEARLY_HALF)) return value;
  // Zeros at the end need not be kept.
  let last = fractionEnd;
  while (byteAt(last - 1) === ZERO) last--;
  const beyond = i32(last - at);
  return beyond <= CHECKED_DIGITS && beyond > -MAX_EXPONENT && roundingError * powerOfTen(beyond) < NEARLY_HALF
    ? value
    : NaN;
}
