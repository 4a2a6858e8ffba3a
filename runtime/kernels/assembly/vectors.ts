// AssemblyScript. Picks and copies the items of a column.

import { MAX_ROWS } from "./shared/batch";

export { MAX_ROWS };

const SLACK = 64;

/** Room for a batch of rows whose text is being copied. */
export const ENTRIES = memory.data(4 * MAX_ROWS + SLACK, 64);
export const STARTS = memory.data(4 * MAX_ROWS + SLACK, 64);
export const ENDS = memory.data(4 * MAX_ROWS + SLACK, 64);
export const VALID = memory.data(MAX_ROWS + SLACK, 64);

/** The rows of a batch in order, and as many zeros. Nothing writes to them. */
export const EVERY_ROW = memory.data(4 * MAX_ROWS + SLACK, 64);
export const ZEROS = memory.data(4 * MAX_ROWS + SLACK, 64);
for (let row = 0; row < MAX_ROWS; row++) store<i32>(EVERY_ROW + (row << 2), row);

/** What `measureText` found: the least start, and the greatest end. */
export const TEXT_SPAN = memory.data(8, 8);

/** Gives the total length of some entries, and sets `TEXT_SPAN`. */
export function measureText(starts: usize, ends: usize, count: usize): f64 {
  let leasts = i32x4.splat(i32.MAX_VALUE);
  let greatests = i32x4.splat(0);
  let totals = greatests;
  let at: usize = 0;
  for (; at + 16 <= count << 2; at += 16) {
    const lengths = i32x4.sub(v128.load(ends + at), v128.load(starts + at));
    leasts = i32x4.min_s(leasts, v128.load(starts + at));
    greatests = i32x4.max_s(greatests, v128.load(ends + at));
    totals = i64x2.add(totals, i64x2.add(i64x2.extend_low_i32x4_s(lengths), i64x2.extend_high_i32x4_s(lengths)));
  }
  leasts = i32x4.min_s(leasts, v128.shuffle<u64>(leasts, leasts, 1, 0));
  greatests = i32x4.max_s(greatests, v128.shuffle<u64>(greatests, greatests, 1, 0));
  let least = min(i32x4.extract_lane(leasts, 0), i32x4.extract_lane(leasts, 1));
  let greatest = max(i32x4.extract_lane(greatests, 0), i32x4.extract_lane(greatests, 1));
  let total = i64x2.extract_lane(totals, 0) + i64x2.extract_lane(totals, 1);
  for (; at < count << 2; at += 4) {
    const start = load<i32>(starts + at);
    const end = load<i32>(ends + at);
    least = min(least, start);
    greatest = max(greatest, end);
    total += end - start;
  }
  store<i32>(TEXT_SPAN, min(least, greatest));
  store<i32>(TEXT_SPAN, greatest, 4);
  return f64(total);
}

export function longestText(starts: usize, ends: usize, count: usize): i32 {
  let longest = 0;
  for (let at: usize = 0; at < count << 2; at += 4)
    longest = max(longest, load<i32>(ends + at) - load<i32>(starts + at));
  return longest;
}

/** Writes `source[rows[i]]`. A row of -1 gives the first item. */
function pickItems<Item>(source: usize, rows: usize, count: usize, target: usize): void {
  const size = sizeof<Item>();
  let i: usize = 0;
  // Four are read before any is written, so that their cache misses overlap.
  for (; i + 4 <= count; i += 4, target += 4 * size) {
    const four = i32x4.max_s(v128.load(rows + (i << 2)), i32x4.splat(0));
    const a = load<Item>(source + i32x4.extract_lane(four, 0) * size);
    const b = load<Item>(source + i32x4.extract_lane(four, 1) * size);
    const c = load<Item>(source + i32x4.extract_lane(four, 2) * size);
    const d = load<Item>(source + i32x4.extract_lane(four, 3) * size);
    store<Item>(target, a);
    store<Item>(target + size, b);
    store<Item>(target + 2 * size, c);
    store<Item>(target + 3 * size, d);
  }
  for (; i < count; i++, target += size)
    store<Item>(target, load<Item>(source + max(load<i32>(rows + (i << 2)), 0) * size));
}

export function pick8(source: usize, rows: usize, count: usize, target: usize): void {
  pickItems<u8>(source, rows, count, target);
}

