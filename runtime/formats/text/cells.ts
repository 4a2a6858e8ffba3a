// Prints a column at a time, into scratch memory, and joins such columns into rows. All of it runs inside `withScratch`.
import { kernels, viewAt } from "../../kernels/module.js";
import type { OutputBuffer } from "../../kernels/output-buffer.js";
import { addressOf, scratch } from "../../kernels/scratch.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { valueAt } from "../../vector/cells.js";
import type { Column, NumberColumn, TextColumn } from "../../vector/column.js";
import { inBatches } from "../../vector/slice.js";
import { addressesOfText } from "../../vector/text-addresses.js";
import { type DataType, isTimestamp, STRING } from "../../vector/types.js";
import type { Value } from "../../vector/value.js";
import { formatJson, formatValue } from "../../vector/values/text.js";
import { textSize } from "../write/text-size.js";

const { printNumbers, printText } = kernels;

/** The address at which each row's text starts, and then that of their end. The text of a null is empty. */
export type Cells = Uint32Array;

export type ColumnPrinter = (column: Column) => Cells;

function cellsAt(address: number, rows: number): Cells {
  const cells = viewAt(Uint32Array, scratch(4 * rows + 4), rows + 1);
  cells[0] = address;
  return cells;
}

/** For a kernel to fill with at most so many bytes. */
export function emptyCells(rows: number, bytes: number): Cells {
  return cellsAt(scratch(bytes), rows);
}

export function sizeOf(cells: Cells): number {
  return cells[cells.length - 1] - cells[0];
}

/** `quoting` is one of those of `kernels.printText`. A CSV field is also quoted if it holds the `separator`. */
export function textPrinter(quoting: number, separator = 0): ColumnPrinter {
  const growth = quoting === printText.BARE ? 1 : quoting === printText.JSON_STRING ? 6 : 2;
  return (column) => {
    const cells = emptyCells(column.length, growth * textSize(column as TextColumn) + 3 * column.length);
    let bounds = cells.byteOffset;
    for (const { length, columns } of inBatches({ length: column.length, columns: [column] })) {
      const { bytes, starts, ends } = addressesOfText(columns[0] as TextColumn, length);
      printText.texts(bytes, starts, ends, addressOf(columns[0].valid, length), length, bounds, quoting, separator);
      bounds += 4 * length;
    }
    return cells;
  };
}

export const printBare: ColumnPrinter = textPrinter(printText.BARE);

/** For what no kernel prints: it makes a string of each value. */
export function valuePrinter(
  type: DataType,
  format: (type: DataType, value: Value) => string,
  print = printBare,
): ColumnPrinter {
  return (column) => {
    const values = Array.from({ length: column.length }, (_, row) => valueAt(type, column, row));
    const strings = values.map((value) => (value === null ? null : format(type, value)));
    return print(columnFromValues(STRING, strings));
  };
}

let hasPowersOfTen = false;

/** Gives the kernel the first 128 bits of each power of ten, rounded up. */
function loadPowersOfTen(): void {
  const { POWER_TABLE, FIRST_POWER, LAST_POWER } = printNumbers;
  const table = viewAt(BigUint64Array, POWER_TABLE, 2 * (LAST_POWER - FIRST_POWER + 1));
  for (let exponent = FIRST_POWER; exponent <= LAST_POWER; exponent++) {
    const power = 10n ** BigInt(Math.abs(exponent));
    const shift = BigInt(127 - Math.floor(exponent * Math.log2(10)));
    // A shift rounds down, so that of the negated power rounds up.
    const bits = exponent < 0 ? (1n << shift) / power + 1n : -(-power << shift);
    table.set([bits, bits >> 64n], 2 * (exponent - FIRST_POWER));
  }
  hasPowersOfTen = true;
}

export interface NumberStyle {
  /** The float 1 is 1.0, so that it reads back as a float. */
  readonly marksWhole: boolean;
  /** Times, NaN and the infinities are in quotes. */
  readonly isJson: boolean;
}

