// AssemblyScript. A HyperLogLog sketch for each group. It lists its first codes, so that small groups are small and all but exact.
//
// A value's code is 24 bits of one hash, whose top 14 choose a register, and then in 6 bits a rank from another. A group's
// header has an offset in the pool, the bytes there, and how many codes they list. They are a hash table of codes, or else
// the registers.
import { rowAt } from "./shared/slots";

export const REGISTERS = 16384;
/** What a group takes to grow through all its sizes. */
export const GROWTH_BYTES: u32 = 2 * REGISTERS;
export const MAX_RANK = 33;
export const HEADER_WORDS = 3;
const SIZE_AT: usize = 4;
const COUNT_AT: usize = 8;
const RANK_BITS = 6;
const RANK_MASK = 63;
const REGISTER_SHIFT = 16;
/** A table is at most half full, and grows fourfold: from 2 codes to 512, and then to the size of the registers. */
const LEAST_BYTES: u32 = 16;

/** The pool's address, its size, and the bytes in use. */
export const POOL = memory.data(12, 4);
/** How many registers have each rank. */
export const RANK_COUNTS = memory.data(4 * (RANK_MASK + 1), 16);

function headerOf(headers: usize, group: u32): usize {
  return headers + 4 * HEADER_WORDS * group;
}

function contentOf(header: usize): usize {
  return load<u32>(POOL) + load<u32>(header);
}

function hasRegisters(header: usize): bool {
  return load<u32>(header, SIZE_AT) === REGISTERS;
}

function hasRoom(): bool {
  return load<u32>(POOL, 4) - load<u32>(POOL, 8) >= GROWTH_BYTES;
}

function raise(registers: usize, code: u32): void {
  const register = registers + (code >> REGISTER_SHIFT);
  store<u8>(register, max<u32>(load<u8>(register), code & RANK_MASK));
}

function grow(header: usize, bytes: u32): void {
  const old = contentOf(header);
  const end = old + load<u32>(header, SIZE_AT);
  store<u32>(header, load<u32>(POOL, 8));
  store<u32>(header, bytes, SIZE_AT);
  store<u32>(header, 0, COUNT_AT);
  store<u32>(POOL, load<u32>(POOL, 8) + bytes, 8);
  memory.fill(contentOf(header), 0, bytes);
  for (let at = old; at < end; at += 4) if (load<u32>(at)) add(header, load<u32>(at));
}

function add(header: usize, code: u32): void {
  if (load<u32>(header, SIZE_AT) === 0) grow(header, LEAST_BYTES);
  const content = inline.always(contentOf(header));
  const bytes = load<u32>(header, SIZE_AT);
  if (bytes === REGISTERS) {
    raise(content, code);
    return;
  }
  let at = ((code >> RANK_BITS) << 2) & (bytes - 1);
  for (; load<u32>(content + at) !== 0; at = (at + 4) & (bytes - 1)) if (load<u32>(content + at) === code) return;
  if (8 * load<u32>(header, COUNT_AT) === bytes) {
    grow(header, 4 * bytes);
    add(header, code);
    return;
  }
  store<u32>(content + at, code);
  store<u32>(header, load<u32>(header, COUNT_AT) + 1, COUNT_AT);
}

/** Adds the listed rows from `first` on, given their two hashes. Gives where it stopped for want of room, or `count`. */
export function update(
  headers: usize,
  groups: usize,
  rows: usize,
  count: usize,
  places: usize,
  ranks: usize,
  first: usize,
): i32 {
  for (let i = first; i < count; i++) {
    const at = inline.always(rowAt(rows, i)) << 2;
    const header = inline.always(headerOf(headers, load<u32>(groups + at)));
    const code = ((load<u32>(places + at) >> 8) << RANK_BITS) | (clz(load<u32>(ranks + at)) + 1);
    if (load<u32>(header, SIZE_AT) === REGISTERS) inline.always(raise(inline.always(contentOf(header)), code));
    else if (hasRoom()) add(header, code);
    else return i32(i);
  }
  return i32(count);
}

/** The same for sketches that `save` wrote. */
export function merge(
  headers: usize,
  groups: usize,
  count: usize,
  bytes: usize,
  starts: usize,
  ends: usize,
  first: usize,
): i32 {
  for (let row = first; row < count; row++) {
    if (!hasRoom()) return i32(row);
    const header = headerOf(headers, load<u32>(groups + (row << 2)));
    const start = bytes + load<u32>(starts + (row << 2));
    const end = bytes + load<u32>(ends + (row << 2));
    if (end - start < usize(REGISTERS)) {
      for (let at = start; at < end; at += 4) add(header, load<u32>(at));
      continue;
    }
    if (!hasRegisters(header)) grow(header, REGISTERS);
    for (let from = start, to = contentOf(header); from < start + REGISTERS; from += 16, to += 16)
      v128.store(to, i8x16.max_u(v128.load(to), v128.load(from)));
  }
  return i32(count);
}

/** Writes each group's codes or registers end to end, with `count + 1` offsets. They take no more than they do in the pool. */
export function save(headers: usize, count: u32, bytes: usize, offsets: usize): void {
  let to = bytes;
  store<u32>(offsets, 0);
  for (let group: u32 = 0; group < count; group++) {
    const header = headerOf(headers, group);
    const start = contentOf(header);
    if (hasRegisters(header)) {
      memory.copy(to, start, REGISTERS);
      to += REGISTERS;
    } else {
      for (let at = start; at < start + load<u32>(header, SIZE_AT); at += 4) {
        store<u32>(to, load<u32>(at));
        to += usize(load<u32>(at) !== 0) << 2;
      }
    }
    store<u32>(offsets + (group << 2), to - bytes, 4);
  }
}

/** The bytes that some groups have in the pool. */
export function measure(headers: usize, count: u32): f64 {
  let bytes: f64 = 0;
  for (let group: u32 = 0; group < count; group++) bytes += f64(load<u32>(headerOf(headers, group), SIZE_AT));
  return bytes;
}

/** Gives how many codes a group lists; or -1 if it has registers, and then sets `RANK_COUNTS`. */
export function summarize(headers: usize, group: u32): i32 {
  const header = headerOf(headers, group);
  if (!hasRegisters(header)) return load<i32>(header, COUNT_AT);
  memory.fill(RANK_COUNTS, 0, 4 * (RANK_MASK + 1));
  for (let at = contentOf(header), end = at + REGISTERS; at < end; at++) {
    const counter = RANK_COUNTS + ((usize(load<u8>(at)) & RANK_MASK) << 2);
    store<u32>(counter, load<u32>(counter) + 1);
  }
  return -1;
}
