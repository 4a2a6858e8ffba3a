// AssemblyScript. A backtracking matcher, which finds the match and the groups that JavaScript would.
//
// Once a text has taken more steps than its length warrants, the matcher notes each choice that it meets at each position,
// and never tries one twice. So ordinary matches pay nothing for it, and no text takes more than linear time. Notes can't
// stand for what a group holds, so a program with a back-reference, or with a lookaround that captures, may give up.

import {
  CHARACTER_BEFORE,
  CHARACTERS,
  DEPTH_SHIFT,
  FORGET,
  GAVE_UP,
  INSTRUCTION_BYTES,
  JUMP,
  LINE_END,
  LINE_START,
  LITERAL,
  LOOK,
  MATCH,
  MAX_SLOTS,
  NEEDS_PAGES,
  NEEDS_ROOM,
  OVERRAN,
  PROGRESS,
  RAN,
  REFERENCE,
  RUN,
  SAVE,
  SPLIT,
  TEXT_END,
  TEXT_START,
  UNNOTED,
  WORD_EDGE,
} from "../regex-program";
import { NO_TEXT } from "../strings/operands";
import { continuesCharacter, find, nextCharacter, previousCharacter, startsWith } from "../strings/utf8";
import {
  beginNotes,
  bindNotes,
  endNotes,
  forgetNotesAt,
  notesStart,
  noteTry,
  SUCCEEDS,
  setNote,
  takesNotes,
  UNTRIED,
} from "./notes";
import { lackedPages } from "./sets";
import { bindText, compared, follows, precedes, skipAll, skipCopy, skipExactly, textEnd, textStart } from "./text";

/** The start and the end of each group, or `NO_TEXT`. Then where each open round began. */
const SLOTS = memory.data(4 * MAX_SLOTS, 16);

/** The steps that a text may take before notes are taken, and before a program that isn't linear gives up. */
const FREE_STEPS = 256;
const FREE_STEPS_PER_BYTE = 8;
const MOST_STEPS = 50_000_000;
const MOST_STEPS_PER_BYTE = 100;
const STEPS_BETWEEN_REVIEWS = 1 << 20;

/** So many characters of a set that opens the pattern are checked before the matcher is started. */
const MOST_PREVIEWED = 4;

/** A frame is an instruction to go on at, and the first and the last position to try it at; or else one of two kinds. */
const FRAME_BYTES = 12;
/** With a slot and its old content. */
const UNDO_FRAME: usize = 0;
/** With a note and a position that a lookaround has passed on its way. */
const PATH_FRAME: usize = 1;

let code: usize = 0;
/** It starts with a byte for each byte, which says whether a match can start with that. */
let data: usize = 0;
let groupSlots = 0;
let noteCount = 0;
let isLinear = true;
/** Text that every match holds. */
let required: usize = 0;
let requiredLength: usize = 0;
/** If no match starts at a run of this set, none starts within the run. 0 if there is no such set. */
let openingSet: usize = 0;

let workspace: usize = 0;
/** The top of the stack at the last `MATCH`. */
let matchTop: usize = 0;
let stopped = RAN;

/** The steps since `bindAllowance` are `paidSteps - fuel`, so that counting one is a subtraction. */
let fuel: i64 = 0;
let paidSteps: i64 = 0;
let stepsBeforeText: i64 = 0;
let allowedSteps: i64 = 0;

export function bindProgram(codeAt: usize, dataAt: usize, slots: i32, notes: i32, linear: bool): void {
  code = codeAt;
  data = dataAt;
  groupSlots = slots;
  noteCount = notes;
  isLinear = linear;
  stopped = RAN;
}

export function bindShortcuts(requiredAt: i32, length: i32, openingSetAt: i32): void {
  required = data + requiredAt;
  requiredLength = length;
  openingSet = openingSetAt === 0 ? 0 : data + openingSetAt;
}

export function bindWorkspace(start: usize, bytes: usize): void {
  workspace = start;
  bindNotes(start + bytes, noteCount);
}

