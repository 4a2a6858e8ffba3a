import { grown } from "./arrays.js";
import {
  type Batch,
  type Column,
  type ListColumn,
  listColumn,
  type NumberColumn,
  numberColumn,
  recordColumn,
  type TextColumn,
  textColumn,
} from "./column.js";

const EMPTY_ENTRY = new Int32Array(1);

/**
 * Picks rows of a column into memory that it reuses: a result is good until the next call, and for as long as the
 * source is. Text and list items are not copied.
 */
export class ColumnGatherer {
  private valid = new Uint8Array(0);
  private values = new Float64Array(0);
  private excess = new Float64Array(0);
  private codes = new Int32Array(0);
  private starts = new Int32Array(0);
  private ends = new Int32Array(0);
  private readonly fields: ColumnGatherer[] = [];

  /** With `padded`, a row of -1 gives a null. */
  gather(column: Column, rows: Int32Array, count: number, padded = false): Column {
    const valid = this.gatherValidity(column.valid, rows, count, padded);
    switch (column.layout) {
      case "number":
        return this.gatherNumbers(column, rows, count, valid, padded);
      case "text":
        return this.gatherText(column, rows, count, valid);
      case "list":
        return this.gatherLists(column, rows, count, valid);
      case "record": {
        const fields = column.fields.map((field, i) => {
          this.fields[i] ??= new ColumnGatherer();
          return this.fields[i].gather(field, rows, count, padded);
        });
        return recordColumn(count, valid, fields);
      }
    }
  }

  private gatherValidity(
    source: Uint8Array | null,
    rows: Int32Array,
    count: number,
    padded: boolean,
  ): Uint8Array | null {
    if (source === null && !padded) return null;
    this.valid = grown(this.valid, count);
    const valid = this.valid;
    for (let i = 0; i < count; i++) valid[i] = rows[i] < 0 ? 0 : source === null ? 1 : source[rows[i]];
    return valid;
  }

  private gatherNumbers(
    column: NumberColumn,
    rows: Int32Array,
    count: number,
    valid: Uint8Array | null,
    padded: boolean,
  ): Column {
    this.values = grown(this.values, count);
    const values = this.values;
    const source = column.values;
    if (padded) for (let i = 0; i < count; i++) values[i] = rows[i] < 0 ? 0 : source[rows[i]];
    else pickNumbers(source, rows, count, values);
    if (column.excess === null) return numberColumn(count, valid, values);
    this.excess = grown(this.excess, 2 * count);
    const excess = this.excess;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      excess[2 * i] = row < 0 ? 0 : column.excess[2 * row];
      excess[2 * i + 1] = row < 0 ? 0 : column.excess[2 * row + 1];
    }
    return numberColumn(count, valid, values, excess);
  }

  private gatherText(column: TextColumn, rows: Int32Array, count: number, valid: Uint8Array | null): Column {
    this.codes = grown(this.codes, count);
    const codes = this.codes;
    const source = column.codes;
    if (column.length === 0) return textColumn(count, valid, column.bytes, EMPTY_ENTRY, EMPTY_ENTRY, codes.fill(0));
    if (source === null) for (let i = 0; i < count; i++) codes[i] = Math.max(rows[i], 0);
    else for (let i = 0; i < count; i++) codes[i] = source[Math.max(rows[i], 0)];
    return textColumn(count, valid, column.bytes, column.starts, column.ends, codes, column.dictionary);
  }

  private gatherLists(column: ListColumn, rows: Int32Array, count: number, valid: Uint8Array | null): Column {
    this.starts = grown(this.starts, count);
    this.ends = grown(this.ends, count);
    const { starts, ends } = this;
    for (let i = 0; i < count; i++) {
      const row = rows[i];
      starts[i] = row < 0 ? 0 : column.starts[row];
      ends[i] = row < 0 ? 0 : column.ends[row];
    }
    return listColumn(count, valid, starts, ends, column.items);
  }
}

/** Reads eight values before it writes any, so that their cache misses overlap. */
function pickNumbers(source: Float64Array, rows: Int32Array, count: number, target: Float64Array): void {
  let i = 0;
  for (; i + 8 <= count; i += 8) {
    const a = source[rows[i]];
    const b = source[rows[i + 1]];
    const c = source[rows[i + 2]];
    const d = source[rows[i + 3]];
    const e = source[rows[i + 4]];
    const f = source[rows[i + 5]];
    const g = source[rows[i + 6]];
    const h = source[rows[i + 7]];
    target[i] = a;
    target[i + 1] = b;
    target[i + 2] = c;
    target[i + 3] = d;
    target[i + 4] = e;
    target[i + 5] = f;
    target[i + 6] = g;
    target[i + 7] = h;
  }
  for (; i < count; i++) target[i] = source[rows[i]];
}

/** A `ColumnGatherer` for each column of a batch. */
export class BatchGatherer {
  private readonly gatherers: ColumnGatherer[] = [];

  gather(batch: Batch, rows: Int32Array, count: number, padded = false): Batch {
    const columns = batch.columns.map((column, i) => {
      this.gatherers[i] ??= new ColumnGatherer();
      return this.gatherers[i].gather(column, rows, count, padded);
    });
    return { length: count, columns };
  }
}
