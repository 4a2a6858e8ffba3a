import type { Region } from "../kernels/heap.js";
import { kernels, viewAt } from "../kernels/module.js";
import type { ColumnBuilder } from "../vector/builder/base.js";
import { builderFor } from "../vector/builder/index.js";
import { BATCH_ROWS, type Column, layoutOf, type NumberColumn, numberColumn, textColumn } from "../vector/column.js";
import { sliceColumn } from "../vector/slice.js";
import type { DataType } from "../vector/types.js";
import { WideIntegers } from "../vector/wide.js";
import { type KeyField, RowKeys, TEXT_FIELD_BYTES } from "./row-keys.js";

const { findings, rowKeys } = kernels;
const LEAST_INT64 = -(2n ** 63n);
const newRows = new Int32Array(BATCH_ROWS);

/** The distinct keys of a table, as row keys in order of id. */
export class KeyStore {
  readonly layout: RowKeys;
  size = 0;
  private rows: Uint8Array = new Uint8Array(0);
  private longTextBytes = 0;
  private readonly readers: FieldReader[];
  /** For a list, record or duration, each key's value as it first came, since its canonical bytes can't be read back. */
  private readonly originals: (ColumnBuilder | undefined)[];

  constructor(
    types: readonly DataType[],
    private readonly region: Region,
  ) {
    this.layout = new RowKeys(types);
    this.readers = this.layout.fields.map((field) => new FieldReader(field, region));
    this.originals = types.map((type) => (["list", "record"].includes(layoutOf(type)) ? builderFor(type) : undefined));
  }

  get byteLength(): number {
    let bytes = this.rows.length + this.longTextBytes;
    for (const builder of this.originals) bytes += 2 * (builder?.byteLength ?? 0);
    return bytes;
  }

  addressOf(id: number): number {
    return this.rows.byteOffset + id * this.layout.stride;
  }

  /** Makes room for this many keys in all. */
  reserve(size: number): void {
    this.rows = this.region.grown(this.rows, size * this.layout.stride);
  }

  /** As `RowKeys.pack`. The stored keys keep the same layout as those that it gives. */
  pack(columns: readonly Column[], length: number): number {
    const { layout, rows, size } = this;
    const { stride } = layout;
    const keys = layout.pack(columns, length);
    if (layout.stride !== stride && rows.length > 0) {
      this.rows = this.region.zeros(Uint8Array, Math.ceil(rows.length / stride) * layout.stride);
      rowKeys.widen(rows.byteOffset, size, stride, this.rows.byteOffset, layout.stride);
      this.region.free(rows);
    }
    return keys;
  }

  /** Adds keys of numbers that are known to be new. Call it inside `withScratch`. */
  append(columns: readonly Column[], length: number): void {
    const keys = this.pack(columns, length);
    this.reserve(this.size + length);
    kernels.bytes.copy(this.addressOf(this.size), keys, length * this.layout.stride);
    this.size += length;
  }

  /** Copies what the keys from `firstId` on still borrow from the rows that they came in, which have these `ids`. */
  keep(firstId: number, columns: readonly Column[], length: number, ids: Int32Array): void {
    const { stride, textBytes, hasLongText } = this.layout;
    const count = this.size - firstId;
    for (let at = 0; hasLongText && at < textBytes; at += TEXT_FIELD_BYTES) {
      const field = this.addressOf(firstId) + at;
      const bytes = rowKeys.measureText(field, stride, count, false);
      if (bytes > 0) rowKeys.moveLongText(field, stride, count, this.region.array(Uint8Array, bytes).byteOffset);
      this.longTextBytes += bytes;
    }
    for (const [i, builder] of this.originals.entries()) {
      if (!builder) continue;
      for (let row = 0, found = 0; row < length; row++) if (ids[row] === firstId + found) newRows[found++] = row;
      builder.appendRows(columns[i], newRows, count);
    }
  }

  /** The keys whose ids run from `start` up to `end`. Good until the next call. */
  columns(start: number, end: number): Column[] {
    return this.readers.map((reader, i) => {
      const originals = this.originals[i];
      if (originals) return sliceColumn(originals.view(), start, end);
      return reader.read(this.layout, this.addressOf(start), end - start);
    });
  }
}

/** Unpacks one field of row keys, into memory that it reuses. */
class FieldReader {
  private valid: Uint8Array = new Uint8Array(0);
  private values: Float64Array = new Float64Array(0);
  private low: BigInt64Array = new BigInt64Array(0);
  private offsets: Int32Array = new Int32Array(0);
  private bytes: Uint8Array = new Uint8Array(0);

  constructor(
    private readonly field: KeyField,
    private readonly region: Region,
  ) {}

  read({ stride, hasUpperWords, hasLongText }: RowKeys, keys: number, length: number): Column {
    const { type, at, upperAt } = this.field;
    this.valid = this.region.grown(this.valid, length);
    if (layoutOf(type) === "text") return this.readText(keys + at, stride, length, hasLongText);
    const column = this.readNumbers(keys + at, stride, length);
    if (!hasUpperWords || upperAt === undefined) return column;
    const words = viewAt(BigInt64Array, keys, (length * stride) / 8);
    const wide = new WideIntegers();
    for (let row = 0; row < length; row++) {
      const lower = words[(row * stride + at) / 8];
      const upper = words[(row * stride + upperAt) / 8];
      if (lower === LEAST_INT64 && upper === 0n) continue;
      this.valid[row] = 1;
      wide.set(this.values, row, ((lower === LEAST_INT64 ? upper ^ LEAST_INT64 : upper) << 64n) + lower);
    }
    return wide.column(length, column.valid, this.values);
  }

  private readText(field: number, stride: number, length: number, hasLongText: boolean): Column {
    const size = hasLongText ? rowKeys.measureText(field, stride, length, true) : TEXT_FIELD_BYTES * length;
    this.bytes = this.region.grown(this.bytes, size + 1);
    this.offsets = this.region.grown(this.offsets, length + 1);
    const { bytes, offsets, valid } = this;
    const hasNulls = rowKeys.unpackText(field, stride, length, bytes.byteOffset, offsets.byteOffset, valid.byteOffset);
    const [starts, ends] = [offsets.subarray(0, length), offsets.subarray(1, length + 1)];
    return textColumn(length, hasNulls ? valid : null, bytes, starts, ends);
  }

  private readNumbers(field: number, stride: number, length: number): NumberColumn {
    const isFloat = this.field.type.kind === "float";
    this.values = this.region.grown(this.values, length);
    if (!isFloat) this.low = this.region.grown(this.low, length);
    const { values, low, valid } = this;
    const found = isFloat
      ? rowKeys.unpackFloats(field, stride, length, values.byteOffset, valid.byteOffset)
      : rowKeys.unpackIntegers(field, stride, length, values.byteOffset, low.byteOffset, valid.byteOffset);
    const [hasNulls, isUnsafe] = [found & findings.HAS_NULLS, found & findings.HAS_UNSAFE_INTEGERS];
    return numberColumn(length, hasNulls ? valid : null, values, isUnsafe ? low : null);
  }
}