export function bindAllowance(steps: i64): void {
  fuel = paidSteps = 0;
  allowedSteps = steps;
}

/** Unless this is `RAN`, what was found in the current text means nothing. */
export function whyStopped(): i32 {
  return lackedPages() ? NEEDS_PAGES : stopped;
}

export function slotAt(slot: i32): usize {
  return load<usize>(slot << 2, SLOTS);
}

function stepsFor(least: i64, perByte: i64): i64 {
  return least + perByte * i64(textEnd - textStart);
}

function refuel(): void {
  const steps = paidSteps - fuel;
  if (steps > allowedSteps) stopped = OVERRAN;
  fuel = min<i64>(inline.always(stepsFor(FREE_STEPS, FREE_STEPS_PER_BYTE)), STEPS_BETWEEN_REVIEWS);
  paidSteps = steps + fuel;
}

export function beginText(start: usize, end: usize): void {
  bindText(start, end);
  endNotes();
  stepsBeforeText = paidSteps - fuel;
  inline.always(refuel());
}

/** An instruction pushes two frames at most. */
function lacksRoom(top: usize): bool {
  return top + 2 * FRAME_BYTES > notesStart;
}

/** Called when the fuel or the stack runs out. Says whether to go on. */
function review(top: usize): bool {
  const steps = paidSteps - fuel - stepsBeforeText;
  const wantsNotes = noteCount > 0 && !takesNotes() && steps > stepsFor(FREE_STEPS, FREE_STEPS_PER_BYTE);
  refuel();
  if ((wantsNotes && !beginNotes(top)) || lacksRoom(top)) stopped = NEEDS_ROOM;
  else if (!isLinear && steps > stepsFor(MOST_STEPS, MOST_STEPS_PER_BYTE)) stopped = GAVE_UP;
  else if (lackedPages() && !isLinear) stopped = NEEDS_PAGES;
  return stopped === RAN;
}

/** Asked before an instruction that pushes. Every loop has one. */
function mustStop(top: usize): bool {
  return (fuel < 0 || lacksRoom(top)) && !review(top);
}

function firstNote(choice: i32): i32 {
  return choice & ((1 << DEPTH_SHIFT) - 1);
}

/** What can follow a choice depends on how many of the rounds around it have matched nothing so far. */
function noteFor(choice: i32, at: usize): i32 {
  let note = firstNote(choice);
  for (let depth = choice >> DEPTH_SHIFT; depth > 0 && slotAt(groupSlots + depth - 1) === at; depth--) note++;
  return note;
}

/** The end of a run of at most `most` characters; if that is -1, up to a position from which the run has been tried. */
function skipSome(set: usize, from: usize, most: i32, choice: i32): usize {
  let at = from;
  for (let taken = 0; taken !== most && inline.always(precedes(set, at)); taken++) {
    const next = inline.always(nextCharacter(at, textEnd));
    if (most < 0 && noteTry(firstNote(choice), next) !== UNTRIED) break;
    at = next;
  }
  return at;
}

function push(top: usize, instruction: usize, first: usize, last: usize): usize {
  store<usize>(top, instruction);
  store<usize>(top, first, 4);
  store<usize>(top, last, 8);
  return top + FRAME_BYTES;
}

function pastSaves(instruction: usize): usize {
  let next = instruction;
  while (load<i32>(next) === SAVE) next += INSTRUCTION_BYTES;
  return next;
}

/** Whether the next byte shows that a path fails, which saves the frame for coming back from it. */
function failsAtOnce(instruction: usize, at: usize): bool {
  const next = inline.always(pastSaves(instruction));
  const operand = data + load<i32>(next, 4);
  const byte = load<u8>(at);
  if (load<i32>(next) === TEXT_START) return at !== textStart;
  if (load<i32>(next) === LITERAL) return byte !== load<u8>(operand);
  return load<i32>(next) === CHARACTERS && byte < 0x80 && load<u8>(operand + byte) === 0;
}

