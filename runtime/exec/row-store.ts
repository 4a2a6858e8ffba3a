import { RunError } from "../errors.js";
import type { Region } from "../kernels/heap.js";
import { inBoundedBatches } from "../vector/batch-bytes.js";
import { decodePage, flushPage, PAGE_BYTES } from "../vector/batch-pages.js";
import { BatchBuilder } from "../vector/builder/index.js";
import { BATCH_ROWS, type Batch, withColumns } from "../vector/column.js";
import { BatchGatherer } from "../vector/gather.js";
import { Reservation } from "../vector/memory.js";
import type { SpillFile } from "../vector/page.js";
import { sliceBatch } from "../vector/slice.js";
import type { DataType } from "../vector/types.js";
import type { TaskContext } from "./operator.js";

const MAX_ROWS = 2 ** 31 - 1 - BATCH_ROWS;

/** Neighbouring rows of a store, the first of which is row `first`. */
export interface Stretch {
  readonly first: number;
  readonly rows: Batch;
}

/** Rows that are appended and then read by their numbers. They move to disk when memory is refused. */
export class RowStore {
  length = 0;
  /** The rows after those on disk. */
  private recent: BatchBuilder;
  private file: SpillFile | undefined;
  /** The first row of each page on disk, and then that of `recent`. */
  private pageStarts = [0];
  private readonly reservation: Reservation;
  /** It holds `recent` and the results of readers, which must not outlast a `clear`. */
  region: Region;

  constructor(
    readonly types: readonly DataType[],
    private readonly task: TaskContext,
  ) {
    this.region = task.region.child();
    this.recent = new BatchBuilder(types, this.region);
    this.reservation = new Reservation(task.memory);
  }

  get isOnDisk(): boolean {
    return this.file !== undefined;
  }

  append(batch: Batch): void {
    this.length += batch.length;
    if (this.length > MAX_ROWS) {
      throw new RunError("partition-too-large", `one task has more than ${MAX_ROWS} rows to keep in order`, {
        hint: "use more partitions, a narrower frame, or keys with smaller groups",
      });
    }
    if (this.file) {
      this.appendToFile(batch, this.file);
      return;
    }
    this.recent.append(batch);
    if (this.reservation.tryGrowTo(2 * this.recent.byteLength)) return;
    const [held, region] = [this.recent.view(), this.region];
    this.region = this.task.region.child();
    this.recent = new BatchBuilder(this.types, this.region);
    this.file = this.task.spillFile();
    this.appendToFile(held, this.file);
    region.clear();
    this.reservation.release();
  }

  /** The rows around one, good until the store changes. In memory that is all of them. */
  stretchAt(row: number): Stretch {
    const { file, pageStarts } = this;
    let [page, last] = [0, pageStarts.length - 1];
    if (!file || row >= pageStarts[last]) return { first: pageStarts[last], rows: this.recent.view() };
    while (page < last) {
      const middle = (page + last) >>> 1;
      if (pageStarts[middle + 1] <= row) page = middle + 1;
      else last = middle;
    }
    const rows = decodePage(this.types, new Uint8Array(file.read(page)), file.pages[page].rows);
    return { first: pageStarts[page], rows };
  }

  *batches(start: number, end: number): Generator<Batch> {
    for (let row = start; row < end; ) {
      const { first, rows } = this.stretchAt(row);
      const stop = Math.min(end, first + rows.length);
      yield* inBoundedBatches(sliceBatch(rows, row - first, stop - first));
      row = stop;
    }
  }

  /** Empties the store, and gives back its memory and disk. */
  clear(): void {
    this.length = 0;
    this.region.clear();
    this.recent = new BatchBuilder(this.types, this.region);
    this.file?.discard();
    this.file = undefined;
    this.pageStarts = [0];
    this.reservation.release();
  }

  private appendToFile(batch: Batch, file: SpillFile): void {
    const { recent, pageStarts } = this;
    for (const part of inBoundedBatches(batch, PAGE_BYTES)) {
      recent.append(part);
      if (recent.length < BATCH_ROWS && recent.byteLength < PAGE_BYTES) continue;
      pageStarts.push(pageStarts[pageStarts.length - 1] + recent.length);
      flushPage(recent, file);
    }
  }
}

const NO_ROWS: Stretch = { first: 0, rows: { length: 0, columns: [] } };

/** Reads some columns of a finished store. It is quick while it moves a little at a time. */
export class RowReader {
  private current = NO_ROWS;
  /** Kept because a reader often goes back and forth over the edge of a page. */
  private previous = NO_ROWS;
  private readonly gatherer: BatchGatherer;
  private readonly builder: BatchBuilder;
  private readonly local = new Int32Array(BATCH_ROWS);

  /** `view` picks or derives the columns, which have these `types`. */
  constructor(
    private readonly store: RowStore,
    types: readonly DataType[] = store.types,
    private readonly view: (rows: Batch) => Batch = (rows) => rows,
  ) {
    this.gatherer = new BatchGatherer(store.region);
    this.builder = new BatchBuilder(types);
  }

  static of(store: RowStore, columns: readonly number[]): RowReader {
    const types = columns.map((column) => store.types[column]);
    return new RowReader(store, types, (rows) => withColumns(rows, columns));
  }

  /** The rows around the one last sought. */
  get rows(): Batch {
    return this.current.rows;
  }

  /** Gives the place of a row in `rows`. */
  seek(row: number): number {
    if (!holds(this.current, row)) {
      [this.current, this.previous] = [this.previous, this.current];
      if (!holds(this.current, row)) {
        const { first, rows } = this.store.stretchAt(row);
        this.current = { first, rows: this.view(rows) };
      }
    }
    return row - this.current.first;
  }

  /** The first `count` of these rows, good until the next call. With `padded`, a row of -1 gives nulls. */
  gather(rows: Int32Array, count: number, padded = false): Batch {
    if (this.current === NO_ROWS && this.store.length > 0) this.seek(0);
    if (this.store.length > 0 && this.rows.length === this.store.length) {
      return this.gatherer.gather(this.rows, rows, count, padded);
    }
    const { builder, local } = this;
    builder.clear();
    let waiting = 0;
    for (let i = 0; i < count; i++) {
      if (rows[i] < 0) continue;
      if (waiting > 0 && !holds(this.current, rows[i])) {
        builder.appendRows(this.rows, local, waiting);
        waiting = 0;
      }
      local[waiting++] = this.seek(rows[i]);
    }
    if (waiting > 0) builder.appendRows(this.rows, local, waiting);
    for (let i = 0, found = 0; i < count; i++) local[i] = rows[i] < 0 ? -1 : found++;
    return this.gatherer.gather(builder.view(), local, count, padded);
  }
}

function holds({ first, rows }: Stretch, row: number): boolean {
  return row >= first && row < first + rows.length;
}
