// The loop that all text formats share: read a window, have a parser fill batches from it, and deal with bad rows.

import { RunError } from "../../errors.js";
import type { Operator } from "../../exec/operator.js";
import type { Region } from "../../kernels/heap.js";
import { BatchBuilder } from "../../vector/builder/index.js";
import { BATCH_ROWS, type Batch, type Batches } from "../../vector/column.js";
import { REJECT_SCHEMA } from "../rejects.js";
import { LF } from "./ascii.js";
import {
  conflictError,
  errorAt,
  NOT_UTF_8,
  OPEN_QUOTE,
  type ParserStop,
  ROW_TOO_LONG,
  type RowError,
} from "./errors.js";
import { type Block, LineCounter, lineAt, lineEndsIn, type Range } from "./lines.js";
import { SLOT_ROWS } from "./slots.js";
import { type Checkpoint, isSeekable, openText } from "./stream.js";
import { TextWindow, WINDOW_BYTES } from "./window.js";

export interface RowParser {
  readonly cutsAtLines: boolean;
  /** Why `fill` last stopped, if it met a row that it can't read. */
  stop: ParserStop | undefined;
  /** Parses up to a batch of rows from the window's `at`, moves that past them, and gives their number. */
  fill(window: TextWindow): number;
  /** The rows filled so far. It may rewrite their bytes in the window. */
  batch(window: TextWindow, length: number): Batch;
  /**
   * Moves the window's `at` to the first row that starts from `position` on, reading as little as it can of those before.
   * False if the window holds no such row. After a trial, `at` will be put back.
   */
  skim(window: TextWindow, position: number, isTrial: boolean): boolean;
}

const MIN_RUN_ROWS = 8;

/** How many rows a parser's kernel looks for next. Few after a bad row, since the work on those after the next is lost. */
export function nextRunRows(rows: number, wereAllSound: boolean): number {
  return wereAllSound ? Math.min(SLOT_ROWS, 2 * rows) : MIN_RUN_ROWS;
}

export interface BlockSpec {
  /** The source's id, for conflicts. */
  readonly source: string;
  /** Bad rows are left out instead of failing the run. */
  readonly skipsBadRows: boolean;
  /** Gives the rows that are left out, in the layout of `REJECT_SCHEMA`, and not the others. */
  readonly listsRejects?: boolean;
  /** The last input is the stage that writes the rejects. */
  readonly awaitsRejects?: boolean;
}

/** A row that was left out. */
export interface Reject {
  readonly rowError: RowError;
  /** Of the error, in the range's stream. */
  readonly offset: number;
  readonly text: string;
}

/** A bad row, before its line is known. Counting lines takes a pass, which is wasted if an earlier row is bad too. */
class BadRow extends Error {
  constructor(
    readonly rowError: RowError,
    /** In the range's stream. */
    readonly offset: number,
  ) {
    super(rowError.message);
  }
}

/** Enough rows after a contradiction that one revision settles most columns. */
const CONFLICT_BYTES = 64 << 10;
const MIN_WINDOW_BYTES = 1 << 10;

/** What a scan has of its task. */
interface Scanning {
  readonly region: Region;
  readonly checkpoint: Checkpoint;
}

/** Gives the rows of a range, and in their places those that are left out. Throws `BadRow`s and conflicts. */
async function* scanRange(
  spec: BlockSpec,
  block: Block,
  range: Range,
  { makeParser }: BlockReader,
  { region, checkpoint }: Scanning,
): AsyncGenerator<Batch | Reject> {
  const { file, share } = block;
  const parser = makeParser(region);
  const stream = await openText(file, range.start, range.end, checkpoint);
  try {
    const size = isSeekable(file) ? Math.min(range.end, file.stored.size) - range.start : WINDOW_BYTES;
    const window = new TextWindow(stream, parser.cutsAtLines, Math.min(WINDOW_BYTES, size + MIN_WINDOW_BYTES), region);
    let isInShare = !share?.start;
    while (!window.last && !window.endsBeforeRow) {
      if (!(await window.advance())) throw new BadRow(ROW_TOO_LONG, window.offset + window.at);
      if (share) {
        // Whatever stops the skimming lies in an earlier share, whose task reports it.
        isInShare ||= parser.skim(window, share.start - window.offset, false);
        if (!isInShare) continue;
        endWithShare(parser, window, share);
      }
      for (let more = true; more; ) {
        parser.stop = undefined;
        const length = parser.fill(window);
        const stop = parser.stop as ParserStop | undefined;
        if (length > 0) yield parser.batch(window, length);
        if (stop) yield passOver(stop, spec, block, range, window);
        more = stop !== undefined || length > 0;
      }
    }
  } finally {
    await stream.close();
  }
}

function endWithShare(parser: RowParser, window: TextWindow, { end }: Range): void {
  const { at, limit, offset } = window;
  if (end - offset < limit && parser.skim(window, end - offset, true)) window.endBeforeRow(window.at);
  window.at = at;
}

