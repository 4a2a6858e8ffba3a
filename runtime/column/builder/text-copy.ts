/** Copies scattered text in two passes: finding the rows on their own lets their cache misses overlap. */
import { copyBytes } from "../arrays.js";
import { BATCH_ROWS, type TextColumn } from "../column.js";

/** Text is copied 8 bytes at a time, which can run this far past its end. */
const OVERRUN = 8;
const LONG_TEXT = 128;
const CACHED_BYTES = 1 << 20;
const touched = new Uint8Array(BATCH_ROWS);
const sourceStarts = new Int32Array(BATCH_ROWS);
const lengths = new Int32Array(BATCH_ROWS);

/** Notes where the text of up to `BATCH_ROWS` rows lies, and gives the room that `copyLocated` needs. */
export function locateRows(column: TextColumn, rows: Int32Array, count: number): number {
  const { starts, ends, codes, valid } = column;
  let total = 0;
  for (let i = 0; i < count; i++) {
    const row = rows[i];
    const entry = codes === null ? row : codes[row];
    const start = starts[entry];
    const size = valid === null || valid[row] !== 0 ? ends[entry] - start : 0;
    sourceStarts[i] = start;
    lengths[i] = size;
    total += size;
  }
  return total + OVERRUN;
}

/** Appends the rows just located to `target`, as the entries after the first `entries`. */
export function copyLocated(
  source: Uint8Array,
  count: number,
  target: Uint8Array,
  offsets: Int32Array,
  entries: number,
): void {
  const reader = new DataView(source.buffer, source.byteOffset, source.length);
  const writer = new DataView(target.buffer, target.byteOffset, target.length);
  const lastEnd = source.length - OVERRUN;
  let used = offsets[entries];
  // Reading a byte of each first, in a loop with no branches, lets those cache misses overlap too.
  if (source.length > CACHED_BYTES)
    for (let i = 0; i < count; i++) touched[i] = source[Math.min(sourceStarts[i], lastEnd)];
  for (let i = 0; i < count; i++) {
    const start = sourceStarts[i];
    const size = lengths[i];
    if (size > LONG_TEXT || start + size > lastEnd) copyBytes(source, start, start + size, target, used);
    else {
      for (let at = 0; at < size; at += 8) {
        writer.setInt32(used + at, reader.getInt32(start + at, true), true);
        writer.setInt32(used + at + 4, reader.getInt32(start + at + 4, true), true);
      }
    }
    used += size;
    offsets[entries + 1 + i] = used;
  }
}

/** Writes the rows' codes, mapped by `entryOf`, from `at` on. Tells whether none was mapped to -1. */
export function mapCodes(
  codes: Int32Array,
  rows: Int32Array,
  count: number,
  entryOf: Int32Array,
  target: Int32Array,
  at: number,
): boolean {
  let signs = 0;
  for (let i = 0; i < count; i++) {
    const entry = entryOf[codes[rows[i]]];
    target[(at + i) | 0] = entry;
    signs |= entry;
  }
  return signs >= 0;
}
