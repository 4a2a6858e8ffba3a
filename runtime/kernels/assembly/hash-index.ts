// AssemblyScript. A hash table of row keys, with linear probing.
//
// The keys lie in `stored` by id. A slot has an id plus 1, or 0, and then the key's hash, whose upper bits choose where
// probing starts. There are 2^(32 - shift) slots.
import { isLong, LENGTH_AT, TEXT_FIELD } from "./shared/row-key";

const SLOT_BYTES: usize = 8;
const HASH_AT: usize = 4;
/** What so many keys read stays in the first cache from one pass over them to the next. */
const STEP_KEYS: usize = 256;
const UNSETTLED = memory.data(4 * i32(STEP_KEYS), 16);
/** Loads whose results went nowhere would be optimized away. */
const SINK = memory.data(4, 4);

function homeOf(hash: u32, shift: u32): usize {
  return usize(hash >> shift) << 3;
}

function maskOf(shift: u32): usize {
  return homeOf(u32.MAX_VALUE, shift);
}

function sameWords(a: usize, b: usize, from: usize, to: usize): bool {
  let difference: u64 = 0;
  for (let at = from; at < to; at += 8) difference |= load<u64>(a + at) ^ load<u64>(b + at);
  return difference === 0;
}

function differsAt(a: usize, b: usize, at: usize): bool {
  return v128.any_true(v128.xor(v128.load(a + at), v128.load(b + at)));
}

function sameText(field: usize, other: usize): bool {
  if (!inline.always(differsAt(field, other, 0))) return true;
  if (!inline.always(isLong(field)) || load<u64>(field, 8) !== load<u64>(other, 8)) return false;
  if (load<u32>(field, LENGTH_AT) !== load<u32>(other, LENGTH_AT)) return false;
  const a = usize(load<u32>(field));
  const b = usize(load<u32>(other));
  const last = usize(load<u32>(field, LENGTH_AT)) - 16;
  for (let at: usize = 0; at < last; at += 16) if (inline.always(differsAt(a, b, at))) return false;
  return !inline.always(differsAt(a, b, last));
}

function sameBytes(a: usize, b: usize, stride: usize): bool {
  if (stride < 16) return stride === 0 || load<u64>(a) === load<u64>(b);
  const last = stride - 16;
  let difference = v128.xor(v128.load(a + last), v128.load(b + last));
  for (let at: usize = 0; at < last; at += 16) {
    difference = v128.or(difference, v128.xor(v128.load(a + at), v128.load(b + at)));
  }
  return !v128.any_true(difference);
}

function sameKey(a: usize, b: usize, stride: usize, textBytes: usize): bool {
  if (textBytes === 0) return inline.always(sameBytes(a, b, stride));
  for (let at: usize = 0; at < textBytes; at += TEXT_FIELD) if (!inline.always(sameText(a + at, b + at))) return false;
  return inline.always(sameWords(a, b, textBytes, stride));
}

// Keys are found in passes. The first ones have no branch on data, so their cache misses overlap, and they settle most
// keys that are stored already. The last probes for the others, whose memory is by then in the cache.

/** Writes the id in each key's first or second slot if that has its hash, and otherwise -1. */
function guessIds(slots: usize, shift: u32, size: u32, hashes: usize, count: usize, ids: usize): void {
  for (let row: usize = 0; row < count << 2; row += 4) {
    const hash = load<u32>(hashes + row);
    const home = slots + inline.always(homeOf(hash, shift));
    const slot = load<u64>(home + (usize(load<u32>(home, HASH_AT) !== hash) << 3));
    const id = u32(slot) - 1;
    // The slot after the last one holds anything.
    store<i32>(ids + row, id | ((i32(u32(slot >> 32) === hash) & i32(id < size)) - 1));
  }
}

/** The address of a stored key, or of the first for -1. */
function keyOf(stored: usize, stride: usize, id: i32): usize {
  return stored + usize(id & ~(id >> 31)) * stride;
}

function prefetchLongText(fields: usize, stride: usize, count: usize, ids: usize): void {
  let sum: u32 = 0;
  for (let row: usize = 0; row < count << 2; row += 4) {
    const id = load<i32>(ids + row);
    const field = inline.always(keyOf(fields, stride, id));
    const mask = -i32(inline.always(isLong(field))) & ~(id >> 31);
    const start = load<u32>(field);
    sum += load<u8>(start & mask) + load<u8>((start + load<u32>(field, LENGTH_AT) - 1) & mask);
  }
  store<u32>(SINK, sum);
}

