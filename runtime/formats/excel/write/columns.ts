// How each type goes into cells: what a sheet can't hold of it, its format, its width and its text.
import { eastAsianWidth } from "get-east-asian-width";
import { columnFromValues } from "../../../vector/builder/index.js";
import { isNull, stringAt, valueAt } from "../../../vector/cells.js";
import { type Column, type NumberColumn, numberColumn, type TextColumn } from "../../../vector/column.js";
import { type DataType, FLOAT, INT, STRING } from "../../../vector/types.js";
import type { Exact, Value } from "../../../vector/value.js";
import { dayOf, MICROS_PER_DAY, MICROS_PER_SECOND, microsAt, timeOfDay } from "../../../vector/values/calendar.js";
import { scaleOf } from "../../../vector/values/cast.js";
import type { Duration } from "../../../vector/values/duration.js";
import { absExact } from "../../../vector/values/exact.js";
import { nanosPastMicro, toMicros } from "../../../vector/values/nanos.js";
import { formatValue } from "../../../vector/values/text.js";
import { exactAt } from "../../../vector/wide.js";
import { type ColumnPrinter, numberPrinter, printBare } from "../../text/cells.js";
import { FIRST_DAY, FIRST_SERIAL, LAST_DAY, serialOfDay, timeOfSerial } from "../calendar.js";
import { SHEET_DIGITS } from "../grid.js";
import { escaped, TEXT_FORMAT } from "./markup.js";

export interface ColumnWriter {
  readonly cellType: "n" | "b" | "inlineStr";
  /** These two suit all that `admit` has seen. The width is in characters. */
  format: string;
  width: number;
  /** Gives why a sheet can't hold a row's value, if it can't. The row is not null. */
  admit(column: Column, row: number): string | undefined;
  readonly print: ColumnPrinter;
}

const PLAIN = { marksWhole: false, isJson: false };
const SHEET_CHARACTERS = 32_767;
/** Excel takes any smaller number for 0. */
const LEAST_FLOAT = 2.2250738585072014e-308;
/** The `General` format rounds to this many characters. */
const GENERAL_WIDTH = 11;
const MOST_PLACES = 30;
/** Longer text is cut off in view. */
export const MAX_WIDTH = 60;

/** Of the longest line. */
export function widthOf(text: string): number {
  let [widest, width] = [0, 0];
  for (const character of text) {
    width = character === "\n" ? 0 : width + eastAsianWidth(character.codePointAt(0) as number);
    widest = Math.max(widest, width);
    if (widest >= MAX_WIDTH) break;
  }
  return widest;
}

export function textProblem(text: string): string | undefined {
  return text.length > SHEET_CHARACTERS ? `a cell holds ${SHEET_CHARACTERS} characters, not ${text.length}` : undefined;
}

/** 1 for the bytes that `escaped` may change, or that start such a character. */
const IS_SPECIAL = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte < 0x20 || '&<>"_\xef'.includes(String.fromCharCode(byte))),
);

function needsEscapes({ length, bytes, starts, ends, codes, valid }: TextColumn): boolean {
  for (let row = 0; row < length; row++) {
    if (valid !== null && valid[row] === 0) continue;
    const entry = codes === null ? row : codes[row];
    for (let at = starts[entry]; at < ends[entry]; at++) if (IS_SPECIAL[bytes[at]] !== 0) return true;
  }
  return false;
}

/** Bytes, lists and records are written as in CSV. */
function textWriter(type: DataType): ColumnWriter {
  const isString = type.kind === "string";
  const textAt = (column: Column, row: number): string =>
    isString ? stringAt(column as TextColumn, row) : formatValue(type, valueAt(type, column, row));
  return {
    cellType: "inlineStr",
    format: TEXT_FORMAT,
    width: 0,
    admit(column, row) {
      if (isString) {
        const { starts, ends, codes } = column as TextColumn;
        const entry = codes === null ? row : codes[row];
        // No text is wider or longer than its bytes.
        if (ends[entry] - starts[entry] <= (this.width < MAX_WIDTH ? this.width : SHEET_CHARACTERS)) return undefined;
      }
      const text = textAt(column, row);
      this.width = Math.max(this.width, widthOf(text));
      return textProblem(text);
    },
    print(column) {
      if (isString && !needsEscapes(column as TextColumn)) return printBare(column);
      const texts = Array.from({ length: column.length }, (_, row) =>
        isNull(column, row) ? null : escaped(textAt(column, row)),
      );
      return printBare(columnFromValues(STRING, texts));
    },
  };
}

