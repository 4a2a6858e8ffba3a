// A workbook's shared strings: the table in which most programs keep each text once, and to which cells point.
import { RunError } from "../../../errors.js";
import type { TaskContext } from "../../../exec/operator.js";
import type { FileReader } from "../../../io/storage.js";
import { threshold } from "../../../thresholds.js";
import { copyBytes, grown } from "../../../vector/arrays.js";
import { Reservation } from "../../../vector/memory.js";
import type { SpillFile } from "../../../vector/page.js";
import { Cell } from "./cell.js";
import type { StringLengths } from "./decode.js";
import type { Part } from "./parts.js";
import { codeOf, type TextSpan, windowsOf, XmlCursor } from "./xml.js";

/** Each takes a few bytes of memory, wherever its text is. */
const MAX_STRINGS = 1 << 24;
const [TABLE, ITEM] = ["sst", "si"].map(codeOf);

/** Shows each string to `visit`, and pauses between windows with the number so far. */
export async function* visitSharedStrings(
  file: FileReader,
  part: Part | undefined,
  visit: (text: TextSpan, index: number) => void,
): AsyncGenerator<number> {
  if (!part?.size) return;
  const [cursor, text] = [new XmlCursor(), new Cell()];
  let [count, isWhole] = [0, false];
  for await (const _ of windowsOf(file, part, cursor)) {
    for (let start = cursor.at; cursor.next(); start = cursor.at) {
      isWhole ||= cursor.name === TABLE && (cursor.isEnd || cursor.isEmpty);
      if (cursor.name !== ITEM || cursor.isEnd) continue;
      if (!cursor.readRichText(text)) {
        cursor.at = start;
        break;
      }
      visit(text, count++);
    }
    if (count > MAX_STRINGS) {
      const message = `${file.file.name} has more different texts than the limit of ${MAX_STRINGS}`;
      throw new RunError("too-many-texts", message, { hint: "save the sheet by itself, or as CSV" });
    }
    yield count;
  }
  if (!isWhole) throw new Error(`${part.name} is no whole table of strings`);
}

/** Small, since a cell can point anywhere. */
const PAGE_BYTES = threshold(16 << 10, 64);
/** Enough for the columns of a sheet to each read on through a place of their own. */
const CACHED_PAGES = 256;

/** The strings end to end, in pages. Those that don't fit in the task's budget are on disk. */
export class SharedStrings implements StringLengths {
  count = 0;
  private ends = new Uint32Array(1);
  private size = 0;
  private readonly held: Uint8Array[] = [];
  private spill: SpillFile | undefined;
  private readonly cached = new Map<number, Uint8Array>();
  private open = new Uint8Array(PAGE_BYTES);
  private readonly reservation: Reservation;

  constructor(private readonly task: TaskContext) {
    this.reservation = Reservation.forTable(task.memory);
  }

  async load(file: FileReader, part: Part | undefined): Promise<void> {
    for await (const _ of visitSharedStrings(file, part, (text) => this.add(text))) await this.task.checkpoint();
    this.closePage();
  }

  isEmpty(index: number): boolean {
    return this.ends[index] === this.ends[index + 1];
  }

  /** Bytes that last. */
  at(index: number): Uint8Array {
    const start = this.ends[index];
    const length = this.ends[index + 1] - start;
    const offset = start % PAGE_BYTES;
    const first = (start - offset) / PAGE_BYTES;
    if (offset + length <= PAGE_BYTES) return this.page(first).subarray(offset, offset + length);
    const pages = Array.from({ length: Math.ceil((offset + length) / PAGE_BYTES) }, (_, i) => this.page(first + i));
    return Buffer.concat(pages.with(0, pages[0].subarray(offset)), length);
  }

  release(): void {
    this.reservation.release();
    this.spill?.discard();
  }

  private add({ bytes, start, end }: TextSpan): void {
    for (let at = start; at < end; ) {
      const offset = this.size % PAGE_BYTES;
      const length = Math.min(end - at, PAGE_BYTES - offset);
      copyBytes(bytes, at, at + length, this.open, offset);
      at += length;
      this.size += length;
      if (offset + length === PAGE_BYTES) this.closePage();
    }
    this.ends = grown(this.ends, this.count + 2);
    this.ends[++this.count] = this.size;
  }

  private closePage(): void {
    if (!this.spill && this.reservation.tryGrowTo(this.size + this.ends.byteLength)) {
      this.held.push(this.open);
      this.open = new Uint8Array(PAGE_BYTES);
      return;
    }
    this.spill ??= this.task.spillFile();
    this.spill.write({ byteLength: PAGE_BYTES, rows: 0, shard: 0 }, (page) => page.set(this.open));
  }

  private page(number: number): Uint8Array {
    const { held, cached, spill } = this;
    if (number < held.length) return held[number];
    let page = cached.get(number);
    if (!page) {
      if (cached.size === CACHED_PAGES) cached.delete(cached.keys().next().value as number);
      page = new Uint8Array((spill as SpillFile).read(number - held.length));
      cached.set(number, page);
    }
    return page;
  }
}
