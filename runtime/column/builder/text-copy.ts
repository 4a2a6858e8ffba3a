/** Copies scattered text in two passes: finding the rows on their own lets their cache misses overlap. */
import { copyBytes, grown } from "../arrays.js";
import type { TextColumn } from "../column.js";

/** Text is copied 8 bytes at a time, which can run this far past its end. */
const OVERRUN = 8;
const LONG_TEXT = 128;
let sourceStarts = new Int32Array(0);
let lengths = new Int32Array(0);

/** Notes where each row's text lies, and gives the room that `copyLocated` needs. */
export function locateRows(column: TextColumn, rows: Int32Array, count: number): number {
  sourceStarts = grown(sourceStarts, count);
  lengths = grown(lengths, count);
  const from = sourceStarts;
  const sizes = lengths;
  const { starts, ends, codes, valid } = column;
  let total = 0;
  for (let i = 0; i < count; i++) {
    const row = rows[i];
    const entry = codes === null ? row : codes[row];
    const start = starts[entry];
    const size = valid === null || valid[row] !== 0 ? ends[entry] - start : 0;
    from[i] = start;
    sizes[i] = size;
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
  const from = sourceStarts;
  const sizes = lengths;
  const reader = new DataView(source.buffer, source.byteOffset, source.length);
  const writer = new DataView(target.buffer, target.byteOffset, target.length);
  const lastEnd = source.length - OVERRUN;
  let used = offsets[entries];
  for (let i = 0; i < count; i++) {
    const start = from[i];
    const size = sizes[i];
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
