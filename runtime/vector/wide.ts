// The 64-bit and 128-bit integers of a number column.
import { kernels } from "../kernels/module.js";
import { addressOf, withScratch } from "../kernels/scratch.js";
import { type Allocator, COLLECTED, inPlace } from "./arrays.js";
import { BATCH_ROWS, type NumberColumn, numberColumn } from "./column.js";
import type { Exact } from "./value.js";

const WORD = 2 ** 32;
const NO_INTEGERS = new BigInt64Array(0);

/** The same integers as pairs of 32-bit words, the lower first. Reading those makes no BigInt. */
export function wordsOf(integers: BigInt64Array): Int32Array {
  return new Int32Array(integers.buffer, integers.byteOffset, 2 * integers.length);
}

/** A non-null row of a number column. */
export function exactAt({ values, low, high }: NumberColumn, row: number): Exact {
  const nearest = values[row];
  if (low === null || Math.abs(nearest) <= Number.MAX_SAFE_INTEGER) return nearest;
  return high === null ? low[row] : (high[row] << 64n) | BigInt.asUintN(64, low[row]);
}

/** Orders two non-null rows whose nearest doubles are equal. */
export function compareTied(a: NumberColumn, i: number, b: NumberColumn, j: number): number {
  if (a.low === null || b.low === null) return 0;
  const [x, y] = [exactAt(a, i), exactAt(b, j)];
  return x < y ? -1 : Number(x > y);
}

/**
 * Writes two doubles for each row, each the nearest to what `values` and the one before leave of the exact number. So the
 * three add up to it, and compare in order. The column must have `low`.
 */
export function writeExcess(column: NumberColumn, length: number, excess: Float64Array): Float64Array {
  const { values, valid, low, high } = column;
  if (high === null) {
    withScratch(() => {
      const [integers, nearest] = [addressOf(low, length), addressOf(values, length)];
      inPlace(excess, 2 * length, (pairs) => kernels.packing.toExcess(integers, nearest, length, pairs));
    });
    return excess;
  }
  for (let row = 0; row < length; row++) {
    const rest = valid?.[row] === 0 ? 0n : BigInt(exactAt(column, row)) - BigInt(values[row]);
    excess[2 * row] = Number(rest);
    excess[2 * row + 1] = Number(rest - BigInt(excess[2 * row]));
  }
  return excess;
}

/** Collects the rows of a column that pass 2^53, and fills in the others at the end. It reuses its memory. */
export class WideIntegers {
  private low: BigInt64Array = NO_INTEGERS;
  private high: BigInt64Array = NO_INTEGERS;
  /** How many bytes each row's integer takes: 0, 8 or 16. */
  width = 0;
  /** The rows before this have been filled in. */
  private completed = 0;

  constructor(private readonly memory: Allocator = COLLECTED) {}

  clear(): void {
    this.width = 0;
    this.completed = 0;
  }

  /** The array for the lower 64 bits, with room for so many rows. */
  lowFor(rows: number): BigInt64Array {
    this.widenTo(8);
    this.low = this.memory.grown(this.low, rows);
    return this.low;
  }

  /** The same for the upper 64 bits. */
  highFor(rows: number): BigInt64Array {
    this.widenTo(16);
    this.high = this.memory.grown(this.high, rows);
    return this.high;
  }

  /** Notes that the lower 64 bits of all these rows have been written. */
  noteFilled(start: number, end: number): void {
    if (this.width === 8 && this.completed === start) this.completed = end;
  }

  set(values: Float64Array, row: number, value: bigint): void {
    values[row] = Number(value);
    if (Math.abs(values[row]) <= Number.MAX_SAFE_INTEGER) return;
    this.lowFor(row + 1)[row] = value;
    if (BigInt.asIntN(64, value) !== value) this.highFor(row + 1)[row] = value >> 64n;
  }

  /** Rows that a column has been made of must not change before `clear`. */
  column(length: number, valid: Uint8Array | null, values: Float64Array): NumberColumn {
    if (this.width === 0) return numberColumn(length, valid, values);
    const low = this.lowFor(length).subarray(0, length);
    const high = this.width === 16 ? this.highFor(length).subarray(0, length) : null;
    completeLow(values, this.completed, length, low);
    if (high) completeHigh(values, this.completed, length, wordsOf(high));
    this.completed = length;
    return numberColumn(length, valid, values, low, high);
  }

  private widenTo(width: number): void {
    if (width <= this.width) return;
    this.width = width;
    this.completed = 0;
  }
}

function completeLow(values: Float64Array, start: number, end: number, low: BigInt64Array): void {
  for (let first = start; first < end; first += BATCH_ROWS) {
    const count = Math.min(BATCH_ROWS, end - first);
    withScratch(() => {
      const source = addressOf(values.subarray(first), count);
      inPlace(low.subarray(first), count, (integers) => kernels.packing.fromSafe(source, count, integers));
    });
  }
}

function completeHigh(values: Float64Array, start: number, end: number, words: Int32Array): void {
  for (let row = start; row < end; row++) {
    if (Math.abs(values[row]) >= WORD * WORD) continue;
    words[2 * row] = values[row] < 0 ? -1 : 0;
    words[2 * row + 1] = words[2 * row];
  }
}
