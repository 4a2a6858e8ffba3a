// AssemblyScript. Packs columns into row keys, hashes those, and unpacks them. `shared/row-key.ts` describes the form.
//
// Each function of a column takes the address of its field in the first key, and `stride`, the size of a key.

import { HAS_NULLS, HAS_UNSAFE_INTEGERS } from "./findings";
import { copyText, isLong, LENGTH_AT, LONG_TAG, MAX_SHORT_TEXT, NULL_TAG, TAG_AT, TEXT_FIELD } from "./shared/row-key";

/** As a float this is -0, which is packed as 0. The one integer that it could be mistaken for has an upper word. */
const NULL_WORD = i64.MIN_VALUE;
const NAN_WORD: i64 = i64(0x7ff8) << 48;
const INFINITY_WORD: i64 = i64(0x7ff0) << 48;
const MAX_SAFE: i64 = (i64(1) << 53) - 1;

// The primes are those of xxHash64.
const PRIME_1: u64 = (u64(0x9e3779b1) << 32) | 0x85ebca87;
const PRIME_2: u64 = (u64(0xc2b2ae3d) << 32) | 0x27d4eb4f;
const PRIME_3: u64 = (u64(0x165667b1) << 32) | 0x9e3779f9;

/** Sixteen bytes from `16 - n` on keep the first `n` of a vector. */
const PREFIX_MASKS = memory.data<i64>([-1, -1, 0, 0]);

/** A product's upper half is its well mixed one, so it is folded into the lower for the next product to spread. */
function round(hash: u64, word: u64): u64 {
  const product = (hash ^ word) * PRIME_1;
  return product ^ (product >> 32);
}

/** The upper bits of the result depend on all of the input. With one product fewer, the hashes of two seeds are related. */
function avalanche(hash: u64): u64 {
  return inline.always(round(hash, 0)) * PRIME_3;
}

function hashLongText(start: usize, length: usize): u64 {
  const last = start + length - 16;
  let even = u64(length) * PRIME_2;
  let odd = PRIME_3;
  for (let at = start; at < last; at += 16) {
    even = inline.always(round(even, load<u64>(at)));
    odd = inline.always(round(odd, load<u64>(at, 8)));
  }
  even = inline.always(round(even, load<u64>(last)));
  odd = inline.always(round(odd, load<u64>(last, 8)));
  return inline.always(avalanche(even + rotl<u64>(odd, 27)));
}

/** The fields of long texts point into `bytes`. Tells whether there are any. */
export function packText(bytes: usize, starts: usize, ends: usize, count: usize, field: usize, stride: usize): bool {
  let hasLong = false;
  for (let at: usize = 0; at < count << 2; at += 4, field += stride) {
    const start = bytes + load<u32>(starts + at);
    const length = load<u32>(ends + at) - load<u32>(starts + at);
    if (length <= MAX_SHORT_TEXT) {
      v128.store(field, v128.and(v128.load(start), v128.load(PREFIX_MASKS + 16 - length)));
      store<u8>(field, length, TAG_AT);
    } else {
      store<u32>(field, start);
      store<u32>(field, length, LENGTH_AT);
      store<u64>(field, (inline.always(hashLongText(start, length)) >> 8) | (u64(LONG_TAG) << 56), 8);
      hasLong = true;
    }
  }
  return hasLong;
}

export function packNullText(valid: usize, count: usize, field: usize, stride: usize): void {
  for (let row: usize = 0; row < count; row++, field += stride) {
    if (load<u8>(valid + row)) continue;
    store<u64>(field, 0);
    store<u64>(field, u64(NULL_TAG) << 56, 8);
  }
}

export function packFloats(values: usize, count: usize, field: usize, stride: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8, field += stride) {
    // NaN has many bit patterns, and adding 0 turns -0 into 0.
    const word = reinterpret<i64>(load<f64>(values + at) + 0);
    store<i64>(field, (word & i64.MAX_VALUE) > INFINITY_WORD ? NAN_WORD : word);
  }
}

/** For doubles that are safe integers. */
export function packSafeIntegers(values: usize, count: usize, field: usize, stride: usize): void {
  for (let at: usize = 0; at < count << 3; at += 8, field += stride) store<i64>(field, i64(load<f64>(values + at)));
}

/** Tells whether some integer looks like null. */
export function packIntegers(low: usize, count: usize, field: usize, stride: usize): bool {
  let looksNull = 0;
  for (let at: usize = 0; at < count << 3; at += 8, field += stride) {
    const word = load<i64>(low + at);
    looksNull |= i32(word === NULL_WORD);
    store<i64>(field, word);
  }
  return looksNull !== 0;
}

/** An upper word is 0 for null, and for any integer that its lower word tells from all others. Any address may be 0. */
export function packUpperWords(low: usize, high: usize, valid: usize, count: usize, field: usize, stride: usize): void {
  for (let row: usize = 0; row < count; row++, field += stride) {
    let upper: i64 = 0;
    if (low && (!valid || load<u8>(valid + row))) {
      const word = load<i64>(low + (row << 3));
      if (high) upper = load<i64>(high + (row << 3)) - (word >> 63);
      if (word === NULL_WORD) upper ^= NULL_WORD;
    }
    store<i64>(field, upper);
  }
}

export function packNullNumbers(valid: usize, count: usize, field: usize, stride: usize): void {
  for (let row: usize = 0; row < count; row++, field += stride) {
    store<i64>(field, select<i64>(load<i64>(field), NULL_WORD, load<u8>(valid + row)));
  }
}

