import { isUtf8 } from "node:buffer";
import { decodeText } from "../cells.js";
import { type DataType, findColumn, type ListType, type RecordType } from "../types.js";
import { type Exact, toExact, type Value } from "../value.js";
import { dayOf, microsAt, timeOfDay } from "./calendar.js";
import { decimalToFloat, parseDecimal, powerOfTen, quotientExact, shiftExact, withinRange } from "./exact.js";
import { allDefined } from "./js.js";
import { toMicros, toNanos } from "./nanos.js";
import { formatValue, parseValue } from "./text.js";

export function scaleOf(type: DataType): number {
  return type.kind === "decimal" ? type.scale : 0;
}

/** A value as another type, for any pair that a cast or a widening allows; undefined if it doesn't fit. */
export function castValue(from: DataType, to: DataType, value: Value): Value | undefined {
  if (value === null) return null;
  switch (to.kind) {
    case "int":
    case "int64":
      return checked(to, toWhole(from, value));
    case "decimal":
      if (from.kind === "string" || from.kind === "float") return parseValue(to, String(value));
      return withinRange(to, shiftExact(asExact(value), to.scale - scaleOf(from)));
    case "string":
      return toText(from, value);
    case "bytes":
      return typeof value === "string" ? new TextEncoder().encode(value) : value;
    case "list":
      return allDefined((value as Value[]).map((item) => castValue((from as ListType).item, to.item, item)));
    case "record":
      return castRecord(from as RecordType, to, value as Value[]);
  }
  if (from.kind === to.kind) return value;
  if (typeof value === "string") return parseValue(to, value);
  if (to.kind === "float") return decimalToFloat(asExact(value), scaleOf(from));
  if (to.kind === "bool") return value !== 0;
  return castTime(from, to, value as Exact);
}

/** From a date or a timestamp, in UTC. */
function castTime(from: DataType, to: DataType, value: Exact): Exact {
  const micros = from.kind === "date" ? microsAt(value as number) : from.kind === "timestamp" ? value : toMicros(value);
  if (to.kind === "date") return dayOf(micros);
  if (to.kind === "time") return timeOfDay(micros);
  return to.kind === "timestamp" ? micros : toNanos(micros);
}

function asExact(value: Value): Exact {
  return typeof value === "boolean" ? Number(value) : (value as Exact);
}

function checked(type: DataType, value: Exact | undefined): Exact | undefined {
  return value === undefined ? undefined : withinRange(type, value);
}

function toWhole(from: DataType, value: Value): Exact | undefined {
  if (typeof value === "string") return parseDecimal(value.trim(), 0, "cut");
  if (from.kind !== "float") return quotientExact(asExact(value), powerOfTen(scaleOf(from)));
  const whole = Math.trunc(value as number) + 0;
  if (Number.isSafeInteger(whole)) return whole;
  return Number.isFinite(whole) ? toExact(BigInt(whole)) : undefined;
}

function toText(from: DataType, value: Value): string | undefined {
  if (value instanceof Uint8Array) return isUtf8(value) ? decodeText(value, 0, value.length) : undefined;
  const text = formatValue(from, value);
  return from.kind === "float" && /^-?\d+$/.test(text) ? `${text}.0` : text;
}

/** Fields go by name, and one that the source lacks is null. */
function castRecord(from: RecordType, to: RecordType, cells: readonly Value[]): Value | undefined {
  return allDefined(
    to.fields.map(({ name, type }) => {
      const position = findColumn(from.fields, name);
      return position < 0 ? null : castValue(from.fields[position].type, type, cells[position]);
    }),
  );
}
