// AssemblyScript. Regular expressions, for some rows of the first operand that `operands.ts` has set. Each kernel gives
// the row at which it stopped. If that isn't `end`, `stopReason` says why, and the kernel can go on from there.
import {
  beginText,
  bindAllowance,
  bindProgram,
  bindShortcuts,
  bindWorkspace,
  search,
  searchOn,
  slotAt,
  whyStopped,
} from "./regex/machine";
import { bindPages } from "./regex/sets";
import { RAN } from "./regex-program";
import {
  addItem,
  addText,
  beginRow,
  contentUsed,
  endOf,
  endRow,
  givePart,
  NO_TEXT,
  rewindContent,
  startOf,
} from "./strings/operands";

/** `required` and `openingSet` are offsets in the data: see `regex/machine.ts`. */
export function setProgram(
  code: usize,
  data: usize,
  groupSlots: i32,
  notes: i32,
  isLinear: bool,
  required: i32,
  length: i32,
  openingSet: i32,
): void {
  bindProgram(code, data, groupSlots, notes, isLinear);
  bindShortcuts(required, length, openingSet);
}

/** Follows each `setProgram`. */
export function setMemory(directory: usize, pages: usize, sets: i32, workspace: usize, workspaceBytes: usize): void {
  bindPages(directory, pages, sets);
  bindWorkspace(workspace, workspaceBytes);
}

/** For all kernels from now on together. */
export function allowSteps(steps: f64): void {
  bindAllowance(i64(min(steps, f64(Number.MAX_SAFE_INTEGER))));
}

export function stopReason(): i32 {
  return whyStopped();
}

function searchRow(row: i32): bool {
  const start = inline.always(startOf(0, row));
  inline.always(beginText(start, inline.always(endOf(0, row))));
  return search(start);
}

export function matches(start: i32, end: i32, results: usize): i32 {
  for (let row = start; row < end; row++) {
    store<f64>(results + (row << 3), f64(inline.always(searchRow(row))));
    if (inline.always(whyStopped()) !== RAN) return row;
  }
  return end;
}

/** `slot` is the first of the group's two. */
export function extract(start: i32, end: i32, slot: i32): i32 {
  for (let row = start; row < end; row++) {
    const isFound = searchRow(row);
    if (inline.always(whyStopped()) !== RAN) return row;
    givePart(row, isFound ? slotAt(slot) : NO_TEXT, slotAt(slot + 1));
  }
  return end;
}

/** Ends a row that began when the content had this size, or takes it back if the matcher has stopped. */
function keepRow(row: i32, before: f64): bool {
  const isWhole = whyStopped() === RAN;
  if (isWhole) endRow(row);
  else rewindContent(before);
  return isWhole;
}

export function extractAll(start: i32, end: i32, slot: i32): i32 {
  for (let row = start; row < end; row++) {
    const before = contentUsed();
    beginRow(row);
    for (let isFound = searchRow(row); isFound; isFound = searchOn()) addItem(slotAt(slot), slotAt(slot + 1));
    if (!keepRow(row, before)) return row;
  }
  return end;
}

/** A piece of a replacement is a group's first slot or one of these, and then the start and the end of its own text. */
export const OWN_TEXT = -1;
export const TEXT_BEFORE = -2;
export const TEXT_AFTER = -3;
const PIECE_BYTES = 12;

function addPiece(row: i32, piece: usize, ownText: usize): void {
  const kind = load<i32>(piece);
  if (kind === OWN_TEXT) addText(ownText + load<i32>(piece, 4), ownText + load<i32>(piece, 8));
  else if (kind === TEXT_BEFORE) addText(startOf(0, row), slotAt(0));
  else if (kind === TEXT_AFTER) addText(slotAt(1), endOf(0, row));
  else if (slotAt(kind) !== NO_TEXT) addText(slotAt(kind), slotAt(kind + 1));
}

export function replace(start: i32, end: i32, pieces: usize, pieceCount: i32, ownText: usize): i32 {
  for (let row = start; row < end; row++) {
    const before = contentUsed();
    let kept = startOf(0, row);
    beginRow(row);
    for (let isFound = searchRow(row); isFound; isFound = searchOn()) {
      addText(kept, slotAt(0));
      for (let i = 0; i < pieceCount; i++) addPiece(row, pieces + i * PIECE_BYTES, ownText);
      kept = slotAt(1);
    }
    addText(kept, endOf(0, row));
    if (!keepRow(row, before)) return row;
  }
  return end;
}
