// AssemblyScript. Finds the fields of a run of CSV rows, 64 bytes at a time, then the cells of one column at a time.
// Positions count from the text's start. The text has a line end before its limit, and a zero there.
import { MAX_ROWS } from "./shared/batch";
import {
  afterLineEnd,
  bitsOf,
  byteAt,
  CR,
  ESCAPED_CELL,
  holdsByte,
  isLineEnd,
  LF,
  LOWER_CASE,
  NULL_CELL,
  PLAIN_CELL,
  repeated,
  runningParity,
  SPACE,
  TAB,
  ZERO,
} from "./shared/characters";

/** More than the widest row has. */
const MAX_FIELDS = 1 << 17;
/** The positions of a run's fields stay in the processor's cache, unless one row has more. */
const RUN_FIELDS = 20 << 10;

/** For each row, and then for the one after the last. */
export const ROW_STARTS = memory.data(4 * MAX_ROWS + 4, 16);
/** For each field of each row, the position of the separator or line end after it. */
const FIELD_ENDS = memory.data(4 * MAX_FIELDS, 16);

/** The start and end of one field. */
const SPAN = memory.data(8, 4);

/** As a separator: any run of spaces and tabs. */
export const ALIGNED = -2;

/** The rules for lines, as bits. Without them, a short row ends the run and blank lines are passed over. */
export const PADS_SHORT_ROWS = 1;
export const TAKES_BLANK_LINES = 2;
export const STOPS_AT_BLANK_LINES = 4;
export const STOPS_AT_QUOTED_LINE_ENDS = 8;

/** The letters that stand for controls after an escape, each followed by its control. */
const CONTROLS = memory.data<u8>([0x30, 0, 0x62, 8, 0x6e, 10, 0x72, 13, 0x74, 9, 0x5a, 26]);
const CONTROL_BYTES = 12;
/** After an escape, and alone in a field, it stands for null. */
const LETTER_N = 0x4e;
/** A cell with escapes and no quotes around it, in which a quote is not doubled. */
const BARE_ESCAPED_CELL: u8 = ESCAPED_CELL + 1;

let runText: usize = 0;
let runWidth = 0;
let separator = 0;
let quote = 0;
let escapeByte = 0;
/** A line is not taken if its first bytes, under the mask, are these. */
let mark: u32 = 0;
let markMask: u32 = 0;
let rules = 0;
/** The mark's first byte is somewhere in the last regular rows. */
let mayHaveMarks = false;
/** Some field of the run may be in quotes. */
let hasQuotes = false;
/** Some field of the run may hold a doubled quote or an escape. */
let hasEscapes = false;

function rowStart(row: i32): i32 {
  return load<i32>(row << 2, ROW_STARTS);
}

/** A bit for each of 64 bytes that equals `wanted`. */
function matches(a: v128, b: v128, c: v128, d: v128, wanted: v128): u64 {
  return inline.always(bitsOf(i8x16.eq(a, wanted), i8x16.eq(b, wanted), i8x16.eq(c, wanted), i8x16.eq(d, wanted)));
}

function holds(a: v128, b: v128, c: v128, d: v128, wanted: v128): v128 {
  return v128.or(v128.or(i8x16.eq(a, wanted), i8x16.eq(b, wanted)), v128.or(i8x16.eq(c, wanted), i8x16.eq(d, wanted)));
}

/** Stores the positions of the four lowest bits, and gives the others. Too many cost less than a branch for each. */
function storeFour(bits: u64, at: i32, slot: i32): u64 {
  let rest = bits;
  store<i32>(slot, at + i32(ctz(rest)), FIELD_ENDS);
  rest &= rest - 1;
  store<i32>(slot, at + i32(ctz(rest)), FIELD_ENDS + 4);
  rest &= rest - 1;
  store<i32>(slot, at + i32(ctz(rest)), FIELD_ENDS + 8);
  rest &= rest - 1;
  store<i32>(slot, at + i32(ctz(rest)), FIELD_ENDS + 12);
  return rest & (rest - 1);
}