/** False if the column holds what the kernels can't print. */
function tryPrintNumbers(type: DataType, column: NumberColumn, cells: Cells, style: NumberStyle): boolean {
  const { length } = column;
  const scale = type.kind === "decimal" ? type.scale : 0;
  if (column.high !== null || scale > printNumbers.MAX_SCALE || type.kind === "null") return false;
  const [values, low, valid] = [column.values, column.low, column.valid].map((array) => addressOf(array, length));
  const bounds = cells.byteOffset;
  if (type.kind === "date") return Boolean(printNumbers.dates(values, valid, length, bounds, style.isJson));
  if (isTimestamp(type)) {
    const inNanos = type.kind === "timestamp(9)";
    return Boolean(printNumbers.timestamps(values, low, valid, length, bounds, style.isJson, inNanos));
  }
  if (type.kind === "time") printNumbers.times(values, valid, length, bounds, style.isJson);
  else if (type.kind === "bool") printNumbers.bools(values, valid, length, bounds);
  else if (type.kind === "float") printNumbers.floats(values, valid, length, bounds, style.marksWhole, style.isJson);
  else printNumbers.decimals(values, low, valid, length, bounds, scale);
  return true;
}

/** For a type whose layout is `number`. The text is that of `formatValue` or `formatJson`, but for `marksWhole`. */
export function numberPrinter(type: DataType, style: NumberStyle): ColumnPrinter {
  if (type.kind === "float" && !hasPowersOfTen) loadPowersOfTen();
  const printSlowly = valuePrinter(type, style.isJson ? formatJson : formatValue);
  return (column) => {
    const cells = emptyCells(column.length, printNumbers.CELL_BYTES * column.length);
    return tryPrintNumbers(type, column as NumberColumn, cells, style) ? cells : printSlowly(column);
  };
}

/** Puts the cells of each row between phrases, of which there is one more than there are columns. */
export class RowTemplate {
  private readonly text: Uint8Array;
  private readonly lengths: readonly number[];
  private readonly nullWord: number;

  /** `nullText` is up to four ASCII characters. */
  constructor(
    phrases: readonly string[],
    private readonly nullText: string,
  ) {
    this.text = Buffer.from(phrases.join(""));
    this.lengths = phrases.map((phrase) => Buffer.byteLength(phrase));
    this.nullWord = Buffer.from(nullText.padEnd(4)).readUInt32LE();
  }

  /** A cell for each row. */
  join(columns: readonly Cells[], rows: number, valid: Uint8Array | null): Cells {
    return this.fill(emptyCells(rows, this.roomFor(columns, rows)), columns, valid);
  }

  write(columns: readonly Cells[], rows: number, output: OutputBuffer): void {
    const cells = cellsAt(output.reserve(this.roomFor(columns, rows)), rows);
    output.length += sizeOf(this.fill(cells, columns, null));
  }

  private roomFor(columns: readonly Cells[], rows: number): number {
    const punctuation = this.text.length + columns.length * this.nullText.length;
    return columns.reduce((total, cells) => total + sizeOf(cells), rows * punctuation);
  }

  private fill(cells: Cells, columns: readonly Cells[], valid: Uint8Array | null): Cells {
    const { text, lengths, nullWord, nullText } = this;
    const rows = cells.length - 1;
    const parts = viewAt(Uint32Array, scratch(12 * lengths.length), 3 * lengths.length);
    for (let i = 0, phrase = addressOf(text, text.length); i < lengths.length; phrase += lengths[i++]) {
      parts[3 * i] = phrase;
      parts[3 * i + 1] = lengths[i];
      parts[3 * i + 2] = i < columns.length ? columns[i].byteOffset : 0;
    }
    const present = addressOf(valid, rows);
    printText.joinRows(parts.byteOffset, columns.length, nullWord, nullText.length, present, rows, cells.byteOffset);
    return cells;
  }
}
