import { type ArrayKind, kernels, viewAt } from "../../kernels/module.js";
import { scratch, withScratch } from "../../kernels/scratch.js";
import { type Allocator, copyItems, grown } from "../arrays.js";
import { type ListColumn, listColumn, type RecordColumn, recordColumn } from "../column.js";
import { type Pickable, pick } from "../pick.js";
import type { Value } from "../value.js";
import { ColumnBuilder } from "./base.js";

const { lists, vectors } = kernels;

/** From this mean length, lists are copied as runs rather than item by item. */
const LONG_LIST = 128;

/** Call it inside `withScratch`. */
function picked<Items extends Pickable>(kind: ArrayKind<Items>, source: Items, rows: Int32Array, count: number): Items {
  const target = viewAt(kind, scratch(kind.BYTES_PER_ELEMENT * count), count);
  pick(source, rows, count, target);
  return target;
}

export class ListBuilder extends ColumnBuilder<ListColumn> {
  private offsets = new Int32Array(1);

  constructor(
    private readonly items: ColumnBuilder,
    memory: Allocator,
  ) {
    super(memory);
  }

  protected copyRows(column: ListColumn, rows: Int32Array, count: number): void {
    this.offsets = grown(this.offsets, this.length + count + 1);
    withScratch(() => {
      const [starts, ends] = [column.starts, column.ends].map((source) => picked(Int32Array, source, rows, count));
      const ranges = [starts.byteOffset, ends.byteOffset, count] as const;
      if (column.valid) vectors.emptyNulls(picked(Uint8Array, column.valid, rows, count).byteOffset, ...ranges);
      const total = vectors.measureText(...ranges);
      if (total >= LONG_LIST * count) {
        for (let i = 0; i < count; i++) {
          this.items.append(column.items, starts[i], ends[i]);
          this.offsets[this.length + i + 1] = this.items.length;
        }
        return;
      }
      const itemRows = viewAt(Int32Array, scratch(4 * total), total);
      lists.listItems(...ranges, this.items.length, itemRows.byteOffset);
      copyItems(ends, 0, count, this.offsets, this.length + 1);
      this.items.appendRows(column.items, itemRows, total);
    });
  }

  protected copyValue(value: Value): void {
    for (const item of (value as readonly Value[] | null) ?? []) this.items.appendValue(item);
    this.offsets = grown(this.offsets, this.length + 2);
    this.offsets[this.length + 1] = this.items.length;
  }

  protected build(valid: Uint8Array | null): ListColumn {
    const { length, offsets } = this;
    return listColumn(length, valid, offsets.subarray(0, length), offsets.subarray(1, length + 1), this.items.view());
  }

  protected clearData(): void {
    this.items.clear();
  }

  protected dataBytes(): number {
    return 4 * this.length + this.items.byteLength;
  }
}

export class RecordBuilder extends ColumnBuilder<RecordColumn> {
  constructor(
    private readonly fields: readonly ColumnBuilder[],
    memory: Allocator,
  ) {
    super(memory);
  }

  protected override copyRange(column: RecordColumn, start: number, end: number): void {
    for (const [i, field] of this.fields.entries()) field.append(column.fields[i], start, end);
  }

  protected copyRows(column: RecordColumn, rows: Int32Array, count: number): void {
    for (const [i, field] of this.fields.entries()) field.appendRows(column.fields[i], rows, count);
  }

  protected copyValue(value: Value): void {
    for (const [i, field] of this.fields.entries()) field.appendValue((value as readonly Value[] | null)?.[i] ?? null);
  }

  protected build(valid: Uint8Array | null): RecordColumn {
    return recordColumn(
      this.length,
      valid,
      this.fields.map((field) => field.view()),
    );
  }

  protected clearData(): void {
    for (const field of this.fields) field.clear();
  }

  protected dataBytes(): number {
    return this.fields.reduce((bytes, field) => bytes + field.byteLength, 0);
  }
}
