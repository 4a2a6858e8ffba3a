export type SimpleKind =
  | "bool"
  | "int"
  | "int64"
  | "float"
  | "string"
  | "bytes"
  | "date"
  | "timestamp"
  | "timestamp(9)"
  | "time"
  | "duration"
  /** The type of a bare `null`, which gives way to any other. */
  | "null";

export interface DecimalType {
  readonly kind: "decimal";
  readonly precision: number;
  readonly scale: number;
}

export interface ListType {
  readonly kind: "list";
  readonly item: DataType;
}

export interface RecordType {
  readonly kind: "record";
  readonly fields: Schema;
}

/** A logical type. Every type admits null. */
export type DataType = { readonly kind: SimpleKind } | DecimalType | ListType | RecordType;

export interface Field {
  readonly name: string;
  readonly type: DataType;
}

/** Columns in order. Names are unique. */
export type Schema = readonly Field[];

export const NULL: DataType = { kind: "null" };
export const BOOL: DataType = { kind: "bool" };
export const INT: DataType = { kind: "int" };
export const INT64: DataType = { kind: "int64" };
export const FLOAT: DataType = { kind: "float" };
export const STRING: DataType = { kind: "string" };
export const BYTES: DataType = { kind: "bytes" };
export const DATE: DataType = { kind: "date" };
export const TIMESTAMP: DataType = { kind: "timestamp" };
export const TIMESTAMP_NS: DataType = { kind: "timestamp(9)" };
export const TIME: DataType = { kind: "time" };
export const DURATION: DataType = { kind: "duration" };

export const MAX_DECIMAL_PRECISION = 38;

export function decimalOf(precision: number, scale: number): DecimalType {
  return { kind: "decimal", precision, scale };
}

export function listOf(item: DataType): ListType {
  return { kind: "list", item };
}

export function recordOf(fields: Schema): RecordType {
  return { kind: "record", fields };
}

/** A map is a list of entries, as it is in Parquet and Arrow. */
export function mapOf(value: DataType): ListType {
  const key = { name: "key", type: STRING };
  return listOf(recordOf([key, { name: "value", type: value }]));
}

/** The type of the values, if this is a map whose keys are strings. */
export function mapValueType(type: DataType): DataType | undefined {
  const value = type.kind === "list" && type.item.kind === "record" ? type.item.fields[1]?.type : undefined;
  return value && sameType(type, mapOf(value)) ? value : undefined;
}

export function isNumeric({ kind }: DataType): boolean {
  return kind === "int" || kind === "int64" || kind === "decimal" || kind === "float";
}

/** Of either precision. */
export function isTimestamp({ kind }: DataType): boolean {
  return kind === "timestamp" || kind === "timestamp(9)";
}

/** Whether it is a date or a timestamp. */
export function hasDate(type: DataType): boolean {
  return type.kind === "date" || isTimestamp(type);
}

/** Whether it is a date, a timestamp or a time of day. */
export function isTemporal(type: DataType): boolean {
  return type.kind === "time" || hasDate(type);
}

/** Whether values of this type can pass 2^53, so that its columns can hold 64-bit integers. */
export function isWide({ kind }: DataType): boolean {
  return kind === "int64" || kind === "decimal" || kind === "timestamp" || kind === "timestamp(9)";
}

/** `type`, with `change` applied to each type in it that is no list or record. */
export function mapScalars(type: DataType, change: (scalar: DataType) => DataType): DataType {
  if (type.kind === "list") return listOf(mapScalars(type.item, change));
  if (type.kind !== "record") return change(type);
  return recordOf(type.fields.map(({ name, type }) => ({ name, type: mapScalars(type, change) })));
}

/** `type`, with timestamps of one precision wherever it has any. */
export function withTimestamps(type: DataType, timestamp: DataType): DataType {
  return mapScalars(type, (scalar) => (isTimestamp(scalar) ? timestamp : scalar));
}

export function sameType(a: DataType, b: DataType): boolean {
  if (a === b) return true;
  if (a.kind === "decimal") return b.kind === "decimal" && a.precision === b.precision && a.scale === b.scale;
  if (a.kind === "list") return b.kind === "list" && sameType(a.item, b.item);
  if (a.kind === "record") return b.kind === "record" && sameSchema(a.fields, b.fields);
  return a.kind === b.kind;
}

export function sameSchema(a: Schema, b: Schema): boolean {
  if (a === b) return true;
  return a.length === b.length && a.every((field, i) => field.name === b[i].name && sameType(field.type, b[i].type));
}

export const RESERVED_WORDS: ReadonlySet<string> = new Set(
  "from let param import and or not in is null true false".split(" "),
);

const PLAIN_NAME = /^[\p{ID_Start}_]\p{ID_Continue}*$/u;

/** A name as a program spells it: in backticks where it needs them. */
export function formatName(name: string): string {
  return PLAIN_NAME.test(name) && !RESERVED_WORDS.has(name) ? name : `\`${name.replaceAll("`", "``")}\``;
}

/** A type as a program spells it. */
export function formatType(type: DataType): string {
  if (type.kind === "decimal") return `decimal(${type.precision}, ${type.scale})`;
  if (type.kind === "list") return `list(${formatType(type.item)})`;
  if (type.kind === "record") return formatSchema(type.fields);
  return type.kind;
}

export function formatSchema(schema: Schema): string {
  return `{${schema.map((field) => `${formatName(field.name)}: ${formatType(field.type)}`).join(", ")}}`;
}

/** A map can also serve a longer schema that starts with the same columns. */
const positionsBySchema = new WeakMap<Schema, Map<string, number>>();

function positionsIn(schema: Schema): Map<string, number> {
  let positions = positionsBySchema.get(schema);
  if (!positions) {
    positions = new Map();
    for (let position = 0; position < schema.length; position++) positions.set(schema[position].name, position);
    positionsBySchema.set(schema, positions);
  }
  return positions;
}

/** The position of a column, or -1. Constant time, since tables can have thousands of columns. */
export function findColumn(schema: Schema, name: string): number {
  const position = positionsIn(schema).get(name) ?? -1;
  return position < schema.length ? position : -1;
}

/** The schema with these fields in place of those with their names, or else at its end. */
export function withFields(schema: Schema, fields: Schema): Schema {
  const result = schema.concat(fields.filter(({ name }) => findColumn(schema, name) < 0));
  const positions = positionsIn(schema);
  if (positions.size === schema.length) {
    for (let position = schema.length; position < result.length; position++)
      positions.set(result[position].name, position);
    positionsBySchema.set(result, positions);
  }
  for (const field of fields) result[findColumn(result, field.name)] = field;
  return result;
}

/** The position of a column that is known to exist. */
export function positionOf(schema: Schema, name: string): number {
  const position = findColumn(schema, name);
  if (position < 0) throw new Error(`the column ${formatName(name)} is missing from ${formatSchema(schema)}`);
  return position;
}

export function fieldOf(schema: Schema, name: string): Field {
  return schema[positionOf(schema, name)];
}

/** How deep lists and records can nest in a binary file. */
export const MAX_NESTING = 64;
