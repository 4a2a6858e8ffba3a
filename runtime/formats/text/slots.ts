// Room in the kernels' memory for a batch of one column: where its cells lie in the window, and their values.
import type { Region } from "../../kernels/heap.js";
import { copyTo, kernels, viewAt } from "../../kernels/module.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { BATCH_ROWS, type Column, layoutOf, type NumberColumn, numberColumn, textColumn } from "../../vector/column.js";
import { type DataType, hasDate, isWide } from "../../vector/types.js";
import type { Value } from "../../vector/value.js";

/** The most rows in a batch of a text file. Each column has room for them, and there can be thousands of columns. */
export const SLOT_ROWS: number = BATCH_ROWS / 4;

const { textCells } = kernels;
const oddRows = viewAt(Int32Array, textCells.ODD_ROWS, SLOT_ROWS);

/** Words that stand for null, laid out for the kernels. */
export class NullWords {
  private readonly table: Uint8Array;

  constructor(region: Region, words: Iterable<string>) {
    const entries = [...words].map((word) => Buffer.from(`size${word}`));
    for (const entry of entries) entry.writeUInt32LE(entry.length - 4);
    const table = Buffer.concat(entries);
    this.table = region.array(Uint8Array, table.length);
    copyTo(this.table.byteOffset, table);
  }

  /** Makes nulls of those of the `odd` selected cells that are such words, and gives how many are left. */
  dropFrom(odd: number): number {
    return textCells.dropWords(odd, this.table.byteOffset, this.table.length);
  }
}

/** The cells of a column, as a format's kernel finds them. */
export class Slots {
  starts: Int32Array;
  ends: Int32Array;
  /** For each cell: 0 if it is null, and 1 unless it has escapes. */
  states: Uint8Array;

  constructor(protected readonly region: Region) {
    this.starts = region.array(Int32Array, SLOT_ROWS);
    this.ends = region.array(Int32Array, SLOT_ROWS);
    this.states = region.array(Uint8Array, SLOT_ROWS);
  }

  /** The items of lists can be more than a batch has rows. */
  reserve(rows: number): void {
    this.starts = this.region.grown(this.starts, rows);
    this.ends = this.region.grown(this.ends, rows);
    this.states = this.region.grown(this.states, rows);
  }

  setNulls(first: number, count: number): void {
    for (const { byteOffset, BYTES_PER_ELEMENT: size } of [this.starts, this.ends, this.states]) {
      kernels.bytes.fill(byteOffset + size * first, 0, size * count);
    }
  }

  /** Makes nulls of the cells that are among some words. */
  markNulls(text: Uint8Array, first: number, count: number, words: NullWords): void {
    this.select(text, first, count);
    words.dropFrom(textCells.readNone(0));
  }

  isEscaped(row: number): boolean {
    return this.states[row] === textCells.ESCAPED;
  }

  /** Once no cell is escaped. */
  validity(length: number): Uint8Array | null {
    return textCells.hasNulls(this.states.byteOffset, length) ? this.states : null;
  }

  /** The cells as they lie in `text`, once their escapes are undone. */
  textColumn(length: number, text: Uint8Array): Column {
    return textColumn(
      length,
      this.validity(length),
      text,
      this.starts.subarray(0, length),
      this.ends.subarray(0, length),
    );
  }

  protected select(text: Uint8Array, first: number, count: number): void {
    const { starts, ends, states } = this;
    const offset = 4 * first;
    textCells.select(
      text.byteOffset,
      starts.byteOffset + offset,
      ends.byteOffset + offset,
      states.byteOffset + first,
      count,
    );
  }
}

/** The spellings that kernels may take for granted in a column. */
export interface Notation {
  /** The code of the decimal mark, or -1 if none can be trusted. */
  readonly mark: number;
  /** Which dates are read: those of ISO 8601, those too that have this order, or none. */
  readonly dates: "iso" | "day-first" | "month-first" | "none";
  /** A time without an offset is in UTC. */
  readonly inUtc: boolean;
  /** Only a declared `timestamp` or `float` is read without the digits that it can't hold. */
  readonly isDeclared: boolean;
  /** The currency sign that each number has. */
  readonly sign?: Buffer;
  /** They are null where they are no value. */
  readonly nullWords?: NullWords;
}

/** Gives the value of a cell that the kernels left, or undefined on a type conflict. */
export type OddCellReader = (row: number) => Value | undefined;