/** What the byte before a block was, as bits. */
const WAS_CR = 1;
const WAS_CLOSING_QUOTE = 2;
const WAS_INSIDE_QUOTES = 4;
/** Always set if there are escapes, which keeps the search for them out of other files' way. */
const MAY_ESCAPE = 8;

/** Adds rows for as long as they have the right width, and their quotes are only around whole fields. */
function addRegularRows(first: i32, most: i32, limit: i32): i32 {
  const text = runText;
  const width = runWidth;
  const separators = i8x16.splat(i8(separator));
  const quotes = i8x16.splat(i8(quote));
  const markStarts = i8x16.splat(i8(mark));
  // With these bits set, a quote and a mark's first byte are the same, so that one comparison finds both.
  const differing = i8x16.splat(i8(quote < 0 || markMask === 0 ? 0 : quote ^ mark));
  const suspects = v128.or(quote < 0 ? markStarts : quotes, differing);
  const returns = repeated(CR);
  const feeds = repeated(LF);
  const from = rowStart(first);
  let rows = first;
  let start = from;
  let fields = rows * width;
  /** The number of fields once the row is whole. */
  let due = fields + width;
  let before = escapeByte < 0 ? 0 : MAY_ESCAPE;
  for (let at = from; at < limit && fields < due; at += 64) {
    const a = v128.load(text + at);
    const b = v128.load(text + at, 16);
    const c = v128.load(text + at, 32);
    const d = v128.load(text + at, 48);
    let lineEnds = inline.always(matches(a, b, c, d, feeds));
    let stops = inline.always(matches(a, b, c, d, separators)) | lineEnds;
    const quotesOrMarks = inline.always(
      holds(v128.or(a, differing), v128.or(b, differing), v128.or(c, differing), v128.or(d, differing), suspects),
    );
    const rare = v128.or(quotesOrMarks, inline.always(holds(a, b, c, d, returns)));
    let hasStrays = false;
    if ((before | i32(v128.any_true(rare))) !== 0) {
      if (v128.any_true(inline.always(holds(a, b, c, d, markStarts)))) mayHaveMarks = true;
      const crs = inline.always(matches(a, b, c, d, returns));
      const marks = quote < 0 ? 0 : inline.always(matches(a, b, c, d, quotes));
      const breaks = stops | crs;
      stops = breaks & ~(lineEnds & ((crs << 1) | u64(before & WAS_CR)));
      let after = (i32(crs >> 63) * WAS_CR) | (before & MAY_ESCAPE);
      if ((marks | u64(before & ~WAS_CR)) !== 0) {
        hasQuotes = true;
        const inside = inline.always(runningParity(marks)) ^ u64(-i64((before & WAS_INSIDE_QUOTES) !== 0));
        const closing = marks & ~inside;
        const afterClosing = (closing << 1) | u64((before & WAS_CLOSING_QUOTE) !== 0);
        const previous = at === from ? LF : byteAt(text + at - 1);
        const afterBreak =
          (breaks << 1) | u64(i32(previous === separator) | i32(previous === LF) | i32(previous === CR));
        let strays = (marks & inside & ~(afterBreak | afterClosing)) | (afterClosing & ~(breaks | marks));
        if (rules & STOPS_AT_QUOTED_LINE_ENDS) strays |= (lineEnds | crs) & inside;
        if (before & MAY_ESCAPE) strays |= inline.always(matches(a, b, c, d, repeated(escapeByte)));
        if ((afterClosing & marks) !== 0) hasEscapes = true;
        stops &= ~inside & ((strays - 1) & ~strays);
        after |= (i32(closing >> 63) * WAS_CLOSING_QUOTE) | (i32(inside >> 63) * WAS_INSIDE_QUOTES);
        hasStrays = strays !== 0;
      }
      lineEnds = stops & (lineEnds | crs);
      before = after;
    }
    const count = i32(popcnt(stops));
    let rest = inline.always(storeFour(stops, at, fields << 2));
    rest = inline.always(storeFour(rest, at, (fields + 4) << 2));
    for (let slot = (fields + 8) << 2; rest !== 0; slot += 32) {
      rest = inline.always(storeFour(rest, at, slot));
      rest = inline.always(storeFour(rest, at, slot + 16));
    }
    for (; lineEnds !== 0; lineEnds &= lineEnds - 1) {
      const end = at + i32(ctz(lineEnds));
      if (end === start || end >= limit || fields + i32(popcnt(stops & (lineEnds ^ (lineEnds - 1)))) !== due)
        return rows;
      start = i32(inline.always(afterLineEnd(text + end)) - text);
      store<i32>(++rows << 2, start, ROW_STARTS);
      if (rows === most) return rows;
      due += width;
    }
    if (hasStrays) break;
    fields += count;
  }
  return rows;
}