/** The last position from `last` down to `first` at which an instruction is worth trying. */
function retreat(instruction: usize, first: usize, last: usize): usize {
  const next = inline.always(pastSaves(instruction));
  let at = last;
  if (load<i32>(next) === LITERAL) {
    const byte = load<u8>(data + load<i32>(next, 4));
    while (at > first && load<u8>(at) !== byte) at--;
  } else if (load<i32>(next) === TEXT_END) at = first;
  else while (at > first && continuesCharacter(at)) at--;
  return at;
}

/** Nothing backtracks into a lookaround that has matched, so only the frames that undo its captures stay. */
function leaveLookaround(base: usize, captures: bool): usize {
  let top = base;
  for (let frame = base; frame < matchTop; frame += FRAME_BYTES) {
    const first = load<usize>(frame, 4);
    const last = load<usize>(frame, 8);
    if (load<usize>(frame) === UNDO_FRAME) top = push(top, UNDO_FRAME, first, last);
    else if (load<usize>(frame) === PATH_FRAME) setNote(i32(first), last, captures ? UNTRIED : SUCCEEDS);
  }
  return top;
}

/**
 * Runs the pattern or a lookaround from a position, with its stack above `base`. Gives where the match ends, or
 * `NO_TEXT`. A failure leaves the slots as they were.
 */
function matchAt(entry: usize, start: usize, base: usize): usize {
  const end = textEnd;
  let next = entry;
  let at = start;
  let top = base;
  while (true) {
    const instruction = next;
    const a = load<i32>(instruction, 4);
    const b = load<i32>(instruction, 8);
    next += INSTRUCTION_BYTES;
    switch (load<i32>(instruction)) {
      case LITERAL:
        if (!inline.always(startsWith(at, end, data + a, b))) break;
        at += b;
        continue;
      case CHARACTERS:
        fuel -= b;
        at = inline.always(skipExactly(data + a, at, end, b));
        if (at === NO_TEXT) break;
        continue;
      case RUN:
      case SPLIT: {
        if (inline.always(mustStop(top))) return NO_TEXT;
        const choice = load<i32>(instruction, 12);
        const isNoted = takesNotes() && choice !== UNNOTED;
        if (isNoted) {
          const note = noteFor(choice, at);
          const known = noteTry(note, at);
          matchTop = top;
          if (known === SUCCEEDS) return at;
          if (known !== UNTRIED) break;
          if (entry !== code) top = push(top, PATH_FRAME, note, at);
        }
        fuel--;
        if (load<i32>(instruction) === SPLIT) {
          next = code + a * INSTRUCTION_BYTES;
          if (at < end && inline.always(failsAtOnce(next, at))) next = code + b * INSTRUCTION_BYTES;
          else top = push(top, code + b * INSTRUCTION_BYTES, at, at);
        } else if (isNoted && b < 0 && entry !== code) {
          // A character at a time, so that each position gets a frame of the path.
          if (!precedes(data + a, at)) continue;
          top = push(top, next, at, at);
          at = nextCharacter(at, end);
          next = instruction;
        } else {
          const first = at;
          at = b < 0 && !isNoted ? inline.always(skipAll(data + a, at, end)) : skipSome(data + a, at, b, choice);
          if (at > first) top = push(top, next, first, at - 1);
          fuel -= i64(at - first);
        }
        continue;
      }
      case JUMP:
        next = code + a * INSTRUCTION_BYTES;
        continue;
      case SAVE:
      case FORGET:
        if (inline.always(mustStop(top))) return NO_TEXT;
        top = push(top, UNDO_FRAME, a, slotAt(a));
        store<usize>(a << 2, load<i32>(instruction) === SAVE ? at : NO_TEXT, SLOTS);
        continue;
      case TEXT_START:
        if (at === textStart) continue;
        break;
      case TEXT_END:
        if (at === end) continue;
        break;
      case LINE_START:
        if (at === textStart || follows(data + a, at)) continue;
        break;
      case LINE_END:
        if (at === end || precedes(data + a, at)) continue;
        break;
      case WORD_EDGE:
        if (i32(follows(data + a, at) !== precedes(data + a, at)) === b) continue;
        break;
      case MATCH:
        matchTop = top;
        return at;
      case PROGRESS:
        if (at !== slotAt(a)) continue;
        break;
      case LOOK: {
        const isFound = matchAt(next, at, top) !== NO_TEXT;
        if (stopped !== RAN) return NO_TEXT;
        if (isFound) top = leaveLookaround(top, load<i32>(instruction, 12) !== 0);
        if (i32(isFound) !== b) break;
        next = code + a * INSTRUCTION_BYTES;
        continue;
      }
      case CHARACTER_BEFORE:
        if (!follows(data + a, at)) break;
        at = previousCharacter(textStart, at);
        continue;
      case REFERENCE:
        if (slotAt(a) === NO_TEXT || slotAt(a + 1) === NO_TEXT) continue;
        at = skipCopy(slotAt(a), slotAt(a + 1), at, b !== 0, load<i32>(instruction, 12) !== 0);
        fuel -= compared;
        if (at === NO_TEXT) break;
        continue;
    }
    if (fuel < 0 && !review(top)) return NO_TEXT;
    // This path has failed, so the latest choice that is left takes over.
    while (true) {
      if (top === base) return NO_TEXT;
      top -= FRAME_BYTES;
      next = load<usize>(top);
      const first = load<usize>(top, 4);
      at = load<usize>(top, 8);
      if (next <= PATH_FRAME) {
        if (next === UNDO_FRAME) store<usize>(first << 2, at, SLOTS);
        continue;
      }
      if (at > first) at = inline.always(retreat(next, first, at));
      if (at > first) top = push(top, next, first, at - 1);
      break;
    }
  }
}

