// Rows as pages: the sections of each column in turn. Pages live only as long as a client, so the format has no version.
import { Region } from "../kernels/heap.js";
import { withScratch } from "../kernels/scratch.js";
import { threshold } from "../thresholds.js";
import { type Allocator, COLLECTED } from "./arrays.js";
import { BatchBuilder } from "./builder/index.js";
import { BATCH_ROWS, type Batch, type Column } from "./column.js";
import type { PageReader, PageWriter } from "./page.js";
import { PageColumnReader, type ReadRows, sectionsOfColumn } from "./page-columns.js";
import { type Section, sectionsOf, sizeOfSections, writeSections } from "./page-sections.js";
import type { DataType } from "./types.js";

export const PAGE_BYTES: number = threshold(1 << 20, 4096);
/** Bounds pages whose rows take little or no room. */
const PAGE_ROWS = 1 << 20;

export function writePage(sections: readonly Section[], rows: number, output: PageWriter, shard: number): void {
  output.write({ byteLength: sizeOfSections(sections), rows, shard }, (page) => writeSections(sections, page));
}

/** Writes the builder's rows, if any, as one page, and empties it. */
export function flushPage(builder: BatchBuilder, output: PageWriter): void {
  if (builder.length === 0) return;
  withScratch(() => writePage(builder.view().columns.flatMap(sectionsOfColumn), builder.length, output, 0));
  builder.clear();
}

/** Collects batches into pages. */
export class BatchPageWriter {
  /** Before packing. */
  largestPageBytes = 0;
  private readonly builder: BatchBuilder;

  constructor(
    types: readonly DataType[],
    private readonly output: PageWriter,
    private readonly pageBytes = PAGE_BYTES,
    memory: Allocator = COLLECTED,
  ) {
    this.builder = new BatchBuilder(types, memory);
  }

  write(batch: Batch): void {
    const { builder } = this;
    builder.append(batch);
    if (builder.length >= PAGE_ROWS || builder.byteLength >= this.pageBytes) this.flush();
  }

  flush(): void {
    this.largestPageBytes = Math.max(this.largestPageBytes, this.builder.byteLength);
    flushPage(this.builder, this.output);
  }
}

/** All rows of a page. What needs no unpacking is a view of its bytes. */
export function decodePage(
  types: readonly DataType[],
  page: Uint8Array,
  rows: number,
  memory: Allocator = COLLECTED,
): Batch {
  const next = sectionsOf(page);
  return { length: rows, columns: types.map((type) => new PageColumnReader(type, memory).open(next, rows)(0, rows)) };
}

/** Unpacks pages a batch at a time. With `picked`, only the columns at those positions. */
export class BatchPageReader {
  private readonly readers: readonly PageColumnReader[];
  private readonly wanted: ReadonlySet<number>;

  constructor(
    types: readonly DataType[],
    region: Region,
    private readonly picked: readonly number[] = [...types.keys()],
  ) {
    this.readers = types.slice(0, Math.max(-1, ...picked) + 1).map((type) => new PageColumnReader(type, region));
    this.wanted = new Set(picked);
  }

  *read(page: Uint8Array, rows: number): Generator<Batch> {
    const { picked } = this;
    const next = sectionsOf(page);
    const reads: ReadRows[] = [];
    this.readers.forEach((reader, position) => {
      if (this.wanted.has(position)) reads[position] = reader.open(next, rows);
      else next.skip(reader.sections);
    });
    for (let start = 0; start < rows; start += BATCH_ROWS) {
      const length = Math.min(BATCH_ROWS, rows - start);
      const columns: Column[] = [];
      for (const position of picked) columns[position] ??= reads[position](start, length);
      yield { length, columns: picked.map((position) => columns[position]) };
    }
  }
}

export function* readBatches(
  types: readonly DataType[],
  input: PageReader,
  picked?: readonly number[],
): Generator<Batch> {
  const region = new Region();
  try {
    const reader = new BatchPageReader(types, region, picked);
    for (const [index, { rows }] of input.pages.entries()) yield* reader.read(input.read(index), rows);
  } finally {
    region.release();
  }
}