/** A column of any type but text. Kernels read its plain cells, and the format reads the odd ones. */
export abstract class ScalarSlots extends Slots {
  static of(region: Region, type: DataType, notation: Notation): ScalarSlots {
    return new (layoutOf(type) === "number" ? NumberSlots : ValueSlots)(region, type, notation);
  }

  constructor(
    region: Region,
    protected readonly type: DataType,
    protected readonly notation: Notation,
  ) {
    super(region);
  }

  /** Reads `count` cells from `first` on, and gives how many precede a type conflict. */
  read(text: Uint8Array, first: number, count: number, readOdd: OddCellReader): number {
    const { states } = this;
    const { sign } = this.notation;
    for (let from = first; from < first + count; from += SLOT_ROWS) {
      const rows = Math.min(SLOT_ROWS, first + count - from);
      this.select(text, from, rows);
      if (sign) textCells.selectAmounts(sign.readUIntLE(0, sign.length), sign.length);
      let odd = this.readPlain(from);
      if (sign) this.select(text, from, rows);
      if (odd > 0) odd = this.notation.nullWords?.dropFrom(odd) ?? odd;
      for (let i = 0; i < odd; i++) {
        const row = from + oddRows[i];
        const value = readOdd(row);
        if (value === undefined) return row - first;
        states[row] = Number(value !== null);
        if (value !== null) this.set(row, value);
      }
    }
    return count;
  }

  abstract column(length: number): Column;

  /** Reads the selected cells into the rows from `first` on, and gives the number of odd ones. */
  protected abstract readPlain(first: number): number;

  protected abstract set(row: number, value: Value): void;
}

const DATE_ORDERS = { iso: textCells.ISO, "day-first": textCells.DAY_FIRST, "month-first": textCells.MONTH_FIRST };

class NumberSlots extends ScalarSlots {
  private values = this.region.array(Float64Array, SLOT_ROWS);
  private low = isWide(this.type) ? this.region.array(BigInt64Array, SLOT_ROWS) : null;
  /** The upper halves of the few rows that pass 64 bits. */
  private readonly highs = new Map<number, bigint>();

  override reserve(rows: number): void {
    super.reserve(rows);
    this.values = this.region.grown(this.values, rows);
    this.low &&= this.region.grown(this.low, rows);
  }

  column(length: number): NumberColumn {
    const { values, low, highs } = this;
    const valid = this.validity(length);
    if (low === null || !textCells.hasUnsafe(values.byteOffset, length)) return numberColumn(length, valid, values);
    const isHuge = [...highs.keys()].some((row) => row < length);
    const high = isHuge ? BigInt64Array.from({ length }, (_, row) => highs.get(row) ?? low[row] >> 63n) : null;
    return numberColumn(length, valid, values, low.subarray(0, length), high);
  }

  protected readPlain(first: number): number {
    const { type, highs } = this;
    const { mark, dates, inUtc, isDeclared } = this.notation;
    const values = this.values.byteOffset + 8 * first;
    const low = this.low === null ? 0 : this.low.byteOffset + 8 * first;
    // Rows are read again after a type conflict, and in the next batch.
    for (const row of highs.keys()) if (row >= first) highs.delete(row);
    if (type.kind === "int" || type.kind === "int64") return textCells.readIntegers(values, low);
    if (type.kind === "float") return textCells.readFloats(values, mark, !isDeclared);
    if (type.kind === "decimal") return textCells.readDecimals(values, low, mark, type.precision, type.scale);
    if (type.kind === "bool") return textCells.readBooleans(values);
    if (type.kind === "time") return textCells.readTimes(values);
    if (dates === "none" || !hasDate(type)) return textCells.readNone(values);
    const order = DATE_ORDERS[dates];
    if (type.kind === "date") return textCells.readDates(values, order);
    if (type.kind === "timestamp") return textCells.readTimestamps(values, low, order, inUtc, isDeclared);
    return textCells.readNanos(values, low, order, inUtc);
  }

  protected set(row: number, value: Value): void {
    this.values[row] = Number(value);
    if (this.low === null) return;
    const exact = BigInt(value as number | bigint);
    this.low[row] = exact;
    if (this.low[row] !== exact) this.highs.set(row, exact >> 64n);
  }
}

/** For the rare types that no kernel reads. */
class ValueSlots extends ScalarSlots {
  private readonly values: Value[] = [];

  column(length: number): Column {
    return columnFromValues(
      this.type,
      Array.from({ length }, (_, row) => (this.states[row] === 0 ? null : this.values[row])),
    );
  }

  protected readPlain(): number {
    return textCells.readNone(0);
  }

  protected set(row: number, value: Value): void {
    this.values[row] = value;
  }
}
