import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { threshold } from "../../thresholds.js";
import { BATCH_ROWS, type Batch, type Column, layoutOf, textColumn, withColumns } from "../../vector/column.js";
import { inBatches } from "../../vector/slice.js";
import type { DataType } from "../../vector/types.js";
import { BloomFilter } from "./bloom-filter.js";
import { HashedIndex } from "./hashed-index.js";
import { BitmapIndex, DenseIndex, dropNullKeys, type Extent, extentOf, type KeyIndex } from "./integer-index.js";
import type { SideSpec } from "./spec.js";

/** Up to this many rows, a text column is handed on as a dictionary, so that later verbs work once on each entry. */
const MAX_DICTIONARY_ROWS = threshold(1 << 14, 32);
const MAX_SPARE_BYTES = 2 << 20;

/** An index's own bytes for a text or nested key allow for one of this length. */
const SHORT_KEY_BYTES = 32;

/**
 * The most memory that a table takes, given the bytes of its rows, and of their keys if those are known: builders keep
 * room to grow, and an index has a copy of the keys.
 */
export function tableBytes(rowBytes: number, rows: number, keyTypes: readonly DataType[], keyBytes = 0): number {
  const indexBytes = keyTypes.reduce((bytes, type) => bytes + (layoutOf(type) === "number" ? 12 : 64), 24);
  return 2 * (rowBytes + Math.max(0, keyBytes - SHORT_KEY_BYTES * rows)) + rows * indexBytes;
}

export function keyTypesOf({ keys, types }: SideSpec): DataType[] {
  return keys.map((position) => types[position]);
}

/** Finds rows as an index does, but may give a slot to a key that is absent. */
export type KeySet = Pick<KeyIndex, "find">;

/** The rows of a build side, found by key. Its content never changes, so tasks can share it. */
export class JoinTable {
  readonly rows: Batch;
  readonly keyTypes: readonly DataType[];
  /** For each key that is a number. */
  readonly extents: readonly (Extent | undefined)[];
  /** For each row, the next with its key, or -1. Null when no key repeats. */
  next: Int32Array | null = null;
  private readonly keys: Batch;
  private readonly index: KeyIndex;
  /** An empty entry, then each slot's first row plus 1, or 0. Null when a slot will do for its row. */
  private heads: Int32Array | null = null;
  private readonly keySets: KeySet[] = [];
  /** What an index may take however few its rows. */
  private readonly spareBytes: number;

  constructor(
    rows: Batch,
    private readonly side: SideSpec,
    private readonly region: Region,
    memoryLimit: number,
  ) {
    this.rows = { length: rows.length, columns: rows.columns.map(asDictionary) };
    this.keys = withColumns(rows, side.keys);
    this.keyTypes = keyTypesOf(side);
    this.extents = this.keys.columns.map((key) => (key.layout === "number" ? extentOf(key) : undefined));
    this.spareBytes = Math.min(MAX_SPARE_BYTES, memoryLimit / 64);
    this.index = this.indexDirectly() ?? this.indexByHash(memoryLimit);
  }

  /** Writes the first row that has each key, or -1. For a side that is `onlyTested`, any other number stands for a row. */
  findFirst(keys: readonly Column[], length: number, rows: Int32Array): void {
    this.index.find(keys, length, rows);
    if (this.heads) kernels.joinIndex.findHeads(this.heads.byteOffset, rows.byteOffset, length);
    dropNullKeys(keys, length, rows);
  }

  /** The values of one key, in a form that is quick to test. It is made on first use. */
  keySet(key: number): KeySet {
    this.keySets[key] ??= this.makeKeySet(key);
    return this.keySets[key];
  }

  private makeKeySet(key: number): KeySet {
    const { index, keys, region } = this;
    if (!(index instanceof HashedIndex)) return this.heads ? { find: (...args) => this.findFirst(...args) } : index;
    if (keys.columns.length === 1) return index.filter;
    const extent = this.extents[key];
    return extent && BitmapIndex.suits(extent, keys.length, this.spareBytes)
      ? new BitmapIndex(keys.columns[key], extent, region)
      : new BloomFilter(withColumns(keys, [key]), [this.keyTypes[key]], region);
  }

  private indexDirectly(): KeyIndex | undefined {
    const { columns, length } = this.keys;
    const [extent] = this.extents;
    if (columns.length === 0) return this.chained(KEYLESS);
    if (columns.length > 1 || !extent) return undefined;
    // Of keys that ascend, a key's rank is its row.
    if (extent.ascends && extent.range === length) return new DenseIndex(extent);
    const needsChains = !extent.ascends && !this.side.onlyTested;
    if (needsChains && DenseIndex.suits(extent, length, this.spareBytes)) return this.chained(new DenseIndex(extent));
    if (!BitmapIndex.suits(extent, length, this.spareBytes)) return undefined;
    const index = new BitmapIndex(columns[0], extent, this.region);
    return needsChains ? this.chained(index) : index;
  }

  private indexByHash(memoryLimit: number): KeyIndex {
    const index = new HashedIndex(this.keys, this.keyTypes, this.region, memoryLimit);
    const slots = this.slotsBy((...args) => index.insert(...args));
    // Keys are numbered as they come, so if none repeats, a key's number is its row.
    if (index.slotCount === slots.length || this.side.onlyTested) this.region.free(slots);
    else this.chain(slots, index.slotCount);
    return index;
  }

  private chained(index: KeyIndex): KeyIndex {
    this.chain(
      this.slotsBy((...args) => index.find(...args)),
      index.slotCount,
    );
    return index;
  }

  /** Each row's slot, or -1 for a null key. */
  private slotsBy(find: KeyIndex["find"]): Int32Array {
    const slots = this.region.array(Int32Array, this.keys.length);
    let start = 0;
    for (const { columns, length } of inBatches(this.keys)) {
      const part = slots.subarray(start);
      find(columns, length, part);
      dropNullKeys(columns, length, part);
      start += length;
    }
    return slots;
  }

  /** Links the rows of each slot in their order. `slots` becomes `next`. */
  private chain(slots: Int32Array, slotCount: number): void {
    this.heads = this.region.zeros(Int32Array, 1 + slotCount);
    let followers = 0;
    for (let end = slots.length; end > 0; end -= BATCH_ROWS) {
      const start = Math.max(0, end - BATCH_ROWS);
      followers |= kernels.joinIndex.chainRows(this.heads.byteOffset, slots.byteOffset, start, end);
    }
    if (followers === 0) this.region.free(slots);
    else this.next = slots;
  }
}

function asDictionary(column: Column): Column {
  if (column.layout !== "text" || column.valid !== null || column.length > MAX_DICTIONARY_ROWS) return column;
  return textColumn(column.length, null, column.bytes, column.starts, column.ends, column.codes, true);
}

/** Without keys, every row has the one slot. */
const KEYLESS: KeyIndex = {
  slotCount: 1,
  find: (_keys, length, slots) => kernels.bytes.fill(slots.byteOffset, 0, 4 * length),
};
