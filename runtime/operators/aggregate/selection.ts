/** Finds the numbers at given ranks without sorting. NaN ranks above all others. */

import { RunError } from "../../errors.js";
import { kernels, viewAt } from "../../kernels/module.js";
import { isTemporal } from "../../vector/types.js";
import type { QuantileRequest } from "./collectors/collector.js";

/** The numbers at a rank, from 0, and at the one after it (the same again if there is none). */
export type Neighbours = readonly [number, number];

const neighbours = viewAt(Float64Array, kernels.quantiles.NEIGHBOURS, 2);

/** Reorders the numbers, which lie in the kernels' memory. */
export function selectInMemory(values: Float64Array, rank: number): Neighbours {
  kernels.quantiles.selectRank(values.byteOffset, values.length, rank);
  return [neighbours[0], neighbours[1]];
}

const DIGIT_BITS = 16;
const bits = new DataView(new ArrayBuffer(8));

/** For numbers that don't fit in memory: each pass over them settles 16 bits of the answer. */
export function selectInPasses(pieces: () => Iterable<Float64Array>, rank: number): Neighbours {
  const prefix = [0, 0];
  const mask = [0, 0];
  let remaining = rank;
  for (let pass = 0; pass < 4; pass++) {
    const word = pass >> 1;
    const shift = pass & 1 ? 0 : DIGIT_BITS;
    const counts = new Float64Array(1 << DIGIT_BITS);
    for (const piece of pieces()) countDigits(piece, prefix, mask, word, shift, counts);
    let digit = 0;
    while (remaining >= counts[digit]) remaining -= counts[digit++];
    prefix[word] |= digit << shift;
    mask[word] |= 0xffff << shift;
    if (pass === 3 && remaining + 1 < counts[digit]) return [numberOf(prefix), numberOf(prefix)];
  }
  const value = numberOf(prefix);
  return [value, leastAbove(pieces(), value)];
}

/** Counts one digit of the numbers that match the prefix, spelt so that unsigned order is their order. */
function countDigits(
  values: Float64Array,
  prefix: readonly number[],
  mask: readonly number[],
  word: number,
  shift: number,
  counts: Float64Array,
): void {
  for (let i = 0; i < values.length; i++) {
    let high = -1;
    let low = -1;
    if (!Number.isNaN(values[i])) {
      bits.setFloat64(0, values[i] + 0);
      const sign = bits.getInt32(0) >> 31;
      high = bits.getInt32(0) ^ (sign | 0x80000000);
      low = bits.getInt32(4) ^ sign;
    }
    if ((high & mask[0]) !== prefix[0] || (low & mask[1]) !== prefix[1]) continue;
    counts[((word === 0 ? high : low) >>> shift) & 0xffff]++;
  }
}

function numberOf([high, low]: readonly number[]): number {
  const sign = ~high >> 31;
  bits.setInt32(0, high ^ (sign | 0x80000000));
  bits.setInt32(4, low ^ sign);
  return bits.getFloat64(0);
}

function leastAbove(pieces: Iterable<Float64Array>, floor: number): number {
  let least = Number.NaN;
  let hasNaN = false;
  for (const piece of pieces) {
    for (let i = 0; i < piece.length; i++) {
      if (piece[i] > floor && !(piece[i] >= least)) least = piece[i];
      hasNaN ||= Number.isNaN(piece[i]);
    }
  }
  return Number.isNaN(least) && !hasNaN ? floor : least;
}

/** The quantile of `count` stored numbers, of which `select` finds any, as a float, a timestamp or a time. */
export function quantileOf(count: number, request: QuantileRequest, select: (rank: number) => Neighbours): number {
  const { fraction, type } = request;
  const position = fraction * (count - 1);
  const rank = Math.floor(position);
  const [low, high] = select(rank);
  const value = interpolate(low, high, position - rank) + 0;
  if (type.kind === "decimal") return value / Number(`1e${type.scale}`);
  if (!isTemporal(type)) return value;
  if (Number.isSafeInteger(low) && (position === rank || Number.isSafeInteger(high))) return Math.round(value) + 0;
  throw new RunError("quantile-out-of-range", "a quantile of times lies outside the years 1685 to 2254", {
    hint: "take the quantile of `epoch_ms` of the column",
  });
}

function interpolate(low: number, high: number, weight: number): number {
  if (weight === 0 || low === high) return low;
  return Number.isFinite(high - low) ? low + (high - low) * weight : low * (1 - weight) + high * weight;
}
