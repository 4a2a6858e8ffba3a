// AssemblyScript. Finds lists in Parquet's levels, and pairs a list's items with its row. All numbers have 32 bits.

/** A place in a column of lists, as a row and an item; or for `passRows`, the rows that it passed. */
export const PLACE = memory.data(8, 4);

/** Gives how many repetition levels come before the row after `wanted` more, and sets `PLACE`. */
export function passRows(repetitions: usize, count: i32, wanted: i32): i32 {
  let rows = 0;
  let slot = 0;
  for (; slot < count; slot++) {
    const next = rows + i32(load<i32>(repetitions + (slot << 2)) === 0);
    if (next > wanted) break;
    rows = next;
  }
  store<i32>(PLACE, rows);
  return slot;
}

export function countLevel(levels: usize, count: usize, level: i32): i32 {
  let found = 0;
  for (let at: usize = 0; at < count << 2; at += 4) found += i32(load<i32>(levels + at) === level);
  return found;
}

/**
 * Finds a node's `count` values: the slots defined to at least `filled` and repeated to at most `depth`. For each, it writes
 * whether it is `defined`, and how many slots before it reach `itemFilled` and `itemDepth`; and then how many do in all.
 * Tells whether there were so many.
 */
export function findValues(
  definitions: usize,
  repetitions: usize,
  slots: usize,
  filled: i32,
  depth: i32,
  defined: i32,
  itemFilled: i32,
  itemDepth: i32,
  count: usize,
  valid: usize,
  positions: usize,
): bool {
  let found: usize = 0;
  let items = 0;
  for (let at: usize = 0; at < slots << 2 && found <= count; at += 4) {
    const definition = load<i32>(definitions + at);
    const repetition = load<i32>(repetitions + at);
    // A slot that is no value is overwritten by the next.
    store<u8>(valid + found, u8(definition >= defined));
    store<i32>(positions + (found << 2), items);
    found += usize(definition >= filled) & usize(repetition <= depth);
    items += i32(definition >= itemFilled) & i32(repetition <= itemDepth);
  }
  store<i32>(positions + (count << 2), items);
  return found === count;
}

/** Writes -1 in each position whose row is null. */
export function markNulls(valid: usize, count: usize, positions: usize): void {
  for (let row: usize = 0; row < count; row++) {
    const at = positions + (row << 2);
    store<i32>(at, select(load<i32>(at), -1, load<u8>(valid + row)));
  }
}

/** Lists up to `most` items and their rows, from `row` on and without its first `given`. Counts them, and sets `PLACE`. */
export function pairUp(
  starts: usize,
  ends: usize,
  valid: usize,
  length: i32,
  row: i32,
  given: i32,
  most: i32,
  rows: usize,
  items: usize,
): i32 {
  let count = 0;
  for (; row < length; row++, given = 0) {
    const first = load<i32>(starts + (row << 2)) + given;
    const isNull = valid !== 0 && load<u8>(valid + row) === 0;
    const left = isNull ? 0 : load<i32>(ends + (row << 2)) - first;
    const taken = min(left, most - count);
    // Four at a time, and the first four regardless, as the lengths of short lists can't be predicted.
    let done = 0;
    do {
      v128.store(rows + ((count + done) << 2), i32x4.splat(row));
      v128.store(items + ((count + done) << 2), i32x4.add(i32x4.splat(first + done), i32x4(0, 1, 2, 3)));
      done += 4;
    } while (done < taken);
    count += taken;
    given += taken;
    if (taken < left) break;
  }
  store<i32>(PLACE, row);
  store<i32>(PLACE, given, 4);
  return count;
}

/** Lists the items of some lists, and replaces each list's end by where it ends among them, counting from `first`. */
export function listItems(starts: usize, ends: usize, count: usize, first: u32, items: usize): void {
  const fours = i32x4.splat(4);
  const steps = i32x4(0, 1, 2, 3);
  for (let at: usize = 0, end = first; at < count << 2; at += 4) {
    const length = load<u32>(ends + at) - load<u32>(starts + at);
    let four = i32x4.add(v128.load32_splat(starts + at), steps);
    let to = items;
    items += length << 2;
    do {
      v128.store(to, four);
      four = i32x4.add(four, fours);
      to += 16;
    } while (to < items);
    end += length;
    store<u32>(ends + at, end);
  }
}
