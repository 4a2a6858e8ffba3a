// Type inference for JSON. A shape is the union of all values met at one place, so their order doesn't matter.

import type { JsonCursor } from "../../../runtime/formats/json/cursor.js";
import { DATED_KINDS, kindOfString, type ObjectMap, typesOfNumber } from "../../../runtime/formats/json/values.js";
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../../../runtime/formats/text/ascii.js";
import {
  BOOL,
  DATE,
  type DataType,
  decimalOf,
  FLOAT,
  formatName,
  INT,
  INT64,
  listOf,
  MAX_DECIMAL_PRECISION,
  mapOf,
  recordOf,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../runtime/vector/types.js";
import { compareStrings } from "../../../runtime/vector/value.js";
import {
  type Digits,
  digitsOf,
  FITS_ALL,
  FITS_DECIMAL,
  FITS_FLOAT,
  FITS_INT,
  FITS_INT64,
  fitDecimal,
  widerDigits,
} from "../../../runtime/vector/values/digits.js";

type Kind = ReturnType<typeof kindOfString> | "bool" | "number" | "list" | "record";

export interface Shape {
  kinds: Kind[];
  /** The types that hold all its numbers, as `typesOfNumber` gives them. */
  fits: number;
  /** The most that any of them has. */
  digits: Digits;
  item?: Shape;
  /** For objects with too many keys to be records: the values of all keys. There are then no `fields`. */
  values?: Shape;
  fields: [name: string, shape: Shape][];
  /** How many of the fields the sample had. */
  sampled: number;
}

/** A nested object with more keys than this is a map, not a record. */
const MAX_FIELDS = 1000;
export const MAX_KEYS = 10_000;

const indexes = new WeakMap<Shape, Map<string, Shape>>();

export function emptyShape(): Shape {
  return { kinds: [], fits: FITS_ALL, digits: { whole: 0, places: 0 }, fields: [], sampled: 0 };
}

export function fieldShape(shape: Shape, name: string): Shape {
  const index = indexes.get(shape) ?? new Map(shape.fields);
  indexes.set(shape, index);
  let field = index.get(name);
  if (!field) {
    field = emptyShape();
    index.set(name, field);
    shape.fields.push([name, field]);
  }
  return field;
}

/** Where the values of a key of a nested object go. */
function memberShape(shape: Shape, key: string): Shape {
  if (shape.values) return shape.values;
  const field = fieldShape(shape, key);
  return shape.fields.length > MAX_FIELDS ? valuesShape(shape) : field;
}

/** Makes the shape a map's. */
function valuesShape(shape: Shape): Shape {
  shape.values ??= emptyShape();
  for (const [, field] of shape.fields.splice(0)) merge(shape.values, field);
  indexes.delete(shape);
  return shape.values;
}

function note({ kinds }: Shape, kind: Kind): void {
  if (!kinds.includes(kind)) kinds.push(kind);
}

function noteNumbers(shape: Shape, fits: number, digits: Digits): void {
  shape.fits &= fits;
  shape.digits = widerDigits(shape.digits, digits);
}

/** Adds all values behind another shape. */
function merge(shape: Shape, { kinds, fits, digits, item, values, fields }: Shape): void {
  for (const kind of kinds) note(shape, kind);
  noteNumbers(shape, fits, digits);
  if (item) merge(itemShape(shape), item);
  if (values) merge(valuesShape(shape), values);
  for (const [key, field] of fields) merge(memberShape(shape, key), field);
}

function itemShape(shape: Shape): Shape {
  shape.item ??= emptyShape();
  return shape.item;
}

/** Adds the valid value at `at` to a shape, and gives its end. */
export function observe(shape: Shape, cursor: JsonCursor, at: number): number {
  const byte = cursor.bytes[at];
  if (byte === OPEN_BRACE) {
    note(shape, "record");
    return cursor.members(at, 0, (value, key) => observe(memberShape(shape, key), cursor, value));
  }
  if (byte === OPEN_BRACKET) {
    note(shape, "list");
    const item = itemShape(shape);
    return cursor.members(at, 0, (value) => observe(item, cursor, value));
  }
  const end = cursor.value(at, 0);
  if (byte === QUOTE) {
    if (!shape.kinds.includes("string")) note(shape, kindOfString(cursor.text(at, end)));
    return end;
  }
  const text = cursor.bytes.toString("latin1", at, end);
  if (text === "true" || text === "false") note(shape, "bool");
  else if (text !== "null") {
    note(shape, "number");
    noteNumbers(shape, typesOfNumber(text), digitsOf(text));
  }
  return end;
}

/** Fixes the order of the fields met so far. */
export function endSample(shape: Shape): void {
  shape.sampled = shape.fields.length;
  for (const [, field] of shape.fields) endSample(field);
  for (const inner of [shape.item, shape.values]) if (inner) endSample(inner);
}

/** Tasks find late keys in no fixed order, so those are sorted by name. */
export function orderedFields({ fields, sampled }: Shape): Shape["fields"] {
  return [...fields.slice(0, sampled), ...fields.slice(sampled).sort(([a], [b]) => compareStrings(a, b))];
}

export interface Typing {
  /** The type of a place that has had only nulls. */
  readonly ofNulls: DataType;
  /** Told of each place that is read as JSON text, and why. */
  onText(path: string, reason: string): void;
}

const STRING_KINDS: readonly Kind[] = ["string", ...DATED_KINDS, "time", "not-finite"];

export function typeOf(shape: Shape, path: string, typing: Typing): DataType {
  const { kinds, fits, digits, values } = shape;
  const isOnly = (...allowed: readonly Kind[]): boolean => kinds.every((kind) => allowed.includes(kind));
  const asText = (reason: string): DataType => {
    typing.onText(path, reason);
    return STRING;
  };
  if (kinds.length === 0) return typing.ofNulls;
  if (isOnly("bool")) return BOOL;
  if (isOnly("date")) return DATE;
  if (isOnly(...DATED_KINDS)) return kinds.includes("timestamp(9)") ? TIMESTAMP_NS : TIMESTAMP;
  if (isOnly("time")) return TIME;
  // Text would take a later number without a word, where floats give way to a later string.
  if (isOnly("not-finite")) return FLOAT;
  if (isOnly(...STRING_KINDS)) return STRING;
  if (isOnly("number") && fits & (FITS_INT | FITS_INT64)) return fits & FITS_INT ? INT : INT64;
  if (isOnly("number", "not-finite") && fits & FITS_FLOAT) return FLOAT;
  if (isOnly("number") && fits & FITS_DECIMAL && fitDecimal(digits))
    return decimalOf(MAX_DECIMAL_PRECISION, digits.places);
  if (isOnly("number", "not-finite")) return asText("no one type holds all its numbers exactly");
  if (isOnly("list")) return listOf(typeOf(shape.item ?? emptyShape(), `${path}[]`, typing));
  if (!isOnly("record")) return asText("its values are of several types");
  if (values) {
    const map: ObjectMap = { ...mapOf(typeOf(values, `${path}[].value`, typing)), isObject: true };
    return map;
  }
  return recordOf(
    orderedFields(shape).map(([name, field]) => ({ name, type: typeOf(field, `${path}.${formatName(name)}`, typing) })),
  );
}