/** Marks are looked for apart from the hot loop. Its stretches grow, since the work on rows after a mark is lost. */
function addUnmarkedRows(first: i32, most: i32, limit: i32): i32 {
  const text = runText;
  const mask = markMask;
  const marked = mark;
  let rows = first;
  for (let stretch = 16, wanted = first; rows === wanted && rows < most; stretch <<= 3) {
    wanted = min(most, rows + stretch);
    mayHaveMarks = false;
    const found = addRegularRows(rows, wanted, limit);
    if (!mayHaveMarks) rows = found;
    for (; rows < found; rows++) if ((load<u32>(text + inline.always(rowStart(rows))) & mask) === marked) return rows;
  }
  return rows;
}

function isPadding(byte: i32): bool {
  return (byte === SPACE || byte === TAB) && byte !== separator;
}

function isSeparator(byte: i32): bool {
  return separator === ALIGNED ? byte === SPACE || byte === TAB : byte === separator;
}

function afterPadding(from: usize): usize {
  let at = from;
  while (inline.always(isPadding(byteAt(at)))) at++;
  return at;
}

/** Steps over the escape at `at` and what it stands before. */
function afterEscape(at: usize): usize {
  hasEscapes = true;
  return afterLineEnd(at + 1);
}

/** The end of the field that starts at `from`, after any padding. It is `end` or more if the field is not to be taken. */
function fieldEnd(from: usize, end: usize): usize {
  let at = from;
  if (byteAt(at) !== quote) {
    while (at < end && !inline.always(isSeparator(byteAt(at))) && !isLineEnd(byteAt(at))) {
      at = byteAt(at) === escapeByte ? afterEscape(at) : at + 1;
    }
    return at;
  }
  hasQuotes = true;
  for (at++; at < end; ) {
    const byte = byteAt(at);
    if (byte === quote && byteAt(at + 1) !== quote) return separator === ALIGNED ? at + 1 : afterPadding(at + 1);
    if (rules & STOPS_AT_QUOTED_LINE_ENDS && isLineEnd(byte)) return end;
    at = byte === quote || byte === escapeByte ? afterEscape(at) : at + 1;
  }
  return at;
}

/** Adds one row of any form, after any blank lines. False if it is cut short, malformed, or against the rules. */
function addAnyRow(row: i32, limit: i32): bool {
  const end = runText + limit;
  let at = runText + rowStart(row);
  if ((rules & (TAKES_BLANK_LINES | STOPS_AT_BLANK_LINES)) === 0) while (isLineEnd(byteAt(at))) at++;
  store<i32>(row << 2, i32(at - runText), ROW_STARTS);
  if ((load<u32>(at) & markMask) === mark || (rules & STOPS_AT_BLANK_LINES && isLineEnd(byteAt(at)))) return false;
  if (runWidth > 1 && isLineEnd(byteAt(afterPadding(at)))) return false;
  let isOver = false;
  for (let field = 0; field < runWidth; field++) {
    if (isOver && (rules & PADS_SHORT_ROWS) === 0) return false;
    if (!isOver) {
      at = inline.always(fieldEnd(inline.always(afterPadding(at + usize(field > 0))), end));
      if (at >= end) return false;
      if (separator === ALIGNED && isLineEnd(byteAt(afterPadding(at)))) at = afterPadding(at);
      isOver = isLineEnd(byteAt(at));
      if (!isOver && !inline.always(isSeparator(byteAt(at)))) return false;
    }
    store<i32>((row * runWidth + field) << 2, i32(at - runText), FIELD_ENDS);
  }
  store<i32>((row + 1) << 2, i32(afterLineEnd(at) - runText), ROW_STARTS);
  return isOver;
}

