// A file's column as the type that the source has: a declared one, or one that several files share.

import { columnFromValues } from "../../vector/builder/index.js";
import { isNull, valueAt } from "../../vector/cells.js";
import {
  type Column,
  type ListColumn,
  listColumn,
  type NumberColumn,
  type RecordColumn,
  recordColumn,
} from "../../vector/column.js";
import { timestampRescaler } from "../../vector/timestamp-columns.js";
import {
  type DataType,
  decimalOf,
  findColumn,
  formatType,
  hasDate,
  isNumeric,
  isTimestamp,
  MAX_DECIMAL_PRECISION,
  sameType,
} from "../../vector/types.js";
import { compareValues, toExact, type Value } from "../../vector/value.js";
import { castValue } from "../../vector/values/cast.js";
import { MAX_CALENDAR_PART } from "../../vector/values/duration.js";
import { describeValue, exactNumber, parseValue } from "../../vector/values/text.js";
import { TypeConflict } from "./columns.js";

export type Conform = (column: Column) => Column;

const WHOLE_DECIMAL = decimalOf(MAX_DECIMAL_PRECISION, 0);

export function canConform(from: DataType, to: DataType): boolean {
  if (from.kind === "null" || sameType(from, to)) return true;
  if (to.kind === "list") return from.kind === "list" && canConform(from.item, to.item);
  if (to.kind === "record") {
    if (from.kind !== "record") return false;
    return to.fields.every(({ name, type }) =>
      canConform(from.fields[findColumn(from.fields, name)]?.type ?? type, type),
    );
  }
  if (to.kind === "string" || from.kind === "string") return to.kind !== "null";
  const pair = [from, to];
  return pair.every((type) => isNumeric(type) || type.kind === "bool") || pair.every(hasDate);
}

/** Also turns the types that tdq stores back into those that it wrote. */
export function conformer(from: DataType, to: DataType): Conform {
  if (from.kind === "record" && to.kind === "duration") return checkedDurations;
  const isRelabelled = from.kind === "int" && (to.kind === "int64" || to.kind === "float");
  if (isRelabelled || sameType(from, to)) return (column) => column;
  // To declare `timestamp` is to accept microseconds, so this is the one conversion that rounds.
  if (isTimestamp(from) && isTimestamp(to)) {
    const rescale = timestampRescaler(to);
    return (column) => rescale(column as NumberColumn, column.length);
  }
  if (from.kind === "list" && to.kind === "list") {
    const conformItems = conformer(from.item, to.item);
    return (column) => {
      const { length, valid, starts, ends, items } = column as ListColumn;
      return listColumn(length, valid, starts, ends, conformItems(items));
    };
  }
  if (from.kind === "record" && to.kind === "record") {
    const fields = to.fields.map(({ name, type }): ((record: RecordColumn) => Column) => {
      const position = findColumn(from.fields, name);
      if (position < 0) return ({ length }) => columnFromValues(type, new Array<Value>(length).fill(null));
      const conformField = conformer(from.fields[position].type, type);
      return (record) => conformField(record.fields[position]);
    });
    return (column) => {
      const conformed = fields.map((field) => field(column as RecordColumn));
      return recordColumn(column.length, column.valid, conformed);
    };
  }
  const sharesValues = from.kind === "int64" && (to.kind === "int" || to.kind === "float");
  return (column) => (sharesValues && (column as NumberColumn).low === null ? column : castColumn(from, to, column));
}

/** The fields of a stored record can hold more than those of a duration, and nulls. */
function checkedDurations(column: Column): Column {
  const [months, days, microseconds] = (column as RecordColumn).fields as readonly NumberColumn[];
  for (let row = 0; row < column.length; row++) {
    if (isNull(column, row)) continue;
    const lacksPart = isNull(months, row) || isNull(days, row) || isNull(microseconds, row);
    if (lacksPart || Math.max(Math.abs(months.values[row]), Math.abs(days.values[row])) > MAX_CALENDAR_PART)
      throw new TypeConflict("a stored duration lacks a part, or is too long", "write the file again");
  }
  return column;
}

function castColumn(from: DataType, to: DataType, column: Column): Column {
  const values = Array.from({ length: column.length }, (_, row): Value => {
    const value = valueAt(from, column, row);
    const cast = exactCast(from, to, value);
    if (cast !== undefined) return cast;
    const hint =
      to.kind === "float"
        ? "declare a decimal or `string` in `schema:`; to round it, use `float` in `derive`"
        : "declare a wider type in `schema:`";
    throw new TypeConflict(`${describeValue(from, value)} doesn't fit ${formatType(to)}`, hint);
  });
  return columnFromValues(to, values);
}

/** A cast may round or cut, but a column's type says what its values are. */
export function exactCast(from: DataType, to: DataType, value: Value): Value | undefined {
  if (typeof value === "string" && to.kind !== "bytes") {
    return isNumeric(to) ? exactNumber(to, value.trim()) : parseValue(to, value);
  }
  const cast = castValue(from, to, value);
  if (cast === undefined || value === null || to.kind === "string" || to.kind === "bytes") return cast;
  // A float stands for the shortest decimal that gives it, but a whole one for its own digits.
  const [float, exact, exactType] = from.kind === "float" ? [value, cast, to] : [cast, value, from];
  if ([from.kind, to.kind].includes("float") && exactType.kind === "decimal" && Number.isInteger(float)) {
    const digits = castValue(WHOLE_DECIMAL, exactType, toExact(BigInt(float as number)));
    return from.kind === "float" ? digits : digits === exact ? cast : undefined;
  }
  return compareValues(from, value, castValue(to, from, cast) ?? null) === 0 ? cast : undefined;
}
