import { RunError } from "../errors.js";
import { parseObject } from "../io/commit/markers.js";
import { DURATION_FIELDS } from "../vector/column.js";
import {
  type DataType,
  formatSchema,
  INT64,
  listOf,
  MAX_DECIMAL_PRECISION,
  MAX_NESTING,
  mapScalars,
  NULL,
  recordOf,
  type Schema,
  sameSchema,
  sameType,
} from "../vector/types.js";

/** The key, in a Parquet or Arrow file's metadata, of the types that tdq wrote. */
export const TYPES_KEY = "tdq.schema";
const TYPES_VERSION = 1;

const SIMPLE_KINDS = new Set(
  "bool int int64 float string bytes date timestamp timestamp(9) time duration null".split(" "),
);

export function storeTypes(schema: Schema): string {
  return JSON.stringify({ version: TYPES_VERSION, columns: schema });
}

/** None if the text is damaged or from a later version: the file's own types then serve. */
export function restoreTypes(text: string | undefined): Schema {
  const stored = text === undefined ? undefined : parseObject(text);
  return stored?.version === TYPES_VERSION && isSchema(stored.columns) ? stored.columns : [];
}

/** Rows go onto the end of one file only if tdq wrote it, with these very columns. */
export function checkAppendable(file: string, storedTypes: string | undefined, schema: Schema): void {
  const existing = restoreTypes(storedTypes);
  if (sameSchema(existing, schema)) return;
  const problem =
    existing.length > 0
      ? `it has the columns ${formatSchema(existing)}, not ${formatSchema(schema)}`
      : "tdq didn't write it";
  throw cannotAppend(file, problem);
}

export function cannotAppend(file: string, problem: string): RunError {
  return new RunError("target-refused", `can't append to ${file}: ${problem}`, {
    hint: 'append to a folder instead, or `concat` the file with the new rows and use `mode: "overwrite"`',
  });
}

/** A Parquet group must have a field, so a record without any is stored with this one. */
export const PLACEHOLDER_FIELDS: Schema = [{ name: "_empty", type: NULL }];

function withPlaceholders(type: DataType): DataType {
  if (type.kind === "list") return listOf(withPlaceholders(type.item));
  if (type.kind !== "record") return type;
  const fields = type.fields.map(({ name, type }) => ({ name, type: withPlaceholders(type) }));
  return recordOf(fields.length > 0 ? fields : PLACEHOLDER_FIELDS);
}

function withWideIntegers(type: DataType): DataType {
  return mapScalars(type, (scalar) => (scalar.kind === "int" ? INT64 : scalar));
}

function withDurationsAsRecords(type: DataType): DataType {
  return mapScalars(type, (scalar) => (scalar.kind === "duration" ? recordOf(DURATION_FIELDS) : scalar));
}

/**
 * The type that was written, where the stored one agrees. Another tool may have changed the values and kept the
 * metadata, so only tdq's own files are trusted to hold no more than an `int` does. Some of those hold durations as
 * Arrow's intervals.
 */
export function writtenType(found: DataType, written: DataType | undefined, isOwn: boolean): DataType {
  if (!written) return found;
  const asRecords = withDurationsAsRecords(written);
  const forms = [written, asRecords, withPlaceholders(asRecords)];
  if (!forms.some((form) => sameType(found, withWideIntegers(form)))) return found;
  return isOwn ? written : withWideIntegers(written);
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