/**
 * Writes 32 bits for each key. Its texts end at `textBytes`, and its upper words start at `upperAt`. Those count only
 * where they aren't 0, so a key has one hash with or without them.
 */
export function hash(
  keys: usize,
  count: usize,
  stride: usize,
  textBytes: usize,
  upperAt: usize,
  seed: u32,
  hashes: usize,
): void {
  const start = u64(seed) * PRIME_2;
  const end = hashes + (count << 2);
  if (stride === 8) {
    for (let to = hashes; to < end; to += 4, keys += 8) {
      store<u32>(to, u32(inline.always(avalanche(inline.always(round(start, load<u64>(keys))))) >> 32));
    }
    return;
  }
  if (stride === 16 && upperAt === 16) {
    for (let to = hashes; to < end; to += 4, keys += 16) {
      const isPointer = i32(textBytes !== 0) & i32(inline.always(isLong(keys)));
      const state = inline.always(round(start, select<u64>(0, load<u64>(keys), isPointer)));
      store<u32>(to, u32(inline.always(avalanche(inline.always(round(state, load<u64>(keys, 8))))) >> 32));
    }
    return;
  }
  for (let to = hashes; to < end; to += 4, keys += stride) {
    let state = start;
    let at: usize = 0;
    for (; at < textBytes; at += TEXT_FIELD) {
      state = inline.always(round(state, select<u64>(0, load<u64>(keys + at), inline.always(isLong(keys + at)))));
      state = inline.always(round(state, load<u64>(keys + at, 8)));
    }
    for (; at < upperAt; at += 8) state = inline.always(round(state, load<u64>(keys + at)));
    for (; at < stride; at += 8) if (load<u64>(keys + at)) state = round(state, load<u64>(keys + at));
    store<u32>(to, u32(inline.always(avalanche(state)) >> 32));
  }
}

/** Replaces each hash by its shard, which its upper bits choose. */
export function shardHashes(hashes: usize, count: usize, shards: u32): void {
  for (let at = hashes; at < hashes + (count << 2); at += 4) {
    store<u32>(at, u32((u64(load<u32>(at)) * shards) >> 32));
  }
}

/** Copies keys to where they have more room, which is left as it is. */
export function widen(keys: usize, count: usize, stride: usize, target: usize, targetStride: usize): void {
  for (let row: usize = 0; row < count; row++, keys += stride, target += targetStride) {
    for (let at: usize = 0; at < stride; at += 8) store<u64>(target + at, load<u64>(keys + at));
  }
}

/** The bytes of the long texts, and with `countsShort` of all. */
export function measureText(field: usize, stride: usize, count: usize, countsShort: bool): f64 {
  const shortMask = countsShort ? MAX_SHORT_TEXT : 0;
  let total: u64 = 0;
  for (let row: usize = 0; row < count; row++, field += stride) {
    const short = load<u8>(field, TAG_AT) & shortMask;
    total += select<u32>(load<u32>(field, LENGTH_AT), short, inline.always(isLong(field)));
  }
  return f64(total);
}

/** Copies the long texts to `target`, and points their fields at the copies. */
export function moveLongText(field: usize, stride: usize, count: usize, target: usize): void {
  for (let row: usize = 0; row < count; row++, field += stride) {
    if (!inline.always(isLong(field))) continue;
    const length = load<u32>(field, LENGTH_AT);
    inline.always(copyText(target, load<u32>(field), length));
    store<u32>(field, target);
    target += length;
  }
}

/** Writes the texts end to end, with `count + 1` offsets. */
export function unpackText(field: usize, stride: usize, count: usize, bytes: usize, offsets: usize, valid: usize): i32 {
  let used: u32 = 0;
  let found = 0;
  store<u32>(offsets, 0);
  for (let row: usize = 0; row < count; row++, field += stride) {
    const tag = u32(load<u8>(field, TAG_AT));
    if (tag === LONG_TAG) {
      const length = load<u32>(field, LENGTH_AT);
      inline.always(copyText(bytes + used, load<u32>(field), length));
      used += length;
    } else {
      v128.store(bytes + used, v128.load(field));
      used += tag & MAX_SHORT_TEXT;
    }
    store<u32>(offsets + (row << 2), used, 4);
    store<u8>(valid + row, tag !== NULL_TAG);
    found |= i32(tag === NULL_TAG);
  }
  return found;
}

export function unpackFloats(field: usize, stride: usize, count: usize, values: usize, valid: usize): i32 {
  let found = 0;
  for (let row: usize = 0; row < count; row++, field += stride) {
    const word = load<i64>(field);
    store<i64>(values + (row << 3), word);
    store<u8>(valid + row, word !== NULL_WORD);
    found |= i32(word === NULL_WORD);
  }
  return found;
}

/** Reads only the lower words. */
export function unpackIntegers(
  field: usize,
  stride: usize,
  count: usize,
  values: usize,
  low: usize,
  valid: usize,
): i32 {
  let found = 0;
  for (let row: usize = 0; row < count; row++, field += stride) {
    const isNull = load<i64>(field) === NULL_WORD;
    const word = select<i64>(0, load<i64>(field), isNull);
    store<f64>(values + (row << 3), f64(word));
    store<i64>(low + (row << 3), word);
    store<u8>(valid + row, !isNull);
    found |= (i32(isNull) * HAS_NULLS) | (i32(u64(word + MAX_SAFE) > u64(2 * MAX_SAFE)) * HAS_UNSAFE_INTEGERS);
  }
  return found;
}
