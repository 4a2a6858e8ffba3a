/** How SQLite's declarations are read as tdq's types, and what may be stored under them. */
import { RunError } from "../../../runtime/errors.js";
import type { ReadColumn } from "../../../runtime/formats/sqlite/cells.js";
import { isDecimalSize } from "../../../runtime/formats/stored-types.js";
import {
  BOOL,
  BYTES,
  DATE,
  type DataType,
  DURATION,
  decimalOf,
  FLOAT,
  formatName,
  formatType,
  INT64,
  isNumeric,
  isTemporal,
  isTimestamp,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../runtime/vector/types.js";
import { scaleOf } from "../../../runtime/vector/values/cast.js";
import type { SqlColumn } from "../sql/conditions.js";
import { quoteName } from "../sql/names.js";
import type { TableColumn } from "../sql/publication.js";

export interface SqliteColumn extends SqlColumn, ReadColumn {}

/** Usual names first, then SQLite's own rules for a column's affinity. */
const DECLARATIONS: readonly (readonly [RegExp, DataType | undefined])[] = [
  [/^BOOL/i, BOOL],
  [/^TIMESTAMP\s*\(9\)/i, TIMESTAMP_NS],
  [/^(?:TIMESTAMP|DATETIME)/i, TIMESTAMP],
  [/^DATE$/i, DATE],
  [/^TIME$/i, TIME],
  [/^DURATION$/i, DURATION],
  [/^INTERVAL|POINT$/i, undefined],
  [/INT/i, INT64],
  [/CHAR|CLOB|TEXT/i, STRING],
  [/BLOB/i, BYTES],
  [/REAL|FLOA|DOUB/i, FLOAT],
];

/** Undefined where only the values can tell. */
export function typeDeclaredBy(declaration: string): DataType | undefined {
  const [, precision, scale = 0] = /^(?:DECIMAL|NUMERIC)\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)/i.exec(declaration) ?? [];
  if (isDecimalSize(Number(precision), Number(scale))) return decimalOf(Number(precision), Number(scale));
  return DECLARATIONS.find(([pattern]) => pattern.test(declaration))?.[1];
}

/** Where a column's type comes from. One that `schema:` gives takes whatever cells can stand for it. */
export type Origin = "declaration" | "values" | "schema";

export function columnOf(name: string, type: DataType, origin: Origin): SqliteColumn {
  const stored = quoteName(name);
  const isLenient = origin === "schema" || (origin === "values" && type.kind === "string");
  const column = { name, type, selected: stored, nullable: stored, isLenient, isProbed: origin === "values" };
  // The drivers would cut text at a NUL, and garble any that isn't UTF-8.
  const bytes = `CAST(${stored} AS BLOB)`;
  switch (type.kind) {
    case "list":
    case "record":
      throw new RunError(
        "type-mismatch",
        `SQLite has no ${formatType(type)}, so ${formatName(name)} can't be read as one`,
        {
          hint: "read it as a string",
        },
      );
    case "bytes":
      return { ...column, selected: bytes };
    case "string": {
      if (isLenient) return { ...column, selected: `iif(typeof(${stored}) = 'real', ${stored}, ${bytes})` };
      const bytewise = `${stored} COLLATE BINARY`;
      const selected = `iif(typeof(${stored}) IN ('text', 'null'), ${bytes}, 0)`;
      return { ...column, selected, equated: bytewise, ordered: bytewise };
    }
    case "bool":
    case "int64":
    case "float":
      return isLenient ? column : { ...column, equated: stored, ordered: stored };
    default:
      // A time has many spellings, and a decimal is rounded as it is read.
      return column;
  }
}

/** Takes only what would be read back as the same value. */
function conversion(value: string, type: DataType, stored: DataType | undefined): string | undefined {
  if (!stored || type.kind === "null") return value;
  const isWhole = type.kind === "bool" || (isNumeric(type) && type.kind !== "float" && scaleOf(type) === 0);
  switch (stored.kind) {
    case "string":
      return type.kind === "bytes" || (isNumeric(type) && !isWhole) ? undefined : `CAST(${value} AS TEXT)`;
    case "int64":
      return isWhole ? value : undefined;
    case "float":
      return type.kind === "float" ? value : isNumeric(type) ? `CAST(${value} AS REAL)` : undefined;
    case "decimal":
      if (!isNumeric(type)) return undefined;
      if (type.kind !== "float" && scaleOf(type) <= stored.scale) return value;
      return `iif(typeof(${value}) = 'real', round(${value}, ${stored.scale}), ${value})`;
    case "timestamp":
    case "timestamp(9)":
      if (type.kind === "date") return `${value} || ' 00:00:00'`;
      return isTimestamp(type) || type.kind === "string" ? value : undefined;
    default:
      return type.kind === stored.kind || (type.kind === "string" && isTemporal(stored)) ? value : undefined;
  }
}

const DAY = "*[0-9]-[0-9][0-9]-[0-9][0-9]";
const CLOCK = "[0-9][0-9]:[0-9][0-9]:[0-9][0-9]";

/** Times are text, so a key matches only its own spelling. */
function otherSpellings(stored: string, type: DataType): string | undefined {
  if (!isTemporal(type)) return undefined;
  if (type.kind === "date") return `${stored} NOT GLOB '${DAY}'`;
  const seconds = type.kind === "time" ? CLOCK : `${DAY} ${CLOCK}`;
  const hasFraction = `${stored} GLOB '${seconds}.*[1-9]' AND ${stored} NOT GLOB '*.*[^0-9]*'`;
  return `NOT (${stored} GLOB '${seconds}' OR (${hasFraction}))`;
}

export function tableColumn(name: string, declared: string): TableColumn {
  const stored = typeDeclaredBy(declared);
  return {
    name,
    declared,
    convert: (value, type) => conversion(value, type, stored),
    unmatchable: (column, type) =>
      otherSpellings(column, type.kind === "date" && stored && isTimestamp(stored) ? stored : type),
  };
}
