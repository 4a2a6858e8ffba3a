// AssemblyScript. Running means and sums of products of deviations, of one number or a pair (Welford's update, Chan's merge).
// `shared/slots.ts` describes the parameters.
//
// A group has its count, then x's mean and sum of squares. A pair goes on with the same for y, and the sum of products.
// Means are counted from an origin, the group's first value, so that a large offset costs no digits.
import { groupOf, rowAt, slotsOfFour } from "./shared/slots";

const MEAN_X: usize = 8;
const XX: usize = 16;
const MEAN_Y: usize = 24;
const YY: usize = 32;
const XY: usize = 40;
/** The excess of any number that has none. */
export const ZERO = memory.data(8, 8);
/** A state on its way into its group's. */
const INCOMING = memory.data(48, 16);

function measureRow(origin: usize, source: usize, target: usize): void {
  const value = load<f64>(source);
  let start = load<f64>(origin);
  if (F64.isNaN(start)) {
    start = value;
    store<f64>(origin, value);
  }
  store<f64>(target, value - start);
}

/** Writes each row's distance from its group's origin. An origin is NaN until a row sets it. */
export function measure(
  origins: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  distances: usize,
): void {
  let i: usize = 0;
  for (const end = groups && !rows ? length & ~3 : 0; i < end; i += 4) {
    const four = inline.always(slotsOfFour(origins, stride, groups, i));
    const starts01 = v128.load64_lane(i32x4.extract_lane(four, 1), v128.load64_zero(i32x4.extract_lane(four, 0)), 1);
    const starts23 = v128.load64_lane(i32x4.extract_lane(four, 3), v128.load64_zero(i32x4.extract_lane(four, 2)), 1);
    const at = i << 3;
    v128.store(distances + at, f64x2.sub(v128.load(values + at), starts01));
    v128.store(distances + at, f64x2.sub(v128.load(values + at, 16), starts23), 16);
    const sums = f64x2.add(starts01, starts23);
    if (!v128.any_true(f64x2.ne(sums, sums))) continue;
    for (let row = i; row < i + 4; row++)
      measureRow(origins + load<u32>(groups + (row << 2)) * stride, values + (row << 3), distances + (row << 3));
  }
  for (; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    inline.always(
      measureRow(origins + inline.always(groupOf(groups, row)) * stride, values + (row << 3), distances + (row << 3)),
    );
  }
}

/** The same for wide numbers, whose origins also have two parts of excess. Those of rows are as for `extremes.offerWide`. */
export function measureWide(
  origins: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  values: usize,
  middles: usize,
  lasts: usize,
  step: usize,
  distances: usize,
): void {
  for (let i: usize = 0; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    const origin = origins + inline.always(groupOf(groups, row)) * stride;
    const value = load<f64>(values + (row << 3));
    const middle = load<f64>(middles + row * step);
    const last = load<f64>(lasts + row * step);
    if (F64.isNaN(load<f64>(origin))) {
      store<f64>(origin, value);
      store<f64>(origin, middle, 8);
      store<f64>(origin, last, 16);
    }
    // Two close numbers can round to neighbouring doubles, and then each one's excess cancels half of the gap exactly.
    const half = (value - load<f64>(origin)) * 0.5;
    store<f64>(distances + (row << 3), half + middle + (half - load<f64>(origin, 8)) + (last - load<f64>(origin, 16)));
  }
}

/** Takes in `count` rows that have these means. Their own sums of products are left to the caller. */
function takeIn(slot: usize, count: f64, meanX: f64, meanY: f64, isPair: bool): void {
  const held = load<f64>(slot);
  const share = count / (held + count);
  const weight = held * share;
  const gapX = meanX - load<f64>(slot, MEAN_X);
  store<f64>(slot, held + count);
  store<f64>(slot, load<f64>(slot, MEAN_X) + gapX * share, MEAN_X);
  store<f64>(slot, load<f64>(slot, XX) + gapX * weight * gapX, XX);
  if (!isPair) return;
  const gapY = meanY - load<f64>(slot, MEAN_Y);
  store<f64>(slot, load<f64>(slot, MEAN_Y) + gapY * share, MEAN_Y);
  store<f64>(slot, load<f64>(slot, YY) + gapY * weight * gapY, YY);
  store<f64>(slot, load<f64>(slot, XY) + gapX * weight * gapY, XY);
}

