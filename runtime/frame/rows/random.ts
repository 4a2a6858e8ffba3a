/** Counter-based random numbers: a value depends only on its seed and position, so any partitioning gives the same. */
import { BATCH_ROWS } from "../../column/column.js";

/** Two 32-bit words. */
export type Seed = readonly [number, number];

/** MurmurHash3's finalizer: each input bit flips about half of the output bits. */
export function scramble(word: number): number {
  let mixed = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/** The seed of one named stream. */
export function seedOf(seed: number, name: string): Seed {
  let first = scramble((seed | 0) ^ 0x3c6ef372);
  let second = scramble(((seed / 2 ** 32) | 0) + first);
  for (let i = 0; i < name.length; i++) {
    first = scramble(first + name.charCodeAt(i));
    second = scramble(second ^ first) + 1;
  }
  return [first, second | 0];
}

/** Reused by every call, since V8 writes fastest to an array that is a constant. */
const draws = new Float64Array(BATCH_ROWS);

/** Numbers from 0 up to 1, with 53 random bits each, for up to `BATCH_ROWS` positions. Good until the next call. */
export function drawsFrom(start: number, count: number, [first, second]: Seed): Float64Array {
  // A position has two 32-bit words, and the upper one can change once within a batch.
  const head = Math.min(count, 2 ** 32 - (start % 2 ** 32));
  const upper = (start / 2 ** 32) | 0;
  draw(0, head, start | 0, first, scramble(second ^ upper));
  if (head < count) draw(head, count, start | 0, first, scramble(second ^ (upper + 1)));
  return draws;
}

function draw(from: number, to: number, start: number, first: number, key: number): void {
  for (let i = from; i < to; i++) {
    const low = (start + i) | 0;
    const upper = scramble((scramble(low ^ first) + key) | 0);
    const lower = scramble((upper + Math.imul(low, 0x9e3779b1)) | 0);
    draws[i] = ((upper >>> 6) * 2 ** 27 + (lower >>> 5)) * 2 ** -53;
  }
}
