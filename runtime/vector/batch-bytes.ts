// Bounds batches in bytes. Text and list items are pointed at, so a batch can be far larger once it is copied.
import { kernels } from "../kernels/module.js";
import { addressOf, withScratch } from "../kernels/scratch.js";
import { threshold } from "../thresholds.js";
import { locateRows } from "./builder/text-copy.js";
import { isNull } from "./cells.js";
import { BATCH_ROWS, type Batch, type Column, type ListColumn, type TextColumn } from "./column.js";
import { EVERY_ROW } from "./selections.js";
import { inBatches, sliceBatch } from "./slice.js";

/** What a batch's numbers may take, and also its text and lists. A larger row is a batch by itself. */
export const BATCH_BYTES: number = threshold(4 << 20, 8192);
const LEAST_BATCH_BYTES = 256 << 10;
const NUMBER_BYTES = 8;
const ROW_STEP = 64;
/** A kernel measures so many entries in the time that a loop here takes for one item. */
const ENTRIES_PER_ITEM = 32;

/** The bound for an operator that has this many bytes for its batch. */
export function batchBytesIn(bytes: number): number {
  return Math.min(BATCH_BYTES, Math.max(LEAST_BATCH_BYTES, Math.floor(bytes)));
}

/** The most rows for a batch of this many columns. */
export function rowsForWidth(columns: number, mostBytes = BATCH_BYTES): number {
  return Math.min(BATCH_ROWS, ROW_STEP * Math.ceil(mostBytes / (NUMBER_BYTES * ROW_STEP * columns)));
}

/** Cuts any number of rows into batches whose copies are small enough. */
export function* inBoundedBatches(rows: Batch, mostBytes = BATCH_BYTES): Generator<Batch> {
  for (const batch of inBatches(rows, rowsForWidth(rows.columns.length, mostBytes)))
    yield* withinBytes(batch, mostBytes);
}

/** The batch itself, or its parts if a copy of its text and lists would be too large. */
export function withinBytes(batch: Batch, mostBytes = BATCH_BYTES): Batch[] {
  const { length, columns } = batch;
  if (length === 1 || cellBytes(batch, mostBytes / columns.length) <= mostBytes) return [batch];
  const halves = [sliceBatch(batch, 0, length >> 1), sliceBatch(batch, length >> 1, length)];
  return halves.flatMap((half) => withinBytes(half, mostBytes));
}

/** What a copy of the text and lists takes. For text that surely takes at most `fairBytes`, a quick bound will do. */
export function cellBytes({ length, columns }: Batch, fairBytes = 0): number {
  let bytes = 0;
  for (const column of columns) {
    if (column.layout === "text") bytes += textBytes(column, length, fairBytes);
    else if (column.layout === "list") bytes += listBytes(column, length, fairBytes);
    else if (column.layout === "record") bytes += cellBytes({ length, columns: column.fields }, fairBytes);
  }
  return bytes;
}

function listBytes(column: ListColumn, length: number, fairBytes: number): number {
  const { items } = column;
  const count = itemsIn(column, length);
  if (items.layout === "number") return NUMBER_BYTES * count;
  const isSoonBounded =
    items.layout === "text" && (items.dictionary || items.starts.length <= ENTRIES_PER_ITEM * count);
  const bound = isSoonBounded ? count * longestEntry(items) : Infinity;
  if (bound <= fairBytes) return bound;
  if (count > MUCH_OVERLAP * items.length) sumUp(items);
  return bytesOfRows(column, 0, length);
}

function textBytes(column: TextColumn, length: number, fairBytes: number): number {
  const bound = column.dictionary ? length * longestEntry(column) : column.codes ? Infinity : column.bytes.length;
  return bound <= fairBytes ? bound : locateRows(column, EVERY_ROW, length);
}

/** Those that null rows point at count too. */
function itemsIn({ starts, ends }: ListColumn, length: number): number {
  return withScratch(() => kernels.vectors.measureText(addressOf(starts, length), addressOf(ends, length), length));
}

const longestEntries = new WeakMap<Int32Array, number>();

function longestEntry({ starts, ends, dictionary }: TextColumn): number {
  let longest = dictionary ? longestEntries.get(starts) : undefined;
  if (longest === undefined) {
    const { length } = starts;
    longest = withScratch(() =>
      kernels.vectors.longestText(addressOf(starts, length), addressOf(ends, length), length),
    );
    if (dictionary) longestEntries.set(starts, longest);
  }
  return longest;
}

/** Lists that share their items this often, as a sliding window's do, are measured by running totals. */
const MUCH_OVERLAP = 4;
/** For each item, the bytes of those before it. */
const runningTotals = new WeakMap<Column, Float64Array>();

function sumUp(items: Column): void {
  if (runningTotals.has(items)) return;
  const totals = new Float64Array(items.length + 1);
  for (let item = 0; item < items.length; item++) totals[item + 1] = totals[item] + bytesOfRows(items, item, item + 1);
  runningTotals.set(items, totals);
}

/** It stops counting past `BATCH_BYTES`. */
function bytesOfRows(column: Column, start: number, end: number): number {
  if (column.layout === "number") return NUMBER_BYTES * (end - start);
  let bytes = 0;
  if (column.layout === "record") for (const field of column.fields) bytes += bytesOfRows(field, start, end);
  else {
    const { starts, ends } = column;
    const totals = column.layout === "list" ? runningTotals.get(column.items) : undefined;
    for (let row = start; row < end && bytes <= BATCH_BYTES; row++) {
      if (isNull(column, row)) continue;
      if (totals) bytes += totals[ends[row]] - totals[starts[row]];
      else if (column.layout === "list") bytes += bytesOfRows(column.items, starts[row], ends[row]);
      else bytes += column.codes ? ends[column.codes[row]] - starts[column.codes[row]] : ends[row] - starts[row];
    }
  }
  return bytes;
}
