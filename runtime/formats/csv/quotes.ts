/**
 * Finds where rows start in a file whose quoted fields hold line ends. A line starts either inside quotes or outside,
 * so a task for each block works out, for both cases, how the block ends. Folding those of the earlier blocks gives a
 * block's true start. Only quotes are visited, and a quote opens a field only at the field's start.
 */
import { type Batch, type Batches, type NumberColumn, numberColumn } from "../../vector/column.js";
import { isLineEnd } from "../text/ascii.js";
import { afterLineEnd, type Block, findLineEnd, lineRange, type Range } from "../text/lines.js";
import { openText, type TextFile, undecoded } from "../text/stream.js";
import { MAX_ROW_BYTES, TextWindow, WINDOW_BYTES } from "../text/window.js";
import { isPadding, type Syntax } from "./fields.js";

/** Whether a stretch of text ends inside quotes: if it starts outside them, and if it starts inside. */
type Transition = readonly [boolean, boolean];

const SHORT_WINDOW_BYTES = 8 << 10;
/** Up to here, a loop finds the next quote sooner than a call into the engine's search. */
const NEAR_BYTES = 24;

function nextQuote(bytes: Buffer, quote: number, from: number, end: number): number {
  const near = Math.min(end, from + NEAR_BYTES);
  for (let at = from; at < near; at++) if (bytes[at] === quote) return at;
  return near === end ? -1 : bytes.indexOf(quote, near);
}

/** Whether the lines from `from` up to `end` end inside quotes. `bytes` ends at `end`. */
function endsInside(bytes: Buffer, from: number, startsInside: boolean, { quote, separator }: Syntax): boolean {
  const end = bytes.length;
  let inside = startsInside;
  for (let at = nextQuote(bytes, quote, from, end); at >= 0; at = nextQuote(bytes, quote, at + 1, end)) {
    if (!inside) {
      let before = at;
      while (before > from && isPadding(bytes[before - 1], separator)) before--;
      inside = before === from || bytes[before - 1] === separator || isLineEnd(bytes[before - 1]);
    } else if (bytes[at + 1] === quote) at++;
    else inside = false;
  }
  return inside;
}

/** Windows of a range as it is stored, so that positions are offsets. It stops at a line that the scan will refuse. */
async function* windowsOf(file: TextFile, { start, end }: Range, capacity: number): AsyncGenerator<TextWindow> {
  const stream = await openText(undecoded(file), start, end);
  try {
    const window = new TextWindow(stream, true, Math.min(capacity, end - start + SHORT_WINDOW_BYTES));
    for (; !window.last && (await window.advance()); window.at = window.limit) yield window;
  } finally {
    await stream.close();
  }
}

async function transitionOf(file: TextFile, range: Range, syntax: Syntax): Promise<Transition> {
  let [fromOutside, fromInside] = [false, true];
  for await (const { bytes, limit } of windowsOf(file, range, WINDOW_BYTES)) {
    const lines = bytes.subarray(0, limit);
    const agree = fromOutside === fromInside;
    fromOutside = endsInside(lines, 0, fromOutside, syntax);
    fromInside = agree ? fromOutside : endsInside(lines, 0, fromInside, syntax);
  }
  return [fromOutside, fromInside];
}

/** Where the next row starts, from a line start inside quotes. Undefined if it doesn't within the longest row. */
async function nextRowStart(file: TextFile, range: Range, syntax: Syntax): Promise<number | undefined> {
  for await (const { bytes, view, limit, offset } of windowsOf(file, range, SHORT_WINDOW_BYTES)) {
    for (let at = 0; at < limit; ) {
      const next = afterLineEnd(bytes, findLineEnd(bytes, view, at));
      if (!endsInside(bytes.subarray(0, next), at, true, syntax)) return range.start + offset + next;
      at = next;
    }
    if (offset > MAX_ROW_BYTES) break;
  }
  return undefined;
}

async function fold(inputs: readonly Batches[]): Promise<Transition> {
  let transition: Transition = [false, true];
  for (const input of inputs) {
    for await (const { length, columns } of input) {
      for (let row = 0; row < length; row++) {
        const after = (inside: boolean): boolean => (columns[Number(inside)] as NumberColumn).values[row] === 1;
        transition = [after(transition[0]), after(transition[1])];
      }
    }
  }
  return transition;
}

function asBatch(transition: Transition): Batch {
  return { length: 1, columns: transition.map((inside) => numberColumn(1, null, Float64Array.of(Number(inside)))) };
}

export interface SurveySpec {
  /** For each file; null if its blocks are cut speculatively. */
  readonly syntaxes: readonly (Syntax | null)[];
}

/** Gives a block's transition. The next file starts outside quotes, however this one ends. */
export async function* surveyQuotes(
  { syntaxes }: SurveySpec,
  _inputs: readonly Batches[],
  _task: unknown,
  block: Block,
): AsyncGenerator<Batch> {
  const syntax = syntaxes[block.index];
  const isNeeded = syntax !== null && Number.isFinite(block.to);
  yield asBatch(isNeeded ? await transitionOf(block.file, await lineRange(block), syntax) : [false, false]);
}

export async function* foldQuotes(_spec: null, inputs: readonly Batches[]): AsyncGenerator<Batch> {
  yield asBatch(await fold(inputs));
}

/** The offsets of the rows that start in a block, from the transitions of all blocks before it, and its own. */
export async function rowRange(block: Block, syntax: Syntax, before: readonly Batches[], own: Batches): Promise<Range> {
  const lines = await lineRange(block);
  const startsInside = block.from > block.file.start && (await fold(before))[0];
  const start = startsInside ? await nextRowStart(block.file, lines, syntax) : lines.start;
  if (start === undefined || start >= lines.end) return { start: lines.start, end: lines.start };
  if (!(await fold([own]))[Number(startsInside)]) return { start, end: lines.end };
  const rest = { start: lines.end, end: Number.POSITIVE_INFINITY };
  return { start, end: (await nextRowStart(block.file, rest, syntax)) ?? rest.end };
}
