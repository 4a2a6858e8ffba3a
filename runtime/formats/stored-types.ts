import { type DataType, MAX_DECIMAL_PRECISION, type Schema } from "../column/types.js";
import { parseObject } from "../storage/markers.js";

/** The key, in a Parquet or Arrow file's metadata, of the types that tdq wrote. */
export const TYPES_KEY = "tdq.schema";
const TYPES_VERSION = 1;
/** How deep lists and records can nest in a binary file. */
export const MAX_NESTING = 64;

const SIMPLE_KINDS = new Set("bool int int64 float string bytes date timestamp duration null".split(" "));

export function storeTypes(schema: Schema): string {
  return JSON.stringify({ version: TYPES_VERSION, columns: schema });
}

/** None if the text is damaged or from a later version: the file's own types then serve. */
export function restoreTypes(text: string | undefined): Schema {
  const stored = text === undefined ? undefined : parseObject(text);
  return stored?.version === TYPES_VERSION && isSchema(stored.columns) ? stored.columns : [];
}

export function isSchema(data: unknown, depth = 0): data is Schema {
  return Array.isArray(data) && data.every((field) => typeof field?.name === "string" && isType(field.type, depth));
}

export function isDecimalSize(precision: number, scale: number): boolean {
  const inRange = precision >= 1 && precision <= MAX_DECIMAL_PRECISION && scale >= 0 && scale <= precision;
  return inRange && Number.isInteger(precision) && Number.isInteger(scale);
}

function isType(type: DataType | undefined, depth: number): boolean {
  if (!type || depth > MAX_NESTING) return false;
  if (type.kind === "decimal") return isDecimalSize(type.precision, type.scale);
  if (type.kind === "list") return isType(type.item, depth + 1);
  return type.kind === "record" ? isSchema(type.fields, depth + 1) : SIMPLE_KINDS.has(type.kind);
}
