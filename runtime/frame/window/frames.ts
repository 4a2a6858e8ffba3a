import { isNull } from "../../column/cells.js";
import { BATCH_ROWS, type Batch, type NumberColumn } from "../../column/column.js";
import { INT64 } from "../../column/types.js";
import { compareNumbers, type Exact, type Value } from "../../column/value.js";
import { keyColumns, type OrderSpec } from "../order/keys.js";
import { Axis } from "./axis.js";
import { RowReader, type RowStore } from "./row-store.js";

export type Frame = { readonly rows: number } | { readonly range: Value };

/** Some rows of a store, from row `first` on, with the row at which the group and the ties of each begin. */
export interface Placed {
  readonly first: number;
  readonly rows: Batch;
  readonly groupStarts: Float64Array;
  readonly tieStarts: Float64Array;
}

/** Finds the frames of the rows of a store, which must be asked for in order. Its last column has the tie starts. */
export abstract class FrameFinder {
  /** The frame of row `i` is the store's rows from `starts[i]` up to `ends[i]`. It always holds the row itself. */
  readonly starts = new Int32Array(BATCH_ROWS);
  readonly ends = new Int32Array(BATCH_ROWS);

  abstract find(placed: Placed): void;
}

export function makeFrameFinder(frame: Frame, spec: OrderSpec, store: RowStore): FrameFinder {
  if ("rows" in frame) return new RowsFinder(frame.rows);
  return new RangeFinder(frame.range, { types: spec.types, keys: spec.keys.slice(-1) }, store);
}

class RowsFinder extends FrameFinder {
  constructor(private readonly width: number) {
    super();
  }

  find({ first, rows, groupStarts }: Placed): void {
    const { starts, ends, width } = this;
    for (let i = 0; i < rows.length; i++) {
      ends[i] = first + i + 1;
      starts[i] = Math.max(first + i + 1 - width, groupStarts[i]);
    }
  }
}

/** A frame has a row's ties, and the rows before them that are less than the range away. */
class RangeFinder extends FrameFinder {
  private readonly axis: Axis;
  private readonly direction: number;
  private readonly behind: RowReader;
  private readonly ahead: RowReader;
  private start = 0;
  private end = 0;

  constructor(
    range: Value,
    private readonly order: OrderSpec,
    private readonly store: RowStore,
  ) {
    super();
    const [key] = order.keys;
    this.axis = new Axis(order.types[key.column], range);
    this.direction = key.descending ? -1 : 1;
    this.behind = new RowReader(store, [INT64], (rows) => ({ length: rows.length, columns: keyColumns(order, rows) }));
    this.ahead = RowReader.of(store, [store.types.length - 1]);
  }

  find({ first, rows, groupStarts, tieStarts }: Placed): void {
    const key = keyColumns(this.order, rows)[0] as NumberColumn;
    for (let i = 0; i < rows.length; i++) {
      if (first + i >= this.end) {
        const tieStart = tieStarts[i] | 0;
        this.end = this.endOfTies(first + i, tieStart);
        if (isNull(key, i)) this.start = tieStart;
        else this.moveStart(this.axis.move(this.axis.pointAt(key, i), -this.direction), groupStarts[i] | 0, tieStart);
      }
      this.starts[i] = this.start;
      this.ends[i] = this.end;
    }
  }

  private endOfTies(row: number, tieStart: number): number {
    const { ahead, store } = this;
    let end = row + 1;
    for (; end < store.length; end++) {
      const at = ahead.seek(end);
      if ((ahead.rows.columns[0] as NumberColumn).values[at] !== tieStart) break;
    }
    return end;
  }

  /** The start can go back too: a month before 30 March, 01:00 is earlier than a month before 29 March, 23:00. */
  private moveStart(bound: Exact, groupStart: number, tieStart: number): void {
    let start = Math.max(this.start, groupStart);
    while (start > groupStart && this.isInside(start - 1, bound)) start--;
    while (start < tieStart && !this.isInside(start, bound)) start++;
    this.start = start;
  }

  private isInside(row: number, bound: Exact): boolean {
    const at = this.behind.seek(row);
    const key = this.behind.rows.columns[0] as NumberColumn;
    return !isNull(key, at) && this.direction * compareNumbers(this.axis.pointAt(key, at), bound) > 0;
  }
}