/** The first position from `from` on at which a match could start, or `NO_TEXT`. */
function candidateFrom(from: usize): usize {
  const operation = load<i32>(code);
  if (operation === TEXT_START) return from === textStart ? from : NO_TEXT;
  if (operation === LITERAL) return inline.always(find(from, textEnd, data + load<i32>(code, 4), load<i32>(code, 8)));
  const end = textEnd;
  const firstBytes = data;
  let at = from;
  while (true) {
    while (at < end && load<u8>(firstBytes + load<u8>(at)) === 0) at++;
    if (at === end || operation !== CHARACTERS) return at;
    // The table lets every character beyond ASCII through, and knows only of the first.
    const count = min(load<i32>(code, 8), MOST_PREVIEWED);
    if (count === 1 && load<u8>(at) < 0x80) return at;
    if (inline.always(skipExactly(data + load<i32>(code, 4), at, end, count)) !== NO_TEXT) return at;
    at = inline.always(nextCharacter(at, end));
  }
}

/** Finds the first match from a position on, and leaves it in the slots. */
export function search(from: usize): bool {
  if (requiredLength > 0 && find(from, textEnd, required, requiredLength) === NO_TEXT) return false;
  for (let slot = 2; slot < groupSlots; slot++) store<usize>(slot << 2, NO_TEXT, SLOTS);
  // The choices on the way to the last match are noted although they didn't fail, and may be met again where it ended.
  if (takesNotes()) forgetNotesAt(from);
  let start = from;
  while (true) {
    start = inline.always(candidateFrom(start));
    if (start === NO_TEXT || stopped !== RAN) return false;
    const end = matchAt(code, start, workspace);
    if (end !== NO_TEXT) {
      store<usize>(0, start, SLOTS);
      store<usize>(4, end, SLOTS);
      return true;
    }
    if (start === textEnd) return false;
    const runEnd = openingSet === 0 ? start : inline.always(skipAll(openingSet, start, textEnd));
    start = runEnd > start ? runEnd : inline.always(nextCharacter(start, textEnd));
  }
}

/** Finds the match after the one in the slots. An empty one is passed by a character. */
export function searchOn(): bool {
  const end = slotAt(1);
  if (end > slotAt(0)) return search(end);
  return end < textEnd && search(nextCharacter(end, textEnd));
}
