import { withFile } from "../../io/index.js";
import type { FileReader } from "../../io/storage.js";
import { CR, isLineEnd, LF } from "./ascii.js";
import { type Checkpoint, openText, type TextFile, type TextStream } from "./stream.js";
import type { TextWindow } from "./window.js";

/** The part of a file that one task reads: the lines, or rows, that start from `from` and before `to`. */
export interface Block {
  readonly file: TextFile;
  /** The file's position among those of its source. */
  readonly index: number;
  readonly from: number;
  /** Infinity for the last block. */
  readonly to: number;
  /**
   * For a file whose rows can't be found from the middle. Each of its blocks is then all of it, but has only the rows that
   * start in its share of the stream, and skims the text before those.
   */
  readonly share?: Range;
}

export interface Range {
  readonly start: number;
  readonly end: number;
}

const FIRST_LOOK_BYTES = 4 << 10;
const LOOK_BYTES = 256 << 10;

/** The offsets of a block's whole lines. The ranges of a file's blocks cover it exactly once. */
export async function lineRange({ file, from, to }: Block): Promise<Range> {
  const isFirst = from <= file.start;
  const isLast = to >= Number.POSITIVE_INFINITY;
  if (isFirst && isLast) return { start: from, end: to };
  return withFile(file.stored, async (reader) => {
    const start = isFirst ? from : await nextLineStart(reader, from, to);
    if (start >= to) return { start, end: start };
    return { start, end: isLast ? to : await nextLineStart(reader, to, Number.POSITIVE_INFINITY) };
  });
}

/** The first offset from `from` at which a line starts, or the file's size. It gives up at `to`. */
async function nextLineStart(reader: FileReader, from: number, to: number): Promise<number> {
  for (let position = from, size = FIRST_LOOK_BYTES; position < to; position += size - 1, size = LOOK_BYTES) {
    const bytes = Buffer.allocUnsafe(size);
    const count = await reader.readInto(bytes, position - 1);
    for (let at = 1; at < count; at++) {
      if (bytes[at - 1] === LF || (bytes[at - 1] === CR && bytes[at] !== LF)) return position - 1 + at;
    }
    if (count < size) return reader.file.size;
  }
  return to;
}

/** The first line end from `at`. There must be one. */
export function findLineEnd(bytes: Uint8Array, view: DataView, from: number): number {
  for (let at = from; ; at++) {
    // Four bytes at a time, up to the first below 14.
    for (; ; at += 4) {
      const word = view.getInt32(at, true);
      if (((word - 0x0e0e0e0e) & ~word & 0x80808080) !== 0) break;
    }
    while (bytes[at] > CR) at++;
    if (isLineEnd(bytes[at])) return at;
  }
}

/** Steps over the LF, CR or CRLF at `at`. */
export function afterLineEnd(bytes: Uint8Array, at: number): number {
  return bytes[at] === CR && bytes[at + 1] === LF ? at + 2 : at + 1;
}

/** `RowParser.skim`, where each line is a row. */
export function skimLines(window: TextWindow, position: number): boolean {
  const { bytes, view, at, limit } = window;
  if (position > at) window.at = position < limit ? afterLineEnd(bytes, findLineEnd(bytes, view, position - 1)) : limit;
  return window.at < limit;
}

export function countLineEnds(bytes: Buffer, followsCr = false): number {
  let count = 0;
  for (let at = bytes.indexOf(CR); at >= 0; at = bytes.indexOf(CR, at + 1)) count++;
  for (let at = bytes.indexOf(LF); at >= 0; at = bytes.indexOf(LF, at + 1)) {
    if (at === 0 ? !followsCr : bytes[at - 1] !== CR) count++;
  }
  return count;
}

/** Counts line ends by reading the text again, so that a scan that meets no bad row needn't. */
export class LineCounter {
  private stream: TextStream | undefined;
  private readonly buffer = Buffer.allocUnsafe(LOOK_BYTES);
  private unread = this.buffer.subarray(0, 0);
  private offset = 0;
  private count = 0;
  private followsCr = false;

  constructor(
    private readonly file: TextFile,
    private readonly range: Range,
    private readonly checkpoint: Checkpoint,
  ) {}

  /** The line ends in the first `offset` bytes of the range's stream. Offsets must not decrease. */
  async before(offset: number): Promise<number> {
    this.stream ??= await openText(this.file, this.range.start, this.range.end, this.checkpoint);
    while (this.offset < offset) {
      if (this.unread.length === 0) this.unread = this.buffer.subarray(0, await this.stream.read(this.buffer));
      if (this.unread.length === 0) break;
      const piece = this.unread.subarray(0, offset - this.offset);
      this.count += countLineEnds(piece, this.followsCr);
      this.followsCr = piece[piece.length - 1] === CR;
      this.offset += piece.length;
      this.unread = this.unread.subarray(piece.length);
    }
    return this.count;
  }

  async close(): Promise<void> {
    await this.stream?.close();
  }
}

export async function lineEndsIn(
  file: TextFile,
  range: Range,
  checkpoint: Checkpoint,
  bytes = Number.POSITIVE_INFINITY,
): Promise<number> {
  const counter = new LineCounter(file, range, checkpoint);
  try {
    return await counter.before(bytes);
  } finally {
    await counter.close();
  }
}

/** The line, from 1, of the byte at `offset` in the stream that starts at `start`. */
export async function lineAt(file: TextFile, start: number, offset: number, checkpoint: Checkpoint): Promise<number> {
  const before = await lineEndsIn(file, { start: 0, end: start }, checkpoint);
  return 1 + before + (await lineEndsIn(file, { start, end: Number.POSITIVE_INFINITY }, checkpoint, offset));
}
