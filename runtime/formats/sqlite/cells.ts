/** Values as SQLite's five kinds of cell, and back. A column's declaration doesn't limit what its cells hold. */
import { isUtf8 } from "node:buffer";
import type { Cell } from "../../io/sqlite/connection.js";
import { type DataType, type Field, FLOAT, STRING } from "../../vector/types.js";
import { type Exact, toExact, type Value } from "../../vector/value.js";
import { castValue } from "../../vector/values/cast.js";
import { exactFloat, withinRange } from "../../vector/values/exact.js";
import { describeValue, formatValue, parseValue } from "../../vector/values/text.js";

export interface ReadColumn extends Field {
  /** It takes any cell that can stand for its type, such as text for a number. */
  readonly isLenient: boolean;
}

/** SQLite would store NaN as null. As text it also sorts above all numbers, as it does in tdq. */
const NAN = "NaN";
/** A float gives back so many digits. */
const FLOAT_DIGITS = 15;

/** The declaration of a column that is read as this type again. Lists and records come back as JSON text. */
export function declarationOf(type: DataType): string {
  switch (type.kind) {
    case "bool":
      return "BOOLEAN";
    case "int":
    case "int64":
      return "INTEGER";
    case "float":
      return "REAL";
    case "decimal":
      return `DECIMAL(${type.precision},${type.scale})`;
    case "bytes":
      return "BLOB";
    case "date":
    case "time":
    case "timestamp":
    case "timestamp(9)":
    case "duration":
      return type.kind.toUpperCase();
    default:
      return "TEXT";
  }
}

/** Where a cell goes in a statement. The drivers lose a whole float's type, text after a NUL, and an empty blob. */
export function placeholderOf(type: DataType): string {
  return type.kind === "string" ? "CAST(? AS TEXT)" : type.kind === "bytes" ? "CAST(? AS BLOB)" : "?";
}

/** The value for a `placeholderOf` its type. */
export function cellOf(type: DataType, value: Value): Cell {
  if (value === null) return null;
  switch (type.kind) {
    case "bool":
    case "int":
    case "int64":
      return BigInt(value as Exact | boolean);
    case "float":
      return Number.isNaN(value) ? NAN : (value as number);
    case "decimal":
      return decimalCell(formatValue(type, value));
    case "string":
      return (value as string).includes("\0") ? Buffer.from(value as string) : (value as string);
    case "bytes":
      return (value as Uint8Array).length === 0 ? "" : (value as Uint8Array);
    case "timestamp":
    case "timestamp(9)":
      // As `datetime()` and CURRENT_TIMESTAMP spell it.
      return formatValue(type, value).replace("T", " ").slice(0, -1);
    default:
      return formatValue(type, value);
  }
}

/** A number where one is exact. Otherwise the digits, as a blob, since a numeric column would round them as text. */
function decimalCell(text: string): Cell {
  const [whole, fraction = ""] = text.split(".");
  const places = fraction.replace(/0+$/, "");
  if (places === "" && BigInt.asIntN(64, BigInt(whole)) === BigInt(whole)) return BigInt(whole);
  return (whole + places).replace(/^-?0*/, "").length <= FLOAT_DIGITS ? Number(text) : Buffer.from(text);
}

/** Undefined if the column's type can't hold the cell. Strings come, and stay, as their bytes. */
export function valueIn({ type, isLenient }: ReadColumn, cell: Exclude<Cell, null>): Value | undefined {
  const { kind } = type;
  if (cell instanceof Uint8Array) {
    if (kind === "decimal") return parseValue(type, Buffer.from(cell).toString("latin1"));
    return kind === "bytes" || (kind === "string" && isUtf8(cell)) ? cell : undefined;
  }
  if (typeof cell === "string") {
    const isNumber = kind === "bool" || kind === "int" || kind === "int64" || kind === "float";
    return !isNumber || isLenient || (kind === "float" && cell === NAN) ? parseValue(type, cell) : undefined;
  }
  const number = typeof cell === "bigint" ? toExact(cell) : cell;
  switch (kind) {
    case "bool":
      return number === 0 || number === 1 ? number === 1 : undefined;
    case "int":
    case "int64":
      return typeof number === "bigint" || Number.isSafeInteger(number) ? withinRange(type, number) : undefined;
    case "float":
      return exactFloat(number);
    case "decimal":
      return parseValue(type, String(number));
    case "string":
      return isLenient ? castValue(FLOAT, STRING, number) : undefined;
    default:
      return undefined;
  }
}

/** For the message about a cell that `valueIn` refused. */
export function describeCell({ type }: ReadColumn, cell: Cell): string {
  if (type.kind === "string") return cell instanceof Uint8Array ? "bytes that aren't UTF-8" : "a cell that isn't text";
  if (cell instanceof Uint8Array) return "a blob";
  return typeof cell === "string" ? `the text ${describeValue(STRING, cell)}` : `the number ${cell}`;
}
