/** Seeded randomness that depends only on a row's place or values, and so not on how rows are split. */

/** Scrambles 32 bits. */
export function mix(bits: number): number {
  let mixed = Math.imul(bits ^ (bits >>> 16), 0x21f0aaad);
  mixed = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97);
  return (mixed ^ (mixed >>> 15)) >>> 0;
}

const ROUNDS = 6;

/** Gives each row's place in a shuffle of `count` rows, without storing it: a Feistel network, repeated until it lands in range. */
export function shuffled(count: number, seed: number): (row: number) => number {
  const side = 2 ** Math.max(2, Math.ceil(Math.log2(count) / 2));
  const keys = Int32Array.from({ length: ROUNDS }, (_, round) => mix(mix(seed) + round + 1));
  return (row) => {
    let place = row;
    do {
      let high = Math.floor(place / side);
      let low = place - high * side;
      for (let round = 0; round < ROUNDS; round++) {
        const next = high ^ (mix(low ^ keys[round]) & (side - 1));
        high = low;
        low = next;
      }
      place = high * side + low;
    } while (place >= count);
    return place;
  };
}

/** The rows whose place in a shuffle lies between two shares of all rows, or with `outside`, the others. */
export interface Portion {
  readonly seed: number;
  readonly from: number;
  readonly to: number;
  readonly outside: boolean;
}

/** Gives those of `rows` rows from `start` that are in the portion, counted from `start`. */
export function portionPicker(portion: Portion, count: number): (start: number, rows: number) => number[] {
  const placeOf = shuffled(count, portion.seed);
  const [from, to] = [portion.from, portion.to].map((share) => Math.round(share * count));
  return (start, rows) => {
    const picked: number[] = [];
    for (let row = 0; row < rows; row++) {
      const place = placeOf(start + row);
      if ((place >= from && place < to) !== portion.outside) picked.push(row);
    }
    return picked;
  };
}