/** Moves the window past a row that may be left out, and otherwise throws. */
function passOver(stop: ParserStop, spec: BlockSpec, { file, index }: Block, range: Range, window: TextWindow): Reject {
  const { bytes, at, limit, offset } = window;
  if (stop.kind === "open-quote") throw new BadRow(OPEN_QUOTE, offset + at);
  if (stop.kind === "irregular" || stop.kind === "repeated-hour")
    throw conflictError(spec.source, file.stored.name, { ...stop, file: index });
  if (stop.kind === "unlike-sample") {
    const text = bytes.toString("utf8", at, Math.max(stop.end, conflictEnd(bytes, at, limit)));
    const conflict = { kind: "rows", file: index, start: range.start, offset: offset + at, text } as const;
    throw conflictError(spec.source, file.stored.name, conflict);
  }
  const [rowError, position] = stop.kind === "bad" ? [stop.rowError, stop.at] : [NOT_UTF_8, at];
  if (!spec.skipsBadRows || rowError.fatal) throw new BadRow(rowError, offset + position);
  window.at = stop.next;
  return { rowError, offset: offset + position, text: bytes.toString("utf8", at, stop.end) };
}

function conflictEnd(bytes: Buffer, at: number, limit: number): number {
  const end = bytes.indexOf(LF, at + CONFLICT_BYTES);
  return end < 0 || end >= limit ? limit : end;
}

/** What a format brings to the scan of one block. */
export interface BlockReader {
  readonly range: Range;
  makeParser(region: Region): RowParser;
  /** For a range that was cut at line ends speculatively: whether its start is inside quotes after all. */
  startsInQuotes?(checkpoint: Checkpoint): Promise<boolean>;
}

/** Reads a partition's blocks in turn. But for the stage that writes rejects, a scan's inputs are up to the format. */
export function scanOperator<Spec extends BlockSpec>(
  open: (spec: Spec, block: Block, inputs: readonly Batches[]) => Promise<BlockReader>,
): Operator<Spec, Batch, Batch, readonly Block[]> {
  return async function* (spec, inputs, task, blocks) {
    if (spec.awaitsRejects) for await (const _ of inputs[inputs.length - 1]);
    const region = task.region.child();
    const scanning = { region, checkpoint: () => task.checkpoint() };
    for (const block of blocks) {
      const reader = await open(spec, block, inputs);
      try {
        const items = scanRange(spec, block, reader.range, reader, scanning);
        if (spec.listsRejects) yield* listRejects(items, block, reader.range, scanning);
        else for await (const item of items) if ("columns" in item) yield item;
      } catch (error) {
        throw await explain(error, spec, block, reader, scanning);
      }
      region.clear();
    }
  };
}

async function explain(
  error: unknown,
  spec: BlockSpec,
  block: Block,
  reader: BlockReader,
  scanning: Scanning,
): Promise<unknown> {
  const { checkpoint } = scanning;
  const { file, index } = block;
  const { range } = reader;
  const isConflict = error instanceof RunError && error.conflict !== undefined;
  if (!isConflict && !(error instanceof BadRow)) return error;
  const endsInQuotes = error instanceof BadRow && error.rowError === OPEN_QUOTE && range.end < file.stored.size;
  if (reader.startsInQuotes && (endsInQuotes || (await reader.startsInQuotes(checkpoint)))) {
    return conflictError(spec.source, file.stored.name, { kind: "quoted-line-end", file: index });
  }
  if (!(error instanceof BadRow)) return error;
  // Blocks run in any order. Reading the earlier ones again reports the same bad row at every block size.
  const share = block.share && { start: 0, end: block.share.start };
  const earlier = share ? range : { start: file.start, end: range.start };
  try {
    const { start, end } = share ?? earlier;
    if (start < end) for await (const _ of scanRange(spec, { ...block, share }, earlier, reader, scanning));
  } catch (first) {
    if (!(first instanceof BadRow)) return first;
    return errorAt(file.stored.name, await lineAt(file, earlier.start, first.offset, checkpoint), first.rowError);
  }
  return errorAt(file.stored.name, await lineAt(file, range.start, error.offset, checkpoint), error.rowError);
}

const MAX_REJECT_BATCH_BYTES = 1 << 20;

/**
 * Lines count from the block's start, or in a first block from the file's. A last row without a reason gives the line
 * ends up to the next block, or null if the file ends.
 */
async function* listRejects(
  items: AsyncIterable<Batch | Reject>,
  block: Block,
  range: Range,
  { checkpoint }: Scanning,
): AsyncGenerator<Batch> {
  const { file, from, to } = block;
  const rows = new BatchBuilder(REJECT_SCHEMA.map(({ type }) => type));
  const headLines = from <= file.start ? await lineEndsIn(file, { start: 0, end: from }, checkpoint) : 0;
  const counter = new LineCounter(file, range, checkpoint);
  try {
    for await (const item of items) {
      if ("columns" in item) continue;
      const { column = null, value = null, message } = item.rowError;
      const line = headLines + (await counter.before(item.offset));
      rows.appendValues([file.stored.name, line, column, value, message, item.text]);
      if (rows.length < BATCH_ROWS - 1 && rows.byteLength < MAX_REJECT_BATCH_BYTES) continue;
      yield rows.view();
      rows.clear();
    }
    const lineEnds = Number.isFinite(to) ? headLines + (await counter.before(Number.POSITIVE_INFINITY)) : null;
    rows.appendValues([file.stored.name, lineEnds, null, null, null, null]);
    yield rows.view();
  } finally {
    await counter.close();
  }
}
