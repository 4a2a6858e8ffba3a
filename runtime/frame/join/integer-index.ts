/** Indexes for one column of whole numbers in a narrow range. They need no hashing, and keep sorted keys in order. */
import type { Column, NumberColumn } from "../../column/column.js";

/** Maps keys to slots. */
export interface KeyIndex {
  readonly slotCount: number;
  /** Writes each row's slot, or -1 for a key that has none. A null key may get either. */
  find(keys: readonly Column[], length: number, slots: Int32Array): void;
}

/** The widest ranges, for each row, that a slot for each value and a bit for each value may cover. */
const VALUES_PER_ROW = 4;
const BITS_PER_ROW = 128;

/** An index of a column, if its values suit one. `spareBytes` may be used however few its rows. */
export function integerIndexOf(column: NumberColumn, spareBytes: number): KeyIndex | undefined {
  const { values, valid, length } = column;
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  for (let row = 0; row < length; row++) {
    if (valid !== null && valid[row] === 0) continue;
    const value = values[row];
    if (Math.floor(value) !== value) return undefined;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  const range = high - low + 1;
  if (!Number.isSafeInteger(low) || !Number.isSafeInteger(high) || range >= 2 ** 31) return undefined;
  if (range <= VALUES_PER_ROW * length + spareBytes / 64) return new DenseIndex(low, range);
  return range <= BITS_PER_ROW * length + 4 * spareBytes ? new BitmapIndex(column, low, range) : undefined;
}

/** Writes each value's distance from `low`, or -1 unless that is a whole number below `range`. */
function findOffsets(values: Float64Array, length: number, low: number, range: number, offsets: Int32Array): void {
  for (let row = 0; row < length; row++) {
    const offset = (values[row] - low) | 0;
    // Adding back rules out fractions that the subtraction rounded away.
    offsets[row] = offset + low === values[row] ? offset | (0 - +(offset >>> 0 >= range >>> 0)) : -1;
  }
}

class DenseIndex implements KeyIndex {
  constructor(
    private readonly low: number,
    readonly slotCount: number,
  ) {}

  find([key]: readonly Column[], length: number, slots: Int32Array): void {
    findOffsets((key as NumberColumn).values, length, this.low, this.slotCount | 0, slots);
  }
}

function countBits(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

/** A key's slot is its rank among the keys. At two bits for each value, most misses are settled in the cache. */
class BitmapIndex implements KeyIndex {
  readonly slotCount: number;
  /** For every 32 values: a bit for each that is a key, then the number of keys before them. */
  private readonly cells: Int32Array;

  constructor(
    { values, valid, length }: NumberColumn,
    private readonly low: number,
    private readonly range: number,
  ) {
    const cells = new Int32Array(2 * Math.ceil(range / 32));
    for (let row = 0; row < length; row++) {
      const offset = (values[row] - low) | 0;
      if (valid === null || valid[row] !== 0) cells[(offset >>> 5) << 1] |= 1 << offset;
    }
    let keys = 0;
    for (let at = 0; at < cells.length; at += 2) {
      if (cells[at] === 0) continue;
      cells[at + 1] = keys;
      keys += countBits(cells[at]);
    }
    this.cells = cells;
    this.slotCount = keys;
  }

  find([key]: readonly Column[], length: number, slots: Int32Array): void {
    findOffsets((key as NumberColumn).values, length, this.low, this.range | 0, slots);
    const cells = this.cells;
    for (let row = 0; row < length; row++) {
      const offset = slots[row];
      if (offset < 0) continue;
      const at = (offset >>> 5) << 1;
      const fromKey = cells[at] << (31 - (offset & 31));
      slots[row] = fromKey < 0 ? cells[at + 1] + countBits(fromKey) - 1 : -1;
    }
  }
}