export function pick32(source: usize, rows: usize, count: usize, target: usize): void {
  pickItems<u32>(source, rows, count, target);
}

export function pick64(source: usize, rows: usize, count: usize, target: usize): void {
  pickItems<u64>(source, rows, count, target);
}

/** The same for items of 1, 2, 4 or 8 bytes. */
export function pick(source: usize, size: usize, rows: usize, count: usize, target: usize): void {
  if (size === 8) pickItems<u64>(source, rows, count, target);
  else if (size === 4) pickItems<u32>(source, rows, count, target);
  else if (size === 2) pickItems<u16>(source, rows, count, target);
  else pickItems<u8>(source, rows, count, target);
}

/** Writes 0 for each row that is -1, and otherwise its byte of `valid`, or 1 if that address is 0. */
export function pickValidity(valid: usize, rows: usize, count: usize, target: usize): void {
  if (valid === 0) memory.fill(target, 1, count);
  else pick8(valid, rows, count, target);
  let i: usize = 0;
  for (; i + 8 <= count; i += 8) {
    const halves = i16x8.narrow_i32x4_s(v128.load(rows + (i << 2)), v128.load(rows + (i << 2), 16));
    const isAbsent = i8x16.lt_s(i8x16.narrow_i16x8_s(halves, halves), i8x16.splat(0));
    store<i64>(target + i, load<i64>(target + i) & ~i64x2.extract_lane(isAbsent, 0));
  }
  for (; i < count; i++) if (load<i32>(rows + (i << 2)) < 0) store<u8>(target + i, 0);
}

/** Writes `source[i] + addend`, but at least 0, for items of 32 bits. */
export function shiftWords(source: usize, count: usize, addend: i32, target: usize): void {
  for (let at: usize = 0; at < count << 2; at += 16) {
    v128.store(target + at, i32x4.max_s(i32x4.add(v128.load(source + at), i32x4.splat(addend)), i32x4.splat(0)));
  }
}

/**
 * Replaces each code by its item of `codeOf`. One whose item is -1 gets the next code from `known` on, and is listed in
 * `fresh`. Null rows get 0, and `valid` may be 0. Gives the number listed.
 */
export function recode(codes: usize, valid: usize, count: usize, codeOf: usize, known: i32, fresh: usize): i32 {
  let listed = 0;
  for (let row: usize = 0; row < count; row++, codes += 4) {
    let code = 0;
    if (!valid || load<u8>(valid + row)) {
      const entry = load<u32>(codes);
      code = load<i32>(codeOf + (entry << 2));
      if (code < 0) {
        code = known + listed;
        store<i32>(codeOf + (entry << 2), code);
        store<u32>(fresh + (listed++ << 2), entry);
      }
    }
    store<i32>(codes, code);
  }
  return listed;
}

/** Writes `first`, `first + step` and so on. */
export function countUp(first: u32, step: u32, count: usize, target: usize): void {
  const steps = i32x4.splat(4 * step);
  let four = i32x4.add(i32x4.splat(first), i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(step)));
  for (let at: usize = 0; at < count << 2; at += 16, four = i32x4.add(four, steps)) v128.store(target + at, four);
}

/** Makes the text of each null row empty. */
export function emptyNulls(valid: usize, starts: usize, ends: usize, count: usize): void {
  for (let i: usize = 0; i < count; i++) {
    const at = i << 2;
    store<i32>(ends + at, select(load<i32>(ends + at), load<i32>(starts + at), load<u8>(valid + i)));
  }
}

/** From this length, the engine's own copy is faster. */
const LONG_TEXT: usize = 256;
const LINES_AHEAD: usize = 16;
const TOUCHED = memory.data(4, 4);

function copyRun(to: usize, from: usize, length: usize): void {
  v128.store(to, v128.load(from));
  v128.store(to, v128.load(from, 16), 16);
  if (length >= LONG_TEXT) memory.copy(to, from, length);
  else {
    for (let done: usize = 32; done < length; done += 32) {
      v128.store(to + done, v128.load(from + done));
      v128.store(to + done, v128.load(from + done, 16), 16);
    }
  }
}

