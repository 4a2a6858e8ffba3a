// AssemblyScript. Finds the cells of one column in the last run of CSV rows, and undoes their escapes.
import {
  escapeByte,
  FIELD_ENDS,
  hasEscapes,
  hasQuotes,
  isPadding,
  quote,
  rowStart,
  runText,
  runWidth,
} from "./csv/run";
import {
  BACKSLASH,
  byteAt,
  ESCAPED_CELL,
  holdsByte,
  LOWER_CASE,
  NULL_CELL,
  PLAIN_CELL,
  SPACE,
  ZERO,
} from "./shared/characters";

/** The start and end of one field. */
const SPAN = memory.data(8, 4);

/** The letters that stand for controls after an escape, each followed by its control. */
const CONTROLS = memory.data<u8>([0x30, 0, 0x62, 8, 0x6e, 10, 0x72, 13, 0x74, 9, 0x5a, 26]);
const CONTROL_BYTES = 12;
/** After an escape, and alone in a field, it stands for null. */
const LETTER_N = 0x4e;
/** A cell with escapes and no quotes around it, in which a quote is not doubled. */
const BARE_ESCAPED_CELL: u8 = ESCAPED_CELL + 1;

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

/** Makes a null of a cell that is only a mark and an `N`, without quotes. */
function dropMarkedNull(row: i32, mark: i32, starts: usize, ends: usize, states: usize): void {
  const start = load<u32>(starts + (row << 2));
  if (load<u32>(ends + (row << 2)) !== start + 2) return;
  if (i32(load<u16>(runText + start)) !== (mark | (LETTER_N << 8)) || byteAt(runText + start + 2) === quote) return;
  store<u8>(states + row, NULL_CELL);
  store<u32>(ends + (row << 2), start);
}

/** Notes which of the cells that were found hold escapes, and which are an escaped null. */
function findEscapes(rows: i32, starts: usize, ends: usize, states: usize): void {
  for (let row = 0; row < rows; row++) {
    const start = runText + load<u32>(starts + (row << 2));
    const end = runText + load<u32>(ends + (row << 2));
    if (start === end || !holdsByte(start, end, escapeByte)) continue;
    store<u8>(states + row, byteAt(end) === quote ? ESCAPED_CELL : BARE_ESCAPED_CELL);
    dropMarkedNull(row, escapeByte, starts, ends, states);
  }
}

/** Negative if a field may have padding, or starts with a backslash. */
function oddEdges(start: usize, end: usize): i32 {
  const first = byteAt(start);
  return (first - SPACE - 1) | (byteAt(end - 1) - SPACE - 1) | ((first ^ BACKSLASH) - 1);
}

/** Finds one field of the run's first rows, as it is. If it `looks` at them, it tells whether any has odd edges. */
function findFields(field: i32, rows: i32, looks: bool, starts: usize, ends: usize, states: usize): bool {
  const text = runText;
  const stride = runWidth << 2;
  let odd = 0;
  // A first field starts with its row, and any other after the end of the one before, unless it pads a short row.
  for (let row = 0, slot = field << 2; row < rows; row++, slot += stride) {
    const end = load<i32>(slot, FIELD_ENDS);
    const start = field === 0 ? rowStart(row) : min(load<i32>(slot, FIELD_ENDS - 4) + 1, end);
    if (looks) odd |= inline.always(oddEdges(text + start, text + end)) & (start - end);
    store<i32>(starts + (row << 2), start);
    store<i32>(ends + (row << 2), end);
    store<u8>(states + row, u8(end !== start));
  }
  return odd < 0;
}

/**
 * Finds the cells of one field in the run's first rows. If it `mayKeepPadding`, it looks at none unless some are quoted.
 * If it `hasMarkedNulls`, a `\N` without quotes is null, whatever the escape is.
 */
export function findCells(
  field: i32,
  rows: i32,
  trims: bool,
  mayKeepPadding: bool,
  hasMarkedNulls: bool,
  starts: usize,
  ends: usize,
  states: usize,
): void {
  const looks = !hasQuotes && (hasMarkedNulls || (trims && !mayKeepPadding));
  const isOdd = looks
    ? inline.always(findFields(field, rows, true, starts, ends, states))
    : inline.always(findFields(field, rows, false, starts, ends, states));
  if (hasQuotes || isOdd) narrowFields(rows, trims, hasMarkedNulls, starts, ends, states);
  if (hasEscapes && escapeByte >= 0) findEscapes(rows, starts, ends, states);
}

function narrowFields(rows: i32, trims: bool, hasMarkedNulls: bool, starts: usize, ends: usize, states: usize): void {
  const text = runText;
  const quoteByte = quote & 0xff;
  for (let row = 0; row < rows; row++) {
    const start = text + load<u32>(starts + (row << 2));
    const end = text + load<u32>(ends + (row << 2));
    if ((inline.always(oddEdges(start, end)) | ((byteAt(start) ^ quoteByte) - 1)) >= 0 || start === end) continue;
    store<u8>(states + row, inline.always(narrow(starts + (row << 2), ends + (row << 2), trims)));
    if (hasMarkedNulls) inline.always(dropMarkedNull(row, BACKSLASH, starts, ends, states));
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
