// Type inference for JSON. A shape is the union of all values met at one place, so their order doesn't matter.

import type { JsonCursor } from "../../../runtime/formats/json/cursor.js";
import { DATED_KINDS, kindOfString } from "../../../runtime/formats/json/values.js";
import { OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../../../runtime/formats/text/ascii.js";
import {
  BOOL,
  DATE,
  type DataType,
  FLOAT,
  formatName,
  INT,
  INT64,
  listOf,
  recordOf,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../runtime/vector/types.js";
import { compareStrings } from "../../../runtime/vector/value.js";
import { FITS_FLOAT, FITS_INT, FITS_INT64, typesThatFit } from "../../../runtime/vector/values/text.js";

type Kind = ReturnType<typeof kindOfString> | "bool" | "number" | "list" | "record";

export interface Shape {
  kinds: Kind[];
  /** The types that hold all its numbers, as `typesThatFit` gives them. */
  fits: number;
  item?: Shape;
  fields: [name: string, shape: Shape][];
  /** How many of the fields the sample had. */
  sampled: number;
}

/** A nested object with more keys than this is a map, not a record. */
const MAX_FIELDS = 1000;
export const MAX_KEYS = 10_000;

const indexes = new WeakMap<Shape, Map<string, Shape>>();

export function emptyShape(): Shape {
  return { kinds: [], fits: FITS_INT | FITS_INT64 | FITS_FLOAT, fields: [], sampled: 0 };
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

/** Adds the valid value at `at` to a shape, and gives its end. */
export function observe(shape: Shape, cursor: JsonCursor, at: number): number {
  const note = (kind: Kind): void => {
    if (!shape.kinds.includes(kind)) shape.kinds.push(kind);
  };
  const byte = cursor.bytes[at];
  if (byte === OPEN_BRACE) {
    note("record");
    return cursor.members(at, 0, (value, key) =>
      shape.fields.length > MAX_FIELDS ? cursor.value(value, 0) : observe(fieldShape(shape, key), cursor, value),
    );
  }
  if (byte === OPEN_BRACKET) {
    note("list");
    const item = shape.item ?? emptyShape();
    shape.item = item;
    return cursor.members(at, 0, (value) => observe(item, cursor, value));
  }
  const end = cursor.value(at, 0);
  if (byte === QUOTE) {
    if (!shape.kinds.includes("string")) note(kindOfString(cursor.text(at, end)));
    return end;
  }
  const text = cursor.bytes.toString("latin1", at, end);
  if (text === "true" || text === "false") note("bool");
  else if (text !== "null") {
    note("number");
    shape.fits &= typesThatFit(text);
  }
  return end;
}

/** Fixes the order of the fields met so far. */
export function endSample(shape: Shape): void {
  shape.sampled = shape.fields.length;
  for (const [, field] of shape.fields) endSample(field);
  if (shape.item) endSample(shape.item);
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
  const { kinds, fits, fields } = shape;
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
  if (isOnly("number", "not-finite"))
    return fits & FITS_FLOAT ? FLOAT : asText("no one type holds all its numbers exactly");
  if (isOnly("list")) return listOf(typeOf(shape.item ?? emptyShape(), `${path}[]`, typing));
  if (!isOnly("record")) return asText("its values are of several types");
  if (fields.length > MAX_FIELDS) return asText(`its objects have over ${MAX_FIELDS} different keys`);
  return recordOf(
    orderedFields(shape).map(([name, field]) => ({ name, type: typeOf(field, `${path}.${formatName(name)}`, typing) })),
  );
}
