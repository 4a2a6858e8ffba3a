import {
  isAnyArrayBuffer,
  isBoxedPrimitive,
  isDate,
  isMap,
  isPromise,
  isRegExp,
  isSet,
  isUint8Array,
} from "node:util/types";
import { type DataType, hasDate, type Schema } from "../types.js";
import { type Exact, toExact, type Value } from "../value.js";
import { exactFloat, withinRange } from "./exact.js";
import { dateToNanos, dateToTimestamp, dayStartingAt, MS_PER_DAY, timestampToDate } from "./js-dates.js";
import { nanosPastMicro, toMicros } from "./nanos.js";
import { exactNumber, formatValue, parseValue } from "./text.js";

/** Their content isn't in their properties. */
const OPAQUE = [
  Array.isArray,
  ArrayBuffer.isView,
  isAnyArrayBuffer,
  isBoxedPrimitive,
  isDate,
  isMap,
  isPromise,
  isRegExp,
  isSet,
];
const BELOW_MICROSECONDS = /[.,]\d{6}0*[1-9]/;
const BELOW_NANOSECONDS = /[.,]\d{9}0*[1-9]/;
/** A float holds so many decimal digits, and what follows them is the error of arithmetic. */
const FLOAT_DIGITS = 15;

/** A value as users' code sees it. */
export function toJs(type: DataType, value: Value): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case "int64":
      return BigInt(value as Exact);
    case "decimal":
    case "time":
    case "duration":
      return formatValue(type, value);
    case "date":
      return new Date((value as number) * MS_PER_DAY);
    case "timestamp":
      return timestampToDate(value as Exact);
    case "timestamp(9)":
      return timestampToDate(toMicros(value as Exact), nanosPastMicro(value as Exact));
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
 * A value from users' code; undefined if the type can't hold it unchanged. `undefined` and missing fields are null.
 * Any numeric type takes a number or a bigint, and dates and timestamps also take ISO 8601 text.
 * `zone` is the client's, if this runs on a worker.
 */
export function fromJs(type: DataType, js: unknown, zone?: string): Value | undefined {
  if (js === null || js === undefined) return null;
  switch (type.kind) {
    case "bool":
      return typeof js === "boolean" ? js : undefined;
    case "string":
      return isText(js) ? js : undefined;
    case "bytes":
      return isUint8Array(js) ? js : undefined;
    case "float":
      return typeof js === "bigint" ? exactFloat(js) : typeof js === "number" ? js : undefined;
    case "int":
    case "int64":
      if (typeof js === "bigint") return withinRange(type, toExact(js));
      return Number.isSafeInteger(js) ? (js as number) + 0 : undefined;
    case "decimal":
      if (typeof js === "number") return exactNumber(type, String(js)) ?? exactNumber(type, withoutNoise(js));
      return typeof js === "string" || typeof js === "bigint" ? exactNumber(type, String(js).trim()) : undefined;
    case "date":
    case "timestamp":
    case "timestamp(9)":
    case "time":
    case "duration":
      if (typeof js === "string") return isTooFine(type, js) ? undefined : parseValue(type, js);
      return fromDate(type, js, zone);
    case "list":
      return isSequence(js) ? allDefined(Array.from(js, (item) => fromJs(type.item, item, zone))) : undefined;
    case "record":
      return isRecord(js) ? fromObject(type.fields, js, zone) : undefined;
    case "null":
      return undefined;
  }
}

/** Why `fromJs` refused a value that looks as if it fits, and what to do. */
export function hintFor(type: DataType, js: unknown, zone?: string): string | undefined {
  const within = (parts: readonly (readonly [DataType, unknown])[]): string | undefined => {
    const refused = parts.find((part) => fromJs(...part, zone) === undefined);
    return refused && hintFor(...refused, zone);
  };
  switch (type.kind) {
    case "list":
      return isSequence(js) ? within(Array.from(js, (item) => [type.item, item])) : undefined;
    case "record":
      return isRecord(js) ? within(type.fields.map((field) => [field.type, propertyOf(js, field.name)])) : undefined;
    case "date":
      return isDate(js)
        ? 'a `Date` must be at midnight, local or UTC: give a day such as "2025-03-01", or use a timestamp'
        : undefined;
    case "timestamp":
      return isTooFine(type, js) ? "cut it to whole microseconds, or use a `timestamp(9)`" : undefined;
    case "timestamp(9)":
      return isTooFine(type, js) ? "cut it to whole nanoseconds" : undefined;
    case "time":
    case "duration":
      return isTooFine(type, js) ? "cut it to whole microseconds" : undefined;
    case "float":
      return typeof js === "bigint" ? "a float would round it: use an int64, or round it with `Number()`" : undefined;
    case "decimal":
      return "round it to the decimal's scale, or use a decimal with more digits";
    case "string":
      return typeof js === "string" ? "it holds half of a surrogate pair, which `toWellFormed()` replaces" : undefined;
    default:
      return undefined;
  }
}

/** UTF-8 has no form for half of a surrogate pair. Node has this method, which ES2023's types lack. */
export function isText(js: unknown): js is string {
  return typeof js === "string" && (js as string & { isWellFormed(): boolean }).isWellFormed();
}

export function isRecord(js: unknown): js is object {
  if (typeof js !== "object" || js === null) return false;
  return Object.getPrototypeOf(js) === Object.prototype || !OPAQUE.some((is) => is(js));
}

function withoutNoise(value: number): string {
  return Math.abs(value) < 10 ** (FLOAT_DIGITS - 1) ? value.toPrecision(FLOAT_DIGITS) : String(value);
}

/** Whether it is text with more digits of a second than the type holds. */
function isTooFine({ kind }: DataType, js: unknown): boolean {
  return typeof js === "string" && (kind === "timestamp(9)" ? BELOW_NANOSECONDS : BELOW_MICROSECONDS).test(js);
}

function fromDate(type: DataType, js: unknown, zone: string | undefined): Value | undefined {
  if (!hasDate(type) || !isDate(js) || Number.isNaN(js.getTime())) return undefined;
  if (type.kind === "date") return dayStartingAt(js, zone);
  return type.kind === "timestamp" ? dateToTimestamp(js) : dateToNanos(js);
}

/** A property of a row. A missing one named `constructor` is not the one that every object inherits. */
export function propertyOf(row: object, name: string): unknown {
  return name in Object.prototype && !Object.hasOwn(row, name) ? undefined : Reflect.get(row, name);
}

function fromObject(fields: Schema, object: object, zone: string | undefined): Value | undefined {
  return allDefined(fields.map((field) => fromJs(field.type, propertyOf(object, field.name), zone)));
}

export function isSequence(js: unknown): js is ArrayLike<unknown> {
  return Array.isArray(js) || (ArrayBuffer.isView(js) && "length" in js);
}

export function allDefined(values: (Value | undefined)[]): Value[] | undefined {
  return values.includes(undefined) ? undefined : (values as Value[]);
}
