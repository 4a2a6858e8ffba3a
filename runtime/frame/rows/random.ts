/** Counter-based random numbers: a value depends only on its seed and position, so any partitioning gives the same. */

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

/** Fills `target` with numbers from 0 up to 1, with 53 random bits each, for the positions from `start`. */
export function fillRandom(target: Float64Array, count: number, start: number, [first, second]: Seed): void {
  let low = start | 0;
  let key = scramble(second ^ ((start / 2 ** 32) | 0));
  for (let i = 0; i < count; i++) {
    const upper = scramble(scramble(low ^ first) + key);
    const lower = scramble(upper + Math.imul(low, 0x9e3779b1));
    target[i] = ((upper >>> 6) * 2 ** 27 + (lower >>> 5)) * 2 ** -53;
    low = (low + 1) | 0;
    if (low === 0) key = scramble(second ^ (((start + i + 1) / 2 ** 32) | 0));
  }
}
