import { isDate, isUint8Array } from "node:util/types";
import type { DataType, Schema } from "../column/types.js";
import { type Exact, toExact, type Value } from "../column/value.js";
import { floorDivide, multiplyExact, withinRange } from "./exact.js";
import { formatValue, parseValue } from "./text.js";

const MS_PER_DAY = 86_400_000;

/** A value as users' code sees it. A `Date` has no room for microseconds, so they are cut. */
export function toJs(type: DataType, value: Value): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case "int64":
      return BigInt(value as Exact);
    case "decimal":
    case "duration":
      return formatValue(type, value);
    case "date":
      return new Date((value as number) * MS_PER_DAY);
    case "timestamp":
      return new Date(Number(floorDivide(value as Exact, 1000)));
    case "list":
      return (value as readonly Value[]).map((item) => toJs(type.item, item));
    case "record":
      // Unlike assignment, this keeps a field named `__proto__`.
      return Object.fromEntries(type.fields.map((field, i) => [field.name, toJs(field.type, (value as Value[])[i])]));
    default:
      return value;
  }
}

/**
 * A value from users' code; undefined if it doesn't fit the type. `undefined` and missing fields are null.
 * Any numeric type takes a number or a bigint that it can hold, and dates and timestamps also take ISO 8601 text.
 */
export function fromJs(type: DataType, js: unknown): Value | undefined {
  if (js === null || js === undefined) return null;
  switch (type.kind) {
    case "bool":
      return typeof js === "boolean" ? js : undefined;
    case "string":
      return typeof js === "string" ? js : undefined;
    case "bytes":
      return isUint8Array(js) ? js : undefined;
    case "float":
      return typeof js === "number" || typeof js === "bigint" ? Number(js) : undefined;
    case "int":
    case "int64":
      if (typeof js === "bigint") return withinRange(type, toExact(js));
      return Number.isSafeInteger(js) ? (js as number) + 0 : undefined;
    case "decimal":
      return ["string", "number", "bigint"].includes(typeof js) ? parseValue(type, String(js)) : undefined;
    case "date":
    case "timestamp":
    case "duration":
      return typeof js === "string" ? parseValue(type, js) : fromDate(type, js);
    case "list":
      return isSequence(js) ? allDefined(Array.from(js, (item) => fromJs(type.item, item))) : undefined;
    case "record":
      return typeof js === "object" && !isSequence(js) && !isDate(js) ? fromObject(type.fields, js) : undefined;
    case "null":
      return undefined;
  }
}

function fromDate({ kind }: DataType, js: unknown): Value | undefined {
  if (kind === "duration" || !isDate(js) || Number.isNaN(js.getTime())) return undefined;
  return kind === "date" ? Math.floor(js.getTime() / MS_PER_DAY) : multiplyExact(js.getTime(), 1000);
}

/** A property of a row. A missing one named `constructor` is not the one that every object inherits. */
export function propertyOf(row: object, name: string): unknown {
  return name in Object.prototype && !Object.hasOwn(row, name) ? undefined : Reflect.get(row, name);
}

function fromObject(fields: Schema, object: object): Value | undefined {
  return allDefined(fields.map((field) => fromJs(field.type, propertyOf(object, field.name))));
}

function isSequence(js: unknown): js is ArrayLike<unknown> {
  return Array.isArray(js) || (ArrayBuffer.isView(js) && "length" in js);
}

export function allDefined(values: (Value | undefined)[]): Value[] | undefined {
  return values.includes(undefined) ? undefined : (values as Value[]);
}