/** Sets what the next calls go by. A quote or an escape of -1 is none. `marked` has up to four bytes. */
export function setDialect(
  width: i32,
  separatorCode: i32,
  quoteCode: i32,
  escapeCode: i32,
  marked: u32,
  markedBytes: i32,
  lineRules: i32,
): void {
  runWidth = width;
  separator = separatorCode;
  quote = quoteCode;
  escapeByte = escapeCode;
  markMask = u32((u64(1) << (8 * markedBytes)) - 1);
  mark = markedBytes === 0 ? 1 : marked;
  rules = lineRules;
}

/** Gives the number of sound rows from `from`, up to `most`. */
export function findRows(text: usize, from: i32, limit: i32, most: i32): i32 {
  runText = text;
  hasQuotes = separator === ALIGNED;
  hasEscapes = false;
  store<i32>(0, from, ROW_STARTS);
  const wanted = min(most, max(1, RUN_FIELDS / runWidth));
  let rows = 0;
  while (rows < wanted) {
    if (separator !== ALIGNED) rows = addUnmarkedRows(rows, wanted, limit);
    if (rows === wanted || !addAnyRow(rows, limit)) break;
    rows++;
  }
  return rows;
}

/** Takes the padding and the quotes off a field, whose start and end are at these addresses, and gives its state. */
function narrow(startSlot: usize, endSlot: usize, trims: bool): u8 {
  let start = runText + load<u32>(startSlot);
  let end = runText + load<u32>(endSlot);
  while (start < end && inline.always(isPadding(byteAt(start)))) start++;
  while (start < end && inline.always(isPadding(byteAt(end - 1))) && byteAt(end - 2) !== escapeByte) end--;
  const quotes = usize(start < end && byteAt(start) === quote);
  if (quotes === 0 && !trims) return PLAIN_CELL;
  store<u32>(startSlot, u32(start + quotes - runText));
  store<u32>(endSlot, u32(end - quotes - runText));
  if (start === end) return NULL_CELL;
  return quotes !== 0 && hasEscapes && inline.always(holdsByte(start + 1, end - 1, quote)) ? ESCAPED_CELL : PLAIN_CELL;
}

/** Notes which of the cells that were found hold escapes, and which are an escaped null. */
function findEscapes(rows: i32, starts: usize, ends: usize, states: usize): void {
  for (let row = 0; row < rows; row++) {
    const start = runText + load<u32>(starts + (row << 2));
    const end = runText + load<u32>(ends + (row << 2));
    if (start === end || !holdsByte(start, end, escapeByte)) continue;
    const isQuoted = byteAt(end) === quote;
    const isNull = !isQuoted && end - start === 2 && byteAt(start) === escapeByte && byteAt(start + 1) === LETTER_N;
    store<u8>(states + row, isNull ? NULL_CELL : isQuoted ? ESCAPED_CELL : BARE_ESCAPED_CELL);
    if (isNull) store<u32>(ends + (row << 2), u32(start - runText));
  }
}