/** Lists in `UNSETTLED` four times each row that has no id whose stored key has the very same bytes. Gives the list's end. */
function checkIds(stored: usize, stride: usize, keys: usize, count: usize, ids: usize): usize {
  let end = UNSETTLED;
  for (let row: usize = 0, key = keys; row < count << 2; row += 4, key += stride) {
    const id = load<i32>(ids + row);
    const other = inline.always(keyOf(stored, stride, id));
    store<u32>(end, row);
    end += 4 & ((i32(inline.always(sameBytes(key, other, stride))) - 1) | (id >> 31));
  }
  return end;
}

/** Checks the guessed ids, and resolves the keys that are left without one. */
function probeRest(
  slots: usize,
  shift: u32,
  stored: usize,
  size: i32,
  stride: usize,
  textBytes: usize,
  keys: usize,
  hashes: usize,
  count: usize,
  ids: usize,
  inserting: bool,
): i32 {
  const end = inline.always(checkIds(stored, stride, keys, count, ids));
  const mask = maskOf(shift);
  let nextId = size;
  for (let next = UNSETTLED; next < end; next += 4) {
    const row = usize(load<u32>(next));
    const key = keys + (row >> 2) * stride;
    const hash = load<u32>(hashes + row);
    let at = inline.always(homeOf(hash, shift));
    let id = load<i32>(slots + at) - 1;
    while (id >= 0) {
      const isLikely = load<u32>(slots + at, HASH_AT) === hash;
      if (isLikely && inline.always(sameKey(key, stored + usize(id) * stride, stride, textBytes))) break;
      at = (at + SLOT_BYTES) & mask;
      id = load<i32>(slots + at) - 1;
    }
    if (id < 0 && inserting) {
      id = nextId++;
      store<u64>(slots + at, (u64(hash) << 32) | u64(nextId));
      const target = stored + usize(id) * stride;
      // The next key's place, or the slack after the last, takes what is too much.
      if (stride === 8) store<u64>(target, load<u64>(key));
      else v128.store(target, v128.load(key));
      for (let word: usize = 16; word < stride; word += 16) v128.store(target + word, v128.load(key + word));
    }
    store<i32>(ids + row, id);
  }
  return nextId;
}

/**
 * Writes each key's id, and gives the new size. A new key is stored if `inserting`, and otherwise gives -1. `textBytes`
 * can be 0 if no text is long.
 */
export function probe(
  slots: usize,
  shift: u32,
  stored: usize,
  size: i32,
  stride: usize,
  textBytes: usize,
  keys: usize,
  hashes: usize,
  total: usize,
  ids: usize,
  inserting: bool,
): i32 {
  for (let done: usize = 0; done < total; done += STEP_KEYS) {
    const count = min(total - done, STEP_KEYS);
    guessIds(slots, shift, size, hashes, count, ids);
    for (let at: usize = 0; at < textBytes; at += TEXT_FIELD) prefetchLongText(stored + at, stride, count, ids);
    // The commonest keys get loops of their own, in which the sizes are constants.
    if (stride === 8)
      size = inline.always(probeRest(slots, shift, stored, size, 8, 0, keys, hashes, count, ids, inserting));
    else if (stride === 16 && textBytes === 0) {
      size = inline.always(probeRest(slots, shift, stored, size, 16, 0, keys, hashes, count, ids, inserting));
    } else size = probeRest(slots, shift, stored, size, stride, textBytes, keys, hashes, count, ids, inserting);
    keys += count * stride;
    hashes += count << 2;
    ids += count << 2;
  }
  return size;
}

function place(slots: usize, shift: u32, slot: u64): void {
  let at = inline.always(homeOf(u32(slot >> 32), shift));
  while (load<u32>(slots + at)) at = (at + SLOT_BYTES) & inline.always(maskOf(shift));
  store<u64>(slots + at, slot);
}

/** Gives slots to stored keys that have none, whose ids start at `firstId`. */
export function placeNew(slots: usize, shift: u32, hashes: usize, count: u32, firstId: u32): void {
  for (let i: u32 = 0; i < count; i++) {
    inline.always(place(slots, shift, (u64(load<u32>(hashes + (i << 2))) << 32) | u64(firstId + i + 1)));
  }
}

/** Moves slots to a larger table. They are nearly in order of hash, so this reads and writes almost in sequence. */
export function moveSlots(from: usize, count: usize, slots: usize, shift: u32): void {
  // Empty slots are first squeezed out, since a branch on them is mispredicted half of the time.
  let end = from;
  for (let at = from; at < from + (count << 3); at += SLOT_BYTES) {
    const slot = load<u64>(at);
    store<u64>(end, slot);
    end += usize(slot !== 0) << 3;
  }
  for (let at = from; at < end; at += SLOT_BYTES) inline.always(place(slots, shift, load<u64>(at)));
}
