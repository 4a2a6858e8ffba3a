// AssemblyScript. Lists the values of a structure in Thrift's compact protocol on a tape, from which any can be read
// without making objects of the rest.
//
// An entry is three words. The first is the field's number times 16, plus its type. The others are an integer's halves,
// the offset and length of some bytes, or for a structure, list or map the entry after its members and their number.

export const ENTRY_WORDS = 3;
export const TRUE: u32 = 1;
export const FALSE: u32 = 2;
export const BYTE: u32 = 3;
export const I64: u32 = 6;
export const BINARY: u32 = 8;
export const LIST: u32 = 9;
/** Its keys and values differ in type, so it never passes for a list. */
export const MAP: u32 = 11;
export const STRUCT: u32 = 12;
/** Not one of Thrift's: a structure whose entry is that of its bytes, and whose members aren't listed. */
export const UNLISTED: u32 = 14;
const STOP: u32 = 0;
const DOUBLE: u32 = 7;
const SET: u32 = 10;
const UUID: u32 = 13;

export const MALFORMED = -1;
export const TAPE_FULL = -2;
/** The entries that `parse` wrote. */
export const ENTRY_COUNT = memory.data(4, 4);

const ENTRY_BYTES: usize = 4 * ENTRY_WORDS;
const MAX_DEPTH = 64;

let first: usize = 0;
let cursor: usize = 0;
let limit: usize = 0;
let entries: usize = 0;
let room: usize = 0;
let unlistedDepth = 0;
let failure = 0;

function byte(): u32 {
  if (cursor < limit) return load<u8>(cursor++);
  failure = MALFORMED;
  return 0;
}

function varint(): u64 {
  let value: u64 = 0;
  for (let shift: u64 = 0; shift < 64; shift += 7) {
    const next = inline.always(byte());
    value |= u64(next & 0x7f) << shift;
    if (next < 0x80) return value;
  }
  failure = MALFORMED;
  return 0;
}

function zigzag(): u64 {
  const folded = varint();
  return (folded >> 1) ^ (0 - (folded & 1));
}

function readBytes(entry: usize, length: u64): void {
  if (length > u64(limit - cursor)) failure = MALFORMED;
  store<u32>(entry, cursor - first, 4);
  store<u32>(entry, u32(length), 8);
  if (failure === 0) cursor += usize(length);
}

function readFields(tape: usize, depth: i32): u32 {
  let count: u32 = 0;
  for (let id: u32 = 0; failure === 0; count++) {
    const header = inline.always(byte());
    if ((header & 15) === STOP) break;
    id = header >> 4 ? id + (header >> 4) : u32(zigzag());
    readValue(tape, id & 0xffff, header & 15, depth);
  }
  return count;
}

/** Booleans take a byte here, where a field has its own in its type. */
function readItem(tape: usize, type: u32, depth: i32): void {
  if (type !== TRUE && type !== FALSE) readValue(tape, 0, type, depth);
  else readValue(tape, 0, byte() === TRUE ? TRUE : FALSE, depth);
}

function readItems(tape: usize, depth: i32): u32 {
  const header = byte();
  const count = header >> 4 === 15 ? varint() : u64(header >> 4);
  for (let item: u64 = 0; item < count && failure === 0; item++) readItem(tape, header & 15, depth);
  return u32(count);
}

function readPairs(tape: usize, depth: i32): u32 {
  const count = varint();
  const types: u32 = count > 0 ? byte() : 0;
  for (let pair: u64 = 0; pair < count && failure === 0; pair++) {
    readItem(tape, types >> 4, depth);
    readItem(tape, types & 15, depth);
  }
  return u32(2 * count);
}

function skipFields(tape: usize, entry: usize, id: u32, depth: i32): void {
  const start = cursor;
  const listed = entries;
  readFields(tape, depth + 1);
  entries = listed;
  store<u32>(entry, (id << 4) | UNLISTED);
  store<u32>(entry, start - first, 4);
  store<u32>(entry, cursor - start, 8);
}

function readValue(tape: usize, id: u32, type: u32, depth: i32): void {
  if (entries === room) failure = TAPE_FULL;
  if (depth > MAX_DEPTH || type === STOP || type > UUID) failure = MALFORMED;
  if (failure !== 0) return;
  const entry = tape + ENTRY_BYTES * entries++;
  store<u32>(entry, (id << 4) | (type === SET ? LIST : type));
  if (type <= FALSE) return;
  if (type === BYTE) store<i64>(entry, i8(byte()), 4);
  else if (type <= I64) store<u64>(entry, zigzag(), 4);
  else if (type === BINARY) readBytes(entry, varint());
  else if (type === DOUBLE || type === UUID) readBytes(entry, type === DOUBLE ? 8 : 16);
  else if (type === STRUCT && depth === unlistedDepth) skipFields(tape, entry, id, depth);
  else {
    if (type === STRUCT) store<u32>(entry, readFields(tape, depth + 1), 8);
    else store<u32>(entry, type === MAP ? readPairs(tape, depth + 1) : readItems(tape, depth + 1), 8);
    store<u32>(entry, entries, 4);
  }
}

/**
 * Lists the structure at the start of some bytes on a tape with room for `capacity` entries, and gives its length. If it
 * `isShallow`, the structures in its lists are only checked.
 */
export function parse(bytes: usize, length: usize, tape: usize, capacity: usize, isShallow: bool): i32 {
  unlistedDepth = isShallow ? 2 : -1;
  first = bytes;
  cursor = bytes;
  limit = bytes + length;
  entries = 0;
  room = capacity;
  failure = 0;
  readValue(tape, 0, STRUCT, 0);
  store<u32>(ENTRY_COUNT, entries);
  return failure !== 0 ? failure : i32(cursor - bytes);
}
