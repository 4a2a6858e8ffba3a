// Copies scattered text in two passes: finding the rows on their own lets their cache misses overlap.
import { isInMemory, kernels, viewAt } from "../../kernels/module.js";
import { addressOf, withScratch } from "../../kernels/scratch.js";
import { copyBytes, copyItems, inPlace, viewOf } from "../arrays.js";
import { BATCH_ROWS, type TextColumn } from "../column.js";
import { pick } from "../pick.js";

const { vectors } = kernels;

/** Outside the kernels' memory, text is copied this many bytes at a time, and so a copy can run past its end. */
const STEP = 16;
const LONG_TEXT = 128;
/** Copying the gaps between rows too is faster than copying row by row, up to this many bytes of them for each row. */
const GAP_BYTES = 128;

const span = viewAt(Int32Array, vectors.TEXT_SPAN, 2);
const entries = viewAt(Int32Array, vectors.ENTRIES, BATCH_ROWS);
const sourceStarts = viewAt(Int32Array, vectors.STARTS, BATCH_ROWS);
const sourceEnds = viewAt(Int32Array, vectors.ENDS, BATCH_ROWS);
const validity = viewAt(Uint8Array, vectors.VALID, BATCH_ROWS);

/** Notes where the text of up to `BATCH_ROWS` rows lies, and gives the room that `copyLocated` needs. */
export function locateRows({ starts, ends, codes, valid }: TextColumn, rows: Int32Array, count: number): number {
  if (codes) pick(codes, rows, count, entries);
  pick(starts, codes ? entries : rows, count, sourceStarts);
  pick(ends, codes ? entries : rows, count, sourceEnds);
  if (valid) {
    pick(valid, rows, count, validity);
    vectors.emptyNulls(vectors.VALID, vectors.STARTS, vectors.ENDS, count);
  }
  return vectors.measureText(vectors.STARTS, vectors.ENDS, count) + STEP;
}

/**
 * Where kernels can read some entries, unless they are outside their memory and too scattered to be copied in as one block.
 * It can be below 0, so add a start to it first. Call it inside `withScratch`.
 */
export function addressOfDenseText(bytes: Uint8Array, starts: number, ends: number, count: number): number | undefined {
  if (isInMemory(bytes)) return bytes.byteOffset;
  const total = vectors.measureText(starts, ends, count);
  const [first, size] = [span[0], span[1] - span[0]];
  return size > total + GAP_BYTES * count ? undefined : addressOf(bytes.subarray(first), size) - first;
}

/** Appends the rows just located to `target`, as the entries after the first `before`. */
export function copyLocated(
  source: Uint8Array,
  count: number,
  target: Uint8Array,
  offsets: Int32Array,
  before: number,
): void {
  const isCopied =
    isInMemory(target) &&
    withScratch(() => {
      const bytes = addressOfDenseText(source, vectors.STARTS, vectors.ENDS, count);
      if (bytes === undefined) return false;
      const ends = offsets.byteOffset + 4 * (before + 1);
      vectors.copyText(bytes, vectors.STARTS, vectors.ENDS, count, target.byteOffset, offsets[before], ends);
      return true;
    });
  if (isCopied) return;
  const [reader, writer] = [viewOf(source), viewOf(target)];
  const lastStart = source.length - STEP;
  let used = offsets[before];
  for (let i = 0; i < count; i++) {
    const start = sourceStarts[i];
    const size = sourceEnds[i] - start;
    if (size > LONG_TEXT || start + size > lastStart) copyBytes(source, start, start + size, target, used);
    else for (let at = 0; at < size; at += STEP) copyStep(reader, start + at, writer, used + at);
    used += size;
    offsets[before + 1 + i] = used;
  }
}

function copyStep(reader: DataView, from: number, writer: DataView, to: number): void {
  const a = reader.getInt32(from, true);
  const b = reader.getInt32(from + 4, true);
  const c = reader.getInt32(from + 8, true);
  const d = reader.getInt32(from + 12, true);
  writer.setInt32(to, a, true);
  writer.setInt32(to + 4, b, true);
  writer.setInt32(to + 8, c, true);
  writer.setInt32(to + 12, d, true);
}

/**
 * Writes the codes of up to `BATCH_ROWS` rows, mapped by `entryOf`, from `at` on. Entries that are mapped to -1 get the
 * codes from `known` on, and are the result, which is good until the next call.
 */
export function mapCodes(
  { codes, valid, starts }: TextColumn,
  rows: Int32Array,
  count: number,
  entryOf: Int32Array,
  known: number,
  target: Int32Array,
  at: number,
): Int32Array {
  if (codes) pick(codes, rows, count, sourceStarts);
  else copyItems(rows, 0, count, sourceStarts, 0);
  if (valid) pick(valid, rows, count, validity);
  const fresh = withScratch(() =>
    inPlace(entryOf, starts.length, (map) =>
      vectors.recode(vectors.STARTS, valid ? vectors.VALID : 0, count, map, known, vectors.ENTRIES),
    ),
  );
  copyItems(sourceStarts, 0, count, target, at);
  return entries.subarray(0, fresh);
}
