// Cells as values of their columns' types. What is not plainly of its type is read from its text, as a CSV field would be.
import { decodeText } from "../../../vector/cells.js";
import { type DataType, isNumeric, isTemporal } from "../../../vector/types.js";
import type { Value } from "../../../vector/value.js";
import { microsAt } from "../../../vector/values/calendar.js";
import { CellReader, type CsvColumn, typeConflict } from "../../csv/cells.js";
import type { Spelling } from "../../csv/inference.js";
import type { RowError } from "../../text/errors.js";
import type { Epoch } from "../calendar.js";
import { SHEET_DIGITS } from "../grid.js";
import {
  BOOLEAN,
  type Cell,
  CLOCK,
  copyOf,
  DAY,
  ELAPSED,
  FRACTION,
  INSTANT,
  SHARED,
  TEXT,
  textOf,
  WHOLE,
} from "./cell.js";
import type { SharedStrings } from "./shared-strings.js";

/** The numbers that `nulls:` lists. */
export function nullNumbersOf({ nulls = [] }: Spelling): ReadonlySet<number> {
  return new Set(nulls.filter((word) => String(Number(word)) === word).map(Number));
}

export class ValueReader {
  private readonly fields: CellReader;
  private readonly nullNumbers: ReadonlySet<number>;

  constructor(
    private readonly spelling: Spelling,
    private readonly strings: SharedStrings,
    private readonly epoch: Epoch,
  ) {
    this.fields = new CellReader(spelling);
    this.nullNumbers = nullNumbersOf(spelling);
  }

  /** Undefined if the cell doesn't fit. A string may be given as its bytes. */
  read(column: CsvColumn, cell: Cell): Value | undefined {
    const { kind } = cell;
    if (kind === TEXT || kind === SHARED) {
      const isPlain = column.type.kind === "string" && !this.spelling.nulls;
      return isPlain ? this.bytesOf(cell) : this.fields.read(column, this.textOf(cell));
    }
    if (kind <= FRACTION && this.nullNumbers.size > 0 && this.nullNumbers.has(cell.value)) return null;
    return this.plainValue(column.type, cell) ?? this.converted(column, cell);
  }

  textOf(cell: Cell): string | null {
    if (cell.kind !== SHARED) return textOf(cell);
    const bytes = this.strings.at(cell.value);
    return decodeText(bytes, 0, bytes.length);
  }

  /** Why `read` refused a cell. */
  conflict(column: CsvColumn, cell: Cell): RowError {
    return typeConflict(this.fields, column, this.textOf(cell) ?? "");
  }

  private bytesOf({ kind, value, bytes, start, end }: Cell): Uint8Array {
    return kind === SHARED
      ? this.strings.at(value)
      : new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
  }

  private plainValue({ kind: type }: DataType, { kind, value, micros }: Cell): Value | undefined {
    switch (kind) {
      case WHOLE:
        return type === "int" || type === "int64" || type === "float" ? value + 0 : undefined;
      case FRACTION:
        return type === "float" ? value : undefined;
      case DAY:
      case INSTANT:
        if (type === "timestamp" && this.spelling.tz === undefined) return microsAt(value, micros);
        return type === "date" && micros === 0 ? value : undefined;
      case CLOCK:
      case ELAPSED:
        if (type === "duration") return [0, 0, microsAt(value, micros)];
        return type === "time" && value === 0 ? micros : undefined;
      case BOOLEAN:
        return type === "bool" ? value : undefined;
      default:
        return undefined;
    }
  }

  private converted(column: CsvColumn, cell: Cell): Value | undefined {
    const { name, type } = column;
    const plainly = (text: string | null): Value | undefined => this.fields.read({ name, type, mark: "." }, text);
    if (cell.kind > FRACTION) return plainly(textOf(cell));
    if (isNumeric(type)) return plainly(textOf(cell)) ?? plainly(cell.value.toPrecision(SHEET_DIGITS));
    if (column.dates === "format" || !(isTemporal(type) || type.kind === "duration")) {
      return this.fields.read(column, textOf(cell));
    }
    // A time whose format was lost is still a serial number.
    const time = copyOf(cell);
    time.setNumber(cell.value, type.kind === "time" ? CLOCK : type.kind === "duration" ? ELAPSED : DAY, this.epoch);
    return plainly(textOf(time));
  }
}
