import { BATCH_ROWS } from "../../column/column.js";
import { NULL_WORD } from "./encoders.js";
import type { Tuples } from "./tuples.js";

/** The words of one column that an index covers, besides null: from `low` up to `high`, inclusive. */
interface Extent {
  readonly low: number;
  readonly high: number;
}

const EMPTY: Extent = { low: Number.POSITIVE_INFINITY, high: Number.NEGATIVE_INFINITY };
const positions = new Int32Array(BATCH_ROWS);

function including(extent: Extent, words: Int32Array, start: number, end: number, step: number): Extent {
  let low = 2 ** 31 - 1;
  let high = NULL_WORD;
  for (let at = start; at < end; at += step) {
    const word = words[at];
    if (word < low && word !== NULL_WORD) low = word;
    if (word > high) high = word;
  }
  return high === NULL_WORD ? extent : { low: Math.min(low, extent.low), high: Math.max(high, extent.high) };
}

/** An extent that has to grow at least doubles, so that an index is rebuilt only a few times. */
function withHeadroom(old: Extent, needed: Extent): Extent {
  if (old === EMPTY) return needed;
  const room = old.high - old.low + 1;
  return {
    low: needed.low < old.low ? Math.max(Math.min(needed.low, old.low - room), NULL_WORD + 1) : old.low,
    high: needed.high > old.high ? Math.min(Math.max(needed.high, old.high + room), 2 ** 31 - 1) : old.high,
  };
}

/** One more than the words, for null. */
function placesIn({ low, high }: Extent): number {
  return Math.max(high - low + 1, 0) + 1;
}

/** Finds ids with no hashing: an array with a cell for each possible tuple, for words that span small ranges. */
export class DirectIndex {
  /** Each holds an id plus 1, or 0. The last stands for all tuples out of range, and stays 0. */
  private readonly cells: Int32Array;

  private constructor(
    private readonly tuples: Tuples,
    private readonly extents: readonly Extent[],
    cellCount: number,
  ) {
    this.cells = new Int32Array(cellCount + 1);
    for (const { start, lanes, length } of tuples.chunks()) {
      this.locate(lanes, length);
      for (let row = 0; row < length; row++) this.cells[positions[row]] = start + row + 1;
    }
  }

  /** An index of the tuples with room for a batch, if `maxCells` are enough. */
  static covering(
    tuples: Tuples,
    lanes: readonly Int32Array[],
    length: number,
    maxCells: number,
    outgrown?: DirectIndex,
  ): DirectIndex | undefined {
    const { words, size, width } = tuples;
    const extents: Extent[] = [];
    let cellCount = 1;
    for (const [lane, batchWords] of lanes.entries()) {
      const old = outgrown?.extents[lane] ?? including(EMPTY, words, lane, size * width, width);
      const needed = including(old, batchWords, 0, length, 1);
      extents.push(outgrown ? withHeadroom(old, needed) : needed);
      cellCount *= placesIn(extents[lane]);
      if (cellCount > maxCells) return undefined;
    }
    return new DirectIndex(tuples, extents, cellCount);
  }

  get byteLength(): number {
    return this.cells.byteLength;
  }

  /** Does nothing and gives false if some tuple is out of range. */
  insert(lanes: readonly Int32Array[], length: number, ids: Int32Array): boolean {
    if (!this.locate(lanes, length)) return false;
    if (this.lookUp(length, ids) >= 0) return true;
    const { cells, tuples } = this;
    tuples.reserve(length);
    for (let row = 0; row < length; row++) {
      if (ids[row] >= 0) continue;
      const position = positions[row];
      if (cells[position] === 0) cells[position] = tuples.add(lanes, row) + 1;
      ids[row] = cells[position] - 1;
    }
    return true;
  }

  find(lanes: readonly Int32Array[], length: number, ids: Int32Array): void {
    this.locate(lanes, length);
    this.lookUp(length, ids);
  }

  /** Negative if some tuple is absent. */
  private lookUp(length: number, ids: Int32Array): number {
    const cells = this.cells;
    let signs = 0;
    for (let row = 0; row < length; row++) {
      const id = cells[positions[row]] - 1;
      ids[row] = id;
      signs |= id;
    }
    return signs;
  }

  /** Fills `positions`, and tells whether all tuples are in range. */
  private locate(lanes: readonly Int32Array[], length: number): boolean {
    const outside = this.cells.length - 1;
    positions.fill(0, 0, length);
    let inRange = true;
    let stride = 1;
    for (const [lane, extent] of this.extents.entries()) {
      const places = placesIn(extent);
      inRange = addPlaces(lanes[lane], length, extent.low | 0, (places - 1) | 0, stride | 0, outside) && inRange;
      stride *= places;
    }
    if (!inRange) for (let row = 0; row < length; row++) positions[row] = Math.min(positions[row], outside);
    return inRange;
  }
}

function addPlaces(
  words: Int32Array,
  length: number,
  low: number,
  span: number,
  stride: number,
  outside: number,
): boolean {
  let inRange = true;
  for (let row = 0; row < length; row++) {
    const place = (words[row] - low) | 0;
    if (place >>> 0 < span >>> 0) positions[row] += Math.imul(place + 1, stride);
    else if (words[row] !== NULL_WORD) {
      positions[row] = outside;
      inRange = false;
    }
  }
  return inRange;
}
