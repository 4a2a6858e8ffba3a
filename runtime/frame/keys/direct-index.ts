import { BATCH_ROWS } from "../../column/column.js";
import { NULL_WORD } from "./encoders.js";
import { ABSENT, ZEROS } from "./scratch.js";
import type { Tuples } from "./tuples.js";

/** The words of one column that an index covers, besides null: from `low` up to `high`, inclusive. */
interface Extent {
  readonly low: number;
  readonly high: number;
}

const EMPTY: Extent = { low: Number.POSITIVE_INFINITY, high: Number.NEGATIVE_INFINITY };
const OUTSIDE = -1;
const scratch = new Int32Array(BATCH_ROWS);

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
  if (old.low > old.high) return needed;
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
  /** Each holds an id plus 1, or 0. */
  private readonly cells: Int32Array;
  private readonly lows: Int32Array;
  private readonly places: Int32Array;

  private constructor(
    private readonly tuples: Tuples,
    private readonly extents: readonly Extent[],
    cellCount: number,
  ) {
    this.cells = new Int32Array(cellCount);
    this.lows = Int32Array.from(extents, (extent) => extent.low);
    this.places = Int32Array.from(extents, placesIn);
    for (const { start, lanes, length } of tuples.chunks()) {
      for (let row = 0; row < length; row++) this.cells[this.cellOf(lanes, row)] = start + row + 1;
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
    const batchExtents = lanes.map((batchWords) => including(EMPTY, batchWords, 0, length, 1));
    if (batchExtents.reduce((cells, extent) => cells * placesIn(extent), 1) > maxCells) return undefined;
    const extents: Extent[] = [];
    let cellCount = 1;
    for (const [lane, { low, high }] of batchExtents.entries()) {
      const old = outgrown?.extents[lane] ?? including(EMPTY, words, lane, size * width, width);
      const needed = { low: Math.min(old.low, low), high: Math.max(old.high, high) };
      extents.push(outgrown ? withHeadroom(old, needed) : needed);
      cellCount *= placesIn(extents[lane]);
      if (cellCount > maxCells) return undefined;
    }
    return new DirectIndex(tuples, extents, cellCount);
  }

  get byteLength(): number {
    return this.cells.byteLength;
  }

  /** Gives false at the first tuple that is out of range. */
  insert(lanes: readonly Int32Array[], length: number, ids: Int32Array): boolean {
    if (this.find(lanes, length, ids)) return true;
    const { cells, tuples } = this;
    tuples.reserve(length);
    for (let row = 0; row < length; row++) {
      if (ids[row] >= 0) continue;
      const cell = this.cellOf(lanes, row);
      if (cell === OUTSIDE) return false;
      if (cells[cell] === 0) cells[cell] = tuples.add(lanes, row) + 1;
      ids[row] = cells[cell] - 1;
    }
    return true;
  }

  /** Tells whether all tuples are present. */
  find(lanes: readonly Int32Array[], length: number, ids: Int32Array): boolean {
    const { lows, places } = this;
    const last = lanes.length - 1;
    let prefixes = ZEROS;
    for (let lane = 0; lane < last; lane++) {
      extendCells(prefixes, lanes[lane], length, lows[lane], places[lane], scratch);
      prefixes = scratch;
    }
    return readCells(prefixes, lanes[last], length, lows[last], places[last], this.cells, ids);
  }

  private cellOf(lanes: readonly Int32Array[], row: number): number {
    let cell = 0;
    for (let lane = 0; lane < lanes.length; lane++)
      cell = extend(cell, lanes[lane][row], this.lows[lane], this.places[lane]);
    return cell;
  }
}

/** Appends a word's place to a cell number, as its last digit. Null has the highest place. */
function extend(prefix: number, word: number, low: number, places: number): number {
  let place = (word - low) | 0;
  if (place >>> 0 >= (places - 1) >>> 0) {
    if (word !== NULL_WORD) return OUTSIDE;
    place = places - 1;
  }
  return (Math.imul(prefix, places) + place) | (prefix >> 31);
}

function extendCells(
  prefixes: Int32Array,
  words: Int32Array,
  length: number,
  low: number,
  places: number,
  cells: Int32Array,
): void {
  for (let row = 0; row < length; row++) cells[row] = extend(prefixes[row], words[row], low, places);
}

function readCells(
  prefixes: Int32Array,
  words: Int32Array,
  length: number,
  low: number,
  places: number,
  cells: Int32Array,
  ids: Int32Array,
): boolean {
  let signs = 0;
  for (let row = 0; row < length; row++) {
    const cell = extend(prefixes[row], words[row], low, places);
    const id = cell < 0 ? ABSENT : (cells[cell] - 1) | 0;
    ids[row] = id;
    signs |= id;
  }
  return signs >= 0;
}
