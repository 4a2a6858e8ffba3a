import { copyBytes } from "../../column/arrays.js";
import { BATCH_ROWS, type TextColumn } from "../../column/column.js";
import { hashBytes, viewOf } from "./mix.js";

/**
 * A slot is four words: `(id + 1) << 4 | tag`, then the key. The tag of a short key is its length, and the words are its
 * bytes. A long key has its hash and length there instead, and is compared with the stored entry.
 */
const SHORT_BYTES = 12;
export const LONG_TAG = 13;
export const NULL_TAG = 14;

/** For each short length, the bits of the three words that are part of the key. */
const MASKS = Int32Array.from({ length: 4 * (SHORT_BYTES + 1) }, (_, i) => {
  const bytes = (i >> 2) - 4 * (i & 3);
  return bytes >= 4 ? -1 : bytes <= 0 ? 0 : (1 << (8 * bytes)) - 1;
});

/** No call yields, so all tables share these. Loops take them into variables, as a bundler makes this one mutable. */
export const scratch = {
  probes: new Int32Array(4 * BATCH_ROWS),
  hashes: new Int32Array(BATCH_ROWS),
  touched: new Int32Array(BATCH_ROWS),
  pending: new Int32Array(BATCH_ROWS),
  unresolved: new Int32Array(BATCH_ROWS),
};
const padded = new Uint8Array(SHORT_BYTES);
const paddedView = viewOf(padded);

/** Only its top bits are used, which is where a product is well mixed. */
export function hashSlot(tag: number, first: number, second: number, third: number): number {
  let hash = Math.imul(first, 0x2c1b3c6d) ^ tag;
  hash = Math.imul(((hash << 15) | (hash >>> 17)) ^ second, 0x85ebca77);
  hash = Math.imul(((hash << 15) | (hash >>> 17)) ^ third, 0x9e3779b1);
  return Math.imul(hash ^ (hash >>> 15), 0x846ca68b);
}

/**
 * Settles the short keys that a table holds in one pass, and lists the other rows in `unresolved`. This is the fastest
 * way while the slots are in the cache.
 */
export function matchShortKeys(
  slots: Int32Array,
  shift: number,
  column: TextColumn,
  length: number,
  ids: Int32Array,
): number {
  const { bytes, starts, ends, codes, valid } = column;
  const { unresolved } = scratch;
  const view = viewOf(bytes);
  const masks = MASKS;
  const lastWhole = bytes.length - SHORT_BYTES;
  const wrap = slots.length - 1;
  let count = 0;
  for (let row = 0; row < length; row++) {
    const entry = codes === null ? row : codes[row];
    const start = starts[entry];
    const tag = (ends[entry] - start) | 0;
    let head = 0;
    if (tag <= SHORT_BYTES && start <= lastWhole && (valid === null || valid[row] !== 0)) {
      const first = view.getInt32(start, true) & masks[tag << 2];
      const second = view.getInt32(start + 4, true) & masks[(tag << 2) | 1];
      const third = tag > 8 ? view.getInt32(start + 8, true) & masks[(tag << 2) | 2] : 0;
      for (let at = (hashSlot(tag, first, second, third) >>> shift) << 2; ; at = (at + 4) & wrap) {
        head = slots[at];
        const difference = (slots[at | 1] ^ first) | (slots[at | 2] ^ second) | (slots[at | 3] ^ third);
        if ((difference | ((head & 15) ^ tag)) === 0 || head === 0) break;
      }
    }
    ids[row] = (head >>> 4) - 1;
    if (head === 0) unresolved[count++] = row;
  }
  return count;
}

/** Fills `probes` and `hashes` for the chosen rows. */
export function makeProbes({ bytes, starts, ends, codes, valid }: TextColumn, rows: Int32Array, count: number): void {
  const view = viewOf(bytes);
  const { probes, hashes } = scratch;
  const masks = MASKS;
  const lastWhole = bytes.length - SHORT_BYTES;
  for (let i = 0; i < count; i++) {
    const row = rows[i];
    let tag = NULL_TAG;
    let first = 0;
    let second = 0;
    let third = 0;
    if (valid === null || valid[row] !== 0) {
      const entry = codes === null ? row : codes[row];
      let start = starts[entry];
      tag = ends[entry] - start;
      if (tag > SHORT_BYTES) {
        first = hashBytes(0, view, start, start + tag);
        second = tag;
        tag = LONG_TAG;
      } else {
        let source = view;
        if (start > lastWhole) {
          copyBytes(bytes, start, start + tag, padded, 0);
          source = paddedView;
          start = 0;
        }
        first = source.getInt32(start, true) & masks[4 * tag];
        second = source.getInt32(start + 4, true) & masks[4 * tag + 1];
        third = source.getInt32(start + 8, true) & masks[4 * tag + 2];
      }
    }
    probes[4 * i] = tag;
    probes[4 * i + 1] = first;
    probes[4 * i + 2] = second;
    probes[4 * i + 3] = third;
    hashes[i] = hashSlot(tag, first, second, third);
  }
}
