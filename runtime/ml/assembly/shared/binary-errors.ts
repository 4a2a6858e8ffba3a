// The logistic loss of two classes, two rows at a time.

/** ln 2 in two parts. The first is short enough for its multiples to be exact. */
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
/** Adding this rounds to a whole number, and leaves that number's biased exponent in the lowest bits. */
const ROUNDER = 6755399441055744.0 + 1023;

function line(x: v128, constant: f64, slope: f64): v128 {
  return f64x2.add(f64x2.splat(constant), f64x2.mul(x, f64x2.splat(slope)));
}

function join(low: v128, power: v128, high: v128): v128 {
  return f64x2.add(low, f64x2.mul(power, high));
}

/** e to the minus `size`, as 2^k times a Taylor series in the rest, whose terms are paired so that few wait for others. */
function decay(size: v128): v128 {
  const x = f64x2.neg(f64x2.pmin(size, f64x2.splat(700)));
  const rounded = line(x, ROUNDER, Math.LOG2E);
  const k = f64x2.sub(rounded, f64x2.splat(ROUNDER));
  const r = join(join(x, k, f64x2.splat(-LN2_HIGH)), k, f64x2.splat(-LN2_LOW));
  const r2 = f64x2.mul(r, r);
  const r4 = f64x2.mul(r2, r2);
  const from0 = join(line(r, 1, 1), r2, line(r, 1.0 / 2, 1.0 / 6));
  const from4 = join(line(r, 1.0 / 24, 1.0 / 120), r2, line(r, 1.0 / 720, 1.0 / 5040));
  const from8 = join(line(r, 1.0 / 40320, 1.0 / 362880), r2, line(r, 1.0 / 3628800, 1.0 / 39916800));
  const series = join(from0, r4, join(from4, r4, join(from8, r4, f64x2.splat(1.0 / 479001600))));
  return f64x2.mul(series, i64x2.shl(rounded, 52));
}

/** Turns scores into the loss's derivatives by them, and gives the loss. Both arrays need room for one more. */
export function binaryErrors(scores: usize, y: usize, rows: i32, positive: f64): f64 {
  if (rows & 1) {
    // The spare lane gets a row that is surely negative, and so has no loss.
    store<f64>(scores + rows * 8, -1000);
    store<f64>(y + rows * 8, f64.NaN);
  }
  const one = f64x2.splat(1);
  const zero = f64x2.splat(0);
  let loss: f64 = 0;
  // A logarithm is slow, so one is taken of the product of many factors, each from 1 to 2.
  for (let from = 0; from < rows; from += 512) {
    let product = one;
    let margins = zero;
    for (let at = from * 8, end = min(rows, from + 512) * 8; at < end; at += 16) {
      const score = v128.load(scores + at);
      const label = v128.and(one, f64x2.eq(v128.load(y + at), f64x2.splat(positive)));
      const small = decay(f64x2.abs(score));
      const factor = f64x2.add(one, small);
      product = f64x2.mul(product, factor);
      margins = f64x2.add(margins, f64x2.sub(f64x2.pmax(score, zero), f64x2.mul(label, score)));
      const probability = f64x2.div(v128.bitselect(one, small, f64x2.gt(score, zero)), factor);
      v128.store(scores + at, f64x2.sub(probability, label));
    }
    loss += Math.log(f64x2.extract_lane(product, 0) * f64x2.extract_lane(product, 1));
    loss += f64x2.extract_lane(margins, 0) + f64x2.extract_lane(margins, 1);
  }
  return loss;
}
