// The loops of k-means and of linear models. All arrays hold doubles, and matrices are row-major.
// Those with an entry for each row have room for a whole number of strips.
import { STRIP, transposeStrip } from "./shared/strips";

export { binaryErrors } from "./shared/binary-errors";

function addSquare(sum: v128, values: v128, center: v128): v128 {
  const gap = f64x2.sub(values, center);
  return f64x2.add(sum, f64x2.mul(gap, gap));
}

function addProduct(sum: v128, values: v128, factor: v128): v128 {
  return f64x2.add(sum, f64x2.mul(values, factor));
}

function keepNearer(labels: usize, distances: usize, label: v128, distance: v128): void {
  const best = v128.load(distances);
  v128.store(labels, v128.bitselect(label, v128.load(labels), f64x2.lt(distance, best)));
  v128.store(distances, f64x2.pmin(best, distance));
}

/** Each row's nearest center, the first among equals, and the square of its distance. */
export function nearest(
  x: usize,
  rows: i32,
  width: i32,
  strip: usize,
  centers: usize,
  count: i32,
  labels: usize,
  distances: usize,
): void {
  const end = strip + width * STRIP * 8;
  for (let row = 0; row < rows; row += STRIP, labels += STRIP * 8, distances += STRIP * 8) {
    transposeStrip(x + row * width * 8, width, strip);
    for (let at = 0; at < STRIP * 8; at += 16) {
      v128.store(labels + at, f64x2.splat(0));
      v128.store(distances + at, f64x2.splat(f64.POSITIVE_INFINITY));
    }
    for (let center = 0, from = centers; center < count; center++) {
      let a = f64x2.splat(0);
      let b = a;
      let c = a;
      let d = a;
      for (let at = strip; at < end; at += STRIP * 8, from += 8) {
        const value = v128.load64_splat(from);
        a = addSquare(a, v128.load(at), value);
        b = addSquare(b, v128.load(at, 16), value);
        c = addSquare(c, v128.load(at, 32), value);
        d = addSquare(d, v128.load(at, 48), value);
      }
      const label = f64x2.splat(center as f64);
      keepNearer(labels, distances, label, a);
      keepNearer(labels + 16, distances + 16, label, b);
      keepNearer(labels + 32, distances + 32, label, c);
      keepNearer(labels + 48, distances + 48, label, d);
    }
  }
}

/** Adds each row, and then a 1, to the row of `sums` that its label names. Gives the sum of `distances`. */
export function addByLabel(x: usize, rows: i32, width: i32, labels: usize, distances: usize, sums: usize): f64 {
  let inertia: f64 = 0;
  for (let row = 0; row < rows; row++) {
    let to = sums + (load<f64>(labels + row * 8) as i32) * (width + 1) * 8;
    for (const end = x + (width & ~1) * 8; x < end; x += 16, to += 16) {
      v128.store(to, f64x2.add(v128.load(to), v128.load(x)));
    }
    if (width & 1) {
      store<f64>(to, load<f64>(to) + load<f64>(x));
      x += 8;
      to += 8;
    }
    store<f64>(to, load<f64>(to) + 1);
    inertia += load<f64>(distances + row * 8);
  }
  return inertia;
}

function storePair(to: usize, step: usize, pair: v128): void {
  v128.store64_lane(to, pair, 0);
  v128.store64_lane(to + step, pair, 1);
}

/** A column of `scores` for each row of `weights`, which holds an offset and then a factor for each feature. */
export function score(
  x: usize,
  rows: i32,
  width: i32,
  strip: usize,
  weights: usize,
  outputs: i32,
  scores: usize,
): void {
  const end = strip + width * STRIP * 8;
  const step: usize = outputs * 8;
  for (let row = 0; row < rows; row += STRIP) {
    transposeStrip(x + row * width * 8, width, strip);
    for (let output = 0, from = weights; output < outputs; output++) {
      let a = v128.load64_splat(from);
      let b = a;
      let c = a;
      let d = a;
      from += 8;
      for (let at = strip; at < end; at += STRIP * 8, from += 8) {
        const factor = v128.load64_splat(from);
        a = addProduct(a, v128.load(at), factor);
        b = addProduct(b, v128.load(at, 16), factor);
        c = addProduct(c, v128.load(at, 32), factor);
        d = addProduct(d, v128.load(at, 48), factor);
      }
      const to = scores + row * step + output * 8;
      storePair(to, step, a);
      storePair(to + 2 * step, step, b);
      storePair(to + 4 * step, step, c);
      storePair(to + 6 * step, step, d);
    }
  }
}

/**
 * For each column of `errors`, adds the rows times their errors, and then the errors' sum, to a row of `sums`. It reads
 * up to three rows beyond `rows`, whose features and errors must be 0.
 */
export function addGradient(x: usize, rows: i32, width: i32, errors: usize, outputs: i32, sums: usize): void {
  const line: usize = width * 8;
  const step: usize = outputs * 8;
  for (let row = 0; row < rows; row += 4) {
    for (let output = 0, to = sums; output < outputs; output++, to += 8) {
      const from = errors + row * step + output * 8;
      const a = v128.load64_splat(from);
      const b = v128.load64_splat(from + step);
      const c = v128.load64_splat(from + 2 * step);
      const d = v128.load64_splat(from + 3 * step);
      let at = x + row * line;
      for (const end = at + (width & ~1) * 8; at < end; at += 16, to += 16) {
        v128.store(to, f64x2.add(v128.load(to), weighted(at, line, a, b, c, d)));
      }
      if (width & 1) {
        store<f64>(to, load<f64>(to) + f64x2.extract_lane(weighted(at, line, a, b, c, d), 0));
        to += 8;
      }
      store<f64>(to, load<f64>(to) + f64x2.extract_lane(f64x2.add(f64x2.add(a, b), f64x2.add(c, d)), 0));
    }
  }
}

function weighted(at: usize, line: usize, a: v128, b: v128, c: v128, d: v128): v128 {
  const first = addProduct(f64x2.mul(v128.load(at), a), v128.load(at + line), b);
  return f64x2.add(first, addProduct(f64x2.mul(v128.load(at + 2 * line), c), v128.load(at + 3 * line), d));
}