/** Takes in another state, whose origins lie at these distances. */
function mergeState(slot: usize, other: usize, distanceX: f64, distanceY: f64, isPair: bool): void {
  if (load<f64>(other) === 0) return;
  takeIn(slot, load<f64>(other), distanceX + load<f64>(other, MEAN_X), distanceY + load<f64>(other, MEAN_Y), isPair);
  store<f64>(slot, load<f64>(slot, XX) + load<f64>(other, XX), XX);
  if (!isPair) return;
  store<f64>(slot, load<f64>(slot, YY) + load<f64>(other, YY), YY);
  store<f64>(slot, load<f64>(slot, XY) + load<f64>(other, XY), XY);
}

/** In one group each update would wait for the last, so a batch gets its means in one pass, and its products in another. */
function summarize(rows: usize, length: usize, xs: usize, ys: usize): void {
  const share = f64x2.splat(1 / f64(length));
  let means = f64x2.splat(0);
  for (let i: usize = 0; i < length; i++) {
    const at = inline.always(rowAt(rows, i)) << 3;
    means = f64x2.add(means, f64x2.mul(v128.load64_lane(ys + at, v128.load64_zero(xs + at), 1), share));
  }
  let squares = f64x2.splat(0);
  let products = squares;
  for (let i: usize = 0; i < length; i++) {
    const at = inline.always(rowAt(rows, i)) << 3;
    const gaps = f64x2.sub(v128.load64_lane(ys + at, v128.load64_zero(xs + at), 1), means);
    squares = f64x2.add(squares, f64x2.mul(gaps, gaps));
    products = f64x2.add(products, f64x2.mul(gaps, v128.shuffle<f64>(gaps, gaps, 1, 0)));
  }
  store<f64>(INCOMING, f64(length));
  v128.store(INCOMING, v128.shuffle<f64>(means, squares, 0, 2), MEAN_X);
  v128.store(INCOMING, v128.shuffle<f64>(means, squares, 1, 3), MEAN_Y);
  store<f64>(INCOMING, f64x2.extract_lane(products, 0), XY);
}

function addRows(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  xs: usize,
  ys: usize,
  isPair: bool,
): void {
  for (let i: usize = 0; i < length; i++) {
    const row = inline.always(rowAt(rows, i));
    const slot = slots + load<u32>(groups + (row << 2)) * stride;
    inline.always(takeIn(slot, 1, load<f64>(xs + (row << 3)), isPair ? load<f64>(ys + (row << 3)) : 0, isPair));
  }
}

/** Takes in rows, given their distances from the origins. `ys` is 0 unless there is a pair. */
export function update(
  slots: usize,
  stride: usize,
  groups: usize,
  rows: usize,
  length: usize,
  xs: usize,
  ys: usize,
): void {
  if (length === 0) return;
  if (!groups) {
    summarize(rows, length, xs, ys ? ys : xs);
    mergeState(slots, INCOMING, 0, 0, ys !== 0);
  } else if (ys) inline.always(addRows(slots, stride, groups, rows, length, xs, ys, true));
  else inline.always(addRows(slots, stride, groups, rows, length, xs, 0, false));
}

/** Takes in other states, given the distances of their origins. `columns` lists the address of each of their numbers. */
export function merge(
  slots: usize,
  stride: usize,
  groups: usize,
  length: usize,
  columns: usize,
  xs: usize,
  ys: usize,
): void {
  const bytes = ys ? XY + 8 : XX + 8;
  for (let row: usize = 0; row < length; row++) {
    const at = row << 3;
    for (let part: usize = 0; part < bytes; part += 8)
      store<f64>(INCOMING + part, load<f64>(load<usize>(columns + (part >> 1)) + at));
    const slot = slots + inline.always(groupOf(groups, row)) * stride;
    inline.always(mergeState(slot, INCOMING, load<f64>(xs + at), ys ? load<f64>(ys + at) : 0, ys !== 0));
  }
}
