/** Cuts the server's messages into batches of cells, without copying any. */
import { RunError } from "../../errors.js";
import type { Reply } from "../../io/postgres/session.js";
import type { Region } from "../../kernels/heap.js";
import { kernels, viewAt } from "../../kernels/module.js";
import { OutputBuffer } from "../../kernels/output-buffer.js";
import { viewOf } from "../../vector/arrays.js";
import { rowsForWidth } from "../../vector/batch-bytes.js";
import { type TextColumn, textColumn } from "../../vector/column.js";

const { postgres } = kernels;
const stop = viewAt(Uint32Array, postgres.STOP, 1);

/** A batch of this size is still in the cache when it is decoded. */
const CACHED_BYTES = 1 << 20;
/** Keeps the columns' arrays from sharing the cache's sets. */
const SKEW_ROWS = 80;

export interface CellBatch {
  readonly length: number;
  readonly columns: readonly TextColumn[];
}

export async function* cellBatches(
  { chunks, handOver }: Pick<Reply, "chunks" | "handOver">,
  columns: number,
  region: Region,
  batchBytes: number,
): AsyncGenerator<CellBatch> {
  const index = new RowIndex(columns, region, Math.min(CACHED_BYTES, batchBytes));
  for await (const chunk of chunks) {
    index.received.append(chunk);
    for (;;) {
      index.advance();
      if (index.isFull) {
        yield index.batch();
        index.clear();
        continue;
      }
      const message = index.takeMessage();
      if (!message) break;
      if (!handOver(message)) continue;
      if (index.rows > 0) yield index.batch();
      return;
    }
  }
}

class RowIndex {
  rows = 0;
  readonly received: OutputBuffer;
  /** Where the next message starts. */
  private position = 0;
  private readonly mostRows: number;
  private readonly stride: number;
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;
  private readonly valid: Uint8Array;
  private readonly hasNulls: Uint8Array;

  constructor(
    private readonly columns: number,
    region: Region,
    private readonly mostBytes: number,
  ) {
    this.mostRows = rowsForWidth(Math.max(1, columns), mostBytes);
    this.stride = this.mostRows + SKEW_ROWS;
    this.starts = region.array(Int32Array, columns * this.stride);
    this.ends = region.array(Int32Array, columns * this.stride);
    this.valid = region.array(Uint8Array, columns * this.stride);
    this.hasNulls = region.zeros(Uint8Array, columns);
    this.received = new OutputBuffer(region);
  }

  get isFull(): boolean {
    return this.rows === this.mostRows || (this.rows > 0 && this.position >= this.mostBytes);
  }

  /** Takes in the whole rows that come next. */
  advance(): void {
    const { byteOffset, length } = this.received.contents();
    this.rows = postgres.indexRows(
      byteOffset,
      this.position,
      length,
      this.rows,
      this.mostRows,
      this.columns,
      this.stride,
      this.starts.byteOffset,
      this.ends.byteOffset,
      this.valid.byteOffset,
      this.hasNulls.byteOffset,
    );
    this.position = stop[0];
    if (this.rows >= 0) return;
    throw new RunError("database-error", "PostgreSQL sent a row that doesn't match its columns", {
      hint: "check any proxy between tdq and the server, and run again",
    });
  }

  /** The next message, if all of it is here. */
  takeMessage(): Uint8Array | undefined {
    const rest = this.received.contents().subarray(this.position);
    const size = rest.length < 5 ? Infinity : 1 + viewOf(rest).getUint32(1);
    if (size > rest.length) return undefined;
    this.position += size;
    return rest.subarray(0, size);
  }

  batch(): CellBatch {
    const { rows, stride, starts, ends } = this;
    const bytes = this.received.contents();
    const columns = Array.from(this.hasNulls, (hasNulls, column) => {
      const [first, end] = [column * stride, column * stride + rows];
      const valid = hasNulls ? this.valid.subarray(first, end) : null;
      return textColumn(rows, valid, bytes, starts.subarray(first, end), ends.subarray(first, end));
    });
    return { length: rows, columns };
  }

  clear(): void {
    this.received.dropFirst(this.position);
    this.hasNulls.fill(0);
    this.position = 0;
    this.rows = 0;
  }
}
