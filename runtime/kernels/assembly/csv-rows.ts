// AssemblyScript. Finds the fields of a run of CSV rows, 64 bytes at a time.
// Positions count from the text's start. The text has a line end before its limit, and a zero there.
import {
  escapeByte,
  FIELD_ENDS,
  isPadding,
  noteEscapes,
  noteQuotes,
  quote,
  ROW_STARTS,
  rowStart,
  runText,
  runWidth,
  separator,
  setSyntax,
  startRun,
} from "./csv/run";
import {
  afterLineEnd,
  bitsOf,
  byteAt,
  CR,
  isLineEnd,
  LF,
  repeated,
  runningParity,
  SPACE,
  TAB,
} from "./shared/characters";

export { ROW_STARTS };

/** The positions of a run's fields stay in the processor's cache, unless one row has more. */
const RUN_FIELDS = 20 << 10;

/** The separators of aligned columns: any run of spaces and tabs, and any but one space alone. */
export const SPACES = -2;
export const GAPS = -3;

/** The rules for lines, as bits. Without them, a short row ends the run and blank lines are passed over. */
export const PADS_SHORT_ROWS = 1;
export const TAKES_BLANK_LINES = 2;
export const STOPS_AT_BLANK_LINES = 4;
export const STOPS_AT_QUOTED_LINE_ENDS = 8;

/** A line is not taken if its first bytes, under the mask, are these. */
let mark: u32 = 0;
let markMask: u32 = 0;
let rules = 0;
/** The mark's first byte is somewhere in the last regular rows. */
let mayHaveMarks = false;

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
        noteQuotes();
        const inside = inline.always(runningParity(marks)) ^ u64(-i64((before & WAS_INSIDE_QUOTES) !== 0));
        const closing = marks & ~inside;
        const afterClosing = (closing << 1) | u64((before & WAS_CLOSING_QUOTE) !== 0);
        const previous = at === from ? LF : byteAt(text + at - 1);
        const afterBreak =
          (breaks << 1) | u64(i32(previous === separator) | i32(previous === LF) | i32(previous === CR));
        let strays = (marks & inside & ~(afterBreak | afterClosing)) | (afterClosing & ~(breaks | marks));
        if (rules & STOPS_AT_QUOTED_LINE_ENDS) strays |= (lineEnds | crs) & inside;
        if (before & MAY_ESCAPE) strays |= inline.always(matches(a, b, c, d, repeated(escapeByte)));
        if ((afterClosing & marks) !== 0) noteEscapes();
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

function isAligned(): bool {
  return separator < 0;
}

function isSeparator(at: usize): bool {
  const byte = byteAt(at);
  if (!isAligned()) return byte === separator;
  return byte === TAB || (byte === SPACE && (separator === SPACES || byteAt(at + 1) <= SPACE));
}

function afterPadding(from: usize): usize {
  let at = from;
  while (inline.always(isPadding(byteAt(at)))) at++;
  return at;
}

/** Steps over the escape at `at` and what it stands before. */
function afterEscape(at: usize): usize {
  noteEscapes();
  return afterLineEnd(at + 1);
}

/** The end of the field that starts at `from`, after any padding. It is `end` or more if the field is not to be taken. */
function fieldEnd(from: usize, end: usize): usize {
  let at = from;
  if (byteAt(at) !== quote) {
    while (at < end && !inline.always(isSeparator(at)) && !isLineEnd(byteAt(at))) {
      at = byteAt(at) === escapeByte ? afterEscape(at) : at + 1;
    }
    return at;
  }
  noteQuotes();
  for (at++; at < end; ) {
    const byte = byteAt(at);
    if (byte === quote && byteAt(at + 1) !== quote) return isAligned() ? at + 1 : afterPadding(at + 1);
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
      if (isAligned() && isLineEnd(byteAt(afterPadding(at)))) at = afterPadding(at);
      isOver = isLineEnd(byteAt(at));
      if (!isOver && !inline.always(isSeparator(at))) return false;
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
  setSyntax(width, separatorCode, quoteCode, escapeCode);
  markMask = u32((u64(1) << (8 * markedBytes)) - 1);
  mark = markedBytes === 0 ? 1 : marked;
  rules = lineRules;
}

/** Gives the number of sound rows from `from`, up to `most`. */
export function findRows(text: usize, from: i32, limit: i32, most: i32): i32 {
  startRun(text, from);
  if (isAligned()) noteQuotes();
  const wanted = min(most, max(1, RUN_FIELDS / runWidth));
  let rows = 0;
  while (rows < wanted) {
    if (!isAligned()) rows = addUnmarkedRows(rows, wanted, limit);
    if (rows === wanted || !addAnyRow(rows, limit)) break;
    rows++;
  }
  return rows;
}