/** Finds one field of the run's first rows, as it is. */
function findFields(field: i32, rows: i32, starts: usize, ends: usize, states: usize): void {
  const stride = runWidth << 2;
  // A first field starts with its row, and any other after the end of the one before, unless it pads a short row.
  for (let row = 0, slot = field << 2; row < rows; row++, slot += stride) {
    const end = load<i32>(slot, FIELD_ENDS);
    const start = field === 0 ? rowStart(row) : min(load<i32>(slot, FIELD_ENDS - 4) + 1, end);
    store<i32>(starts + (row << 2), start);
    store<i32>(ends + (row << 2), end);
    store<u8>(states + row, u8(end !== start));
  }
}

/** Finds the cells of one field in the run's first rows. If it `mayKeepPadding`, it looks at none unless some are quoted. */
export function findCells(
  field: i32,
  rows: i32,
  trims: bool,
  mayKeepPadding: bool,
  starts: usize,
  ends: usize,
  states: usize,
): void {
  findFields(field, rows, starts, ends, states);
  if (hasQuotes || (trims && !mayKeepPadding)) narrowFields(rows, trims, starts, ends, states);
  if (hasEscapes && escapeByte >= 0) findEscapes(rows, starts, ends, states);
}

function narrowFields(rows: i32, trims: bool, starts: usize, ends: usize, states: usize): void {
  const text = runText;
  const quoteByte = quote & 0xff;
  for (let row = 0; row < rows; row++) {
    const start = text + load<u32>(starts + (row << 2));
    const end = text + load<u32>(ends + (row << 2));
    const first = byteAt(start);
    if (((first - SPACE - 1) | (byteAt(end - 1) - SPACE - 1) | ((first ^ quoteByte) - 1)) >= 0 || start === end)
      continue;
    store<u8>(states + row, inline.always(narrow(starts + (row << 2), ends + (row << 2), trims)));
  }
}

/** Gives the number of the run's first rows that precede one whose cells are all empty. */
export function rowsBeforeEmpty(rows: i32, trims: bool): i32 {
  for (let row = 0; row < rows; row++) {
    let isEmpty = true;
    for (let field = 0, start = rowStart(row); isEmpty && field < runWidth; field++) {
      const end = load<i32>((row * runWidth + field) << 2, FIELD_ENDS);
      store<i32>(SPAN, min(start, end));
      store<i32>(SPAN + 4, end);
      narrow(SPAN, SPAN + 4, trims);
      isEmpty = load<i32>(SPAN) === load<i32>(SPAN + 4);
      start = end + 1;
    }
    if (isEmpty) return row;
  }
  return rows;
}

/** What a byte stands for after an escape, or -1 if the two are ordinary text. */
function unescaped(byte: i32): i32 {
  for (let at = 0; at < CONTROL_BYTES; at += 2) if (byteAt(CONTROLS + at) === byte) return byteAt(CONTROLS + at + 1);
  return u32((byte | LOWER_CASE) - 0x61) < 26 || u32(byte - ZERO) < 10 || byte >= 0x80 ? -1 : byte;
}

/** Undoes escapes and doubled quotes, in place. */
export function undoEscapes(text: usize, starts: usize, ends: usize, states: usize, rows: i32): void {
  if (escapeByte < 0 && !holdsByte(states, states + rows, ESCAPED_CELL)) return;
  for (let row = 0; row < rows; row++) {
    if (load<u8>(states + row) < ESCAPED_CELL) continue;
    const doubled = load<u8>(states + row) === ESCAPED_CELL ? quote : -1;
    const end = text + load<u32>(ends + (row << 2));
    let to = text + load<u32>(starts + (row << 2));
    for (let at = to; at < end; to++) {
      const byte = byteAt(at);
      const meant = byte === escapeByte ? unescaped(byteAt(at + 1)) : byte === doubled ? byte : -1;
      store<u8>(to, meant < 0 ? byte : meant);
      at += 1 + usize(meant >= 0);
    }
    store<u32>(ends + (row << 2), u32(to - text));
    store<u8>(states + row, PLAIN_CELL);
  }
}
