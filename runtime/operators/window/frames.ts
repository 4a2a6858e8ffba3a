import { RowReader, type RowStore } from "../../exec/row-store.js";
import { isNull } from "../../vector/cells.js";
import { BATCH_ROWS, type Batch, type NumberColumn } from "../../vector/column.js";
import { INT64 } from "../../vector/types.js";
import { compareNumbers, type Exact, type Value } from "../../vector/value.js";
import { keyColumns, type OrderSpec } from "../order/keys.js";
import { Axis } from "./axis.js";

/**
 * The rows that an aggregate covers. Each end is an offset from the current row, negative before it, or null for the
 * end of the group. In a range, 0 stands for the row's ties, and any other offset is a step of an `Axis`.
 */
export interface Frame {
  readonly unit: "rows" | "range";
  readonly start: Value;
  readonly end: Value;
  /** The rows that lie exactly at the start of a range are left out. */
  readonly excludesStart?: boolean;
  /** A frame of fewer rows gives null. */
  readonly minRows?: number;
}

/** Some rows of a store, from row `first` on, with the row at which the group and the ties of each begin. */
export interface Placed {
  readonly first: number;
  readonly rows: Batch;
  readonly groupStarts: Float64Array;
  readonly tieStarts: Float64Array;
}

/** Finds the frames of a store's rows, which must be asked for in order. Its last columns are those of `Placed`. */
export abstract class FrameFinder {
  /** The frame of row `i` is the store's rows from `starts[i]` up to `ends[i]`. It can be empty. */
  readonly starts = new Int32Array(BATCH_ROWS);
  readonly ends = new Int32Array(BATCH_ROWS);

  abstract find(placed: Placed): void;
}

export function makeFrameFinder(frame: Frame, spec: OrderSpec, store: RowStore): FrameFinder {
  if (frame.unit === "rows") return new RowsFinder(frame, store);
  return new RangeFinder(frame, { types: spec.types, keys: spec.keys.slice(-1) }, store);
}

/** Finds where groups or runs of ties end, from the column that says where each row's began. */
class RunEnds {
  private readonly reader: RowReader;
  private end = 0;

  constructor(
    private readonly store: RowStore,
    run: "group" | "ties",
  ) {
    this.reader = RowReader.of(store, [store.types.length - (run === "group" ? 2 : 1)]);
  }

  /** The end of the run that holds `row` and began at `start`. */
  after(row: number, start: number): number {
    if (row < this.end) return this.end;
    const { reader, store } = this;
    let end = row + 1;
    while (end < store.length) {
      let at = reader.seek(end);
      const { length, values } = reader.rows.columns[0] as NumberColumn;
      for (; at < length && values[at] === start; at++) end++;
      if (at < length) break;
    }
    this.end = end;
    return end;
  }
}

class RowsFinder extends FrameFinder {
  private readonly from: number;
  private readonly to: number;
  private readonly groups: RunEnds;

  constructor({ start, end }: Frame, store: RowStore) {
    super();
    this.from = (start as number | null) ?? -Infinity;
    this.to = ((end as number | null) ?? Infinity) + 1;
    this.groups = new RunEnds(store, "group");
  }

  find({ first, rows, groupStarts }: Placed): void {
    const { starts, ends, from, to, groups } = this;
    for (let i = 0; i < rows.length; i++) {
      const row = first + i;
      const limit = to > 1 ? groups.after(row, groupStarts[i]) : row + 1;
      starts[i] = Math.min(Math.max(row + from, groupStarts[i]), limit);
      ends[i] = Math.min(Math.max(row + to, groupStarts[i]), limit);
    }
  }
}

/** Ties share a frame. No offset leads to a null key or away from one, so there it stands for the row's ties. */
class RangeFinder extends FrameFinder {
  private readonly groups: RunEnds;
  private readonly ties: RunEnds;
  private readonly startCursor: KeyCursor | undefined;
  private readonly endCursor: KeyCursor | undefined;
  private tieEnd = 0;
  private start = 0;
  private end = 0;

  constructor(
    private readonly frame: Frame,
    private readonly order: OrderSpec,
    store: RowStore,
  ) {
    super();
    const { start, end, excludesStart = false } = frame;
    this.groups = new RunEnds(store, "group");
    this.ties = new RunEnds(store, "ties");
    this.startCursor = start === null || start === 0 ? undefined : new KeyCursor(start, excludesStart, order, store);
    this.endCursor = end === null || end === 0 ? undefined : new KeyCursor(end, true, order, store);
  }

  find({ first, rows, groupStarts, tieStarts }: Placed): void {
    const { frame, startCursor, endCursor } = this;
    const key = startCursor || endCursor ? (keyColumns(this.order, rows)[0] as NumberColumn) : undefined;
    for (let i = 0; i < rows.length; i++) {
      if (first + i >= this.tieEnd) {
        const groupStart = groupStarts[i] | 0;
        const groupEnd = this.groups.after(first + i, groupStart);
        this.tieEnd = this.ties.after(first + i, tieStarts[i]);
        let start = frame.start === null ? groupStart : tieStarts[i] | 0;
        let end = frame.end === null ? groupEnd : this.tieEnd;
        if (key && !isNull(key, i)) {
          // A key that the offset doesn't change, such as an infinity, still has its ties.
          if (startCursor) start = startCursor.find(key, i, groupStart, frame.excludesStart ? start : groupEnd);
          if (endCursor) end = endCursor.find(key, i, groupStart, groupEnd);
        }
        this.start = Math.min(start, end);
        this.end = end;
      }
      this.starts[i] = this.start;
      this.ends[i] = this.end;
    }
  }
}

/** Follows the place among the sorted rows that lies at an offset from each row's key. */
class KeyCursor {
  private readonly axis: Axis;
  private readonly direction: number;
  private readonly nullsFirst: boolean;
  private readonly reader: RowReader;
  private row = 0;

  /** With `passesEqual`, the place is after the rows that lie exactly at the offset. */
  constructor(
    offset: Value,
    private readonly passesEqual: boolean,
    order: OrderSpec,
    store: RowStore,
  ) {
    const [key] = order.keys;
    this.axis = new Axis(order.types[key.column], offset);
    this.direction = key.descending ? -1 : 1;
    this.nullsFirst = key.nullsFirst;
    this.reader = new RowReader(store, [INT64], (rows) => ({ length: rows.length, columns: keyColumns(order, rows) }));
  }

  /** It can go back too: a month before 30 March, 01:00 is earlier than a month before 29 March, 23:00. */
  find(key: NumberColumn, i: number, least: number, most: number): number {
    const bound = this.axis.move(this.axis.pointAt(key, i), this.direction);
    let row = Math.min(Math.max(this.row, least), most);
    while (row > least && !this.isPassed(row - 1, bound)) row--;
    while (row < most && this.isPassed(row, bound)) row++;
    this.row = row;
    return row;
  }

  private isPassed(row: number, bound: Exact): boolean {
    const at = this.reader.seek(row);
    const key = this.reader.rows.columns[0] as NumberColumn;
    if (isNull(key, at)) return this.nullsFirst;
    const order = this.direction * compareNumbers(this.axis.pointAt(key, at), bound);
    return order < 0 || (order === 0 && this.passesEqual);
  }
}