function exactWriter(type: DataType): ColumnWriter {
  const scale = scaleOf(type);
  let largest: Exact = -1;
  return {
    cellType: "n",
    format: scale === 0 ? "0" : `0.${"0".repeat(Math.min(scale, MOST_PLACES))}`,
    width: 0,
    admit(column, row) {
      const size = absExact(exactAt(column as NumberColumn, row));
      if (size > largest) {
        largest = size;
        this.width = Math.max(String(size).length, scale + 1) + "-.".length;
      }
      const isHeld = size < 10 ** SHEET_DIGITS || String(size).replace(/0+$/, "").length <= SHEET_DIGITS;
      return isHeld ? undefined : `a sheet keeps only ${SHEET_DIGITS} digits of a number`;
    },
    print: numberPrinter(type, PLAIN),
  };
}

function floatWriter(): ColumnWriter {
  return {
    cellType: "n",
    format: "General",
    width: 0,
    admit(column, row) {
      const value = (column as NumberColumn).values[row];
      if (this.width < GENERAL_WIDTH) this.width = Math.max(this.width, Math.min(GENERAL_WIDTH, String(value).length));
      if (!Number.isFinite(value)) return "a sheet holds only finite numbers";
      return value !== 0 && Math.abs(value) < LEAST_FLOAT ? "a sheet takes so small a number for 0" : undefined;
    },
    print: numberPrinter(FLOAT, PLAIN),
  };
}

/** Microseconds, or why there are none. */
function microsOf({ kind }: DataType, value: Value): Exact | string {
  if (kind === "date") return microsAt(value as number);
  if (kind === "timestamp(9)")
    return nanosPastMicro(value as Exact) === 0 ? toMicros(value as Exact) : "a sheet holds no nanoseconds";
  if (kind !== "duration") return value as Exact;
  const [months, days, micros] = value as Duration;
  return months === 0 ? microsAt(days, micros) : "a sheet's durations have no months";
}

function timeWriter(type: DataType, format: string): ColumnWriter {
  const hasDay = format.startsWith("y");
  const printSerials = numberPrinter(FLOAT, PLAIN);
  const serialOf = (micros: Exact): number =>
    (hasDay ? serialOfDay(dayOf(micros)) : dayOf(micros)) + timeOfDay(micros) / MICROS_PER_DAY;
  return {
    cellType: "n",
    format,
    width: format.length,
    admit(column, row) {
      const micros = microsOf(type, valueAt(type, column, row));
      if (typeof micros === "string") return micros;
      const [day, time, serial] = [dayOf(micros), timeOfDay(micros), serialOf(micros)];
      if (hasDay && (day < FIRST_DAY || day > LAST_DAY)) return "a sheet's dates reach from 1900 to 9999";
      if (type.kind === "time" && day > 0) return "a sheet's times of day end before 24:00";
      if (!hasDay && Math.abs(day) > -FIRST_SERIAL) return "it is too long for a sheet";
      if (time % MICROS_PER_SECOND !== 0 && this.format === format) {
        this.format = `${format}.000`;
        this.width = this.format.length;
      }
      if (!hasDay) this.width = Math.max(this.width, this.format.length + String(24 * day).length - "[h]".length);
      return timeOfSerial(serial, true) === time ? undefined : "a sheet holds so large a time only to the millisecond";
    },
    print(column) {
      const serials = new Float64Array(column.length);
      for (let row = 0; row < column.length; row++) {
        if (!isNull(column, row)) serials[row] = serialOf(microsOf(type, valueAt(type, column, row)) as Exact);
      }
      return printSerials(numberColumn(column.length, column.valid, serials));
    },
  };
}

export function columnWriter(type: DataType): ColumnWriter {
  switch (type.kind) {
    case "null":
    case "bool":
      return {
        cellType: "b",
        format: "General",
        width: "FALSE".length,
        admit: () => undefined,
        print: numberPrinter(INT, PLAIN),
      };
    case "int":
    case "int64":
    case "decimal":
      return exactWriter(type);
    case "float":
      return floatWriter();
    case "date":
      return timeWriter(type, "yyyy-mm-dd");
    case "timestamp":
    case "timestamp(9)":
      return timeWriter(type, "yyyy-mm-dd hh:mm:ss");
    case "time":
      return timeWriter(type, "hh:mm:ss");
    case "duration":
      return timeWriter(type, "[h]:mm:ss");
    default:
      return textWriter(type);
  }
}