/** Whether each of `LINES_AHEAD` entries ends where the next starts. */
function areAdjacent(starts: usize, ends: usize): bool {
  let gaps = i32x4.splat(0);
  for (let at: usize = 0; at < LINES_AHEAD << 2; at += 16) {
    gaps = v128.or(gaps, v128.xor(v128.load(starts + at, 4), v128.load(ends + at)));
  }
  return !v128.any_true(gaps);
}

/** Lays entries end to end at `target + used`, and writes where each ends to `offsets`. */
export function copyText(
  bytes: usize,
  starts: usize,
  ends: usize,
  count: usize,
  target: usize,
  used: usize,
  offsets: usize,
): void {
  for (let first: usize = 0; first < count; first += LINES_AHEAD) {
    const end = min(first + LINES_AHEAD, count) << 2;
    if (first + LINES_AHEAD < count && inline.always(areAdjacent(starts + (first << 2), ends + (first << 2)))) {
      const start: usize = load<u32>(starts + (first << 2));
      const length = usize(load<u32>(ends + end - 4)) - start;
      inline.always(copyRun(target + used, bytes + start, length));
      shiftWords(ends + (first << 2), LINES_AHEAD, used - start, offsets + (first << 2));
      used += length;
      continue;
    }
    // Reading a byte of several first, with no branch between, lets their cache misses overlap.
    let touched: u32 = 0;
    for (let at = first << 2; at < end; at += 4) touched |= load<u8>(bytes + load<u32>(starts + at));
    store<u32>(TOUCHED, touched);
    for (let at = first << 2; at < end; at += 4) {
      const start: usize = load<u32>(starts + at);
      const length = usize(load<u32>(ends + at)) - start;
      inline.always(copyRun(target + used, bytes + start, length));
      used += length;
      store<u32>(offsets + at, used);
    }
  }
}

const FEW_SHARDS: usize = 4;

/** Lists rows by shard in `order`, each shard's in turn, and writes where each shard's rows end in `ends`. */
export function orderByShard(shards: usize, length: usize, count: usize, ends: usize, order: usize): void {
  if (count <= FEW_SHARDS) {
    // A pass for each shard has no store that the next row must wait for.
    let listed: usize = 0;
    for (let shard: u32 = 0; shard < u32(count); shard++) {
      for (let row: usize = 0; row < length; row++) {
        store<u32>(order + (listed << 2), row);
        listed += usize(load<u32>(shards + (row << 2)) === shard);
      }
      store<u32>(ends + (shard << 2), listed);
    }
    return;
  }
  // Four rows' shards are read before any counter is written, as some processors won't read past a write of unknown address.
  const whole = length & ~3;
  memory.fill(ends, 0, count << 2);
  for (let row: usize = 0; row < whole; row += 4) {
    const four = v128.load(shards + (row << 2));
    inline.always(advance(ends, i32x4.extract_lane(four, 0)));
    inline.always(advance(ends, i32x4.extract_lane(four, 1)));
    inline.always(advance(ends, i32x4.extract_lane(four, 2)));
    inline.always(advance(ends, i32x4.extract_lane(four, 3)));
  }
  for (let row = whole; row < length; row++) advance(ends, load<u32>(shards + (row << 2)));
  for (let at: usize = 0, start: u32 = 0; at < count << 2; at += 4) {
    const size = load<u32>(ends + at);
    store<u32>(ends + at, start);
    start += size;
  }
  for (let row: usize = 0; row < whole; row += 4) {
    const four = v128.load(shards + (row << 2));
    const a = inline.always(advance(ends, i32x4.extract_lane(four, 0)));
    const b = inline.always(advance(ends, i32x4.extract_lane(four, 1)));
    const c = inline.always(advance(ends, i32x4.extract_lane(four, 2)));
    const d = inline.always(advance(ends, i32x4.extract_lane(four, 3)));
    store<u32>(order + (a << 2), row);
    store<u32>(order + (b << 2), row + 1);
    store<u32>(order + (c << 2), row + 2);
    store<u32>(order + (d << 2), row + 3);
  }
  for (let row = whole; row < length; row++)
    store<u32>(order + (advance(ends, load<u32>(shards + (row << 2))) << 2), row);
}

/** Adds 1 to a counter, and gives what it was. */
function advance(counters: usize, index: usize): usize {
  const count = load<u32>(counters + (index << 2));
  store<u32>(counters + (index << 2), count + 1);
  return count;
}
